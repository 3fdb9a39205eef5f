package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/git"
	"aes/internal/run/journal"
)

const branchPrefix = "aes/"

func (r *Run) branch() string { return cmp.Or(r.past.Branch.Name, r.newBranch, branchPrefix+r.name) }

// hasWorktree reports whether the journal's worktree exists and belongs to this
// repository, which may have been moved or copied since.
func (r *Run) hasWorktree() bool {
	at := r.past.Worktree
	_, dirErr := os.Stat(at.Dir)
	_, gitErr := os.Stat(filepath.Join(at.GitDir, "HEAD"))
	return dirErr == nil && gitErr == nil && filepath.Dir(filepath.Dir(at.GitDir)) == r.repo.CommonDir
}

func (r *Run) openWorktree(ctx context.Context) error {
	if r.work != nil {
		return nil
	}
	return r.reopenWorktree(ctx, r.past.Ignored)
}

func (r *Run) reopenWorktree(ctx context.Context, ignored []string) (err error) {
	r.closeWorktree()
	if r.work, err = r.repo.OpenWorktree(ctx, r.past.Worktree.Dir, r.past.Worktree.GitDir, r.branch(), ignored); err != nil {
		return err
	}
	if draft := deref(r.past.Pending).Document; draft != "" {
		return r.work.Track(ctx, draft)
	}
	return nil
}

func (r *Run) closeWorktree() {
	if r.work != nil {
		r.work.Close()
		r.work, r.tree = nil, ""
	}
}

// resumeWorktree picks up an existing worktree. Changes to git's settings
// between runs are the user's, unless an agent's call was under way.
func (r *Run) resumeWorktree(ctx context.Context) error {
	if err := r.openWorktree(ctx); err != nil || r.past.unsettled() {
		return err
	}
	changed, err := r.changedSettings(ctx)
	if err != nil || r.past.Tampered == (len(changed) > 0) {
		return err
	}
	return r.recordSettings(ctx)
}

// prepare makes the branch and its worktree. A worktree that was lost comes back
// with the last attempt's work.
func (r *Run) prepare(ctx context.Context) error {
	if r.past.Head == "" {
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	dir, err := r.clearWorktreeDir()
	if err != nil {
		return err
	}
	if err := r.record(journal.Record{Type: journal.Worktree, Worktree: &journal.Location{Dir: dir}}); err != nil {
		return err
	}
	if tip, err := r.repo.Resolve(git.BranchRef(r.branch())); err != nil {
		return err
	} else if tip == "" {
		if err := r.repo.SetRef(ctx, git.BranchRef(r.branch()), r.past.Head); err != nil {
			return err
		}
	}
	gitDir, err := r.repo.AddWorktree(ctx, dir, r.branch())
	if err != nil {
		return err
	}
	at := journal.Location{Dir: dir, GitDir: filepath.FromSlash(gitDir)}
	if err := r.project.MarkWorktree(at.GitDir); err != nil {
		return err
	}
	if err := r.restorePending(ctx, at); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Worktree, Worktree: &at})
}

// clearWorktreeDir returns the place for the worktree. Only what an unfinished
// prepare left there may be replaced; anything else is moved aside.
func (r *Run) clearWorktreeDir() (string, error) {
	r.closeWorktree()
	dir, err := r.project.ScratchDir("worktrees", r.name)
	if err != nil {
		return "", err
	}
	if err := r.forgetWorktree(); err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err == nil && r.past.Worktree != (journal.Location{Dir: dir}) {
		aside := dir + time.Now().Format(".20060102-150405")
		if err := os.Rename(dir, aside); err != nil {
			return "", err
		}
		return dir, r.note("moved an older worktree to %s", aside)
	}
	return dir, nil
}

// forgetWorktree drops git's record of a lost worktree, which would keep holding the branch.
func (r *Run) forgetWorktree() error {
	if r.past.Worktree.GitDir == "" {
		return nil
	}
	admin := filepath.Join(r.repo.CommonDir, "worktrees", filepath.Base(r.past.Worktree.GitDir))
	if link, _ := os.ReadFile(filepath.Join(admin, "gitdir")); filepath.Base(filepath.Dir(string(link))) != r.name {
		return nil // the name now belongs to another worktree
	}
	return os.RemoveAll(admin)
}

func (r *Run) restorePending(ctx context.Context, at journal.Location) (err error) {
	if r.work, err = r.repo.OpenWorktree(ctx, at.Dir, at.GitDir, r.branch(), nil); err != nil || r.past.Pending == nil {
		return err
	}
	if kept, _ := r.repo.Resolve(r.past.Pending.Tree + "^{tree}"); kept == "" {
		if r.past.unit(r.past.Pending.Unit).Answer != "" {
			return nil
		}
		return &Stop{
			State: Blocked, Reason: "the restart packet is incomplete: the worktree is gone, and so is the saved work on " + r.past.Pending.Unit,
			Next: fmt.Sprintf(`restore %s, or go on without it: aes answer %s "start it again"; then: aes run %[2]s`, r.ref(r.past.Pending.Tree), r.name),
		}
	}
	from, err := r.repo.Commit(r.past.Pending.Head)
	if err != nil {
		return err
	}
	_, err = r.putBack(ctx, r.past.Pending.Tree, from.Tree, func(git.Change) bool { return true })
	return err
}

// begin chooses the base and the branch's first commit.
func (r *Run) begin(ctx context.Context) error {
	for _, stage := range r.flow { // before anything is made, rather than hours in
		if stage.Role != "" {
			if _, _, err := provider.New(r.roster().Choose(agent.Request{Role: stage.Role, Phase: stage.Name})); err != nil {
				return err
			}
		}
	}
	base, baseCommit, err := r.chooseBase(ctx)
	if err != nil {
		return err
	}
	head := baseCommit
	if old, err := r.repo.Commit(git.BranchRef(r.branch())); err == nil {
		if !r.opts.AcceptHead && old.ID != baseCommit && !strings.Contains(old.Message, "\n"+specTrailer) {
			return fmt.Errorf("the branch %s exists, and aes did not make its last commit: rename it, or build on it with `aes run %s --accept-head`", r.branch(), r.name)
		}
		head = old.ID
		if baseCommit, err = r.forkPoint(ctx, head, baseCommit); err != nil {
			return err
		}
	} else if head == "" { // a new repository
		if head, err = r.repo.EmptyCommit(ctx, r.wording(nil).of("Start the repository")+"\n\n"+specTrailer+r.name); err != nil {
			return err
		}
		baseCommit = head
	}
	from, err := r.repo.Branch(ctx)
	if err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Begin, Branch: &journal.Branch{Name: r.branch(), Base: base, From: cmp.Or(from, detached)}, Head: head, BaseCommit: baseCommit})
}

// forkPoint returns where head leaves the base or, if they share nothing, head's first commit.
func (r *Run) forkPoint(ctx context.Context, head, baseTip string) (string, error) {
	if baseTip != "" {
		if fork, err := r.repo.MergeBase(ctx, head, baseTip); fork != "" || err != nil {
			return fork, err
		}
	}
	for {
		commit, err := r.repo.Commit(head)
		if err != nil || len(commit.Parents) == 0 {
			return head, err
		}
		head = commit.Parents[0]
	}
}

// chooseBase returns the branch that the work is for, and its commit if it has one.
func (r *Run) chooseBase(ctx context.Context) (base, commit string, err error) {
	if base = r.cfg.Git.Base; base == "" {
		if base, err = r.repo.Branch(ctx); err != nil {
			return "", "", err
		}
	}
	remote, err := r.remote(ctx, base)
	if err != nil {
		return "", "", err
	}
	if base == "" {
		if base, err = r.repo.DefaultBranch(ctx, remote); err != nil {
			return "", "", err
		}
	}
	if base == "" || base == r.branch() {
		return "", "", errors.New("cannot tell which branch the work is for: check that branch out, or set git.base in .aes/config.yaml")
	}
	if commit, err = r.repo.Tip(base, remote); err == nil && commit == "" && r.cfg.Git.Base != "" {
		if head, _ := r.repo.Resolve("HEAD"); head != "" {
			err = fmt.Errorf("git.base: there is no branch %s: fetch it, or correct the name in .aes/config.yaml", base)
		}
	}
	return base, commit, err
}

func (r *Run) remote(ctx context.Context, base string) (string, error) {
	if r.cfg.Git.Remote != "" {
		return r.cfg.Git.Remote, nil
	}
	remote, known := r.remotes[base]
	if !known {
		var err error
		if remote, err = r.repo.Remote(ctx, base); err != nil {
			return "", err
		}
		r.remotes = map[string]string{base: remote}
	}
	return remote, nil
}

// keep makes a tree or a commit outlive whatever happens to the worktree, and returns its ref.
func (r *Run) keep(ctx context.Context, id string) (string, error) {
	return r.ref(id), r.repo.SetRef(ctx, r.ref(id), id)
}

func (r *Run) refFolder() string { return "refs/aes/" + r.name + "/" }

func (r *Run) ref(id string) string { return r.refFolder() + id[:12] }

// putBack undoes those changes from the tree before to the worktree's tree now
// that match, and returns their paths.
func (r *Run) putBack(ctx context.Context, before, now string, match func(git.Change) bool) ([]string, error) {
	changes, err := r.repo.Changes(before, now)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, change := range changes {
		if match(change) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	r.tree = ""
	return paths, r.work.RestorePaths(ctx, before, paths)
}
