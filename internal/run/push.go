package run

import (
	"context"
	"errors"
	"fmt"

	"aes/internal/git"
	"aes/internal/run/journal"
)

// push reports whether the remote has the branch's head. If people have pushed
// meanwhile, their commits join the branch instead, to be judged with it first.
func (r *Run) push(ctx context.Context, phase, remote string) (bool, error) {
	if r.past.Pushed == r.past.Head {
		return true, nil
	}
	lease := r.past.Pushed
	if lease != "" {
		theirs, err := r.remoteHead(ctx, remote)
		if err != nil {
			return false, err
		}
		if undoes, err := r.pushUndoes(ctx, theirs); err != nil {
			return false, err
		} else if undoes {
			return false, r.takePushed(ctx, remote, theirs)
		}
		lease = theirs
	}
	r.tree = ""
	if err := r.beforePush(ctx, remote, lease); err != nil {
		return false, err
	}
	if err := r.repo.Push(ctx, remote, r.branch(), r.past.Head, lease); err != nil {
		return false, err
	}
	return true, r.record(journal.Record{Type: journal.Pushed, Phase: phase, Head: r.past.Head, Text: remote})
}

// pushUndoes reports whether a push would undo what people did to the branch:
// remove commits that they added, or bring back ones that they took off.
func (r *Run) pushUndoes(ctx context.Context, theirs string) (bool, error) {
	if theirs == "" || theirs == r.past.Pushed {
		return false, nil
	}
	if has, err := r.repo.IsAncestor(ctx, theirs, r.past.Head); !has || err != nil {
		return true, err
	}
	if rewound, err := r.repo.IsAncestor(ctx, theirs, r.past.Pushed); !rewound || err != nil {
		return false, err
	}
	return r.repo.IsAncestor(ctx, r.past.Pushed, r.past.Head)
}

// remoteHead fetches the commit that the remote has for the branch, or returns "".
func (r *Run) remoteHead(ctx context.Context, remote string) (string, error) {
	tip, err := r.repo.RemoteTip(ctx, remote, r.branch())
	if err != nil || tip == "" || tip == r.past.Pushed {
		return tip, err
	}
	return r.repo.Fetch(ctx, remote, git.BranchRef(r.branch()))
}

// takePushed brings in what people have pushed to the branch. History that
// they rewrote takes the place of the run's only if that is asked for.
func (r *Run) takePushed(ctx context.Context, remote, theirs string) error {
	added, err := r.repo.IsAncestor(ctx, r.past.Pushed, theirs)
	if err != nil {
		return err
	}
	if !added && !r.opts.AcceptHead {
		return &Stop{
			State: Blocked, Reason: fmt.Sprintf("someone rewrote %s on %s, from %s to %s", r.branch(), remote, short(r.past.Pushed), short(theirs)),
			Next: "build on their version with: " + r.again() + " --accept-head",
		}
	}
	if !r.hasWorktree() {
		if err := r.prepare(ctx); err != nil {
			return err
		}
	}
	if _, err := r.resnapshot(ctx); err != nil {
		return err
	}
	if added {
		err = r.merge(ctx, theirs, r.wording(nil).say("Merge branch '%s' into %s", remote+"/"+r.branch(), r.branch())+"\n\n"+specTrailer+r.name)
	} else if err = r.work.Restore(ctx, theirs); err == nil {
		err = r.work.MoveTo(ctx, theirs)
	}
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		return &Stop{
			State: Blocked, Reason: fmt.Sprintf("someone pushed to %s, and their commits conflict with the run's in %s", r.branch(), some(conflict.Paths)),
			Next: fmt.Sprintf("git -C %q merge %s, resolve and commit; then: %s --accept-head", r.work.Dir, short(theirs), r.again()),
		}
	} else if err != nil {
		return err
	}
	if err := r.acceptHead(ctx); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Pushed, Head: theirs, Text: remote, By: "someone else"})
}
