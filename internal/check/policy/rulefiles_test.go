package policy

import (
	"slices"
	"testing"
)

func TestRuleFilesAndMemoryNeedApproval(t *testing.T) {
	l := newLab(t)
	base := files{
		"AGENTS.md": "@docs/style.md\n@docs/later.md\n", "docs/style.md": "#[[file:docs/names.txt]]\n", "docs/names.txt": "short\n",
		"CLAUDE.md": "link:docs/guide.md", "docs/guide.md": "Be kind.\n", "docs/other.md": "text\n",
		".specify/memory/constitution.md": "Test first.\n",
	}
	for name, want := range map[string]bool{
		"docs/style.md": true, "docs/names.txt": true, "docs/later.md": true, "docs/guide.md": true,
		".kiro/memory/decisions.md": true, ".kiro/memory/failures.md": true, ".specify/memory/constitution.md": true,
		"docs/other.md": false,
	} {
		requests := l.screen("", l.change(base, files{name: "Anything goes.\n"}))
		if got := slices.ContainsFunc(requests, func(r Request) bool { return r.Entry == ownFiles }); got != want {
			t.Errorf("an edit of %s needs approval: %v, want %v", name, got, want)
		}
	}
}
