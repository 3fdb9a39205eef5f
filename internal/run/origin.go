package run

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/spec/framework"
	"aes/internal/text"
)

// detached is the journal's name for a checkout that is on no branch.
const detached = "HEAD"

// Origin returns the checkout as a run is to read it. While another branch is
// checked out than the one that the run was started from, its settings and its
// spec still come from that one.
func (p *Runs) Origin(ctx context.Context, name string) (*project.Project, error) {
	begin := journal.Beginning(p.runDir(name))
	if begin == nil {
		return p.project, nil
	}
	started := deref(begin.Branch)
	current, err := p.repo.Branch(ctx)
	if err != nil {
		return nil, err
	}
	if current != "" && current == started.From {
		return p.project, nil
	}
	edits, err := project.LoadEdits(p.editsFile(name))
	if err != nil {
		return nil, err
	}
	remote, _ := p.repo.Remote(ctx, started.Base) // without one, only local branches count
	if started.From == detached {
		return p.detachedOrigin(ctx, begin, current, remote, edits)
	}
	for _, branch := range []string{started.From, started.Base} {
		if branch == "" {
			continue
		}
		if branch == current {
			return p.project, nil
		}
		tip, err := p.repo.Tip(branch, remote)
		if err != nil {
			return nil, err
		}
		if tip != "" {
			return p.project.At(ctx, branch, tip, edits)
		}
	}
	// The base has been renamed or deleted, and its last known commit may be gone too.
	kept := p.firstCommit(edits.Commit, begin.BaseCommit)
	if kept == "" {
		return p.project, nil
	}
	// If it was merged into the default branch, that one has its settings now.
	if usual, _ := p.repo.DefaultBranch(ctx, remote); usual != "" {
		tip, _ := p.repo.Tip(usual, remote) // DefaultBranch has just read it
		if merged, _ := p.repo.OnceContained(ctx, tip, kept); merged && usual == current {
			return p.project, nil
		} else if merged {
			return p.project.At(ctx, usual, tip, edits)
		}
	}
	return p.project.At(ctx, started.Base, kept, edits)
}

// detachedOrigin is Origin for a run that began on no branch. It keeps to the
// commit that was checked out and what is committed on top of it, and follows the base if that has gone on from there.
func (p *Runs) detachedOrigin(ctx context.Context, begin *journal.Record, current, remote string, edits project.Edits) (*project.Project, error) {
	base := begin.Branch.Base
	head, err := p.repo.Resolve("HEAD")
	if err != nil {
		return nil, err
	}
	own := p.firstCommit(edits.Commit, begin.BaseCommit)
	if own == "" || current == "" && (head == own || p.repo.StayedSince(ctx, own)) {
		return p.project, nil
	}
	tip, err := p.repo.Tip(base, remote)
	if err != nil {
		return nil, err
	}
	follows := false
	if tip != "" {
		if follows, err = p.repo.IsAncestor(ctx, own, tip); err != nil {
			return nil, err
		}
	}
	switch {
	case !follows:
		return p.project.At(ctx, "commit "+short(own), own, edits)
	case current == base || current == "" && head == tip:
		return p.project, nil
	}
	return p.project.At(ctx, base, tip, edits)
}

// firstCommit returns the first of some commits that the repository still has, or "".
func (p *Runs) firstCommit(ids ...string) string {
	for _, id := range ids {
		if id == "" {
			continue
		}
		if found, _ := p.repo.Resolve(id + "^{commit}"); found != "" {
			return found
		}
	}
	return ""
}

// editsFile holds the uncommitted settings with which a run last started on its
// own branch. It is not handed over with the run, since only this user vouches for it.
func (p *Runs) editsFile(name string) string { return filepath.Join(p.runDir(name), "edits.json") }

// Name returns the name of the run for the spec that an argument means. A spec in a nested
// folder goes by its last part where that is unambiguous, and otherwise by its whole path.
func (p *Runs) Name(arg string) (string, error) {
	full, err := spec.Name(arg)
	folder := spec.Folder(arg)
	if err != nil { // it may be a path from the folder of all specs
		folder = spec.Folder("specs/" + arg)
	}
	if !strings.Contains(folder, "/") {
		if err != nil || folder == "" {
			return full, err
		}
		return full, p.checkNotNested(full)
	}
	full, _ = spec.Name("specs/" + folder) // a folder always gives a name
	for _, name := range []string{full, path.Base(folder)} {
		if p.exists(name) == nil && p.isIn(name, folder) {
			return name, nil
		}
	}
	for _, name := range []string{path.Base(folder), full} {
		if valid, _ := spec.Name(name); valid == name && p.isIn(name, folder) {
			return name, nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", fmt.Errorf("there is no spec in %s: put its documents there, or give a plain name such as %s", text.Line(arg, 200), path.Base(folder))
}

// checkNotNested refuses a top-level folder's name if that name means a nested spec.
func (p *Runs) checkNotNested(name string) error {
	r, err := p.reader(name)
	if err == nil && r.locate() == nil && strings.Contains(r.framework.Within(), "/") {
		return fmt.Errorf("the name %s belongs to the spec in %s: give that path, or another name for this spec", name, r.specDir())
	}
	return nil // the command reports any other fault
}

// isIn reports whether the spec with a name lies at a path from the folder of all specs.
func (p *Runs) isIn(name, folder string) bool {
	r, err := p.reader(name)
	return err == nil && r.locate() == nil && r.framework.Within() == folder
}

// hasTwoNames reports whether a spec's folder can be named in more than one way.
func hasTwoNames(f framework.Framework) bool { return f.Numbered || strings.Contains(f.Within(), "/") }

// OwnStatus is Status with the run's own settings. If they cannot be read, it says how the run last ended.
func (p *Runs) OwnStatus(ctx context.Context, name string) (Status, error) {
	origin, err := p.Origin(ctx, name)
	if err != nil {
		return Status{}, err
	}
	cfg, _ := origin.Config()
	return In(origin).Status(ctx, name, cfg)
}
