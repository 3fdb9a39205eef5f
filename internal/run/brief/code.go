package brief

import (
	"context"
	"fmt"
	"path"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/index"
	"aes/internal/run/settings"
	"aes/internal/run/status"
)

// codeHits is how many pieces of code a search offers.
const codeHits = 8

// CodeSearch finds the code that bears on a task. The index is only a help: a run
// goes on without one that is missing, unfinished or failing.
type CodeSearch struct {
	*settings.Settings
	// WaitForIndex has a search wait until the tree is indexed.
	WaitForIndex bool
	Tell         status.Tell

	index    *index.Index
	embedder *index.Embedder
}

// Index returns the repository's code index, or nil if it cannot be opened.
func (c *CodeSearch) Index() *index.Index {
	if c.index == nil {
		c.index, _ = index.Open(c.Project)
	}
	return c.index
}

// Close releases the index.
func (c *CodeSearch) Close() {
	if c.index != nil {
		c.index.Close()
	}
}

// Find returns the pieces of a tree's code that match a query, best first.
func (c *CodeSearch) Find(ctx context.Context, tree, query string) []prompt.Section {
	view := c.view(ctx, tree)
	if view == nil {
		return nil
	}
	if c.embedder == nil {
		c.embedder = index.NewEmbedder(c.Project, c.Config.Embeddings, func(warning string) { c.Tell("%s", warning) })
	}
	view.Embedder = c.embedder
	hits, _ := view.Relevant(ctx, query, codeHits)
	var sections []prompt.Section
	for _, hit := range hits {
		if code, err := view.Read(hit.Path, hit.Line, hit.End); err == nil {
			sections = append(sections, prompt.Section{Name: fmt.Sprintf("%s:%d-%d", hit.Path, hit.Line, hit.End), Text: code, Why: hit.Why})
		}
	}
	return sections
}

func (c *CodeSearch) view(ctx context.Context, tree string) *index.View {
	opened := c.Index()
	if opened == nil {
		return nil
	}
	permits := c.Policy.Permits()
	excluded := func(name string) bool {
		// Specs, rules and lessons have layers of their own, and would crowd the code out of a search.
		return strings.EqualFold(path.Ext(name), ".md") || strings.HasPrefix(name, ".") || c.Layout.Contains(name) || permits.Name(name, false) != nil
	}
	if c.WaitForIndex {
		view, _ := opened.View(ctx, tree, excluded)
		return view
	}
	return opened.Ready(ctx, tree, excluded)
}
