package project

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Files is a project's files, as ReadFile gives them.
type Files struct {
	project *Project
	paths   []string
}

// Files lists the working tree's files that git does not ignore. After At, it
// lists those of that branch and its edits in place of the other branch's.
func (p *Project) Files(ctx context.Context) (Files, error) {
	working, err := p.Repo.WorkingTree(ctx)
	if err != nil {
		return Files{}, fmt.Errorf("list the checkout: %w", err)
	}
	trees := []string{working}
	if p.source.branch != "" {
		trees = append(trees, p.source.tree.ID)
	}
	paths := slices.Collect(maps.Keys(p.source.edits))
	for _, tree := range trees {
		listing, err := p.Repo.Tree(tree).List()
		if err != nil {
			return Files{}, fmt.Errorf("list the checkout: %w", err)
		}
		paths = append(paths, listing.Paths()...)
	}
	paths = slices.DeleteFunc(paths, func(name string) bool {
		if edit, edited := p.source.edits[name]; edited || !p.Committed(name) {
			return edit.Removed
		}
		_, err := p.source.tree.Find(name)
		return err != nil
	})
	return Files{p, slices.Compact(slices.Sorted(slices.Values(paths)))}, nil
}

// Paths returns the slash-separated paths, sorted.
func (f Files) Paths() []string { return f.paths }

// Read returns the content of one of them.
func (f Files) Read(name string) ([]byte, error) { return f.project.ReadFile(name) }
