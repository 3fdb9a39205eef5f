//go:build real

package provider_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/sandbox"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// A subject is a provider under test: a CLI, an ACP server or an API. Its file
// holds a test that hands it to [conform].
type subject struct {
	// CLI gives the steps that the subject understands. One that is no CLI sets only those.
	agentcli.CLI
	// connect returns the settings, and the variables as NAME=value, that lead to
	// the model server at url. It may write into home. Nil is the pinned CLI.
	connect func(t testing.TB, home, url string) (config.Agent, []string)
	// prepare, if set, adjusts each rig before its case runs.
	prepare func(*rig)

	slow    bool // runs only the short list, unless AESTEST_LONG=1
	cost    bool // reports a cost
	noUsage bool // does not report the tokens of a whole call
	schema  bool // sends the schema in a field of the request, not in the prompt

	// also lists the optional cases that apply, and any of its own.
	also []testCase
}

type testCase struct {
	name string
	test func(*rig)
}

// A rig is one subject with a home and a workspace of its own.
type rig struct {
	*testing.T
	subject subject
	cfg     config.Agent // read at each call; start fills in what connect gives
	box     config.Sandbox
	mcp     bool
	req     agent.Request
	home    string
	server  *modelserver.Server
}

func newRig(t *testing.T, s subject) *rig {
	r := &rig{T: t, subject: s, box: config.Sandbox{Mode: "required"}}
	// Nothing of the developer's own login may reach the subject.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "GOCACHE" && !strings.HasPrefix(name, "AESTEST_") {
			r.unsetenv(name)
		}
	}
	root := agentcli.TempDir(t)
	r.home = filepath.Join(root, "home")
	var transcript strings.Builder
	r.req = agent.Request{Dir: filepath.Join(root, "work.d"), Prompt: "Do the task.", Timeout: 2 * time.Minute, Transcript: &transcript}
	r.Setenv("HOME", r.home)
	r.put(r.home, ".profile", "")
	r.put(r.req.Dir, "notes.txt", "NOTES_CONTENT\n")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("transcript:\n%s", &transcript)
		}
	})
	if s.prepare != nil {
		s.prepare(r)
	}
	return r
}

func (r *rig) unsetenv(name string) {
	r.Setenv(name, "") // restores it afterwards
	if err := os.Unsetenv(name); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) put(dir, name, content string) {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		r.Fatal(err)
	}
}

// get returns a file's content, or "" if there is no such file.
func (r *rig) get(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

// start starts the model server, and returns a confined router that serves the subject.
func (r *rig) start(script modelserver.Script) agent.Agent {
	r.server = modelserver.Start(r, script)
	var env []string
	if s := r.subject; s.connect != nil {
		r.cfg, env = s.connect(r, r.home, r.server.URL)
	} else {
		r.cfg, env = config.Agent{Provider: s.Name, Command: []string{s.Path(r)}}, s.Env(r, r.home, r.server.URL)
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		r.Setenv(name, value)
	}
	checkout := r.TempDir()
	repo := &git.Repo{Dir: checkout, GitDir: filepath.Join(checkout, ".git"), CommonDir: filepath.Join(checkout, ".git")}
	box := sandbox.New(r.box, &project.Project{Repo: repo, Checkout: checkout})
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		cfg := &config.Config{Agents: map[string]config.Agent{"default": r.cfg}, MCP: r.mcp}
		cfg.Limits.CallTimeout, cfg.Limits.IdleTimeout = req.Timeout, req.Idle
		return provider.Router{Config: cfg, Root: checkout, Sandbox: box}.Run(ctx, req)
	})
}

// stretch stretches a time limit for a slow subject.
func (r *rig) stretch(limit time.Duration) time.Duration {
	if r.subject.slow {
		return 10 * limit
	}
	return limit
}

func (r *rig) play(steps ...modelserver.Step) agent.Agent {
	return r.start(modelserver.Steps(steps...))
}

// run runs the request and expects the given kind of failure, or none for "".
func (r *rig) run(a agent.Agent, want agent.Kind) agent.Result {
	r.Helper()
	res, err := a.Run(r.Context(), r.req)
	if agent.KindOf(err) != want || want == "" && err != nil {
		r.Fatalf("got the error %q (%v), want %q", agent.KindOf(err), err, want)
	}
	if err != nil {
		r.Log(err)
	}
	return res
}

func (r *rig) lastRequest() modelserver.Request {
	all := r.server.Requests()
	return all[len(all)-1]
}
