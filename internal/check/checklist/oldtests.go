package checklist

import (
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/oldtests"
	"aes/internal/text"
)

// The names of the items that a checklist has only if the change calls for them.
const (
	oldTestsItem     = "Old tests"
	suppressionsItem = "Suppressions"
)

// testEdits returns the items about edited tests and silenced checkers.
func (f Facts) testEdits() []Item {
	var items []Item
	if len(f.OldTests.Files) > 0 {
		state, detail := f.oldTests()
		items = append(items, Item{oldTestsItem, state, detail})
	}
	if len(f.Suppressions) > 0 {
		items = append(items, Item{suppressionsItem, Note, "a linter or checker is newly silenced at " + some(f.Suppressions, ", ")})
	}
	return items
}

func (f Facts) oldTests() (State, string) {
	report := f.OldTests
	files := some(report.Files, ", ")
	switch {
	case report.Verdict == oldtests.NotRun:
		return Note, "they could not be run as they were before the edit of " + files + " (" + report.Reason + ")"
	case report.Verdict == oldtests.Harmless && len(report.Notes) > 0:
		return Note, "they pass on the new code, but " + some(report.Notes, "; ")
	case report.Verdict == oldtests.Harmless:
		return OK, "they pass on the new code"
	}
	lines := []string{"they fail on the new code, and the checks pass only with the edit of " + files}
	if report.Reason != "" {
		lines[0] += "; some could not be run as they were (" + report.Reason + ")"
	}
	for _, failure := range report.Failures[:min(len(report.Failures), 3)] {
		lines = append(lines, "$ "+text.Line(failure.Line(), 200), text.Truncate(check.KeyLines(failure.Output, 40), 4000))
	}
	return Note, strings.Join(lines, "\n")
}

// ForReviewer returns what a reviewer must hold against the task: how the old tests fail on
// the new code, which passing tests were removed, and which checkers were silenced.
func (c Checklist) ForReviewer() []Item {
	return slices.DeleteFunc(c.open(), func(item Item) bool { return item.Name != oldTestsItem && item.Name != suppressionsItem })
}
