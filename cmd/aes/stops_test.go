//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// TestStopsPageQuotesRealMessages looks in the source for each message that the page's tables begin with.
func TestStopsPageQuotesRealMessages(t *testing.T) {
	var source strings.Builder
	files := os.DirFS(filepath.Join(testkit.Root(t), "internal"))
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		data, err := fs.ReadFile(files, name)
		source.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	cells := regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllStringSubmatch(readPage(t, "stops.md"), -1)
	if len(cells) == 0 {
		t.Fatal("stops.md quotes no message")
	}
	quoted := regexp.MustCompile("`([^`]+)`")
	for _, cell := range cells {
		for _, message := range quoted.FindAllStringSubmatch(cell[1], -1) {
			for words := range strings.SplitSeq(message[1], "…") {
				if !strings.Contains(source.String(), strings.TrimSpace(words)) {
					t.Errorf("stops.md quotes %q, but no message has %q", message[1], words)
				}
			}
		}
	}
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Root(t), "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
