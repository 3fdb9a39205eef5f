package pr

import (
	"strings"
	"testing"
	"time"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

func TestJudgeChecks(t *testing.T) {
	const early, late, long = 0, 10 * time.Minute, 2 * time.Hour
	for name, c := range map[string]struct {
		checks     string // name=state
		required   []string
		configured []string
		waited     time.Duration
		steady     bool
		want       status.PullVerdict
	}{
		"none yet":                     {"", nil, nil, early, true, status.Pending},
		"none ever":                    {"", nil, nil, late, true, status.NoChecks},
		"none expected":                {"", nil, []string{}, early, false, status.Ready},
		"none expected, one required":  {"", []string{"a"}, []string{}, late, true, status.ChecksLate},
		"none expected, one failed":    {"a=failed", nil, []string{}, early, true, status.ChecksFailed},
		"only skipped":                 {"a=skipped", nil, nil, late, true, status.NoChecks},
		"expected one skipped":         {"a=skipped b=passed", nil, []string{"a"}, late, true, status.ChecksLate},
		"required one skipped":         {"a=skipped", []string{"a"}, nil, early, true, status.Ready},
		"required, named and skipped":  {"a=skipped", []string{"a"}, []string{"a"}, late, true, status.ChecksLate},
		"other one skipped":            {"a=skipped b=passed", nil, nil, early, true, status.Ready},
		"first look at green":          {"a=passed", nil, nil, early, false, status.Pending},
		"all that are named are green": {"CI/Test(1)=passed", nil, []string{"ci*"}, early, false, status.Ready},
		"a name that is no glob":       {"test[3.12]=passed", []string{"test[3.12]"}, nil, early, true, status.Ready},
		"expected one not there yet":   {"a=passed", []string{"b"}, nil, early, true, status.Pending},
		"running":                      {"a=passed b=pending", nil, nil, late, true, status.Pending},
		"running for ever":             {"a=passed b=pending", nil, nil, long, true, status.ChecksStuck},
		"failed while another runs":    {"a=failed b=pending", nil, nil, early, true, status.Pending},
		"failed while another runs on": {"a=failed b=pending", nil, nil, late, true, status.ChecksFailed},
	} {
		var checks []forge.Check
		for check := range strings.FieldsSeq(c.checks) {
			name, state, _ := strings.Cut(check, "=")
			checks = append(checks, forge.Check{Name: name, State: forge.CheckState(state)})
		}
		cfg := config.Default().Follow
		cfg.Checks = c.configured
		if got, why := judgeChecks(checks, c.required, nil, cfg, c.waited, c.steady); got != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got, why, c.want)
		}
	}
}

func TestDecide(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	green := []forge.Check{{Name: "ci", State: forge.CheckPassed}}
	red := []forge.Check{{Name: "ci", State: forge.CheckFailed}}
	seenGreen := event.Watched{Time: start, Head: "head", Verdict: status.Pending, Statuses: statuses(green)}
	failedOn := func(head string) event.Event {
		return event.FeedbackRaised{Unit: "ci " + head, Head: head, FailedChecks: statuses(red)}
	}
	unapproved := Snapshot{Situation: forge.Situation{Checks: green}}
	unapproved.Awaiting = "one approval"
	gated := func(gate forge.MergeGate) Snapshot {
		return Snapshot{Situation: forge.Situation{Checks: green, MergeGate: gate}}
	}
	waitedFor := func(reason string) []event.Event {
		verdict := seenGreen
		verdict.Reason = reason
		return []event.Event{verdict}
	}
	comment := event.FeedbackRaised{Unit: "c1", Remark: &journal.Remark{ID: "c1", Thread: "7"}, Findings: []finding.Finding{{Title: "rename it"}}}
	for name, c := range map[string]struct {
		before      []event.Event
		look        Snapshot
		waited      time.Duration
		want        status.PullVerdict
		final       bool
		newFailures int
	}{
		"green at the first look":   {look: Snapshot{Situation: forge.Situation{Checks: green}}, want: status.Pending},
		"green twice":               {before: []event.Event{seenGreen}, look: Snapshot{Situation: forge.Situation{Checks: green}}, want: status.Ready, final: true},
		"a conflict outranks green": {before: []event.Event{seenGreen}, look: Snapshot{Situation: forge.Situation{Checks: green}, Conflicts: []string{"a.go"}}, want: status.Conflict, final: true},
		"a new failure":             {look: Snapshot{Situation: forge.Situation{Checks: red}}, want: status.ChecksFailed, final: true, newFailures: 1},
		"a failure that was raised": {before: []event.Event{failedOn("head")}, look: Snapshot{Situation: forge.Situation{Checks: red}}, want: status.ChecksFailed, final: true},
		"out of repairs": {
			before: []event.Event{failedOn("a"), failedOn("b"), failedOn("c")},
			look:   Snapshot{Situation: forge.Situation{Checks: red}}, want: status.ChecksFailed, final: true,
		},
		"a check that failed before must come back": {
			before: []event.Event{failedOn("old"), event.Watched{Time: start, Head: "head"}},
			waited: time.Hour, want: status.ChecksLate, final: true,
		},
		"a declined comment stands": {
			before: []event.Event{comment, event.FeedbackDeclined{Unit: "c1"}, seenGreen},
			look:   Snapshot{Situation: forge.Situation{Checks: green}}, want: status.FindingsOpen, final: true,
		},
		"until its thread is resolved": {
			before: []event.Event{comment, event.FeedbackDeclined{Unit: "c1"}, seenGreen},
			look:   Snapshot{Situation: forge.Situation{Checks: green, Dismissed: []string{"7"}}}, want: status.Ready, final: true,
		},
		"or it is edited": {
			before: []event.Event{comment, event.FeedbackDeclined{Unit: "c1"}, event.FeedbackRaised{Unit: "c1.2b"}, seenGreen},
			look:   gated(forge.MergeGate{}), want: status.Ready, final: true,
		},
		"a bot's finding is open": {
			before: []event.Event{seenGreen},
			look:   Snapshot{Situation: forge.Situation{Checks: green, Remarks: []forge.Remark{{ID: "i1.2b", Finding: true}}}}, want: status.FindingsOpen, final: true,
		},
		"behind a strict base":           {before: waitedFor(""), look: gated(forge.MergeGate{Behind: true}), want: status.Pending},
		"a person comes before the base": {before: waitedFor(""), look: gated(forge.MergeGate{Behind: true, Awaiting: "a review"}), want: status.AwaitsReview},
		"the forge is undecided":         {before: waitedFor(""), look: gated(forge.MergeGate{Undecided: true}), want: status.Pending},
		"undecided for ever":             {before: waitedFor(""), look: gated(forge.MergeGate{Undecided: true}), waited: 100 * time.Hour, want: status.AwaitsReview, final: true},
		"in the merge queue":             {before: waitedFor(queuedReason), look: gated(forge.MergeGate{Queue: true, Queued: true}), want: status.Pending},
		"just out of the queue":          {before: waitedFor(queuedReason), look: gated(forge.MergeGate{Queue: true}), want: status.Pending},
		"dropped by the queue":           {before: waitedFor(leftQueueReason), look: gated(forge.MergeGate{Queue: true}), want: status.ChecksFailed, final: true},
		"a review is waited for": {
			before: []event.Event{seenGreen},
			look:   unapproved, want: status.AwaitsReview,
		},
		"but not for ever": {
			before: []event.Event{seenGreen},
			look:   unapproved, waited: 100 * time.Hour, want: status.AwaitsReview, final: true,
		},
	} {
		h := history.New()
		for _, e := range append([]event.Event{event.BranchBegun{Head: "head"}}, c.before...) {
			h.Apply(event.Encode(e))
		}
		c.look.At = start.Add(c.waited)
		got, newFailures := Decide(h, c.look, config.Default())
		if got.Verdict != c.want || got.Final != c.final || len(newFailures) != c.newFailures {
			t.Errorf("%s: got %s (%s), final %t, with %d new failures", name, got.Verdict, got.Reason, got.Final, len(newFailures))
		}
	}
}

func TestChooseMethod(t *testing.T) {
	for _, c := range []struct {
		configured string
		allowed    []string
		want       string // "" for an error
	}{
		{"", nil, "merge"},
		{"rebase", nil, "rebase"},
		{"", []string{"squash", "rebase"}, "squash"},
		{"rebase", []string{"squash", "rebase"}, "rebase"},
		{"merge", []string{"squash"}, ""},
		{"", []string{}, ""},
	} {
		if got, err := chooseMethod(c.configured, c.allowed); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q among %q: got %q, %v", c.configured, c.allowed, got, err)
		}
	}
}
