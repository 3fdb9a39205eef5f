package history

import (
	"slices"
	"strings"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/run/event"
	"aes/internal/run/journal"
)

func fold(events ...event.Event) *History {
	h := New()
	for _, e := range events {
		h.Apply(event.Encode(e))
	}
	return h
}

func attempt(outcome journal.Outcome) event.Attempted {
	return event.Attempted{Result: event.Result{Outcome: outcome}, Unit: "task 1", Tree: "tree"}
}

var fault = []finding.Finding{finding.Fault("checks", "it fails", "")}

func TestAttemptsAreUsedAndGivenBack(t *testing.T) {
	finished := attempt(journal.Finished)
	failedCheck := event.Verified{Unit: "task 1", Digest: "d", Findings: fault}
	for name, c := range map[string]struct {
		events       []event.Event
		attempts     int
		total        int
		needsAttempt bool
	}{
		"finished":                 {[]event.Event{finished}, 1, 1, false},
		"failed":                   {[]event.Event{attempt(journal.Failed)}, 1, 1, false},
		"interrupted":              {[]event.Event{attempt(journal.Interrupted)}, 0, 0, true},
		"asked":                    {[]event.Event{attempt(journal.Asked)}, 0, 0, true},
		"back from the shelf":      {[]event.Event{finished, attempt(journal.Shelved)}, 1, 1, false},
		"a new session":            {[]event.Event{finished, failedCheck, event.SessionStarted{}}, 1, 1, false},
		"an answer":                {[]event.Event{finished, failedCheck, event.Answered{Unit: "task 1"}}, 0, 1, true},
		"an answer to passed work": {[]event.Event{finished, event.Answered{Unit: "task 1"}}, 0, 1, false},
		"another unit's answer":    {[]event.Event{finished, failedCheck, event.Answered{Unit: "task 2"}}, 1, 1, false},
		"a rejection":              {[]event.Event{finished, event.Rejected{Unit: "task 1", Requests: []policy.Request{{Key: "k"}}}}, 0, 1, true},
		"a new lesson":             {[]event.Event{finished, event.Diagnosed{Unit: "task 1", Lessons: []memory.Lesson{{Title: "x"}}}}, 0, 1, true},
		"no new lesson":            {[]event.Event{finished, event.Diagnosed{Unit: "task 1"}}, 1, 1, false},
		"a commit":                 {[]event.Event{finished, event.Committed{Content: event.Content{Unit: "task 1"}}}, 0, 0, false},
		"a document is sent back":  {[]event.Event{finished, event.Reviewed{Unit: "task 1", Findings: fault, Reopens: []string{"design"}}}, 1, 1, true},
	} {
		got := fold(c.events...).Unit("task 1")
		if got.Attempts != c.attempts || got.TotalAttempts != c.total || got.NeedsAttempt != c.needsAttempt {
			t.Errorf("%s: %d attempts, %d in all, needs one: %t", name, got.Attempts, got.TotalAttempts, got.NeedsAttempt)
		}
	}
}

func TestAnActWithNoEndIsInterrupted(t *testing.T) {
	draft := event.DraftStarted{Assignment: event.Assignment{Unit: "task 1"}}
	shelved := event.Drafted{Result: event.Result{Outcome: journal.Shelved}, Unit: "task 1"}
	for name, c := range map[string]struct{ start, end event.Event }{
		"attempt":        {event.AttemptStarted{}, attempt(journal.Finished)},
		"adoption":       {event.AdoptionStarted{Draft: "tree"}, attempt(journal.Finished)},
		"draft":          {draft, event.Drafted{Unit: "task 1"}},
		"shelving":       {shelved, event.Cleared{}},
		"declining":      {event.FeedbackDeclined{Unit: "c1"}, event.Cleared{}},
		"commit":         {event.CommitStarted{}, event.Committed{}},
		"refused commit": {event.CommitStarted{}, event.CommitRefused{}},
		"merge":          {event.MergeStarted{BaseCommit: "b"}, event.BaseMerged{BaseCommit: "b"}},
		"refused merge":  {event.MergeStarted{BaseCommit: "b"}, event.CommitRefused{}},
	} {
		if !fold(c.start).Interrupted() || fold(c.start, c.end).Interrupted() {
			t.Errorf("%s: interrupted is %t before its end and %t after", name, fold(c.start).Interrupted(), fold(c.start, c.end).Interrupted())
		}
	}
}

func TestOnlyFailedChecksAreTriedAgain(t *testing.T) {
	for _, later := range []event.Event{event.SessionStarted{}, attempt(journal.Finished)} {
		h := fold(event.Verified{Digest: "passed"}, event.Verified{Digest: "failed", Findings: fault}, event.Reviewed{Digest: "blocked", Findings: fault}, later)
		if h.CheckVerdicts["passed"] == nil || h.CheckVerdicts["failed"] != nil || h.ReviewVerdicts["blocked"] == nil {
			t.Errorf("after %T the verdicts are %v and %v", later, h.CheckVerdicts, h.ReviewVerdicts)
		}
	}
}

func TestTicksAndLessonsKeepATreesVerdicts(t *testing.T) {
	h := fold(
		event.Committed{Content: event.Content{Unit: "task 1", Tasks: []string{"1"}, Judged: "judged"}, Tree: "ticked"},
		event.Committed{Content: event.Content{Memory: true, Judged: "ticked"}, Tree: "with lessons"},
		event.Committed{Content: event.Content{Judged: "with lessons"}, Tree: "edited spec"},
	)
	for tree, want := range map[string]string{"ticked": "judged", "with lessons": "judged", "edited spec": "edited spec"} {
		if h.JudgedAs(tree) != want {
			t.Errorf("%s is judged as %s, want %s", tree, h.JudgedAs(tree), want)
		}
	}
}

func TestAMoveRenamesCommitsAndDropsMerges(t *testing.T) {
	h := fold(
		event.Committed{Content: event.Content{Unit: "task 1"}, Head: "own"},
		event.BaseMerged{Head: "merge", BaseCommit: "b1"},
		event.HeadAccepted{Head: "theirs", BaseCommit: "b1", By: "someone else"},
		event.BaseMerged{Head: "theirs'", BaseCommit: "b2", Copies: map[string]string{"own": "own'", "theirs": "theirs'"}},
	)
	var heads []string
	for _, c := range h.Commits {
		heads = append(heads, c.Head)
	}
	if !slices.Equal(heads, []string{"own'", "theirs'", "theirs'"}) || !h.OwnCommits["own'"] || h.OwnCommits["theirs'"] {
		t.Errorf("the commits are %v, and aes's own %v", heads, h.OwnCommits)
	}
}

func TestANoteIsUnreadUntilACallFinishes(t *testing.T) {
	note := event.NoteLeft{Words: event.Words{Text: "reuse it"}}
	for name, c := range map[string]struct {
		events []event.Event
		unread int
	}{
		"finished":        {[]event.Event{note, event.AttemptStarted{}, attempt(journal.Finished)}, 0},
		"interrupted":     {[]event.Event{note, event.AttemptStarted{}, attempt(journal.Interrupted)}, 1},
		"during the call": {[]event.Event{event.AttemptStarted{}, note, attempt(journal.Finished)}, 1},
		"an adoption":     {[]event.Event{note, event.AdoptionStarted{Draft: "tree"}, attempt(journal.Finished)}, 1},
	} {
		if len(fold(c.events...).UnreadNotes) != c.unread {
			t.Errorf("%s: unread are %v", name, fold(c.events...).UnreadNotes)
		}
	}
}

func TestStalled(t *testing.T) {
	for name, c := range map[string]struct {
		lines    []int
		findings []int
		want     bool
	}{
		"two rounds":    {[]int{10, 20}, []int{1, 1}, false},
		"it only grows": {[]int{10, 20, 30}, []int{1, 1, 2}, true},
		"findings fall": {[]int{10, 20, 30}, []int{2, 2, 1}, false},
		"it has shrunk": {[]int{10, 20, 15}, []int{1, 1, 1}, false},
	} {
		var events []event.Event
		for i, lines := range c.lines {
			events = append(events, event.Reviewed{Unit: "task 1", Lines: lines, Findings: slices.Repeat(fault, c.findings[i])})
		}
		if fold(events...).Unit("task 1").Stalled() != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestCapReached(t *testing.T) {
	limits := config.Limits{CostUSD: 1, Calls: 2, AgentTime: time.Minute}
	call := func(cost, seconds float64, failure agent.Kind) []event.Event {
		c := &journal.Call{Usage: agent.Usage{CostUSD: &cost}, Failure: failure}
		return []event.Event{event.CallStarted{Call: c}, event.CallEnded{Call: c, Seconds: seconds}}
	}
	for want, events := range map[string][]event.Event{
		"":                  slices.Concat(call(0.5, 1, ""), call(0, 1, agent.RateLimit)),
		"limits.cost_usd":   call(1, 1, ""),
		"limits.calls":      append(call(0, 1, ""), event.CallStarted{Call: &journal.Call{}}),
		"limits.agent_time": call(0, 60, ""),
	} {
		got := fold(events...).CapReached(limits)
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
