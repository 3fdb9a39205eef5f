package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/diff"
)

func read(t *testing.T, repo fs.FS, name string) string {
	t.Helper()
	data, err := fs.ReadFile(repo, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestReferenceIsCurrent(t *testing.T) {
	repo := os.DirFS("../..")
	all, err := pages(repo)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range all {
		if got := read(t, repo, name); got != want {
			t.Errorf("%s is stale; run `go run ./tools/gen`\n%s", name, diff.Diff(name, []byte(got), "the code", []byte(want)))
		}
	}
}

func TestKeyWithoutCommentIsRefused(t *testing.T) {
	if _, err := keyReference(fstest.MapFS{}); err == nil || !strings.Contains(err.Error(), "config.Limits.Attempts needs a comment") {
		t.Errorf("got %v", err)
	}
}

func TestExtras(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "extras")
	if err := writeExtras(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"man/aes-run.1": "aes run <spec>", "completions/_aes": "#compdef aes"} {
		if got := read(t, os.DirFS(dir), name); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}

func TestRelativeLinksLeadSomewhere(t *testing.T) {
	var (
		repo        = os.DirFS("../..")
		fence       = regexp.MustCompile("(?ms)^```.*?^```")
		span        = regexp.MustCompile("`[^`\n]*`")
		link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
		heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
		punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	)
	prose := func(name string) string { return fence.ReplaceAllString(read(t, repo, name), "") }
	hasAnchor := func(name, anchor string) bool {
		for _, h := range heading.FindAllStringSubmatch(prose(name), -1) {
			if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor {
				return true
			}
		}
		return false
	}
	top, _ := fs.Glob(repo, "*.md")
	docs, _ := fs.Glob(repo, "docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("found no pages")
	}
	for _, name := range append(top, docs...) {
		for _, m := range link.FindAllStringSubmatch(span.ReplaceAllString(prose(name), ""), -1) {
			target := name
			if m[1] != "" {
				target = path.Join(path.Dir(name), m[1])
			}
			if _, err := fs.Stat(repo, target); err != nil || m[2] != "" && !hasAnchor(target, m[2]) {
				t.Errorf("%s: the link %s leads nowhere", name, m[0][1:])
			}
		}
	}
}
