package index

import (
	"strings"
	"testing"
)

func TestRelevantPutsNamesFirstAndLeavesFillerOut(t *testing.T) {
	f := newFixture(t, map[string]string{
		"cache.go":        "package a\n\nfunc Get() {}\n\nfunc normalizeTag(s string) string { return s }\n",
		"a/match_test.go": "package a\n\nfunc TestMatch() {}\n",
		"example.go":      "package a\n\n// Example shows how to trim the spaces of a header value.\nfunc Example() {}\n",
		"logo.go":         "package a\n\n// Logo has a value.\nfunc Logo() {}\n",
	})
	tree, err := f.Repo.HeadTree(t.Context())
	f.must(err)
	view, err := f.open().View(t.Context(), tree.ID, nil)
	f.must(err)
	for task, want := range map[string]string{
		"Let normalizeTag take tabs, with a case in match_test.go.": "cache.go normalizeTag, a/match_test.go",
		"`Get`を直す":                               "cache.go Get",
		"Trim the spaces of a header value":      "example.go Example",
		"Send invoices of any value by the post": "",
	} {
		hits, err := view.Relevant(t.Context(), task, 8)
		f.must(err)
		var got []string
		for _, hit := range hits {
			got = append(got, strings.TrimSpace(hit.Path+" "+hit.Symbol))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", task, got, want)
		}
	}
}
