package history

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// factsIn words what a reflection could learn from an event that has been applied: friction,
// retries, advice, a failed set-up or a person's correction. Work that went smoothly gives nothing.
func (h *History) factsIn(e event.Event) []string {
	var facts []string
	add := func(format string, args ...any) { facts = append(facts, text.Line(fmt.Sprintf(format, args...), 1000)) }
	switch e := e.(type) {
	case event.Attempted:
		for _, item := range e.Friction {
			add("the author of %s had to dig for this: %s", e.Unit, item)
		}
		if e.Outcome == journal.Proposed && len(e.Findings) > 0 {
			add("%s: %s", e.Findings[0].Title, e.Findings[0].Output)
		}
	case event.Committed:
		facts = h.Commits[len(h.Commits)-1].retryFacts()
		if e.EditedProse != "" {
			add("a person edited %s after it was accepted", e.EditedProse)
		}
	case event.FeedbackRaised:
		facts = feedbackFacts(e)
	case event.Stopped:
		if e.Unit == "" && len(e.Findings) > 0 && h.Published.Head == "" {
			add("the run stopped, since %s: %s", e.Reason, check.KeyLines(e.Findings[0].Output, 5))
		}
	case event.Answered, event.Rejected:
		if len(h.Answers) > 0 {
			last := h.Answers[len(h.Answers)-1]
			add("a person had to decide: %s", strings.TrimSpace(last.Question+" "+last.Answer))
		}
	case event.NoteLeft:
		add("a person left a note: %s", e.Text)
	}
	return facts
}

func feedbackFacts(e event.FeedbackRaised) []string {
	if e.Origin == journal.FromRequest {
		return []string{"a person asked for a change to the finished work: " + text.Line(e.Task, 1000)}
	}
	var facts []string
	for _, f := range e.Findings {
		if e.Origin == journal.FromAdvice {
			facts = append(facts, "a reviewer advised: "+detailOf(f))
		}
	}
	return facts
}

// retryFacts says what went wrong in each of a commit's failed attempts.
func (c Commit) retryFacts() []string {
	tried := c.Progress.Tried()
	if len(tried) == 0 {
		return nil
	}
	facts := []string{fmt.Sprintf("%s took %s; %s", c.Unit, text.Count(c.Progress.TotalAttempts, "attempt"), strings.Join(tried, "; "))}
	for _, f := range finding.WithoutRepeats(slices.Concat(c.Progress.Failures...)) {
		if detailOf(f) != text.Line(f.Title, 100) {
			facts = append(facts, c.Unit+", "+detailOf(f))
		}
	}
	return facts
}

// detailOf words a finding on one line. Its title alone may only name a check.
func detailOf(f finding.Finding) string {
	details := slices.DeleteFunc([]string{f.Place(), f.Trigger, f.Consequence, f.Output}, func(s string) bool { return s == "" })
	if len(details) == 0 {
		return text.Line(f.Title, 100)
	}
	return text.Line(f.Title, 100) + ": " + text.Line(strings.Join(details, "; "), 800)
}
