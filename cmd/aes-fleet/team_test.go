//go:build real && unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"aes/internal/fleet"
	"aes/internal/project"
	"aes/internal/run/status"
	"aes/internal/testkit/temporalserver"
)

const (
	sharedKey = "AES_FLEET_KEY=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
	patience  = 10 * time.Minute

	firstTask  = "- [ ] 1. Build part 1\n"
	teamConfig = `agents: {default: {provider: command, command: [sh, agent.sh]}}
workflow: lean
checks: [{name: test, run: "test ! -e broken"}]
review: {task: [], branch: [rules]}
`
	leanWorkflow = `phases:
  - {name: spec-tasks, kind: write, prompt: plan, makes: tasks}
  - {name: spec-impl, kind: implement, prompt: implement, needs: [tasks]}
  - {name: verify, kind: verify}
  - {name: commit, kind: commit}
  - {name: review-branch, kind: review}
  - {name: pull-request, kind: publish}
`
)

// A team is a repository with a task queue of its own.
type team struct {
	testing.TB
	server    *temporalserver.Server
	client    fleet.Client
	url       string
	repo      fleet.Address
	dir, log  string
	workerEnv []string
}

// newTeam pushes specs of one task to remote, or else to a new local repository.
func newTeam(t testing.TB, server *temporalserver.Server, remote string, specs ...string) *team {
	t.Helper()
	m := &team{TB: t, server: server, client: fleet.Client{Temporal: server.Client, Queue: t.Name()}, dir: t.TempDir(), log: t.TempDir()}
	m.git("init", "--initial-branch=main")
	if m.url = remote; remote == "" {
		remote = filepath.Join(t.TempDir(), "app.git")
		m.git("init", "--bare", "--initial-branch=main", remote)
		m.url = remote
	} else {
		login, rest, _ := strings.Cut(strings.TrimPrefix(remote, "http://"), "@")
		name, token, _ := strings.Cut(login, ":")
		m.url = "http://" + rest
		m.workerEnv = []string{
			"GITEA_TOKEN=" + token, "AES_FORGE_KIND=gitea", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=credential.helper",
			"GIT_CONFIG_VALUE_0=!f() { echo username=" + name + "; echo password=$GITEA_TOKEN; }; f",
		}
	}
	var err error
	m.repo, err = fleet.ParseAddress(m.url)
	must(t, err)
	agent, err := os.ReadFile("testdata/agent.sh")
	must(t, err)
	m.write("agent.sh", string(agent))
	m.write(".aes/workflows/lean.yaml", leanWorkflow)
	m.write(".aes/config.yaml", teamConfig+fmt.Sprintf("sandbox: {writable: [%q]}\n", m.log))
	for _, spec := range specs {
		m.write(".kiro/specs/"+spec+"/tasks.md", firstTask)
	}
	m.git("add", ".")
	m.git("commit", "-m", "Start")
	m.git("remote", "add", "origin", remote)
	m.git("push", "origin", "main")
	return m
}

func (m *team) write(name, content string) {
	m.Helper()
	must(m, project.Store(filepath.Join(m.dir, name), []byte(content), 0o600))
}

func identity(name string) []string {
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_COMMITTER_NAME=" + name, "EMAIL=" + name + "@example.invalid"}
}

func (m *team) git(args ...string) string {
	m.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = m.dir, append(identity("person"), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1")
	out, said, code := finish(m, cmd)
	if code != 0 {
		m.Fatalf("git %q: %s", args, said)
	}
	return strings.TrimSpace(out)
}

// says runs aes-fleet as a person in the checkout, and requires an exit code.
func (m *team) says(want int, args ...string) string {
	m.Helper()
	cmd := program(m, append(identity("person"), "TEMPORAL_ADDRESS="+m.server.Address), append(args, "--task-queue", m.client.Queue)...)
	if cmd.Dir = m.dir; !filepath.IsAbs(m.url) {
		cmd.Args = append(cmd.Args, "--repo", m.url)
	}
	out, said, code := finish(m, cmd)
	if code != want {
		m.Fatalf("aes-fleet %q ended with %d, want %d\n%s%s", args, code, want, out, said)
	}
	if want == 2 {
		return out + said
	}
	return out
}

func (m *team) asks(want int, args ...string) (st fleet.Status) {
	m.Helper()
	must(m, json.Unmarshal([]byte(m.says(want, append(args, "--json")...)), &st))
	return st
}

func (m *team) submit(specs ...string) {
	m.Helper()
	for _, spec := range specs {
		must(m, m.client.Submit(m.Context(), m.repo, fleet.Job{Spec: spec}))
	}
}

func (m *team) until(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal("gave up waiting until " + what)
		}
	}
}

// status asks up to five times, since a server on a busy machine may not answer in time.
func (m *team) status(spec string) fleet.Status {
	m.Helper()
	for try := 1; ; try++ {
		st, err := m.client.Status(m.Context(), m.repo, spec)
		if err == nil || try == 5 {
			must(m, err)
			return st
		}
	}
}

// reaches waits for a state, and fails if the run comes to rest in another.
func (m *team) reaches(spec string, state status.State) (st fleet.Status) {
	m.Helper()
	m.until(spec+" is "+string(state), func() bool {
		if st = m.status(spec); st.State != state && !st.Active() {
			m.Fatalf("%s should be %s, but is %+v", spec, state, st)
		}
		return st.State == state
	})
	return st
}

// set, unset and read work on the agent's switches and notes.
func (m *team) set(name, value string) {
	must(m, os.WriteFile(filepath.Join(m.log, name), []byte(value), 0o600))
}
func (m *team) unset(name string) { must(m, os.Remove(filepath.Join(m.log, name))) }
func (m *team) read(name string) (string, bool) {
	data, err := os.ReadFile(filepath.Join(m.log, name))
	return string(data), err == nil
}

// held waits until the agent of a spec is at its hold, and returns its worker's name.
func (m *team) held(spec string) string {
	m.Helper()
	m.until(spec+" is held", func() bool {
		if st := m.status(spec); !st.Active() {
			m.Fatalf("%s should be held, but is %+v", spec, st)
		}
		_, ok := m.read(spec + ".held")
		return ok
	})
	return m.reaches(spec, status.Running).Worker
}

func (m *team) wantCalls(spec, want string) {
	m.Helper()
	if got, _ := m.read(spec + ".calls"); got != want {
		m.Errorf("the implementer of %s was called by worker and task as\n%swant\n%s", spec, got, want)
	}
}

// stateRef returns the remote's commit with a run's state.
func (m *team) stateRef(spec string) string {
	commit, _, _ := strings.Cut(m.git("ls-remote", "origin", "refs/aes-fleet/"+spec), "\t")
	return commit
}

// A worker is a process with a home and a folder of its own.
type worker struct {
	*team
	name string
	cmd  *exec.Cmd
}

func (m *team) worker(name string, args ...string) *worker {
	m.Helper()
	env := slices.Concat(identity(name), []string{
		sharedKey, "TEMPORAL_ADDRESS=" + m.server.Address, "LOG=" + m.log, "WORKER=" + name, "TMPDIR=" + m.TempDir(),
	}, m.workerEnv)
	w := &worker{m, name, program(m, env, append([]string{"worker", "--name", name, "--task-queue", m.client.Queue, "--allow", m.url}, args...)...)}
	m.Cleanup(func() {
		if w.end(syscall.SIGKILL); m.Failed() {
			m.Logf("the log of %s:\n%s", name, w.said())
		}
	})
	w.start()
	return w
}

func (w *worker) start() {
	w.Helper()
	log, err := os.OpenFile(filepath.Join(w.log, w.name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(w, err)
	defer log.Close()
	w.cmd = &exec.Cmd{Path: w.cmd.Path, Args: w.cmd.Args, Env: w.cmd.Env, Dir: w.cmd.Dir, Stderr: log, SysProcAttr: temporalserver.Tied()}
	must(w, w.cmd.Start())
}

func (w *worker) said() string {
	log, _ := w.read(w.name + ".log")
	return log
}

func (w *worker) end(signal syscall.Signal) {
	if w.cmd.ProcessState == nil && w.cmd.Process != nil {
		must(w, w.cmd.Process.Signal(signal))
		if err := w.cmd.Wait(); err != nil && signal != syscall.SIGKILL {
			w.Errorf("%s ended with %v", w.name, err)
		}
	}
}

func numbered(n int) (specs []string) {
	for i := range n {
		specs = append(specs, fmt.Sprintf("spec-%02d", i))
	}
	return specs
}
