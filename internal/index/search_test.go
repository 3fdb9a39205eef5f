package index

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func (f fixture) runGit(args ...string) {
	f.Helper()
	if out, err := exec.CommandContext(f.Context(), "git", append([]string{"-C", f.Repo.Dir}, args...)...).CombinedOutput(); err != nil {
		f.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
}

// land commits some files, and returns the new tree.
func (f fixture) land(message string, files ...string) string {
	tree := f.edit(files...)
	f.runGit("add", ".")
	f.runGit("commit", "--allow-empty", "-m", message)
	return tree
}

// hitPaths returns the paths of a search's hits.
func (f fixture) hitPaths(v *View, query string) string {
	hits, err := v.Search(f.Context(), query, 10)
	f.must(err)
	var paths []string
	for i, hit := range hits {
		if paths = append(paths, hit.Path); i > 0 && hit.Score > hits[i-1].Score {
			f.Errorf("%q: out of order: %v", query, hits)
		}
	}
	return strings.Join(paths, " ")
}

func TestSearchRanks(t *testing.T) {
	f := newFixture(t, map[string]string{
		"go.mod":          "module shop\n",
		"booking.go":      "package shop\n\n// 予約を取り消す\nfunc CancelBooking() {}\n",
		"booking_test.go": "package shop\n\nfunc TestCancelBooking() { CancelBooking(); CancelBooking() }\n",
		"mail/send.go":    "package mail\n\nimport \"shop/wire\"\n\n// Deliver tries twice.\nfunc Deliver() {}\n",
		"wire/wire.go":    "package wire\n",
		"invoice.go":      "package shop\n",
		"notes.md":        "# One\n\nplums\n\n# Two\n\nplums, plums and pears\n",
		"more.md":         "plums\n",
	})
	v := f.view(f.open(), f.edit())
	v.NoHistory = true
	for query, want := range map[string]string{
		"cancelling the bookings": "booking.go booking_test.go",
		"予約の変更":                   "booking.go",
		"invoices":                "invoice.go",
		"delivers":                "mail/send.go wire/wire.go",
		"zebra":                   "",
		"?!":                      "",
	} {
		if got := f.hitPaths(v, query); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestSearchGivesEachFileBeforeSecondChunks(t *testing.T) {
	padding := strings.Repeat("\tstep()\n", 50)
	f := newFixture(t, map[string]string{
		"a.go": "package a\n\nfunc First() {\n" + padding + "\tplum()\n}\n\nfunc PlumPear() {\n" + padding + "}\n",
		"b.go": "package a\n\nfunc Other() { plum() }\n",
	})
	hits, err := f.view(f.open(), f.edit()).Search(t.Context(), "plum pear", 10)
	f.must(err)
	var got []string
	for _, hit := range hits {
		got = append(got, hit.Symbol)
	}
	if want := []string{"PlumPear", "Other", "First"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %q", hits, want)
	}
}

func TestSearchUsesOnlyVisibleHistory(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": "package a\n", "b.go": "package b\n", "c.go": "package c\n"})
	f.land("Tidy", "a.go", "package a // 1\n", "c.go", "package c // 1\n")
	f.land("Mention the walrus", "hidden.go", "package h\n")
	tree := f.land("Stop the flicker", "a.go", "package a // 2\n")
	f.land("Feed the penguin", "b.go", "package b // 2\n")
	v, err := f.open().View(t.Context(), tree, func(name string) bool { return name == "hidden.go" })
	f.must(err)
	expect := func(query, want string) {
		t.Helper()
		if got := f.hitPaths(v, query); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
	expect("flickering", "a.go c.go b.go") // the others changed with it twice and once
	expect("walrus", "")
	expect("penguin", "b.go a.go c.go")
	f.runGit("reset", "--hard", "HEAD~")
	expect("penguin", "")
	v.NoHistory = true
	expect("flickering", "")
}

func TestHistoryCatchesUpWithoutAProcess(t *testing.T) {
	f, dir := newFixture(t, map[string]string{"a.go": "package a\n"}), t.TempDir()
	get := func() *history {
		h, err := new(historyCache).get(t.Context(), f.Repo, dir)
		f.must(err)
		return h
	}
	get()
	f.land("Nothing")
	f.land("予約を直す\n\nWith a body.", "日本 語.go", "package a\n", "d/b.go", "package b\n")
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	stepped := get()
	t.Setenv("PATH", path)
	f.must(os.WriteFile(filepath.Join(dir, historyFile), []byte("damaged"), 0o600))
	if whole := get(); len(whole.Commits) != 3 || !reflect.DeepEqual(stepped, whole) {
		t.Errorf("step by step %v, from the log %v", stepped, whole)
	}
}

// BenchmarkSearch asks a long task of 20,000 files that all have its words.
func BenchmarkSearch(b *testing.B) {
	var words []string
	for i := range 200 {
		words = append(words, fmt.Sprint("word", i))
	}
	task, files := strings.Join(words, " "), map[string]string{}
	for i := range 20000 {
		files[fmt.Sprintf("p%d/f%d.go", i/50, i)] = fmt.Sprintf("package p\n\n// %s\nfunc F%d() {}\n", task, i)
	}
	f := newFixture(b, files)
	v := f.view(f.open(), f.edit())
	for b.Loop() {
		f.hitPaths(v, task)
	}
}
