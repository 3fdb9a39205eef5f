package rules

import (
	"strings"
	"testing"
)

func sent(set Set, paths ...string) string {
	var texts []string
	for _, r := range set.For(paths) {
		texts = append(texts, r.Text)
	}
	return strings.Join(texts, "|")
}

func TestWithout(t *testing.T) {
	for _, c := range []struct{ name, body, want string }{
		{"API-1", "# R\n## API-1 Keep\na\n### Why\n```\n# code\n```\n## API-10 Other\nb", "# R\n## API-10 Other\nb"},
		{"api-1", "- **API-1**: a\n  more\n\n  - nested\n- API-1.2 b", "- API-1.2 b"},
		{"API-1", "1. [API-1] a\nwrapped\n\nAfter", "After"},
		{"API-1", "##　API-1：形を保つ\nあ\n## API-2\nい", "## API-2\nい"},
		{"API-1", "See API-1.\n```\n## API-1\n```", "See API-1.\n```\n## API-1\n```"},
		{"api.md", "a", ""},
		{"api", "a", ""},
		{"./.kiro/steering/api.md", "a", ""},
		{"", "- a", "- a"},
	} {
		set := Load(tree{".kiro/steering/api.md": c.body})
		less, found := set.Without(c.name)
		if got := sent(less); got != c.want || found != (c.want != c.body) {
			t.Errorf("%q without %q = %q, %v; want %q", c.body, c.name, got, found, c.want)
		}
		if sent(set) != c.body {
			t.Errorf("Without(%q) changed the set itself", c.name)
		}
	}
}

func TestImportedRuleIsSentOnce(t *testing.T) {
	for want, files := range map[string]tree{
		"A|C":              {"AGENTS.md": "A", "CLAUDE.md": "@AGENTS.md\nC"},
		"A|See @AGENTS.md": {"web/AGENTS.md": "A", "web/CLAUDE.md": "See @AGENTS.md"},
		"B|D":              {"AGENTS.md": "B\n@CLAUDE.md", "CLAUDE.md": "@AGENTS.md\nD"},
		"S\nC":             {"server/AGENTS.md": "S", "CLAUDE.md": "@server/AGENTS.md\nC"},
		"M\nC":             {".kiro/steering/m.md": "---\ninclusion: manual\n---\nM", "CLAUDE.md": "@.kiro/steering/m.md\nC"},
	} {
		if got := sent(Load(files), "web/a.js"); got != want {
			t.Errorf("%v sends %q, want %q", files, got, want)
		}
	}
}
