//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aes/internal/run/journal"
	"aes/internal/testkit"
)

// The story in testdata/greetings: a spec of two tasks, with one failed check
// and one blocking finding on the way.
const (
	specName = "greetings"
	specDir  = ".kiro/specs/" + specName
	branch   = "aes/" + specName
	idea     = "Visitors are told Hello when they arrive and Goodbye when they leave"
)

func storyFile(t *testing.T, name string) string {
	return filepath.Join(testkit.Root(t), "cmd", "aes", "testdata", specName, name)
}

// agentConfig gives every role to one program.
func agentConfig(t *testing.T, provider string, command ...string) string {
	t.Helper()
	argv, err := json.Marshal(command)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("agents:\n  default: {provider: %s, command: %s}\n", provider, argv)
}

func scriptedAgent(t *testing.T) string {
	t.Helper()
	return agentConfig(t, "command", "sh", storyFile(t, "agent.sh"))
}

// startProject commits the story's app, with config added to its settings.
func (u *user) startProject(config string) {
	u.Helper()
	u.write(filepath.Join(u.checkout, "messages", "name.txt"), "Front desk\n")
	u.write(filepath.Join(u.checkout, ".aes", "config.yaml"), config+"checks:\n  - {name: finished, run: '! grep -r UNFINISHED messages'}\n")
	u.git("init", "--template=")
	u.git("add", ".")
	u.git("commit", "-m", "Start the app")
}

// wantBuilt requires that the branch holds the finished story, with one commit for each task.
func (u *user) wantBuilt() {
	u.Helper()
	if got := u.git("show", branch+":messages/arrive.txt", branch+":messages/leave.txt"); got != "Hello\nGoodbye" {
		u.Errorf("the messages are %q", got)
	}
	if plan := u.git("show", branch+":"+specDir+"/tasks.md"); strings.Count(plan, "- [x]") != 2 {
		u.Errorf("both tasks should be ticked:\n%s", plan)
	}
	tasks := strings.Fields(u.git("log", "--reverse", "--format=%(trailers:key=Aes-Task,valueonly,separator=+)", "main.."+branch))
	if !slices.Equal(tasks, []string{"1", "2"}) {
		u.Errorf("the commits are for the tasks %q, want one for 1 and one for 2", tasks)
	}
}

// wantPublished requires one open pull request for the pushed branch, with main
// still at base on both sides and the checkout untouched.
func (u *user) wantPublished(base string, pulls []testkit.Pull) {
	u.Helper()
	want := u.git("rev-parse", branch) + "\trefs/heads/" + branch + "\n" + base + "\trefs/heads/main"
	if got := u.git("ls-remote", "--heads", "origin"); got != want {
		u.Errorf("the remote's branches are\n%s\nwant\n%s", got, want)
	}
	want = "# branch.oid " + base + "\n# branch.head main"
	if got := u.git("status", "--porcelain=v2", "--branch"); got != want {
		u.Errorf("the checkout's status is\n%s\nwant\n%s", got, want)
	}
	if len(pulls) != 1 {
		u.Fatalf("there are %d pull requests, want 1: %+v", len(pulls), pulls)
	}
	if p := pulls[0]; p.State != "open" || p.Head != branch || p.Base != "main" {
		u.Errorf("the pull request is %s, from %s into %s", p.State, p.Head, p.Base)
	}
	wantSections(u.T, pulls[0].Body)
}

// wantMistakesCaught requires the story's two mistakes in the log, and no others.
func (u *user) wantMistakesCaught() {
	u.Helper()
	var failed []string
	for _, r := range ask[struct{ Events []journal.Record }](u, "log", specName).Events {
		if r.Outcome == journal.Failed {
			failed = append(failed, r.Phase+": the agent failed")
		}
		for _, check := range r.Checks {
			if !check.Passed() {
				failed = append(failed, r.Phase+": "+check.Name)
			}
		}
		for _, f := range r.Findings {
			if f.Blocking && r.Type == journal.Reviewed {
				failed = append(failed, r.Phase+": "+f.Title)
			}
		}
	}
	if want := []string{"verify: finished", "validate-impl: The farewell is rude"}; !slices.Equal(failed, want) {
		u.Errorf("what did not pass is %q, want %q", failed, want)
	}
}
