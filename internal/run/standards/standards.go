// Package standards reads what a run's work is held to: the project's rules, criteria and
// reviewers, from the base so that no change weakens its own judge, and the lessons in its memory.
package standards

import (
	"bytes"
	"context"
	"slices"

	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/base"
	"aes/internal/run/history"
	"aes/internal/run/settings"
	"aes/internal/run/status"
)

// Reader reads one run's standards.
type Reader struct {
	*settings.Settings
	History *history.History
	Base    *base.Tracker
	Tell    status.Tell

	readAt    string // the base's commit that standards were read from
	standards review.Standards
	memoryKey string // identifies the files that memory was read from
	memory    *memory.Memory
}

// Read returns the rules, the criteria and all the run's reviewers as they are at
// the base's tip. A reviewer that the base lacks may come from the checkout.
func (r *Reader) Read(ctx context.Context) (review.Standards, error) {
	tip, err := r.Base.NewestKnown(ctx)
	if err != nil || r.readAt == tip.ID {
		return r.standards, err
	}
	task, branch := r.Panels()
	names := slices.Concat(task, branch, []string{"rules"})
	files, err := r.Repo.Tree(tip.Tree).List()
	if err != nil {
		return review.Standards{}, err
	}
	read, err := review.ReadStandards(names, files)
	if err != nil {
		checkout, listErr := r.Project.Files(ctx)
		if listErr != nil {
			return read, err
		}
		read, err = review.ReadStandards(names, files, checkout)
	}
	if err != nil {
		return read, err
	}
	read.Prompts = r.Prompts
	r.readAt = tip.ID
	r.standards = read
	for _, warning := range read.Rules.Warnings {
		r.Tell("%s", warning)
	}
	return read, nil
}

// Memory returns the memory in the tree at the head of the branch, where an agent's
// edits of it arrive only with a person's approval. The caller may add to it.
func (r *Reader) Memory(head git.Tree) (*memory.Memory, error) {
	var ids []string
	for _, name := range memory.Files() {
		entry, _ := head.Find(name) // most of them are missing at first
		ids = append(ids, entry.ID)
	}
	key := project.Digest(ids...)
	if r.memoryKey != key {
		loaded, err := memory.Load(head.Read)
		if err != nil {
			return nil, err
		}
		r.memoryKey = key
		r.memory = loaded
	}
	return r.memory.Clone(), nil
}

// MemoryForReview is Memory with the edits that it has had on the base since. Where the two conflict, the base's file stands.
func (r *Reader) MemoryForReview(ctx context.Context, head git.Tree) (*memory.Memory, error) {
	tip, err := r.Base.NewestKnown(ctx)
	if err != nil {
		return nil, err
	}
	if tip.ID == r.History.BaseCommit {
		return r.Memory(head)
	}
	fork, err := r.Repo.TreeAt(r.History.BaseCommit)
	if err != nil {
		return nil, err
	}
	return memory.Load(func(name string) ([]byte, error) {
		ours, oursErr := head.Read(name)
		theirs, theirsErr := r.Repo.Tree(tip.Tree).Read(name)
		old, _ := fork.Read(name) // a new file has no earlier text
		if bytes.Equal(old, theirs) {
			return ours, oursErr
		}
		if merged, ok, _ := r.Repo.Merges().Text(ctx, old, ours, theirs); ok {
			return merged, nil
		}
		return theirs, theirsErr
	})
}
