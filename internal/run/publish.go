package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/forge"
	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// pushTimeout allows for a pre-push hook that runs a test suite.
const pushTimeout = 30 * time.Minute

// publish writes the pull request's text and, where there is a remote, pushes
// the branch and opens the pull request.
func (r *Run) publish(ctx context.Context, stage workflow.Stage) error {
	if err := r.archive(ctx, stage.Name); err != nil {
		return err
	}
	done := journal.Record{Type: journal.Published, Phase: stage.Name, Head: r.past.Head}
	if r.past.Head == r.past.BaseCommit {
		return r.record(done)
	}
	r.remotes = nil // one may have been added since the run began
	base, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	if base.rewritten {
		return r.leaveRewrittenBase(ctx, base)
	}
	if base.remote != "" && base.fetchErr == nil {
		if err := r.scrub(ctx, base); err != nil {
			return err
		}
		if err := r.screenOthers(ctx, base); err != nil {
			return err
		}
		done.Head = r.past.Head
	}
	unpushed, err := screenUnpushed(ctx, r.repo, base.unpushed)
	if err != nil {
		return err
	}
	if stop := askAboutUnpushed(r.name, r.past, unpushed); stop != nil {
		return stop
	}
	proposal, err := r.proposal(ctx, unpushed)
	if err != nil {
		return err
	}
	done.Title, done.Text = proposal.Title, filepath.Join(r.dir, "pull-request.md")
	if err := project.Store(done.Text, []byte(secret.Redact("# "+proposal.Title+"\n\n"+proposal.Body)), 0o600); err != nil {
		return err
	}
	if base.remoteName != "" {
		if done.Pull, err = r.offer(ctx, &done, base, proposal); err != nil || r.past.Head != done.Head {
			return err
		}
	}
	if done.Withheld != "" {
		if err := r.note("nothing was pushed, since %s", done.Withheld); err != nil {
			return err
		}
	}
	if r.opts.Follow && done.Pull == nil {
		if err := r.note("there is no pull request to follow"); err != nil {
			return err
		}
	}
	return r.record(done)
}

// offer pushes the branch, and returns its pull request if the remote is a forge.
// If the branch has to stay here, it says why in done.
func (r *Run) offer(ctx context.Context, done *journal.Record, base baseState, proposal forge.Proposal) (*journal.Pull, error) {
	remote := base.remoteName
	if allowed, err := r.mayPush(ctx, done); !allowed {
		return nil, err
	}
	if err := r.checkpoint(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	tip, err := r.repo.RemoteTip(ctx, remote, proposal.Base)
	switch {
	case err != nil:
		return nil, err
	case tip == "": // on an empty remote, the first branch pushed would become its default
		done.Withheld = remote + " has no branch " + proposal.Base
		done.Next = fmt.Sprintf("push %s, or delete it and name another base as git.base in .aes/config.yaml; then: %s", proposal.Base, r.again())
		return nil, nil
	case base.fetchErr != nil: // without the remote's base, nobody knows what the push would publish
		return nil, base.fetchErr
	case len(base.unpushed) > 0:
		if err := r.note("%s has commits that are not on %s: the pull request includes them, and lists them as not reviewed", proposal.Base, remote); err != nil {
			return nil, err
		}
	}
	if pushed, err := r.push(ctx, done.Phase, remote); !pushed || err != nil {
		return nil, err
	}
	host, err := r.forge(ctx, remote)
	if errors.Is(err, forge.ErrNoForge) {
		return nil, r.note("no pull request was opened: %v", err)
	} else if err != nil {
		return nil, err
	}
	pull, err := host.Publish(ctx, proposal)
	if err != nil {
		return nil, err
	}
	for _, warning := range pull.Warnings {
		if err := r.note("%s", warning); err != nil {
			return nil, err
		}
	}
	return &journal.Pull{Number: pull.Number, URL: pull.URL, State: pull.State}, nil
}

// pullTemplate returns the repository's template for pull requests, as the base has it.
func (r *Run) pullTemplate() string {
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return ""
	}
	const usual = "pull_request_template.md"
	tree := r.repo.Tree(base.Tree)
	for _, place := range []string{".github/" + usual, ".gitea/" + usual, ".forgejo/" + usual, ".gitlab/merge_request_templates/default.md", usual, "docs/" + usual} {
		files, _, _ := tree.Dir(path.Dir(place)) // most projects have few of these folders
		if i := slices.IndexFunc(files, func(name string) bool { return strings.EqualFold(name, path.Base(place)) }); i >= 0 {
			data, _ := tree.Read(path.Join(path.Dir(place), files[i]))
			return excerpt(data, maxSample)
		}
	}
	return ""
}

func (r *Run) forge(ctx context.Context, remote string) (forge.Forge, error) {
	url, err := r.repo.RemoteURL(ctx, remote)
	if err != nil {
		return nil, err
	}
	return forge.Open(ctx, url, r.cfg.Forge.Kind, r.cfg.Forge.URL)
}

// done describes a run that has reached its end.
func (r *Run) done() *Stop {
	published := r.past.Published
	stop := &Stop{State: Done, Phase: published.Phase}
	switch pull := published.Pull; {
	case pull != nil && pull.State == forge.StateOpen:
		stop.Reason, stop.Next = "the pull request is open: "+pull.URL, "review and merge it, then: aes clean "+r.name
	case pull != nil && pull.State == forge.StateMerged && r.past.Watched != nil:
		stop.Reason, stop.Next = "the pull request is merged: "+pull.URL, "fetch, then: aes clean "+r.name
	case pull != nil:
		stop.Reason = fmt.Sprintf("the branch is pushed, but its pull request is already %s: %s", pull.State, pull.URL)
		stop.Next = "reopen it, or open another for " + r.branch()
	case published.Withheld != "":
		stop.Reason = fmt.Sprintf("nothing was pushed, since %s; the work is on the branch %s", published.Withheld, r.branch())
		stop.Next = published.Next
	case published.Text == "":
		stop.Reason, stop.Next = "every task is already done, so there is nothing to merge", "aes clean "+r.name
	default:
		stop.Reason = fmt.Sprintf("the work is on the branch %s, and the pull request's text is in %s", r.branch(), published.Text)
		stop.Next = fmt.Sprintf("review and merge %s, then: aes clean %s", r.branch(), r.name)
	}
	if held := r.heldTasks(); len(held) > 0 {
		if published.Pull == nil && published.Text == "" {
			stop.Reason, stop.Next = "no task is left that aes can do, so there is nothing to merge", "aes tasks "+r.name
		}
		stop.Reason = fmt.Sprintf("%s left open for a person; %s", text.Count(len(held), "task"), stop.Reason)
	}
	return stop
}

// heldTasks returns the tasks on the branch that are blocked or a person's.
func (r *Run) heldTasks() []spec.Task {
	docs, err := r.committedSpec()
	if err != nil {
		return nil
	}
	plan, err := docs.plan()
	if err != nil {
		return nil
	}
	return plan.Held()
}
