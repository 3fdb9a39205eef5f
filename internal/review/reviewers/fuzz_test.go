package reviewers

import (
	"strings"
	"testing"
)

// everyKind serves the same content as each kind of file that shapes a panel.
type everyKind []byte

func (everyKind) Paths() []string {
	return []string{".aes/reviewers/own.md", ".kiro/agents/json.json", ".kiro/agents/md.md"}
}

func (k everyKind) Read(string) ([]byte, error) { return k, nil }

func FuzzLoad(f *testing.F) {
	f.Add([]byte("---\npaths: [src/**]\npasses: 2\n---\nLook.\n"))
	f.Add([]byte("---\nresources: &r [file://a]\npermissions:\n  - {capability: read, effect: deny, match: *r}\n---\nLook.\n"))
	f.Add([]byte(`{"prompt":"file://md.md","resources":[{"source":"file://a","include":"*"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"own", "json", "md"} {
			panel, err := Load([]string{name}, everyKind(data))
			if err == nil && (strings.TrimSpace(panel[0].Concern) == "" || panel[0].Passes < 1 || panel[0].Passes > maxPasses) {
				t.Fatalf("malformed reviewer: %+v", panel[0])
			}
		}
	})
}

func FuzzCriteria(f *testing.F) {
	f.Add("- Safety (2): no data is lost\n1. **性能**: 速い\n  more\n- safety: 0\n")
	f.Fuzz(func(t *testing.T, content string) {
		all, seen := defaultCriteria(), map[string]bool{"": true}
		for _, item := range listItems(content) {
			all = addCriterion(all, item)
		}
		for _, c := range all {
			if seen[c.Name] || c.Weight < 0 {
				t.Fatalf("malformed or repeated criterion: %+v", c)
			}
			seen[c.Name] = true
		}
	})
}
