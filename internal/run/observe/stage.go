package observe

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/next"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// stage returns how far the stage at position i has come.
func (o Observer) stage(ctx context.Context, i int, chores Chores) (next.Stage, error) {
	docs, tree, err := o.work(ctx)
	if err != nil {
		return next.Stage{}, err
	}
	stage := o.Workflow[i]
	if o.DoneBySpec(i, docs) {
		return o.gate(docs, stage.Makes), nil
	}
	switch stage.Kind {
	case workflow.Question:
		return next.Stage{Question: o.ideaQuestion(stage)}, nil
	case workflow.Write:
		return o.unitStage(ctx, o.Document(stage, docs), tree)
	case workflow.Implement:
		u, err := o.NextGroup(docs)
		if u == nil {
			return next.Stage{Finished: err == nil}, err
		}
		return o.unitStage(ctx, u, tree)
	case workflow.Command:
		return o.command(ctx, i, docs, tree)
	case workflow.Approval:
		return o.approval(i, docs, tree), nil
	case workflow.Review:
		return o.branchReview(ctx, docs, tree, chores)
	case workflow.Acceptance:
		return o.acceptance(ctx, docs, tree)
	case workflow.Reflect:
		return next.Stage{Reflection: o.Learner.SubjectAt(i)}, nil
	default:
		return next.Stage{}, nil
	}
}

// branchReview says how far the whole branch has come, and what is still asked of it.
func (o Observer) branchReview(ctx context.Context, docs *folder.Folder, tree string, chores Chores) (next.Stage, error) {
	facts, err := o.unitStage(ctx, o.WholeBranch(docs), tree)
	if err != nil || tree != docs.Tree.ID {
		return facts, err
	}
	facts.BehindBase = chores.MergeBase
	if len(facts.Unit.Findings) == 0 && facts.Unit.Attempted { // a branch that needs a fix has an author to read its notes
		facts.ChangeRequest = o.Pull.ChangeRequest()
	}
	if facts.Unit.Passed() && o.History.CapReached(o.Config.Limits) == "" {
		facts.Advice = o.Pull.AdviceFeedback(docs)
	}
	facts.Finished = facts.Unit.Passed() && !facts.BehindBase && facts.ChangeRequest == nil && facts.Advice == nil
	return facts, nil
}

// DoneBySpec reports whether the spec and the history alone show that the stage at position i has no work left.
func (o Observer) DoneBySpec(i int, docs *folder.Folder) bool {
	h := o.History
	stage := o.Workflow[i]
	switch stage.Kind {
	case workflow.Init, workflow.Describe:
		return true
	case workflow.Question:
		return docs.Started() || o.ideaQuestion(stage) == nil && (h.ReviewVerdicts[o.IdeaDigest()] != nil || len(h.Answers) > 0)
	case workflow.Study:
		writer, _ := o.Workflow.Next(i, workflow.Write)
		_, studied := h.Studies[stage.Name]
		return studied || docs.WrittenOrOptional(writer.Makes)
	case workflow.Write:
		reopened := docs.Written(stage.Makes) && h.Unit(stage.Makes).Reopened
		return docs.WrittenOrOptional(stage.Makes) && !reopened
	case workflow.Transcribe:
		return docs.Written(folder.Tasks)
	case workflow.Reflect:
		return o.Learner.SubjectAt(i) == ""
	default:
		return false
	}
}

// ideaQuestion returns what a person has been asked about the description as it is, or nil.
func (o Observer) ideaQuestion(stage workflow.Stage) *history.Question {
	question := o.History.Unit(stage.Name).Question
	if question == nil || question.Digest != o.IdeaDigest() {
		return nil
	}
	return question
}

// gate returns a stage that is finished, unless it wrote a document that a person must approve and has not.
func (o Observer) gate(docs *folder.Folder, doc string) next.Stage {
	configured := slices.ContainsFunc(o.Config.Gates, func(gate string) bool { return strings.EqualFold(gate, doc) })
	if doc == "" || !configured && !o.History.Gated[doc] || !docs.Written(doc) || o.History.Approvals[docs.Digest(doc)] != nil {
		return next.Stage{Finished: true}
	}
	reason := "an agent found it wrong, and it was revised"
	if configured {
		reason = "gates in .aes/config.yaml names it"
	}
	file := docs.Path(doc)
	return next.Stage{GateUnit: doc, Gate: &policy.Request{
		Entry:       "gate",
		Effect:      policy.Approve,
		Key:         docs.Digest(doc),
		Files:       []string{file},
		Change:      file + ", as it now reads",
		Reason:      reason,
		Alternative: "edit " + filepath.Join(o.Worktree.Dir(), file) + " yourself",
	}}
}

// command says whether a workflow's command has passed on the work as it is.
func (o Observer) command(ctx context.Context, i int, docs *folder.Folder, tree string) (next.Stage, error) {
	stage := o.Workflow[i]
	_, digest := o.StageSubject(i, docs, tree)
	verdict := o.History.CommandVerdicts[digest]
	switch {
	case verdict == nil:
		command := &event.CommandRan{Phase: stage.Name, Unit: stage.Name, Tree: tree, Digest: digest}
		if stage.Fixes() {
			command.Unit = history.BranchUnit
		}
		return next.Stage{Command: command}, nil
	case len(verdict.Findings) == 0:
		return next.Stage{Finished: true}, nil
	case !stage.Fixes():
		return next.Stage{CommandFindings: verdict.Findings}, nil
	}
	u := o.WholeBranch(docs)
	err := o.Assess(ctx, u, tree)
	u.Findings = slices.Concat(verdict.Findings, u.Findings)
	return next.Stage{Unit: u, Question: o.History.Unit(u.Key).Question}, err
}

// approval says whether a person has approved the work as it is.
func (o Observer) approval(i int, docs *folder.Folder, tree string) next.Stage {
	h := o.History
	key, digest := o.StageSubject(i, docs, docs.Tree.ID)
	// The branch's review has a fix to finish first, and then this is asked.
	fixing := key == history.BranchUnit && (tree != docs.Tree.ID || h.Unit(key).NeedsAttempt)
	if fixing || h.Approvals[digest] != nil {
		return next.Stage{Finished: true}
	}
	work := "the spec in " + docs.Dir()
	if key == history.BranchUnit {
		work = o.Branch + " at " + git.Short(h.Head)
	}
	return next.Stage{GateUnit: key, Gate: &policy.Request{
		Entry:       "gate",
		Effect:      policy.Approve,
		Key:         digest,
		Files:       docs.Paths(folder.Documents),
		Change:      o.Workflow[i].Name + ": " + work,
		Reason:      "the workflow " + o.WorkflowName + " asks for it",
		Alternative: "look at the work in " + o.Worktree.Dir(),
	}}
}

// unitStage returns a stage whose work is a unit, with the question that the unit puts to a person.
func (o Observer) unitStage(ctx context.Context, u *unit.Unit, tree string) (next.Stage, error) {
	err := o.Assess(ctx, u, tree)
	facts := next.Stage{Unit: u}
	if u.OtherWorkInTree { // the question may be a former task's
		return facts, err
	}
	facts.Question = o.History.Unit(u.Key).Question
	choices := o.History.Choices(u.Findings)
	if facts.Question == nil && len(choices) > 0 && u.Attempted {
		facts.Question = &history.Question{Unit: u.Key, Reason: "a person must choose between fixes that differ in behaviour", Questions: choices}
	}
	return facts, err
}

// Assess makes a tree a unit's work, and fills in the verdicts on that very tree.
func (o Observer) Assess(ctx context.Context, u *unit.Unit, tree string) error {
	if err := o.SetTree(u, tree); err != nil {
		return err
	}
	past := o.History.Unit(u.Key)
	object := func(findings []finding.Finding) { // the first verdict that has any blocks
		if len(u.Findings) == 0 {
			u.Findings = finding.Blockers(findings)
		}
	}
	object(past.Failure.Against(tree))

	checked, err := o.Verify.Current(u)
	if err != nil {
		return err
	}
	if checked != nil {
		u.Verified = true
		object(checked.Findings)
	}

	if screened, ok := o.History.PolicyVerdicts[o.PolicyDigestOf(u)]; ok {
		u.Screened = true
		u.Requests = o.History.Unapproved(screened.Requests)
		object(screened.Findings)
	} else if u.Kind == unit.Document && u.Verified {
		secrets, err := o.Judge.DocumentSecrets(u)
		if err != nil {
			return err
		}
		u.Screened = len(secrets) == 0
	} else {
		u.Screened = u.Kind == unit.Branch && tree == u.Spec.Tree.ID // what is committed has been allowed
	}

	reviewed, err := o.Judge.CurrentReview(ctx, u)
	if err != nil {
		return err
	}
	if reviewed != nil {
		u.Reviewed = true
		u.Stalled = len(u.Findings) == 0 && len(finding.Blockers(reviewed.Findings)) > 0 && past.Stalled()
		object(reviewed.Findings)
	}
	object(past.Refusal.Against(tree))
	if u.Stalled && !past.Rewound && past.BestRound() != tree {
		u.BestRound = past.BestRound()
	}
	return o.assessByRunning(u)
}
