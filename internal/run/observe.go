package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

// observe derives the state from the spec, git and the journal. It changes
// none of them, and looks no further than the first thing that needs doing.
func (r *Run) observe(ctx context.Context) (State, error) {
	s := State{Spec: r.name, Flags: r.flags(), Spent: r.spent()}
	checkout, err := r.checkoutSpec()
	if err != nil {
		return s, err
	}
	if r.past.Head == "" && r.past.Description == "" && !checkout.started() && scaffoldText(checkout) == "" {
		s.Scaffold = checkout.path(requirementsDoc)
		kind := workflow.Describe
		if !checkout.has(s.Scaffold) {
			kind = workflow.Init
		}
		s.Stage, _ = r.flow.Next(0, kind)
		return s, nil
	}
	tip, err := r.repo.Resolve(git.BranchRef(r.branch()))
	if err != nil {
		return s, err
	}
	published := r.past.Published != nil && r.past.Published.Head == r.past.Head && r.past.openFeedback() == nil
	s.NoWorktree = !r.hasWorktree()
	// A finished run whose branch or worktree was removed is not made again.
	if published && (tip == "" || s.NoWorktree && tip == r.past.Head && r.past.Offered && !r.edited(ctx, checkout)) {
		r.observePull(&s)
		return s, nil
	}
	ready := false
	if !s.NoWorktree {
		ready, err = r.observeWorktree(ctx, &s)
	}
	if ready {
		err = r.observeStages(ctx, &s, checkout, published)
	}
	return s, err
}

// observeStages finds the first stage that is not finished.
func (r *Run) observeStages(ctx context.Context, s *State, checkout *documents, published bool) error {
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	if s.Gate, err = r.privateRequest(ctx); s.Gate != nil || err != nil {
		s.Stage.Name, s.Stage.Makes = r.flow[0].Name, privateUnit
		return err
	}
	if s.Incoming, err = r.incoming(ctx, checkout, docs, tree); s.Incoming || err != nil {
		return err
	}
	if s.Missing = r.missing(docs, cmp.Or(r.past.archived(), tree)); len(s.Missing) > 0 {
		return nil
	}
	s.Unsaved = !r.past.Unsaved.empty()
	setup, err := r.setupDigest(tree)
	if err != nil {
		return err
	}
	if !published {
		r.refreshStandards(ctx)
	}
	s.StaleSetup = r.reachesCode() && r.past.Setup != setup
	if unit := r.feedbackUnit(tree == docs.tree.ID); unit != nil {
		s.Stage, s.At = r.flow[len(r.flow)-1], len(r.flow)-1
		return r.observeUnit(s, unit, docs, tree)
	}
	from := 0
	// A branch that was withheld catches up with its base before it is offered again.
	if published && tree == docs.tree.ID && (r.past.Offered || r.past.Published.Withheld == "") {
		if from = len(r.flow) - 1; r.past.Offered {
			r.observePull(s)
			return nil
		}
	}
	for i := from; i < len(r.flow); i++ {
		s.Stage, s.At = r.flow[i], i
		if finished, err := r.observeStage(s, i, docs, tree); !finished || err != nil {
			r.observeBase(s, docs)
			if i > r.until {
				s.Until, err = r.opts.Until, nil
			}
			return err
		}
	}
	return nil
}

// observeBase says whether the checks have yet to pass on the base, if tasks are still to come in this session.
func (r *Run) observeBase(s *State, docs *documents) {
	tasks := r.tasksAt()
	s.BaseUnproved = !r.past.BaseSound && s.At <= tasks && r.reachesCode()
	if !s.BaseUnproved {
		return
	}
	verdict := deref(r.past.Verdicts[r.checkDigest(baseUnit, docs.tree.ID)])
	s.BaseFindings = verdict.Findings
	s.NoTestsRun = verdict.State == string(NeedsInput)
	if len(s.BaseFindings) > 0 || s.At == tasks {
		s.Stage.Name = r.verifyPhase()
	}
}

// observeWorktree reports whether the worktree is as aes left it and fit for work.
func (r *Run) observeWorktree(ctx context.Context, s *State) (bool, error) {
	if err := r.openWorktree(ctx); err != nil {
		return false, err
	}
	if s.Unsettled = r.past.unsettled(); s.Unsettled {
		return false, nil
	}
	var err error
	if s.Moved, s.Acceptable, err = r.moved(ctx); s.Moved != nil || err != nil {
		return false, err
	}
	if r.past.Tampered {
		if s.Tampered, err = r.changedSettings(ctx); len(s.Tampered) > 0 || err != nil {
			return false, err
		}
	}
	s.Unprobed, s.NoSetup = r.unprobed && deref(r.past.Published).Head != r.past.Head, r.past.Setup == "" || r.past.Open[journal.SetupStart] != nil
	return !s.Unprobed && !s.NoSetup, nil
}

// observeStage reports whether a stage is finished, and otherwise says in s how far it is.
func (r *Run) observeStage(s *State, i int, docs *documents, tree string) (bool, error) {
	stage := r.flow[i]
	var unit *Unit
	switch stage.Kind {
	case workflow.Question:
		asked := r.past.unit(stage.Name).Question
		if asked != nil && asked.Digest == r.ideaDigest() && !docs.started() {
			s.Question = asked
			return false, nil
		}
		return docs.started() || r.past.Verdicts[r.ideaDigest()] != nil || len(r.past.Decisions) > 0, nil
	case workflow.Study:
		writer, _ := r.flow.Next(i, workflow.Write)
		_, studied := r.past.Studies[stage.Name]
		return studied || docs.settled(writer.Makes), nil
	case workflow.Write:
		if docs.settled(stage.Makes) && !docs.written(stage.Makes) {
			return true, nil
		}
		if docs.written(stage.Makes) && !r.past.unit(stage.Makes).Reopened {
			s.Gate = r.gate(docs, stage.Makes)
			return s.Gate == nil, nil
		}
		unit = r.documentUnit(stage, docs)
	case workflow.Implement:
		var err error
		if unit, err = r.groupUnit(stage, docs); unit == nil || err != nil {
			return err == nil, err
		}
	case workflow.Review:
		unit, s.Unmerged = r.branchUnit(stage), r.behind && tree == docs.tree.ID
	case workflow.Transcribe:
		return docs.written(tasksDoc), nil
	case workflow.Command:
		return r.observeCommand(s, i, docs, tree)
	case workflow.Approval:
		return r.observeApproval(s, i, docs, tree), nil
	case workflow.Reflect:
		s.Reflection = r.reflection(i)
		return s.Reflection == "", nil
	case workflow.Publish:
		return false, nil
	default:
		return true, nil
	}
	if err := r.observeUnit(s, unit, docs, tree); err != nil {
		return false, err
	}
	if unit.Kind == branchUnit && unit.passed() && tree == docs.tree.ID && !s.Unmerged {
		s.Unit, s.Question = nil, nil
		return true, nil
	}
	return false, nil
}

func (r *Run) observeUnit(s *State, unit *Unit, docs *documents, tree string) error {
	err := r.assess(unit, docs, tree)
	s.Unit, s.Question = unit, cmp.Or(r.past.unit(unit.Key).Question, r.choice(unit))
	if unit.Displaces { // the question may be a former task's
		s.Question = nil
	}
	return err
}

// observePull says what is left to do for a branch that is offered for merging.
func (r *Run) observePull(s *State) {
	s.Stage, s.At = r.flow[len(r.flow)-1], len(r.flow)-1
	state := deref(r.past.Published.Pull).State
	open := state == forge.StateOpen
	switch unanswered := r.past.unanswered(); {
	case open && unanswered != nil:
		s.Unanswered = unanswered.Raised.Unit
	case r.past.concluded():
		s.Done = r.conclusion()
	case r.opts.Follow && (open || state == forge.StateClosed):
		s.Watching = true
	default:
		s.Done = r.done()
	}
}

// assess fills in what the journal says about a unit and this very tree.
func (r *Run) assess(u *Unit, docs *documents, tree string) error {
	past := r.past.unit(u.Key)
	u.Tree, u.Attempts, u.Limit = tree, past.Attempts, r.cfg.Limits.Attempts
	outdated := past.Demand != "" && past.Demand != docs.demand(u)
	u.Made = !past.Owed && !outdated && (past.Made || u.Kind == branchUnit)
	u.Base, u.Drafted = cmp.Or(past.Merged, docs.tree.ID), r.past.Drafts[u.Key] != nil
	u.Healable, u.Analysis, u.Tried = r.healable(u), past.Analysis, past.tried()
	u.Displaces = r.displaces(u, docs)
	if u.Kind == branchUnit {
		base, err := r.repo.Commit(r.past.BaseCommit)
		if err != nil {
			return err
		}
		u.Base = base.Tree
	}
	changed, err := r.changesCode(u.Base, tree)
	if err != nil {
		return err
	}
	u.Idle = !changed
	check, err := r.checked(u)
	if err != nil {
		return err
	}
	review, err := r.currentReview(u)
	if err != nil {
		return err
	}
	screen := r.past.Verdicts[r.screenDigest(u)]
	u.Verified, u.Reviewed, u.Requests = check != nil, review != nil, r.past.waiting(deref(screen).Requests)
	// What is committed has been allowed, and of the policy only secrets concern a document.
	u.Screened = screen != nil || u.Kind == branchUnit && tree == docs.tree.ID
	if u.Kind == documentUnit && u.Verified && !u.Screened {
		secrets, err := r.documentSecrets(u)
		if err != nil {
			return err
		}
		u.Screened = len(secrets) == 0
	}
	for _, verdict := range []*journal.Record{past.Failure, check, screen, review, past.Refusal} {
		stale := (verdict == past.Failure || verdict == past.Refusal) && deref(verdict).Tree != tree
		if verdict != nil && !stale && len(u.Findings) == 0 {
			u.Findings = finding.Blockers(verdict.Findings)
			u.Stalled = verdict == review && len(u.Findings) > 0 && stalled(past.Rounds)
		}
	}
	if u.Stalled && !past.Rewound && bestRound(past.Rounds) != tree {
		u.Best = bestRound(past.Rounds)
	}
	return nil
}

// stalled reports whether two fixes in a row grew the change and left no fewer findings.
func stalled(rounds []*journal.Record) bool {
	const window = 3
	if len(rounds) < window {
		return false
	}
	for i := len(rounds) - window + 1; i < len(rounds); i++ {
		before, after := rounds[i-1], rounds[i]
		if after.Lines <= before.Lines || len(finding.Blockers(after.Findings)) < len(finding.Blockers(before.Findings)) {
			return false
		}
	}
	return true
}

// spent names the cap that the run has reached, if any.
func (r *Run) spent() string {
	limits, cost := r.cfg.Limits, r.past.counted(r.cfg.Limits)
	switch {
	case cost >= limits.CostUSD:
		return fmt.Sprintf("the run has cost $%.2f, and limits.cost_usd is %g", cost, limits.CostUSD)
	case r.past.Calls >= limits.Calls:
		return fmt.Sprintf("the run has made %d calls, and limits.calls is %d", r.past.Calls, limits.Calls)
	case r.past.AgentTime >= limits.AgentTime:
		return fmt.Sprintf("agents have worked for %s, and limits.agent_time is %s", r.past.AgentTime.Round(time.Second), limits.AgentTime)
	}
	return ""
}

// snapshot returns the worktree's tree. Whatever may change the files clears r.tree.
func (r *Run) snapshot(ctx context.Context) (tree string, err error) {
	if r.tree == "" {
		r.tree, err = r.work.Snapshot(ctx)
	}
	return r.tree, err
}

// resnapshot returns the worktree's tree after another program has run there.
func (r *Run) resnapshot(ctx context.Context) (string, error) {
	r.tree = ""
	return r.snapshot(ctx)
}
