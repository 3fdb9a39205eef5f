// Package finding defines the one kind of fault report that checks, hooks and
// reviewers all yield, and the rule that decides which reports block.
package finding

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Severity is how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Severities lists the severities, gravest first.
var Severities = []Severity{Critical, Warning, Info}

// Kind is the sort of fault.
type Kind string

// The kinds of fault.
const (
	Bug         Kind = "bug"
	Crash       Kind = "crash"
	Security    Kind = "security"
	DataLoss    Kind = "data-loss"
	Rule        Kind = "rule"
	Design      Kind = "design"
	Performance Kind = "performance"
	Style       Kind = "style"
	Other       Kind = "other"
)

// Kinds lists the kinds of fault.
var Kinds = []Kind{Security, DataLoss, Crash, Bug, Rule, Performance, Design, Style, Other}

// Grave reports whether a proved fault of this kind always blocks.
func (k Kind) Grave() bool { return k == Crash || k == Security || k == DataLoss }

// Finding is one fault.
type Finding struct {
	ID           string   `json:"id"`
	Title        string   `json:"title"`
	Blocking     bool     `json:"blocking"`
	Severity     Severity `json:"severity"`
	Kind         Kind     `json:"kind"`
	Rule         string   `json:"rule,omitempty"`
	Path         string   `json:"path,omitempty"`
	Line         int      `json:"line,omitempty"`
	Quote        string   `json:"quote,omitempty"`
	Trigger      string   `json:"trigger,omitempty"`
	Consequence  string   `json:"consequence,omitempty"`
	Fix          string   `json:"fix,omitempty"`
	Irreversible bool     `json:"irreversible,omitempty"`
	// Unconfirmed is set when the finding rests on something outside the repository that its reviewer could not check.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Options are fixes that differ in what users get, among which a person must choose.
	Options []string `json:"options,omitempty"`

	// Cause names the spec's document, if the fault is there and the work only follows it.
	Cause string `json:"cause,omitempty"`

	// Proved is set when the quote was found in the file, at Line.
	Proved bool `json:"proved,omitempty"`
	// Ambiguous is set when the quote is in the file more than once, and Line is only the nearest.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// Removed is set when the quote exists only before the change, to which Line then refers.
	Removed bool `json:"removed,omitempty"`
	// Output is what a failed program printed, perhaps cut.
	Output string `json:"output,omitempty"`
	// Log is the file that has all of the output.
	Log string `json:"log,omitempty"`
	// Dismissed is how a person resolved it, while its code is unchanged: issue, wontfix or wrong.
	Dismissed string `json:"dismissed,omitempty"`
	// Demoted says why a block was taken away.
	Demoted string   `json:"demoted"`
	Reports []Report `json:"reports"`

	Reproduction
}

// Report is one source's account of a finding.
type Report struct {
	Reviewer string `json:"reviewer"`
	Title    string `json:"title"`
	// Scanner is set when Reviewer is a tool whose log was imported.
	Scanner bool `json:"scanner,omitempty"`
}

// Fault returns a blocking finding that aes established itself, from a source
// such as a check or a hook.
func Fault(source, title, output string) Finding {
	f := Finding{Title: title, Blocking: true, Severity: Critical, Kind: Other, Output: output, Reports: []Report{{Reviewer: source, Title: title}}}
	f.Identify()
	return f
}

// Identify sets the id. It does not depend on the line, which moves.
func (f *Finding) Identify() {
	sum := sha256.Sum256([]byte(f.Path + "\x00" + squeeze(f.Quote) + "\x00" + strings.ToLower(f.Title)))
	f.ID = fmt.Sprintf("F-%.4x", sum)
}

// Distinguish gives findings that share an id, as one mistake in two places
// does, ids of their own. The first in its file keeps the plain one.
func Distinguish(all []Finding) {
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	taken := map[string]bool{}
	for i := range all {
		for taken[all[i].ID] {
			all[i].ID = fmt.Sprintf("F-%.4x", sha256.Sum256([]byte(all[i].ID)))
		}
		taken[all[i].ID] = true
	}
}

// Place is "path:line", or as much of it as is known.
func (f Finding) Place() string {
	if f.Path == "" || f.Line == 0 {
		return f.Path
	}
	return f.Path + ":" + strconv.Itoa(f.Line)
}

// Demote takes the block away, and says why.
func (f *Finding) Demote(reason string) {
	if f.Blocking {
		f.Blocking = false
		f.Demoted = reason
	}
}

// Decide applies the blocking rule to a reviewer's finding whose quote has been looked for.
func (f *Finding) Decide() {
	f.Blocking = f.Blocking || f.Kind.Grave()
	switch {
	case f.Path == "":
		f.Demote("it names no file")
	case strings.TrimSpace(f.Quote) == "":
		f.Demote("it quotes nothing")
	case !f.Proved:
		f.Demote("its quote is not in " + f.Path)
	case strings.TrimSpace(f.Trigger) == "":
		f.Demote("it names no trigger")
	case strings.TrimSpace(f.Consequence) == "":
		f.Demote("it names no consequence")
	case f.Kind == Style:
		f.Demote("style never blocks")
	case f.Kind == Design && !f.Irreversible:
		f.Demote("a design choice blocks only if it cannot be undone")
	}
}

// Blockers returns the findings that block.
func Blockers(all []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return !f.Blocking })
}

// Advice returns the findings that do not block.
func Advice(all []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Blocking })
}

// Sort orders findings for reading: blocking first, then by severity and place.
func Sort(all []Finding) {
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
}

func (f Finding) rank() int {
	rank := slices.Index(Severities, f.Severity)
	if !f.Blocking {
		rank += len(Severities)
	}
	return rank
}
