// Package checklist computes what is known of a change before it is edited,
// while it changes and before it is reviewed. No model takes part.
package checklist

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/oldtests"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/text"
)

// Facts is all that a checklist rests on.
type Facts struct {
	// ReportOnly is set if the spec is only a bug's report, which nobody wrote to be complete.
	ReportOnly   bool
	Goal         string // a title
	Task         string // the task group as written, or "" for a person's own change
	Requirements string // the spec's requirements, if any
	Design       string // the spec's design, if any

	Repo    *git.Repo
	Base    string
	Tree    string
	Diff    []git.FileDiff
	LeftOut []string // files in the worktree that Tree does not hold

	Checks      []config.Check
	Baseline    []check.Result
	Results     []check.Result
	CheckedTree string         // the tree that Results are for
	Failures    []check.Result // earlier failed results of this work

	OldTests     oldtests.Report
	Suppressions []string // the places where the change silences a linter or a type checker

	Requests []policy.Request
	Approved map[string]string // request key to "who, when"

	Proof  *Proof // nil if not run
	Bugfix bool
}

// Proof is the outcome of running a change's new tests on the code before it.
type Proof struct {
	Tests   []string       `json:"tests,omitempty"`
	Failed  bool           `json:"failed"`            // on the code before
	Skipped string         `json:"skipped,omitempty"` // why it could not be run
	Checks  []check.Result `json:"checks,omitempty"`
}

// Checklist is the three stages, for one tree.
type Checklist struct {
	Tree   string  `json:"tree"`
	Stages []Stage `json:"stages"`
}

// Stage is a part of a checklist.
type Stage struct {
	Name  string `json:"name"`
	Items []Item `json:"items"`
}

// Item is one question, answered. The first line of Detail stands alone.
type Item struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
}

// State is how an item stands.
type State string

// The states. A Note is worth a person's look.
const (
	OK     State = "ok"
	Note   State = "note"
	Failed State = "failed"
)

// Compute fills in the checklist.
func Compute(f Facts) Checklist {
	item := func(name string, compute func() (State, string)) Item {
		state, detail := compute()
		return Item{name, state, detail}
	}
	c := Checklist{Tree: f.Tree, Stages: []Stage{
		{"Before edit", []Item{
			item("Behaviour to keep", f.behaviour),
			item("Check commands", f.commands),
			item("Failing test first", f.proof),
			item("Approval boundary", f.boundary),
		}},
		{"During change", []Item{
			item("Scope", f.scope),
			item("Non-goals", f.nonGoals),
			item("Docs", f.docs),
			item("Task artifacts", f.artifacts),
			item("Failures", f.failures),
		}},
		{"Before review", []Item{
			item("Goal", f.goal),
			item("Changed files", f.changed),
			item("Verification", f.verification),
			item("Evidence", f.evidence),
			item("Approval", f.approval),
		}},
	}}
	c.Stages[1].Items = append(c.Stages[1].Items, f.testEdits()...)
	gaps := Item{remainingGaps, OK, "none"}
	open := c.open()
	if len(open) > 0 {
		gaps.State = Note
		gaps.Detail = "see " + strings.Join(each(open, func(i Item) string { return i.Name }), ", ")
	}
	c.Stages[2].Items = append(c.Stages[2].Items, gaps)
	return c
}

const remainingGaps = "Remaining gaps"

func (c Checklist) open() (items []Item) {
	for _, stage := range c.Stages {
		for _, item := range stage.Items {
			if item.State != OK && item.Name != remainingGaps {
				items = append(items, item)
			}
		}
	}
	return items
}

// Gaps returns a line for each item that is not ok.
func (c Checklist) Gaps() []string {
	return c.openLines(func(string) bool { return true })
}

// PullRequestGaps words the open items of a branch's commits that are facts about the change, and that no other
// part of a pull request tells. What several commits say under one item is joined in one line.
func PullRequestGaps(commits []Checklist) []string {
	toldElsewhere := []string{"Check commands", "Changed files", suppressionsItem}
	isFact := func(name string) bool {
		return !slices.Contains(guesses, name) && !slices.Contains(toldElsewhere, name)
	}
	var joined []string
	for _, c := range commits {
		for _, line := range c.openLines(isFact) {
			name, detail, _ := strings.Cut(line, ": ")
			at := slices.IndexFunc(joined, func(old string) bool { return strings.HasPrefix(old, name+": ") })
			switch {
			case at < 0:
				joined = append(joined, line)
			case strings.Contains(joined[at], detail):
			default:
				joined[at] += "; " + detail
			}
		}
	}
	return joined
}

// Hints words the open items that are guessed from patterns in the spec's prose.
func (c Checklist) Hints() []string {
	return c.openLines(func(name string) bool { return slices.Contains(guesses, name) })
}

var guesses = []string{"Behaviour to keep", "Scope", "Non-goals", "Docs", "Task artifacts"}

func (c Checklist) openLines(wanted func(name string) bool) []string {
	lines := []string{}
	for _, item := range c.open() {
		first, _, _ := strings.Cut(item.Detail, "\n")
		if wanted(item.Name) {
			lines = append(lines, item.Name+": "+first)
		}
	}
	return lines
}

// Write prints the checklist for a terminal.
func (c Checklist) Write(w io.Writer) {
	for i, stage := range c.Stages {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, stage.Name)
		for _, item := range stage.Items {
			detail := strings.ReplaceAll(text.Terminal(item.Detail), "\n", "\n"+strings.Repeat(" ", 12))
			fmt.Fprintf(w, "  %-6s  %s: %s\n", item.State, item.Name, detail)
		}
	}
}

func each[T any](list []T, word func(T) string) []string {
	words := make([]string, len(list))
	for i, element := range list {
		words[i] = word(element)
	}
	return words
}

// some joins the first few of a list on one line, since checklists go into the journal.
func some(list []string, separator string) string { return text.Some(list, 6, separator) }
