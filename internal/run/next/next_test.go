package next

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
)

// situation is an observation as plain values: every stage before the one of the given kind is finished.
type situation struct {
	Observation
	worktree Worktree
	spec     Spec
	kind     workflow.Kind
	stage    Stage
	feedback *unit.Unit
	pull     Pull
	unproved bool // the checks have yet to pass on the base
	until    workflow.Kind
}

var kinds = []workflow.Kind{
	workflow.Init, workflow.Describe, workflow.Question, workflow.Study, workflow.Write, workflow.Transcribe,
	workflow.Implement, workflow.Command, workflow.Review, workflow.Acceptance, workflow.Reflect, workflow.Publish,
}

func (s situation) choose() Action {
	o := s.Observation
	o.Hints = status.Hints{Spec: "demo"}
	for _, kind := range kinds {
		o.Workflow = append(o.Workflow, workflow.Stage{Phase: workflow.Phase{Name: string(kind), Kind: kind}})
	}
	o.Until = string(s.until)
	o.LastStage = slices.Index(kinds, cmp.Or(s.until, workflow.Publish))
	s.spec.BaseProved = !s.unproved
	o.Worktree = func() (Worktree, error) { return s.worktree, nil }
	o.Spec = func() (Spec, error) { return s.spec, nil }
	o.Feedback = func() (Stage, error) { return Stage{Finished: s.feedback == nil, Unit: s.feedback}, nil }
	o.Pull = func() Pull { return s.pull }
	o.Stage = func(i int) (Stage, error) {
		if kinds[i] == cmp.Or(s.kind, workflow.Implement) {
			return s.stage, nil
		}
		return Stage{Finished: true}, nil
	}
	action, _ := Choose(o)
	return action
}

func on(u unit.Unit) situation { return situation{stage: Stage{Unit: &u}} }

func TestChoose(t *testing.T) {
	faults := []finding.Finding{{Title: "it fails"}, {Title: "twice"}}
	passed := unit.Unit{Attempted: true, Verified: true, Screened: true, Reviewed: true}
	fresh := Stage{Unit: &unit.Unit{Kind: unit.Group}}
	asking := func(effect policy.Effect, reviewed bool) situation {
		return on(unit.Unit{Attempted: true, Verified: true, Screened: true, Reviewed: reviewed, Requests: []policy.Request{{Effect: effect, Change: "edits CI"}}})
	}
	exhausted := func(u unit.Unit) situation {
		u.Attempted = true
		u.Findings = faults
		u.Attempts = 3
		u.Limit = 3
		return on(u)
	}
	capped := Observation{CapReached: "limits.calls"}
	moved := &status.Stop{State: status.Blocked, Reason: "moved"}
	done := Pull{Stop: &status.Stop{State: status.Done, Reason: "offered"}}
	question := &history.Question{Reason: "thin", Questions: []string{"Who?"}}
	for name, c := range map[string]struct {
		situation
		verb  Verb
		state status.State
		says  string
	}{
		"no spec":                       {situation{Observation: Observation{Scaffold: "SPEC.md", NoWorktree: true}}, Scaffold, "", ""},
		"a change request":              {situation{kind: workflow.Review, stage: Stage{Unit: &passed, ChangeRequest: &event.FeedbackRaised{}}}, RaiseFeedback, "", ""},
		"advice on a passed branch":     {situation{kind: workflow.Review, stage: Stage{Unit: &passed, Advice: &event.FeedbackRaised{}}}, RaiseFeedback, "", ""},
		"no description":                {situation{Observation: Observation{Scaffold: "SPEC.md", ScaffoldWritten: true}}, Stop, status.NeedsInput, "in SPEC.md, then: aes run demo"},
		"a finished run is not remade":  {situation{Observation: Observation{PutAway: true, NoWorktree: true}, pull: done}, Stop, status.Done, "offered"},
		"worktree before recovery":      {situation{Observation: Observation{NoWorktree: true, Interrupted: true}}, CreateWorktree, "", ""},
		"recovery before a move":        {situation{Observation: Observation{Interrupted: true}, worktree: Worktree{Moved: moved}}, Recover, "", ""},
		"a move that may stand":         {situation{worktree: Worktree{Moved: moved, MoveMayStand: true}}, AcceptHead, "", ""},
		"a move that may not":           {situation{worktree: Worktree{Moved: moved}}, Stop, status.Blocked, "moved"},
		"tampering before set-up":       {situation{worktree: Worktree{ChangedGitSettings: []string{"a hook"}, NoSetup: true}}, Stop, status.Blocked, "aes answer demo"},
		"conflicts before set-up":       {situation{worktree: Worktree{BaseMayConflict: true, NoSetup: true}}, ProbeBase, "", ""},
		"set-up before an edit":         {situation{worktree: Worktree{NoSetup: true}, spec: Spec{Edited: true}}, SetUp, "", ""},
		"an ignored spec comes first":   {situation{spec: Spec{IgnoredSpec: &policy.Request{Change: "push it"}, Edited: true}}, Stop, status.NeedsApproval, "push it"},
		"an edit before a question":     {situation{spec: Spec{Edited: true}, stage: Stage{Question: question}}, ImportSpec, "", ""},
		"a missing document":            {situation{spec: Spec{Missing: []string{"design.md"}}, stage: fresh}, Stop, status.Blocked, "design.md"},
		"lessons before a pause":        {situation{spec: Spec{UnsavedLessons: true}, until: workflow.Write, stage: fresh}, CommitLessons, "", ""},
		"until":                         {situation{until: workflow.Write, stage: fresh}, Stop, status.Paused, "finished write"},
		"question":                      {situation{stage: Stage{Question: question}, unproved: true}, Stop, status.NeedsInput, "Who?"},
		"gate":                          {situation{stage: Stage{Gate: &policy.Request{Change: "design.md"}}}, Stop, status.NeedsApproval, "design.md"},
		"description to judge":          {situation{kind: workflow.Question}, JudgeIdea, "", ""},
		"study":                         {situation{kind: workflow.Study}, Study, "", ""},
		"a bug's task":                  {situation{kind: workflow.Transcribe}, WriteBugTask, "", ""},
		"a command to run":              {situation{kind: workflow.Command, stage: Stage{Command: &event.CommandRan{}}}, RunCommand, "", ""},
		"a command that failed":         {situation{kind: workflow.Command, stage: Stage{CommandFindings: faults}}, Stop, status.Blocked, "it fails"},
		"failing base":                  {situation{spec: Spec{BaseFindings: faults}, unproved: true, stage: fresh}, Stop, status.Blocked, "it fails (and 1 more)"},
		"base before the first task":    {situation{unproved: true, stage: fresh}, ProveBase, "", ""},
		"base before the first call":    {situation{unproved: true, kind: workflow.Question}, ProveBase, "", ""},
		"no base for documents alone":   {situation{unproved: true, kind: workflow.Question, until: workflow.Write}, JudgeIdea, "", ""},
		"no test can be run":            {situation{unproved: true, spec: Spec{NoTestsRun: true, BaseFindings: faults}, stage: fresh}, Stop, status.NeedsInput, "checks: []"},
		"new packages before an author": {situation{spec: Spec{StaleSetup: true}, stage: fresh}, SetUp, "", ""},
		"new packages wait for one":     {situation{spec: Spec{StaleSetup: true}, stage: Stage{Unit: &unit.Unit{Attempted: true}}}, Verify, "", ""},
		"the base before the review":    {situation{kind: workflow.Review, stage: Stage{BehindBase: true, Unit: &passed}}, MergeBase, "", ""},
		"other work makes way":          {on(unit.Unit{OtherWorkInTree: true, HasDraft: true}), Shelve, "", ""},
		"a draft before a call":         {on(unit.Unit{HasDraft: true}), Adopt, "", ""},
		"not attempted":                 {on(unit.Unit{Limit: 3}), Attempt, "", ""},
		"a wave":                        {on(unit.Unit{Wave: make([]*unit.Unit, 2)}), AttemptWave, "", ""},
		"checks before the policy":      {on(unit.Unit{Attempted: true}), Verify, "", ""},
		"policy before review":          {on(unit.Unit{Attempted: true, Verified: true}), CheckPolicy, "", ""},
		"probes before scenarios":       {on(unit.Unit{Attempted: true, Verified: true, Screened: true, NeedsProbes: true, NeedsReplay: true}), RunProbes, "", ""},
		"scenarios before review":       {on(unit.Unit{Attempted: true, Verified: true, Screened: true, NeedsReplay: true}), Replay, "", ""},
		"a ruling before review":        {on(unit.Unit{Attempted: true, Verified: true, Screened: true, NeedsRuling: true}), Rule, "", ""},
		"a tester":                      {situation{kind: workflow.Acceptance, stage: Stage{Untested: true, Unit: &passed}}, Test, "", ""},
		"no tester past a cap":          {situation{Observation: capped, stage: Stage{Untested: true, Unit: &passed}}, Stop, status.NeedsInput, "limits.calls"},
		"review before approval":        {asking(policy.Approve, false), Review, "", ""},
		"approval":                      {asking(policy.Approve, true), Stop, status.NeedsApproval, "aes approve demo"},
		"a guard before review":         {asking(policy.Fix, false), Stop, status.NeedsApproval, "edits CI"},
		"a stop entry":                  {asking(policy.Stop, false), Stop, status.Blocked, "edits CI"},
		"fix":                           {on(unit.Unit{Attempted: true, Findings: faults, Attempts: 2, Limit: 3}), Attempt, "", ""},
		"stalled":                       {on(unit.Unit{Attempted: true, Findings: faults, Limit: 3, Stalled: true}), Stop, status.Blocked, "the change grows"},
		"the best round first":          {exhausted(unit.Unit{BestRound: "tree", CanHeal: true}), Rewind, "", ""},
		"healing before shelving":       {exhausted(unit.Unit{CanHeal: true, BlocksOthers: true}), Heal, "", ""},
		"a stuck task makes way":        {exhausted(unit.Unit{BlocksOthers: true}), Shelve, "", ""},
		"feedback is given up":          {exhausted(unit.Unit{Kind: unit.Feedback}), Decline, "", ""},
		"document out of attempts":      {exhausted(unit.Unit{}), Stop, status.Blocked, "after 3 attempts"},
		"task out of attempts":          {exhausted(unit.Unit{Kind: unit.Group}), Stop, status.Escalated, "aes answer demo"},
		"a cap stops a call":            {situation{Observation: capped, stage: fresh}, Stop, status.NeedsInput, "limits.calls"},
		"a cap allows the checks":       {situation{Observation: capped, stage: Stage{Unit: &unit.Unit{Attempted: true}}}, Verify, "", ""},
		"a cap allows the commit":       {situation{Observation: capped, stage: Stage{Unit: &passed}}, Commit, "", ""},
		"nothing left":                  {situation{Observation: capped, kind: workflow.Publish}, Publish, "", ""},
		"feedback before the offer":     {situation{spec: Spec{Offered: true}, feedback: &unit.Unit{Kind: unit.Feedback}}, Attempt, "", ""},
		"a reply before a look":         {situation{spec: Spec{Offered: true}, pull: Pull{Unreplied: &history.Feedback{}, Follow: true}}, Reply, "", ""},
		"following":                     {situation{spec: Spec{Offered: true}, pull: Pull{Follow: true}}, Watch, "", ""},
		"offered again":                 {situation{spec: Spec{ReadyToOffer: true}, stage: fresh}, Publish, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.choose()
			stop := cmp.Or(got.Stop, &status.Stop{})
			said := stop.Reason + "\n" + stop.Next + "\n" + strings.Join(stop.Questions, "\n")
			if got.Verb != c.verb || stop.State != c.state || !strings.Contains(said, c.says) {
				t.Errorf("got %q with %+v; want %q, %q, saying %q", got.Verb, *stop, c.verb, c.state, c.says)
			}
		})
	}
}

// drawSituation makes obstacles rare, so that most situations reach their unit.
func drawSituation(t *rapid.T) situation {
	often := func(label string) bool { return rapid.Bool().Draw(t, label) }
	rarely := func(label string) bool { return rapid.IntRange(0, 15).Draw(t, label) == 9 }
	s := situation{
		Observation: Observation{NoWorktree: rarely("no worktree"), Interrupted: rarely("interrupted")},
		worktree:    Worktree{NoSetup: rarely("no set-up")},
		spec:        Spec{Edited: rarely("edited")},
		kind:        rapid.SampledFrom([]workflow.Kind{workflow.Implement, workflow.Write, workflow.Review, workflow.Question, workflow.Study, workflow.Reflect}).Draw(t, "stage"),
	}
	s.unproved = slices.Index(kinds, s.kind) <= slices.Index(kinds, workflow.Implement) && rarely("base unproved")
	if rarely("moved") {
		s.worktree.Moved = &status.Stop{}
		s.worktree.MoveMayStand = often("may stand")
	}
	if rarely("tampered") {
		s.worktree.ChangedGitSettings = []string{"a hook"}
	}
	if rarely("question") {
		s.stage.Question = &history.Question{}
	}
	if often("capped") {
		s.CapReached = "a cap"
	}
	if s.kind == workflow.Reflect {
		s.stage.Reflection = "the run"
	}
	if rarely("no unit") {
		return s
	}
	u := &unit.Unit{
		Attempted: often("attempted"),
		Verified:  often("verified"),
		Screened:  !rarely("unscreened"),
		Reviewed:  often("reviewed"),
		Stalled:   rarely("stalled"),
		CanHeal:   often("can heal"),
		Wave:      make([]*unit.Unit, rapid.IntRange(0, 2).Draw(t, "wave")),
		Limit:     rapid.IntRange(1, 3).Draw(t, "limit"),
		Findings:  make([]finding.Finding, rapid.IntRange(0, 1).Draw(t, "findings")),
	}
	if often("asks") {
		u.Requests = []policy.Request{{Effect: rapid.SampledFrom([]policy.Effect{policy.Approve, policy.Fix, policy.Stop}).Draw(t, "effect")}}
	}
	if u.Attempted { // an attempt that is used up leaves the unit attempted
		u.Attempts = rapid.IntRange(0, 4).Draw(t, "attempts")
	}
	s.stage.Unit = u
	return s
}

func TestChooseKeepsItsPromises(t *testing.T) {
	seed := flag.Lookup("rapid.seed")
	if seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	calling := []Verb{Attempt, AttemptWave, Review, Heal, JudgeIdea, Study, Reflect}
	seen := map[Verb]bool{}
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			s := drawSituation(t)
			verb := s.choose().Verb
			u := s.stage.Unit
			seen[verb] = true
			calls := slices.Contains(calling, verb)
			amiss := s.NoWorktree || s.Interrupted || s.worktree.NoSetup || s.spec.Edited || s.worktree.Moved != nil || s.worktree.ChangedGitSettings != nil || s.stage.Question != nil
			for promise, broken := range map[string]bool{
				"only passed work is committed":    verb == Commit && (!u.Attempted || !u.Verified || !u.Reviewed || len(u.Findings) > 0),
				"only allowed work is committed":   verb == Commit && (!u.Screened || len(u.Requests) > 0),
				"no call past a cap":               calls && s.CapReached != "",
				"no attempt past the limit":        (verb == Attempt || verb == AttemptWave) && u.Attempts >= u.Limit,
				"failed checks cost no review":     verb == Review && (!u.Verified || len(u.Findings) > 0),
				"no call on an unproved base":      calls && s.unproved,
				"nothing is published half done":   verb == Publish && u != nil,
				"no work while something is amiss": amiss && (calls || verb == Commit || verb == Publish),
			} {
				if broken {
					t.Fatalf("%s, but %q was chosen for %+v with %+v", promise, verb, s, u)
				}
			}
		}
	})
	for _, verb := range append(calling, Commit, Publish) {
		if !seen[verb] {
			t.Errorf("no situation led to %q, so its promises went untested", verb)
		}
	}
}
