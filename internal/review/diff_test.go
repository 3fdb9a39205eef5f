package review

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"pgregory.net/rapid"

	"aes/internal/git"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func changed(name string, lines ...gitdiff.Line) git.FileDiff {
	entry := git.Entry{Path: name, ID: "id"}
	return git.FileDiff{
		Change: git.Change{Path: name, Old: entry, New: entry},
		Hunks:  []*gitdiff.TextFragment{{OldPosition: 7, NewPosition: 10, Lines: lines}},
	}
}

func TestRenderNumbersEachSide(t *testing.T) {
	parts := render([]git.FileDiff{changed("a\nb.go",
		gitdiff.Line{Op: gitdiff.OpContext, Line: "same\r\n"},
		gitdiff.Line{Op: gitdiff.OpDelete, Line: "old\n"},
		gitdiff.Line{Op: gitdiff.OpAdd, Line: "new\xff"},
	)})
	const want = "=== a\\nb.go (changed)\n@@\n10| same\n8|-old\n11|+new"
	if len(parts) != 1 || !strings.HasPrefix(parts[0], want) || !utf8.ValidString(parts[0]) {
		t.Errorf("got %q, want valid UTF-8 that starts with %q", parts, want)
	}
}

func TestRenderShowsEveryLineInBoundedParts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var files []git.FileDiff
		want, got := map[string]string{}, map[string]string{}
		for i, lengths := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]int{0, 20, maxLine / 3, partSize / 8, partSize / 2}), 1, 4), 1, 3).Draw(t, "lengths") {
			name := fmt.Sprint("file", i)
			var lines []gitdiff.Line
			for n, length := range lengths {
				line := fmt.Sprint(n) + strings.Repeat("予", length)
				lines = append(lines, gitdiff.Line{Op: gitdiff.OpAdd, Line: line + "\n"})
				want[name] += fmt.Sprint(10+n) + line
			}
			files = append(files, changed(name, lines...))
		}
		for i, part := range render(files) {
			const headings = 100
			if len(part) > partSize+headings || !utf8.ValidString(part) || !strings.HasPrefix(part, "=== ") {
				t.Fatalf("part %d, of %d bytes, is too large, invalid or without a heading", i, len(part))
			}
			var name string
			for line := range strings.SplitSeq(part, "\n") {
				if number, text, ok := strings.Cut(line, "|+"); ok {
					got[name] += number + text
				} else if strings.HasPrefix(line, "=== ") {
					name = strings.Fields(line)[1]
				}
			}
		}
		for name := range want {
			if got[name] != want[name] {
				t.Fatalf("%s is not shown as it is: %d bytes for %d", name, len(got[name]), len(want[name]))
			}
		}
	})
}
