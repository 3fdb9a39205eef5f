package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/project"
	"aes/internal/review"
)

// subject is what `aes review` looks at.
type subject struct {
	review.Sides
	cfg *config.Config
	// rev is the commit that cfg and the standards come from; "" for the checkout and the merge base.
	rev   string
	whole []string
	// foreign is set for a pull request, and for a branch with other people's commits.
	foreign bool
	// series names the reviews that are rounds of the same work.
	series string
	forge  forge.Forge
	pull   forge.Change
}

func (a reviewCommands) localSubject(ctx context.Context, p *project.Project, opts reviewOptions, paths []string) (s subject, err error) {
	s.cfg, err = p.Config()
	if err != nil {
		return s, err
	}
	headID, _ := p.Repo.Resolve("HEAD")
	if len(paths) > 0 && headID != "" {
		opts.Base = "HEAD"
	}
	s.Sides, err = review.Change(ctx, p, s.cfg, opts.Scope)
	if err != nil {
		return s, err
	}
	// A branch cannot hide itself: what its commits add to review.hide does not count.
	head, headErr := p.Repo.Commit("HEAD")
	if headErr == nil {
		before, beforeErr := configIn(p, s.Base)
		after, afterErr := configIn(p, head.Tree)
		if beforeErr == nil && afterErr == nil {
			s.cfg.Review.Hide = slices.DeleteFunc(s.cfg.Review.Hide, func(glob string) bool {
				return slices.Contains(after.Review.Hide, glob) && !slices.Contains(before.Review.Hide, glob)
			})
		}
	}
	s.series = p.Repo.Dir + s.HeadName
	if s.BaseCommit != "" {
		s.foreign, err = p.Repo.History().HasOthersCommits(ctx, s.BaseCommit+"..HEAD")
		if err != nil {
			return s, err
		}
	}
	for _, arg := range paths {
		name, err := repositoryPath(p, arg)
		if err != nil {
			return s, err
		}
		if _, err := p.Repo.Tree(s.Tree).Find(name); err != nil && name != "." {
			return s, fmt.Errorf("%s does not exist, or git ignores it", arg)
		}
		s.whole = append(s.whole, name)
	}
	if len(paths) > 0 {
		s.BaseName = ""
		s.HeadName = "the whole of " + strings.Join(s.whole, ", ")
	}
	return s, a.useBaseGateways(ctx, p, s, opts)
}

// pullSubject fetches a pull request. The checkout may hold that very change, so
// its config only says where the forge is; all else comes from the base.
func (a reviewCommands) pullSubject(ctx context.Context, p *project.Project, opts reviewOptions, _ []string) (s subject, err error) {
	var remote string
	s.forge, remote, err = a.openForge(ctx, p)
	if err != nil {
		return s, err
	}
	s.pull, err = s.forge.Pull(ctx, opts.pr)
	if err != nil {
		return s, err
	}
	s.rev, err = p.Repo.Remotes().Fetch(ctx, remote, "refs/heads/"+s.pull.Base)
	if err != nil {
		return s, err
	}
	s.pull.HeadSHA, err = p.Repo.Remotes().Fetch(ctx, remote, s.pull.HeadRef)
	if err != nil {
		return s, err
	}
	fork, err := review.Fork(ctx, p.Repo, s.rev, s.pull.HeadSHA)
	if err != nil {
		return s, err
	}
	base, baseErr := p.Repo.Commit(s.rev)
	from, fromErr := p.Repo.Commit(fork)
	head, headErr := p.Repo.Commit(s.pull.HeadSHA)
	if err := cmp.Or(baseErr, fromErr, headErr); err != nil {
		return s, err
	}
	s.foreign = true
	s.series = fmt.Sprint("pull request #", opts.pr)
	s.Sides = review.Sides{Base: from.Tree, Tree: head.Tree, BaseName: fmt.Sprintf("%s (%.8s)", s.pull.Base, fork), HeadName: fmt.Sprintf("pull request %d (%.8s)", opts.pr, head.ID)}
	s.cfg, err = configIn(p, base.Tree)
	if err != nil {
		return s, err
	}
	return s, a.useBaseGateways(ctx, p, s, opts)
}

// configIn loads the settings with the project's file as a tree has it.
func configIn(p *project.Project, tree string) (*config.Config, error) {
	return config.LoadFrom("", func(name string) ([]byte, error) { return p.Repo.Tree(tree).Read(filepath.ToSlash(name)) })
}
