package run

import (
	"context"
	"errors"

	"aes/internal/run/commit"
	"aes/internal/run/event"
	"aes/internal/run/inbox"
	"aes/internal/run/specsync"
	"aes/internal/run/status"
	"aes/internal/run/unit"
)

// makeCommit makes a planned commit. If it does not stand, the refusal is returned.
func (r *Run) makeCommit(ctx context.Context, plan commit.Plan) (*event.CommitRefused, error) {
	if err := r.Worktree.TakeBranch(ctx); err != nil {
		return nil, err
	}
	if err := r.log.recordResult(r.Commits.Start(ctx, plan)); err != nil {
		return nil, err
	}
	refusal, runErr := r.Commits.Run(ctx, plan)
	end, err := r.Commits.Finish(context.WithoutCancel(ctx), refusal)
	if err := errors.Join(runErr, r.log.recordResult(end, err)); err != nil {
		return nil, err
	}
	if refused, ok := end.(event.CommitRefused); ok {
		return &refused, r.Commits.StopIfUnfixable(plan, refusal, refused)
	}
	return nil, r.Commits.AfterCommit(ctx)
}

// commitUnit commits a unit that has passed.
func (r *Run) commitUnit(ctx context.Context, u *unit.Unit) error {
	if u.Kind != unit.Group && u.Merges == "" && u.Tree == u.Spec.Tree.ID {
		return r.log.record(event.Unchanged{Phase: u.Author.Name, Unit: u.Key})
	}
	plan, err := r.Commits.ForUnit(ctx, u)
	if err != nil {
		return err
	}
	refused, err := r.makeCommit(ctx, plan)
	if err != nil || refused != nil {
		return err
	}
	if inbox.TakePause(r.Dir) {
		return &status.Stop{State: status.Paused, Reason: "finished " + u.Key + ", as asked", Next: r.Hints.Run()}
	}
	return r.Commits.KeepSnapshot(ctx)
}

// importSpec commits a person's spec, or their edits of it, as it is.
func (r *Run) importSpec(ctx context.Context) error {
	r.chores.ImportSpec = false
	edit, imported, err := r.Sync.Import(ctx)
	if err == nil && len(edit.Files) > 0 {
		err = r.commitSpec(ctx, edit)
	}
	return r.log.recordResult(imported, err)
}

// writeBugTask commits the description as a task list with one task.
func (r *Run) writeBugTask(ctx context.Context) error {
	edit, err := r.Sync.BugReport()
	if err != nil {
		return err
	}
	return r.commitSpec(ctx, edit)
}

func (r *Run) commitSpec(ctx context.Context, edit specsync.Edit) error {
	plan, err := r.Commits.ForSpec(ctx, edit)
	if err != nil {
		return err
	}
	refused, err := r.makeCommit(ctx, plan)
	if err != nil || refused == nil {
		return err
	}
	return &status.Stop{
		State:    status.Blocked,
		Reason:   "a git hook did not let the spec be committed",
		Next:     "put that right, then: " + r.Hints.Run(),
		Findings: refused.Findings,
	}
}

// commitLessons commits what has been learned. A hook's refusal does not stop the run.
func (r *Run) commitLessons(ctx context.Context) error {
	docs, err := r.Specs.Committed()
	if err != nil {
		return err
	}
	files, err := r.Learner.MemoryFiles(ctx, docs)
	if err != nil || len(files) == 0 {
		return r.log.recordResult(event.Remembered{}, err)
	}
	refused, err := r.makeCommit(ctx, r.Commits.ForLessons(ctx, docs, files))
	if refused != nil {
		r.log.tell("a git hook did not let the lessons be committed; `aes log %s` has them", r.Name)
	}
	return r.log.recordResult(event.Remembered{}, err)
}

// archive commits an OpenSpec change's move into the project's specs, if that is configured.
func (r *Run) archive(ctx context.Context) error {
	docs, err := r.Specs.Committed()
	if err != nil {
		return err
	}
	write, remove, err := r.Framework.Archive(ctx, docs)
	if err != nil || write == nil {
		return err
	}
	refused, err := r.makeCommit(ctx, r.Commits.ForArchive(ctx, docs, write, remove))
	if err != nil || refused == nil {
		return err
	}
	r.log.tell("the change is not archived, since a git hook refused or changed that commit")
	return r.Worktree.UndoChangesBy(ctx, "a git hook", docs.Tree.ID)
}
