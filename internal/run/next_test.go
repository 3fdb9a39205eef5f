package run

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

func TestNext(t *testing.T) {
	stage := func(kind workflow.Kind) workflow.Stage { return workflow.Stage{Phase: workflow.Phase{Kind: kind}} }
	faults := []finding.Finding{{Title: "it fails"}, {Title: "twice"}}
	passed := &Unit{Made: true, Verified: true, Screened: true, Reviewed: true}
	asking := func(effect policy.Effect, reviewed bool) *Unit {
		return &Unit{Made: true, Verified: true, Screened: true, Reviewed: reviewed, Requests: []policy.Request{{Effect: effect, Change: "edits CI"}}}
	}
	moved := &Stop{State: Blocked, Reason: "moved"}
	for name, tc := range map[string]struct {
		state    State
		verb     Verb
		standing Standing
		says     string
	}{
		"ended":                             {State{Done: moved, NoWorktree: true}, doStop, Blocked, "moved"},
		"no spec":                           {State{Stage: stage(workflow.Init), NoWorktree: true}, doScaffold, "", ""},
		"no description":                    {State{Stage: stage(workflow.Describe), Scaffold: "SPEC.md"}, doStop, NeedsInput, "in SPEC.md, then: aes run demo"},
		"worktree before settling":          {State{NoWorktree: true, Unsettled: true}, doPrepare, "", ""},
		"settling before a move":            {State{Unsettled: true, Moved: moved}, doSettle, "", ""},
		"a move that may stand":             {State{Moved: moved, Acceptable: true}, doAccept, "", ""},
		"a move that may not":               {State{Moved: moved, Unit: passed}, doStop, Blocked, "moved"},
		"tampering before setup":            {State{Tampered: []string{"a hook"}, NoSetup: true}, doStop, Blocked, "aes answer demo"},
		"setup before an edit":              {State{NoSetup: true, Incoming: true}, doSetup, "", ""},
		"an edit before a question":         {State{Incoming: true, Question: &journal.Record{}}, doImport, "", ""},
		"until":                             {State{Until: "spec-design", Unit: &Unit{}}, doStop, Paused, "spec-design"},
		"question":                          {State{Question: &journal.Record{Text: "thin", Questions: []string{"Who?"}}}, doStop, NeedsInput, "Who?"},
		"description to judge":              {State{Stage: stage(workflow.Question)}, doQuestion, "", ""},
		"study":                             {State{Stage: stage(workflow.Study)}, doStudy, "", ""},
		"failing base":                      {State{BaseFindings: faults, BaseUnproved: true, Unit: &Unit{}}, doStop, Blocked, "it fails (and 1 more)"},
		"base before the first task":        {State{BaseUnproved: true, Unit: &Unit{}}, doBaseline, "", ""},
		"base before the first call":        {State{BaseUnproved: true, Stage: stage(workflow.Question)}, doBaseline, "", ""},
		"a question before the base":        {State{BaseUnproved: true, Question: &journal.Record{Text: "thin"}}, doStop, NeedsInput, "thin"},
		"no test can be run":                {State{BaseUnproved: true, NoTestsRun: true, BaseFindings: faults, Unit: &Unit{}}, doStop, NeedsInput, "checks: []"},
		"new packages before a maker":       {State{StaleSetup: true, Unit: &Unit{}}, doSetup, "", ""},
		"new packages wait for a maker":     {State{StaleSetup: true, Unit: &Unit{Made: true}}, doVerify, "", ""},
		"not made":                          {State{Unit: &Unit{Limit: 3}}, doMake, "", ""},
		"checks before review":              {State{Unit: &Unit{Made: true}}, doVerify, "", ""},
		"review":                            {State{Unit: &Unit{Made: true, Verified: true, Screened: true}}, doReview, "", ""},
		"policy before review":              {State{Unit: &Unit{Made: true, Verified: true}}, doScreen, "", ""},
		"review before approval":            {State{Unit: asking(policy.Approve, false)}, doReview, "", ""},
		"approval":                          {State{Unit: asking(policy.Approve, true)}, doStop, NeedsApproval, "aes approve demo"},
		"a guard before review":             {State{Unit: asking(policy.Fix, false)}, doStop, NeedsApproval, "edits CI"},
		"a stop entry":                      {State{Unit: asking(policy.Stop, false)}, doStop, Blocked, "edits CI"},
		"gate":                              {State{Gate: &policy.Request{Change: "design.md"}}, doStop, NeedsApproval, "design.md"},
		"a missing document":                {State{Missing: []string{"design.md"}, Unit: passed}, doStop, Blocked, "design.md"},
		"the base before the branch review": {State{Unmerged: true, Unit: passed}, doMerge, "", ""},
		"fix":                               {State{Unit: &Unit{Made: true, Findings: faults, Attempts: 2, Limit: 3}}, doMake, "", ""},
		"document out of attempts":          {State{Unit: &Unit{Made: true, Findings: faults, Attempts: 3, Limit: 3}}, doStop, Blocked, "after 3 attempts"},
		"task out of attempts":              {State{Unit: &Unit{Kind: groupUnit, Made: true, Findings: faults, Attempts: 3, Limit: 3}}, doStop, Escalated, "aes answer demo"},
		"stalled":                           {State{Unit: &Unit{Made: true, Findings: faults, Limit: 3, Stalled: true}}, doStop, Blocked, "the change grows"},
		"a cap stops a call":                {State{Spent: "limits.calls", Unit: &Unit{}}, doStop, NeedsInput, "limits.calls"},
		"a cap allows the checks":           {State{Spent: "limits.calls", Unit: &Unit{Made: true}}, doVerify, "", ""},
		"a cap allows the commit":           {State{Spent: "limits.calls", Unit: passed}, doCommit, "", ""},
		"nothing left":                      {State{Spent: "limits.calls"}, doPublish, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			tc.state.Spec = "demo"
			got := next(tc.state)
			said := got.Stop.Reason + "\n" + got.Stop.Next + "\n" + strings.Join(got.Stop.Questions, "\n")
			if got.Verb != tc.verb || got.Stop.State != tc.standing || !strings.Contains(said, tc.says) {
				t.Errorf("got %+v, want %q, %q, saying %q", got, tc.verb, tc.standing, tc.says)
			}
		})
	}
}

// drawState makes obstacles rare, so that most states reach their unit.
func drawState(t *rapid.T) State {
	often := func(label string) bool { return rapid.Bool().Draw(t, label) }
	rarely := func(label string) bool { return rapid.IntRange(0, 15).Draw(t, label) == 9 }
	s := State{
		NoWorktree: rarely("no worktree"), Unsettled: rarely("unsettled"), NoSetup: rarely("no setup"),
		Incoming: rarely("incoming"), BaseUnproved: rarely("base unproved"),
	}
	s.Stage.Kind = rapid.SampledFrom([]workflow.Kind{workflow.Implement, workflow.Write, workflow.Review, workflow.Question, workflow.Study}).Draw(t, "stage")
	if rarely("moved") {
		s.Moved, s.Acceptable = &Stop{}, often("acceptable")
	}
	if rarely("tampered") {
		s.Tampered = []string{"a hook"}
	}
	if rarely("question") {
		s.Question = &journal.Record{}
	}
	if often("spent") {
		s.Spent = "a cap"
	}
	if !rarely("no unit") {
		s.Unit = &Unit{
			Made: often("made"), Verified: often("verified"), Reviewed: often("reviewed"), Stalled: rarely("stalled"),
			Limit: rapid.IntRange(1, 3).Draw(t, "limit"), Findings: make([]finding.Finding, rapid.IntRange(0, 1).Draw(t, "findings")),
		}
		if s.Unit.Screened = !rarely("unscreened"); often("asks") {
			s.Unit.Requests = []policy.Request{{Effect: rapid.SampledFrom([]policy.Effect{policy.Approve, policy.Fix, policy.Stop}).Draw(t, "effect")}}
		}
		if s.Unit.Made { // an attempt that is used up leaves the unit made
			s.Unit.Attempts = rapid.IntRange(0, 4).Draw(t, "attempts")
		}
	}
	return s
}

func TestNextKeepsItsPromises(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	seen := map[Verb]bool{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			s := drawState(t)
			verb, u := next(s).Verb, s.Unit
			seen[verb] = true
			calls := verb == doMake || verb == doReview || verb == doQuestion || verb == doStudy
			held := s.NoWorktree || s.Unsettled || s.NoSetup || s.Incoming || s.Moved != nil || s.Tampered != nil || s.Question != nil
			for promise, broken := range map[string]bool{
				"only passed work is committed":    verb == doCommit && (!u.Made || !u.Verified || !u.Reviewed || len(u.Findings) > 0),
				"only allowed work is committed":   verb == doCommit && (!u.Screened || len(u.Requests) > 0),
				"no call past a cap":               calls && s.Spent != "",
				"no attempt past the limit":        verb == doMake && u.Attempts >= u.Limit,
				"failed checks cost no review":     verb == doReview && (!u.Verified || len(u.Findings) > 0),
				"no call on an unproved base":      calls && s.BaseUnproved,
				"nothing is published half done":   verb == doPublish && u != nil,
				"no work while something is amiss": held && (calls || verb == doCommit || verb == doPublish),
			} {
				if broken {
					t.Fatalf("%s, but next chose %q for %+v with %+v", promise, verb, s, u)
				}
			}
		}
	})
	for _, verb := range []Verb{doMake, doReview, doCommit, doQuestion, doStudy, doPublish} {
		if !seen[verb] {
			t.Errorf("no state led to %q, so its promises went untested", verb)
		}
	}
}
