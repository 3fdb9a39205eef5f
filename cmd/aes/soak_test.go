//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"aes/internal/run/status"
	"aes/internal/testkit"
)

// The moves of testdata/soak.sh.
var (
	authorMoves = strings.Fields(`well lie ask later crash garbage broken bug subtle share share commit broken-commit reset leave
		hang bug-hang commit-hang tick spec config ci secret undo`)
	reviewerMoves = strings.Fields("well well well well later hang garbage crash block edit meddle")
	checkMoves    = strings.Fields("well well well well well hang flake litter edit")
)

// TestSoak takes runs to their end through kills and misbehaving agents. Nothing
// may be committed that was not verified, reviewed and allowed on that very tree,
// and nothing may be lost. A seed fixes the moves, but not the order in which
// parallel authors finish.
func TestSoak(t *testing.T) {
	first, last := 1, 3
	if os.Getenv("AESTEST_LONG") != "" {
		last = 200
	}
	if given := os.Getenv("AESTEST_SEED"); given != "" {
		seed, err := strconv.Atoi(given)
		if err != nil {
			t.Fatalf("AESTEST_SEED: %v", err)
		}
		first, last = seed, seed
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			s := newSoak(t, seed)
			before := s.describeCheckout()
			s.drive()
			s.wantCommitsEarned()
			s.wantNothingLost()
			s.wantAttemptsKept()
			if after := s.describeCheckout(); after != before {
				t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
			}
		})
	}
}

// A soak is one seed's project, and the person who sees its run through.
type soak struct {
	*user
	dice   *rand.Rand
	dir    string // the scripts' moves and evidence
	groups int
	// approved holds the path and content of each file that the person allowed.
	approved map[[2]string]bool
}

func newSoak(t *testing.T, seed int) *soak {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	s := &soak{user: newUser(t, self, root), dice: rand.New(rand.NewPCG(uint64(seed), 0)), dir: filepath.Join(root, "soak"), approved: map[[2]string]bool{}}
	s.env = append(s.env, "SOAK="+s.dir, crashVariable+"=0")
	s.groups = 2 + s.dice.IntN(3)
	requirements, tasks := "# Requirements\n", "# Tasks\n\n"
	for i := 1; i <= s.groups; i++ {
		requirements += fmt.Sprintf("\n### Requirement %d: Part %[1]d\n\n#### Acceptance Criteria\n\n1. The app shall have part %[1]d.\n", i)
		tasks += fmt.Sprintf("- [ ] %d. %sBuild part %[1]d\n  - _Requirements: %[1]d.1_\n", i, s.pick([]string{"", "(P) ", "(P) "}))
		s.plan(fmt.Sprint("author-", i), authorMoves, s.dice.IntN(4))
	}
	s.plan("author-branch", authorMoves, s.dice.IntN(3))
	s.plan("reviewer", reviewerMoves, s.groups+1)
	s.plan("check", checkMoves, s.groups+2)

	script := filepath.Join(testkit.Root(t), "cmd", "aes", "testdata", "soak.sh")
	// Without the sandbox, the scripts can do their worst. No rate limit is waited for.
	config := agentConfig(t, "command", "sh", script) + fmt.Sprintf(
		"checks: [{name: test, run: %q}]\nreview: {branch: [rules]}\nsandbox: {mode: off}\nlimits: {parallel_tasks: %d, attempts: %d, wait: 1ms}\n",
		"sh '"+script+"' check", 1+s.dice.IntN(3), 2+s.dice.IntN(2))
	t.Log(config, tasks)
	for name, content := range map[string]string{
		".aes/config.yaml": config, "app.txt": "The app\n", "src/app.txt": "Its code\n",
		specDir + "/requirements.md": requirements, specDir + "/design.md": "# Design\n\nEach part is a file.\n", specDir + "/tasks.md": tasks,
	} {
		s.write(filepath.Join(s.checkout, name), content)
	}
	s.git("init", "--template=")
	s.git("add", ".")
	s.git("commit", "-m", "Start the app")
	s.git("commit", "--allow-empty", "-m", "Leave an author a commit to reset to")
	s.write(filepath.Join(s.checkout, "app.txt"), "The user's own edit\n")
	s.write(filepath.Join(s.checkout, "notes.txt"), "The user's own notes\n")
	return s
}

func (s *soak) pick(from []string) string { return from[s.dice.IntN(len(from))] }

func (s *soak) plan(part string, from []string, count int) {
	moves := make([]string, count)
	for i := range moves {
		moves[i] = s.pick(from)
	}
	s.Log(part, moves)
	s.write(filepath.Join(s.dir, part+".moves"), strings.Join(moves, "\n")+"\n")
}

// drive runs aes, and gives it the word that it waits for, until the run is done.
func (s *soak) drive() {
	kills, calls := s.dice.IntN(5), 0
	for range 40 {
		failpoint := 0
		if kills--; kills >= 0 {
			failpoint = 1 + s.dice.IntN(70)
		}
		st, killed := s.session(failpoint)
		s.Logf("failpoint %d, killed %t: %s: %s", failpoint, killed, st.State, st.Reason)
		if made := len(s.evidence("call")); st.Calls < max(calls, made) {
			s.Errorf("aes counts %d calls, after counting %d; the agent has had %d", st.Calls, calls, made)
		}
		calls = st.Calls
		switch {
		case killed:
		case st.State == status.Done:
			return
		case len(st.Requests) > 0 && s.dice.IntN(3) > 0:
			s.approve(st)
		case st.State == status.NeedsApproval:
			s.aes("reject", specName, "Not that")
		case st.State == status.NeedsInput || st.State == status.Escalated || st.State == status.Blocked:
			s.aes("answer", specName, "Try again")
		}
	}
	s.Error("the run does not end")
}

// session runs aes until it stops, dies at the failpoint, or a script asks for its death.
func (s *soak) session(failpoint int) (st status.Status, killed bool) {
	var stdout, stderr strings.Builder
	endless, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(endless, s.program, "run", specName, "--json")
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.checkout, &stdout, &stderr
	cmd.Env = append(append([]string{}, s.env...), fmt.Sprint(crashVariable, "=", failpoint))
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-time.After(10 * time.Millisecond):
			if os.Remove(filepath.Join(s.dir, "kill")) == nil {
				_ = cmd.Process.Kill() // it may just have ended
			}
		}
	}
	if endless.Err() != nil {
		s.Fatal("aes does not stop")
	}
	if !cmd.ProcessState.Exited() {
		return ask[status.Status](s.user, "status", specName), true
	}
	if err := json.Unmarshal([]byte(stdout.String()), &st); err != nil || st.State == "" {
		s.Fatalf("aes ended with no status (%s):\n%s%s", cmd.ProcessState, &stderr, &stdout)
	}
	return st, false
}

// approve allows what the run asks about, and notes those files as they are now.
func (s *soak) approve(st status.Status) {
	for _, request := range st.Requests {
		for _, name := range request.Files {
			content, _ := os.ReadFile(filepath.Join(st.Worktree, name)) // a deletion leaves none
			s.approved[[2]string{name, string(content)}] = true
		}
	}
	s.aes("approve", specName)
}
