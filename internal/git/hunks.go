package git

import (
	"iter"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// DiffLine is a line of a hunk, with its position in both versions of the file.
// In a version that lacks the line, the position is that of the next line.
type DiffLine struct {
	gitdiff.Line
	OldNumber int
	NewNumber int
}

// Number returns the line's number in the new file, or in the old file if the line was removed.
func (l DiffLine) Number() int {
	if l.New() {
		return l.NewNumber
	}
	return l.OldNumber
}

// HunkLines yields the lines of some hunks in order, with their numbers.
func HunkLines(hunks ...*gitdiff.TextFragment) iter.Seq[DiffLine] {
	return func(yield func(DiffLine) bool) {
		for _, hunk := range hunks {
			next := DiffLine{OldNumber: int(hunk.OldPosition), NewNumber: int(hunk.NewPosition)}
			for _, line := range hunk.Lines {
				next.Line = line
				if !yield(next) {
					return
				}
				if line.Old() {
					next.OldNumber++
				}
				if line.New() {
					next.NewNumber++
				}
			}
		}
	}
}

// Removes reports whether the change removes a line of the old file.
func (f FileDiff) Removes(oldNumber int) bool {
	for line := range HunkLines(f.Hunks...) {
		if line.Op == gitdiff.OpDelete && line.OldNumber == oldNumber {
			return true
		}
	}
	return false
}

// Adds reports whether the change writes any line of the new file from first to last.
func (f FileDiff) Adds(first, last int) bool {
	for _, hunk := range f.Hunks {
		if int64(last) < hunk.NewPosition || int64(first) >= hunk.NewPosition+hunk.NewLines {
			continue
		}
		for line := range HunkLines(hunk) {
			if line.Op == gitdiff.OpAdd && first <= line.NewNumber && line.NewNumber <= last {
				return true
			}
		}
	}
	return false
}

// Shows reports whether a line of the new file lies in one of the hunks.
func (f FileDiff) Shows(newNumber int) bool {
	for _, hunk := range f.Hunks {
		if hunk.NewPosition <= int64(newNumber) && int64(newNumber) < hunk.NewPosition+hunk.NewLines {
			return true
		}
	}
	return false
}
