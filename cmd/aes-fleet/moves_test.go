//go:build real && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"

	"aes/internal/fleet"
	"aes/internal/run/status"
	"aes/internal/testkit"
	"aes/internal/testkit/temporalserver"
)

func TestRunsMoveBetweenWorkers(t *testing.T) {
	t.Parallel()
	server := temporalserver.Start(t)
	for name, test := range map[string]func(*team){
		"approval": approvalIsHonouredElsewhere, "attempts": attemptsAndSpendSurviveAMove, "limits": limitsHoldNoSlot,
		"cancel": cancelKeepsTheWork, "words": cancelKeepsWordsButNoApproval, "refusals": strangeStateIsRefused,
		"lfs": largeFilesMoveWithTheWork,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTeam(t, server, "", "f", "g", "h"))
		})
	}
}

// history returns the number of events in a run's workflow, and their text.
func (m *team) history(spec string) (events int, text string) {
	m.Helper()
	var all strings.Builder
	for list := m.server.Client.GetWorkflowHistory(m.Context(), "aes:"+m.url+":"+spec, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); list.HasNext(); events++ {
		event, err := list.Next()
		must(m, err)
		data, err := event.Marshal()
		must(m, err)
		all.Write(data)
	}
	return events, all.String()
}

func approvalIsHonouredElsewhere(m *team) {
	token := "ghp_" + "R7xQ2mZ9vK4pL8nW3sT6yB1cF5hJ0dG2aE9u"
	m.set("f.ci", "")
	m.set("g.ci", "")
	m.workerEnv = []string{"AES_SANDBOX_MODE=required"}
	if runtime.GOOS == "linux" {
		m.workerEnv = append(m.workerEnv, "AES_SANDBOX_WITH=landlock")
	}
	first := m.worker("a")
	m.submit("g")
	m.asks(3, "submit", "f", "-m", "Greet people, and log in with "+token, "--wait")
	m.reaches("g", status.NeedsApproval)
	first.end(syscall.SIGTERM)

	if out := m.says(0, "status", "f"); !strings.Contains(out, "f: needs-approval") || !strings.Contains(out, "Files: .github/workflows/ci.yml") {
		m.Errorf("with no worker up, the status is\n%s", out)
	}
	remote := m.git("--git-dir", m.url, "cat-file", "--batch-all-objects", "--batch")
	if strings.Contains(remote, "\nname: unreviewed-work\n") || strings.Contains(remote, token) || strings.Contains(remote, "Greet people") || m.stateRef("f") == "" {
		m.Error("the remote shows work that waits for approval, or has no state")
	}
	if out := m.says(0, "approve", "f"); !strings.Contains(out, "Approved: ") {
		m.Errorf("approve printed %q", out)
	}
	m.says(2, "approve", "f")
	m.unset("g.ci")
	m.says(0, "reject", "g", "Leave CI alone, and forget "+token)
	m.worker("b")
	if st := m.reaches("f", status.Done); st.Worker != "b" {
		m.Errorf("%s finished the run", st.Worker)
	}
	m.reaches("g", status.Done)
	m.wantCalls("f", "a 1\n")
	m.wantCalls("g", "a 1\nb 1\n")
	m.git("fetch", "origin")
	if f, g := m.git("ls-tree", "origin/aes/f", ".github"), m.git("ls-tree", "origin/aes/g", ".github"); f == "" || g != "" {
		m.Errorf("the approved branch has %q, and the rejected one %q", f, g)
	}

	for spec, said := range map[string]string{"f": "Greet people", "g": "Leave CI alone"} {
		_, history := m.history(spec)
		for _, private := range []string{token, "# Role:", "unreviewed-work", "A private reply", sharedKey[len(sharedKey)-20:]} {
			if strings.Contains(history, private) || !strings.Contains(history, said) {
				m.Errorf("the history of %s holds %q, or lacks %q", spec, private, said)
			}
		}
	}
	if env, _ := m.read("f.env"); !strings.Contains(env, "WORKER=a") || strings.Contains(env, "AES_FLEET_KEY") || strings.Contains(env, "TEMPORAL_") {
		m.Errorf("the agent's environment is\n%s", env)
	}
}

func attemptsAndSpendSurviveAMove(m *team) {
	m.set("f.broken", "")
	m.set("f.hold", "2")
	first := m.worker("a")
	m.submit("f")
	m.held("f")
	first.end(syscall.SIGTERM)
	m.worker("b")
	// One attempt on a, one call cut short there, and the two attempts that are left.
	st := m.asks(1, "submit", "f", "--wait")
	m.wantCalls("f", "a 1\na 1\nb 1\nb 1\n")
	if got := fmt.Sprint(st.State, " ", st.Spend()); got != "escalated-to-human 4 agent calls, $0.75 and 1 of unknown cost" {
		m.Errorf("the run is %s", got)
	}
	m.unset("f.broken")
	if !strings.Contains(st.Next, `aes-fleet answer f "…" --question `+st.QuestionKey[:6]) {
		m.Errorf("the next step is %s", st.Next)
	}
	m.says(2, "answer", "f", "Meant for another question", "--question", "0000000")
	m.says(0, "answer", "f", "Delete the file", "--question", st.QuestionKey[:6])
	m.reaches("f", status.Done)
	m.says(2, "answer", "f", "Too late")
}

func largeFilesMoveWithTheWork(m *team) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		testkit.Missing(m, "git-lfs")
	}
	m.write(".gitattributes", "f-1.txt filter=lfs -text\n")
	m.git("add", ".")
	m.git("commit", "-m", "Use LFS")
	m.git("push", "origin", "main")
	m.workerEnv = []string{
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=filter.lfs.process", "GIT_CONFIG_VALUE_0=git-lfs filter-process",
		"GIT_CONFIG_KEY_1=filter.lfs.required", "GIT_CONFIG_VALUE_1=true",
	}
	m.set("f.ci", "")
	first := m.worker("a")
	m.asks(3, "submit", "f", "--wait")
	first.end(syscall.SIGTERM)
	m.says(0, "approve", "f")
	m.worker("b")
	m.reaches("f", status.Done)
	m.wantCalls("f", "a 1\n")
	if objects, _ := filepath.Glob(filepath.Join(m.url, "lfs", "objects", "*", "*", "*")); len(objects) != 1 {
		m.Errorf("the remote has the LFS objects %q", objects)
	}
}

func limitsHoldNoSlot(m *team) {
	m.set("f.limited", "")
	first := m.worker("a", "--runs", "1")
	m.submit("f")
	m.reaches("f", status.Waiting)
	m.asks(0, "submit", "g", "--wait")
	first.end(syscall.SIGTERM)

	m.unset("f.limited")
	m.set("f.alone", "")
	m.set("h.alone", "")
	m.submit("f", "h")
	m.worker("b", "--calls", "Command=1")
	m.reaches("f", status.Done)
	m.reaches("h", status.Done)
	if _, overlap := m.read("overlap"); overlap {
		m.Error("two calls ran at once")
	}
}

func cancelKeepsTheWork(m *team) {
	m.set("f.hold", "1")
	for range 2 {
		if st := m.asks(0, "submit", "f"); st.State != "queued" {
			m.Errorf("with no worker, the run is %s", st.State)
		}
	}
	m.submit("g")
	m.says(0, "cancel", "g")
	m.worker("a")
	m.held("f")
	m.submit("f")
	m.says(0, "stop", "f")
	for _, spec := range []string{"f", "g"} {
		if st := m.reaches(spec, status.Interrupted); !strings.Contains(st.Reason, "cancelled") {
			m.Errorf("%s ended as %+v", spec, st)
		}
	}
	if st := m.asks(0, "submit", "f", "--wait"); st.Calls != 3 {
		m.Errorf("the run counts %d calls, want the cancelled one, the author's and the reviewer's", st.Calls)
	}
	m.asks(0, "submit", "f", "--wait")
	m.wantCalls("f", "a 1\na 1\n")
	m.wantCalls("g", "")
}

func cancelKeepsWordsButNoApproval(m *team) {
	m.set("f.ci", "")
	first := m.worker("a")
	m.asks(3, "submit", "f", "--wait")
	first.end(syscall.SIGTERM)

	m.says(0, "approve", "f")
	m.says(0, "answer", "f", "Keep it short")
	m.says(0, "submit", "g", "-m", "Greet the night shift")
	m.says(0, "cancel", "f")
	m.says(0, "cancel", "g")
	m.says(0, "submit", "f") // before any worker has seen the cancel, unlike g
	m.worker("b")
	m.reaches("f", status.NeedsApproval)
	m.reaches("g", status.Interrupted)

	for spec, c := range map[string]struct {
		code int
		said string
	}{"f": {3, "Keep it short"}, "g": {0, "Greet the night shift"}} {
		st := m.asks(c.code, "submit", spec, "--wait")
		if log := m.journal(st); strings.Count(log, `"text":"`+c.said+`"`) != 1 {
			m.Errorf("the journal of %s should hold %q once:\n%s", spec, c.said, log)
		}
	}
}

// journal returns a run's journal as its last worker has it.
func (m *team) journal(st fleet.Status) string {
	m.Helper()
	data, err := os.ReadFile(filepath.Join(m.git("-C", st.Worktree, "rev-parse", "--git-common-dir"), "aes", "runs", st.Spec, "journal.jsonl"))
	must(m, err)
	return string(data)
}

func strangeStateIsRefused(m *team) {
	refused := func(want string, args ...string) {
		m.Helper()
		if out := m.says(2, append(args, "--wait")...); !strings.Contains(out, want) {
			m.Errorf("%q printed\n%swant %q", args, out, want)
		}
	}
	m.set("f.ci", "")
	first := m.worker("a")
	refused("no --allow covers", "submit", "f", "--repo", m.url+"-other")
	refused("the remote has no release branch", "submit", "f", "--base", "release")
	m.asks(3, "submit", "f", "--base", "main", "--wait")

	m.git("fetch", "origin", "refs/aes-fleet/f:refs/kept")
	m.git("push", "origin", "refs/kept:refs/aes-fleet/g", ":refs/aes-fleet/f")
	refused("was not sealed for this spec", "submit", "g")
	refused("was deleted or set back", "submit", "f")
	m.git("push", "origin", "refs/kept:refs/aes-fleet/f")
	m.asks(3, "submit", "f", "--wait")

	first.end(syscall.SIGTERM)
	m.workerEnv = []string{strings.Replace(sharedKey, "=A", "=B", 1)}
	m.worker("b")
	refused("give all machines the same key", "submit", "f")
	m.wantCalls("f", "a 1\n")
}
