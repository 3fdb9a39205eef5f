// Package observe reads the spec, git and the history into the facts from which the next
// action is chosen. It changes none of them, and decides nothing.
package observe

import (
	"cmp"
	"context"

	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/acceptance"
	"aes/internal/run/judge"
	"aes/internal/run/learn"
	"aes/internal/run/next"
	"aes/internal/run/pr"
	"aes/internal/run/specs"
	"aes/internal/run/specsync"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/worktree"
	"aes/internal/spec/folder"
)

// Observer observes one run.
type Observer struct {
	unit.Finder
	Specs      *specs.Reader
	Worktree   *worktree.Worktree
	Sync       *specsync.Syncer
	Verify     *verify.Runner
	Judge      *judge.Judge
	Acceptance acceptance.Runner
	Learner    learn.Learner
	Pull       *pr.Publisher
}

// Chores are the things that a session does once, at the first chance.
type Chores struct {
	// ImportSpec is set until a person's edits of the spec have joined the run.
	ImportSpec bool
	// ProbeBase is set until a resumed run has looked for conflicts with its base.
	ProbeBase bool
	// TakePushed is set until a resumed run has looked for commits that people pushed to its branch.
	TakePushed bool
	// MergeBase is set until the finished work has been brought up to its base.
	MergeBase bool
}

// Next observes the run, and returns the action that it would take now.
func (o Observer) Next(ctx context.Context, chores Chores) (next.Action, error) {
	h := o.History
	checkout, err := o.Specs.Checkout()
	if err != nil {
		return next.Action{}, err
	}
	tip, err := o.Repo.Resolve(git.BranchRef(o.Branch))
	if err != nil {
		return next.Action{}, err
	}
	seen := next.Observation{
		Hints:       o.Hints,
		Workflow:    o.Workflow,
		Until:       o.Request.Until,
		LastStage:   o.LastStage,
		CapReached:  h.CapReached(o.Config.Limits),
		NoWorktree:  !o.Worktree.Exists(),
		Interrupted: h.Interrupted(),
		Worktree:    func() (next.Worktree, error) { return o.worktree(ctx, chores) },
		Spec:        func() (next.Spec, error) { return o.spec(ctx, checkout, chores) },
		Feedback:    func() (next.Stage, error) { return o.feedback(ctx) },
		Stage:       func(i int) (next.Stage, error) { return o.stage(ctx, i, chores) },
		Pull:        o.pull,
	}
	if h.Head == "" && h.Description == "" && !checkout.Started() && checkout.Description() == "" {
		seen.Scaffold = checkout.Path(folder.Requirements)
		seen.ScaffoldWritten = checkout.Has(seen.Scaffold)
	}
	if h.HeadIsPublished() {
		seen.PutAway = tip == "" || seen.NoWorktree && tip == h.Head && h.Offered && !o.Sync.CheckoutEdited(ctx, checkout)
	}
	return next.Choose(seen)
}

func (o Observer) worktree(ctx context.Context, chores Chores) (next.Worktree, error) {
	h := o.History
	move, err := o.Worktree.Moved(ctx, o.Hints)
	facts := next.Worktree{
		Moved:               move.Stop,
		MoveMayStand:        move.OnBranch && (move.SameFiles || o.Request.AcceptHead),
		BaseMayConflict:     chores.ProbeBase && h.Published.Head != h.Head,
		MayHaveBeenPushedTo: chores.TakePushed && h.Pending.Unit == "" && h.OpenFeedback() == nil,
		NoSetup:             h.SetupDigest == "" || h.OpenSetup != nil,
	}
	if err == nil && h.Tampered {
		facts.ChangedGitSettings, _, err = o.Worktree.ChangedGitSettings(ctx)
	}
	return facts, err
}

// work returns the committed spec, and the worktree's tree.
func (o Observer) work(ctx context.Context) (*folder.Folder, string, error) {
	tree, err := o.Worktree.Snapshot(ctx)
	if err != nil {
		return nil, "", err
	}
	docs, err := o.Specs.Committed()
	return docs, tree, err
}

func (o Observer) spec(ctx context.Context, checkout *folder.Folder, chores Chores) (next.Spec, error) {
	h := o.History
	docs, tree, err := o.work(ctx)
	if err != nil {
		return next.Spec{}, err
	}
	onBase := o.ChecksOn(docs.Tree.ID)
	// A branch that was withheld catches up with its base before it is offered again.
	readyToOffer := h.HeadIsPublished() && tree == docs.Tree.ID && (h.Offered || h.Published.Withheld == "")
	facts := next.Spec{
		Missing:        o.missing(docs, cmp.Or(h.ArchivedTree(), tree)),
		UnsavedLessons: !h.Unsaved.Empty(),
		ReadyToOffer:   readyToOffer,
		Offered:        readyToOffer && h.Offered,
		BaseProved:     h.BaseProved,
		BaseFindings:   onBase.Findings,
		NoTestsRun:     onBase.State == status.NeedsInput,
	}
	facts.IgnoredSpec, err = o.Sync.PublishRequest(ctx, checkout)
	if err == nil && chores.ImportSpec {
		facts.Edited, err = o.Sync.HasEdits(ctx, checkout, docs, tree)
	}
	if err != nil {
		return facts, err
	}
	digest, err := o.Verify.SetupDigest(tree)
	facts.StaleSetup = o.ReachesCode() && h.SetupDigest != digest
	return facts, err
}

// missing returns the documents that tasks were built from, and that a tree
// no longer has. Writing them anew would part the code from its spec.
func (o Observer) missing(docs *folder.Folder, tree string) []string {
	var gone []string
	for _, doc := range folder.Documents {
		_, err := o.Repo.Tree(tree).Find(docs.Path(doc))
		if err != nil && (docs.Written(doc) || o.History.BuiltTasks() && o.Workflow.Writes(doc) && !docs.WrittenOrOptional(doc)) {
			gone = append(gone, docs.Path(doc))
		}
	}
	return gone
}

func (o Observer) feedback(ctx context.Context) (next.Stage, error) {
	docs, tree, err := o.work(ctx)
	if err != nil {
		return next.Stage{}, err
	}
	u := o.Feedback(docs, tree)
	if u == nil {
		return next.Stage{Finished: true}, nil
	}
	return o.unitStage(ctx, u, tree)
}

func (o Observer) pull() next.Pull {
	h := o.History
	state := h.Pull().State
	facts := next.Pull{Follow: o.Request.Follow && !h.DoneWatching() && (state == forge.StateOpen || state == forge.StateClosed)}
	if state == forge.StateOpen {
		facts.Unreplied = h.UnrepliedFeedback()
	}
	if h.DoneWatching() {
		facts.Stop = o.Pull.Conclusion()
	} else {
		facts.Stop = o.Pull.Done()
	}
	return facts
}
