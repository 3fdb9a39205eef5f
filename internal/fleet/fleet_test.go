package fleet

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"aes/internal/run/status"
)

func address(t *testing.T, given string) Address {
	t.Helper()
	a, err := ParseAddress(given)
	if err != nil {
		t.Fatalf("%s: %v", given, err)
	}
	return a
}

func TestAddresses(t *testing.T) {
	for _, same := range []string{"HTTPS://Git.Test:443/Team/App.git/", " https://git.test//team/app\r\n", "git@git.test:team/app.git", "ssh://git@git.test:22/team/app"} {
		if got := address(t, same).workflowID("f"); got != "aes:git.test/team/app:f" {
			t.Errorf("%q has the workflow %s", same, got)
		}
	}
	for repo, want := range map[string]bool{
		"https://git.test/team/app.git": true, "https://git.test/team": true, "https://git.test/team-b/app": false,
		"http://git.test/team/app": false, "https://git.test.other.test/team/app": false, "https://git.test:8443/team/app": false,
	} {
		if got := address(t, "https://git.test/team/").covers(address(t, repo)); got != want {
			t.Errorf("%s is covered: %t, want %t", repo, got, want)
		}
	}
	for _, bad := range []string{
		"", "app", "https://word@git.test/a", "ssh://me:word@git.test/a", "https://me:1/word@git.test/a", "https://git.test/team/../b",
		"https://git.test/team/%2e%2e/b", "https://git.test/a?word", "git://git.test/a", "-word:a", "file://git.test/a",
	} {
		if _, err := ParseAddress(bad); err == nil || strings.Contains(err.Error(), "word") {
			t.Errorf("%q gave the error %v", bad, err)
		}
	}
}

func TestSweepKeepsWhatIsInUseOrRecent(t *testing.T) {
	w := &Worker{Dir: t.TempDir()}
	ages := map[string]time.Duration{"old": 2 * keepFor, "held": 2 * keepFor, "recent": keepFor / 2}
	for name, age := range ages {
		dir := filepath.Join(w.Dir, runsDir, name)
		unlock, err := lock(t.Context(), dir)
		if err = errors.Join(err, enter(dir), os.Chtimes(dir, time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(unlock)
		if name != "held" {
			unlock()
		}
	}
	w.sweep()
	for name := range ages {
		if _, err := os.Stat(filepath.Join(w.Dir, runsDir, name)); (err != nil) != (name == "old") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// simulate returns the workflow on a clock that skips, with the given session.
func simulate(session func(sessionInput) (outcome, error)) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	env.RegisterWorkflowWithOptions((&Worker{Heartbeat: time.Minute}).runWorkflow, workflow.RegisterOptions{Name: workflowName})
	env.RegisterActivityWithOptions(func(_ context.Context, o sessionInput) (outcome, error) { return session(o) }, activity.RegisterOptions{Name: activityName})
	return env
}

func TestFailuresAreBoundedAndKeepTheWords(t *testing.T) {
	var sessions, beforeSubmit int
	var last sessionInput
	env := simulate(func(o sessionInput) (outcome, error) {
		if sessions, last = sessions+1, o; sessions <= tries {
			return outcome{}, errors.New("the remote is down")
		}
		return outcome{Status: Status{State: status.Done}}, nil
	})
	env.RegisterDelayedCallback(func() {
		beforeSubmit = sessions
		env.SignalWorkflow(signalName, userSignal{Kind: Submit})
	}, time.Hour)
	env.ExecuteWorkflow(workflowName, workflowState{sessionInput: sessionInput{Job: Job{Spec: "f", Base: "next"}, Words: []userSignal{{Kind: Answer, ID: "1"}}}})
	if err := env.GetWorkflowError(); err != nil || beforeSubmit != tries || len(last.Words) != 1 || last.Job.Base != "next" {
		t.Errorf("after %d tries, the last session got %+v: %v", beforeSubmit, last, err)
	}
}

func TestWaitsGrowAndTheHistoryIsCut(t *testing.T) {
	var env *testsuite.TestWorkflowEnvironment
	var starts []time.Time
	env = simulate(func(sessionInput) (outcome, error) {
		out := outcome{Status: Status{State: status.Waiting}, Serial: 7}
		if starts = append(starts, env.Now()); len(starts) == 4 {
			out.Status.Until = env.Now().Add(time.Hour)
		}
		return out, nil
	})
	env.RegisterDelayedCallback(func() {
		env.SetCurrentHistoryLength(longestHistory + 1)
		env.SignalWorkflow(signalName, userSignal{Kind: Answer, ID: "1"})
	}, 30*time.Minute)
	env.ExecuteWorkflow(workflowName, workflowState{})

	var waits []time.Duration
	for i := 1; i < len(starts); i++ {
		waits = append(waits, starts[i].Sub(starts[i-1]).Round(time.Second))
	}
	if !slices.Equal(waits, []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}) {
		t.Errorf("the waits were %v", waits)
	}
	renewed, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	var next workflowState
	if !ok || converter.GetDefaultDataConverter().FromPayloads(renewed.Input, &next) != nil || next.Serial != 7 || len(next.Words) != 1 {
		t.Errorf("the workflow ended with %v, and hands on %+v", env.GetWorkflowError(), next)
	}
}
