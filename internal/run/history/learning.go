package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/run/event"
	"aes/internal/run/status"
	"aes/internal/text"
)

// Learning is what the run has taught.
type Learning struct {
	// Facts are what has happened since the last reflection that there is something to learn from.
	Facts []string
	// Unsaved is what has been learned and is not on the branch yet.
	Unsaved Learned
	// Proposals are changes to commands, prompts and docs, for a person to consider.
	Proposals []string
}

// Learned is what goes into the project's memory.
type Learned struct {
	Lessons   []memory.Lesson
	Failures  []memory.Failure
	Decisions []prompt.Decision
}

// Empty reports whether there is nothing to save.
func (l Learned) Empty() bool { return len(l.Lessons)+len(l.Failures)+len(l.Decisions) == 0 }

// Healing is what has been tried and learned about one unit.
type Healing struct {
	// Failures holds what stood against each attempt.
	Failures [][]finding.Finding
	// Blocks holds every review that blocked the unit.
	Blocks []*event.Reviewed
	// Heals counts how often new lessons gave it fresh attempts.
	Heals int
	// Analysis is the root cause of its failures, as a learner sees it.
	Analysis string
	// Taught holds all the lessons that its author is given.
	Taught []memory.Lesson
	// OnTrial holds the lessons that are kept if it now passes.
	OnTrial []memory.Lesson
	// NothingNew is set if the last analysis found no new lesson.
	NothingNew bool
	// Stuck is set while it waits for a person and other groups go on.
	Stuck bool
}

// Tried words each attempt that failed.
func (h Healing) Tried() []string {
	lines := []string{}
	for i, findings := range h.Failures {
		if len(findings) > 0 {
			lines = append(lines, attemptLine(i, findings))
		}
	}
	return lines
}

// EveryAttempt is Tried with the attempts that met no new finding, such as one that changed nothing.
func (p Progress) EveryAttempt() []string {
	failures := make([][]finding.Finding, p.TotalAttempts)
	copy(failures, p.Failures)
	lines := []string{}
	for i, findings := range failures {
		lines = append(lines, attemptLine(i, findings))
	}
	return lines
}

func attemptLine(i int, findings []finding.Finding) string {
	var titles []string
	for _, f := range findings[:min(len(findings), 5)] {
		titles = append(titles, text.Line(f.Title, 200))
	}
	return fmt.Sprintf("attempt %d: %s", i+1, cmp.Or(strings.Join(titles, "; "), "it mended nothing, and brought no new fault"))
}

func (h *History) applyToLearning(e event.Event) {
	for _, fact := range h.factsIn(e) {
		if !slices.Contains(h.Facts, fact) {
			h.Facts = append(h.Facts, fact)
		}
	}
	switch e := e.(type) {
	case event.Diagnosed:
		h.unit(e.Unit).healed(e)
	case event.Reflected:
		h.Facts = nil
		h.Proposals = append(h.Proposals, e.Proposals...)
		h.Unsaved.Lessons = append(h.Unsaved.Lessons, e.Lessons...)
		if e.Subject == WholeRun {
			h.Unsaved.Decisions = h.Answers
		}
	case event.Remembered:
		h.Unsaved = Learned{}
	case event.Stopped:
		if e.State == status.Escalated { // the lessons did not help
			h.unit(e.Unit).OnTrial = nil
		}
	}
}

func (p *Progress) healed(e event.Diagnosed) {
	p.Analysis = e.Cause
	p.OnTrial = e.Lessons
	p.NothingNew = len(e.Lessons) == 0
	if p.NothingNew {
		return
	}
	p.Taught = append(p.Taught, e.Lessons...)
	p.Heals++
	p.NeedsAttempt = true
	p.Rewound = false
	p.giveAttemptsBack()
}

// keepLessonsOf queues what a unit that was once stuck has taught, now that it is committed.
func (h *History) keepLessonsOf(c Commit) {
	past := c.Progress
	if past.Heals == 0 && past.Analysis == "" {
		return
	}
	outcome := "a person stepped in"
	if len(past.OnTrial) > 0 {
		outcome = "it passed with the lesson \"" + past.OnTrial[0].Title + "\""
	}
	failure := memory.Failure{Title: h.Spec.Name + ", " + c.Unit, Cause: past.Analysis, Tried: past.Tried(), Outcome: outcome}
	h.Unsaved.Lessons = append(h.Unsaved.Lessons, past.OnTrial...)
	h.Unsaved.Failures = append(h.Unsaved.Failures, failure)
}
