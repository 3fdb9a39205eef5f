package framework

import (
	"strings"
	"testing"
)

func FuzzCommand(f *testing.F) {
	f.Add([]byte("---\ndescription: a\n---\nDo $1 ${input:name} $ARGUMENTS @.kiro/a.md !`ls`\n"))
	f.Add([]byte("prompt = \"\"\"\nDo {{args}} @{a.md}\n\"\"\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, place := range []string{"a.md", "a.toml"} {
			found, err := FirstInstalled([]string{place}, func(string) ([]byte, error) { return data, nil })
			if err != nil && !strings.HasPrefix(err.Error(), place) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			found.Mentions()
			if got := found.Expand([]string{"§"}); strings.Contains(got, "§") && !strings.ContainsAny(found.Text, "§${") && !strings.Contains(found.Text, "ARG") {
				t.Fatalf("an argument was put where nothing asked for it: %q", got)
			}
		}
	})
}
