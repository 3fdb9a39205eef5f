package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// maxHeals is how often new lessons may buy one group fresh attempts.
const maxHeals = 2

// healing is what has been tried and learned about one unit.
type healing struct {
	Tried    [][]finding.Finding // what stood against each attempt
	Blocked  []*journal.Record   // every review that blocked it
	Heals    int
	Analysis string
	// Taught holds all the lessons that its maker is given, and OnTrial those that are kept if it now passes.
	Taught, OnTrial []memory.Lesson
	Hopeless        bool // the last analysis found nothing new
	Stuck           bool // it waits for a person while other groups go on
}

// heal looks for the root cause of a group's failures, and for a lesson that removes it.
func (r *Run) heal(ctx context.Context, u *Unit) error {
	implement, _ := r.flow.Next(0, workflow.Implement)
	phase, _ := implement.Step(workflow.Heal)
	past := r.past.unit(u.Key)
	data, err := r.makerBrief(ctx, u)
	if err != nil {
		return err
	}
	data.Facts = past.tried()
	data.FillFindings(r.cfg.Context, distinct(slices.Concat(u.Findings, slices.Concat(past.Tried...))))
	answer, err := r.askLearner(ctx, phase, u.Key, u.Tree, data)
	verdict := journal.Record{Type: journal.Healed, Phase: phase.Name, Unit: u.Key, Text: text.Line(answer.Cause, 1000)}
	switch {
	case agentsFault(err):
		verdict.Text = "no analysis could be had: " + text.Line(err.Error(), 200)
	case err != nil:
		return err
	default:
		if verdict.Lessons, err = r.novel(answer, "healing "+u.Key, past.Taught); err != nil {
			return err
		}
	}
	return r.record(verdict)
}

func (r *Run) healable(u *Unit) bool {
	implement, _ := r.flow.Next(0, workflow.Implement)
	_, heals := implement.Step(workflow.Heal)
	past := r.past.unit(u.Key)
	return heals && u.Kind == groupUnit && past.Heals < maxHeals && !past.Hopeless
}

// failed notes what stands against a unit's latest attempt.
func (p *progress) failed(findings []finding.Finding) {
	if len(findings) == 0 || p.Total == 0 {
		return
	}
	for len(p.Tried) < p.Total {
		p.Tried = append(p.Tried, nil)
	}
	p.Tried[p.Total-1] = findings
}

// tried words each attempt that failed.
func (h healing) tried() []string {
	lines := []string{}
	for i, findings := range h.Tried {
		var what []string
		for _, f := range findings[:min(len(findings), 5)] {
			what = append(what, text.Line(f.Title, 200))
		}
		if len(what) > 0 {
			lines = append(lines, fmt.Sprintf("attempt %d: %s", i+1, strings.Join(what, "; ")))
		}
	}
	return lines
}

func (h *history) healed(r journal.Record) {
	u := h.unit(r.Unit)
	u.Analysis, u.OnTrial, u.Hopeless = r.Text, r.Lessons, len(r.Lessons) == 0
	if !u.Hopeless {
		u.Taught, u.Heals = append(u.Taught, r.Lessons...), u.Heals+1
		u.Attempts, u.Owed, u.Rounds, u.Rewound = 0, true, nil, false
	}
}

// passed queues what a unit that was once stuck has taught, now that it is committed.
func (h *history) passed(unit string, u *progress) {
	if u.Heals == 0 && u.Analysis == "" {
		return
	}
	outcome := "a person stepped in"
	if len(u.OnTrial) > 0 {
		outcome = "it passed with the lesson \"" + u.OnTrial[0].Title + "\""
	}
	h.Unsaved.Lessons = append(h.Unsaved.Lessons, u.OnTrial...)
	h.Unsaved.Failures = append(h.Unsaved.Failures, memory.Failure{Title: h.Spec.Name + ", " + unit, Cause: u.Analysis, Tried: u.tried(), Outcome: outcome})
}

// distinct drops the findings that repeat an earlier one word for word.
func distinct(findings []finding.Finding) []finding.Finding {
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		repeat := seen[f.ID+f.Output]
		seen[f.ID+f.Output] = true
		return repeat
	})
}
