package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// wholeRun is the subject of the reflection that follows the work on the code.
const wholeRun = "the run"

// maxFacts bounds each kind of fact that a reflection is given.
const maxFacts = 20

// reflection returns what the stage at i looks back on, or "" if there is
// nothing to look back on: that was done already, or aes had no part in it.
func (r *Run) reflection(i int) string {
	subject := cmp.Or(r.flow[r.flow.Subject(i)].Makes, wholeRun)
	worked := slices.ContainsFunc(r.past.Landed, func(l landing) bool {
		return l.Commit.Unit == subject || subject == wholeRun && len(l.Commit.Tasks) > 0
	})
	if !worked || r.past.Reflected[subject] || r.spent() != "" {
		return ""
	}
	return subject
}

// reflect asks what a part of the run taught. It redoes nothing, and its failure stops nothing.
func (r *Run) reflect(ctx context.Context, stage workflow.Stage, subject string) error {
	data, err := r.makerBrief(ctx, &Unit{Maker: workflow.Phase{Needs: documentNames}})
	if err != nil {
		return err
	}
	data.DropCode() // it was found for the idea, and says nothing of how the work went
	data.Target, data.Facts = "the writing of the "+subject, r.happened(subject)
	if subject == wholeRun {
		data.Target = "the work on the code, and its review"
		data.FillFindings(r.cfg.Context, r.recurring())
	}
	done := journal.Record{Type: journal.Reflected, Phase: stage.Name, Unit: subject}
	answer, err := r.askLearner(ctx, stage.Phase, stage.Name, r.committed.tree.ID, data)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		done.Text = "going on without a reflection: " + text.Line(err.Error(), 200)
		return r.record(done)
	}
	for _, proposal := range answer.Proposals[:min(len(answer.Proposals), maxLessons)] {
		done.Proposals = append(done.Proposals, text.Line(proposal, 500))
	}
	if done.Lessons, err = r.novel(answer, "reflection on "+subject, nil); err != nil {
		return err
	}
	return r.record(done)
}

// happened words the journal's facts on a part of the run.
func (r *Run) happened(subject string) []string {
	concerns := func(unit string) bool {
		return unit == subject || subject == wholeRun && unit != "" && !slices.Contains(documentNames, unit)
	}
	var retries, details, searches []string
	first := 0
	for _, landed := range r.past.Landed {
		if tried := landed.tried(); concerns(landed.Commit.Unit) && len(tried) > 0 {
			retries = append(retries, fmt.Sprintf("%s took %s; %s", landed.Commit.Unit, text.Count(landed.Total, "attempt"), strings.Join(tried, "; ")))
			details = append(details, landed.details(landed.Commit.Unit)...)
		} else if concerns(landed.Commit.Unit) {
			first++
		}
	}
	var spent Spending
	for _, share := range r.past.Shares.ByTask {
		if concerns(share.Name) {
			spent.Calls, spent.InputTokens = spent.Calls+share.Calls, spent.InputTokens+share.InputTokens
		}
	}
	for _, call := range r.past.MakerCalls {
		if concerns(call.Unit) && len(searches) < maxFacts {
			if asked := r.searches(call.Call.N); len(asked) > 0 {
				searches = append(searches, fmt.Sprintf("%s searched %s: %s", call.Unit, text.Count(len(asked), "time"), some(asked)))
			}
		}
	}
	total := fmt.Sprintf("%s passed at the first attempt; the work took %s", text.Count(first, "commit"), text.Count(spent.Calls, "call"))
	if spent.InputTokens > 0 {
		total += fmt.Sprintf(", which read %d tokens", spent.InputTokens)
	}
	return slices.Concat([]string{total}, retries[:min(len(retries), maxFacts)], details[:min(len(details), maxFacts)], searches)
}

// details says what went wrong in each of a unit's failures, where a title may only name a check.
func (h healing) details(unit string) (lines []string) {
	for _, f := range distinct(slices.Concat(h.Tried...)) {
		parts := slices.DeleteFunc([]string{f.Place(), f.Trigger, f.Consequence, f.Output}, func(s string) bool { return s == "" })
		if len(parts) > 0 {
			lines = append(lines, fmt.Sprintf("%s, %s: %s", unit, text.Line(f.Title, 100), text.Line(strings.Join(parts, "; "), 400)))
		}
	}
	return lines
}

// searches returns what a call looked for, where its agent keeps an audit log.
func (r *Run) searches(call int) []string {
	log, _ := os.ReadFile(filepath.Join(r.dir, "calls", fmt.Sprintf("%04d.log", call))) // a lost log has no facts
	var asked []string
	for line := range bytes.Lines(log) {
		var audit struct {
			Tool  string
			Input json.RawMessage
		}
		if bytes.HasPrefix(line, []byte(`{"type":"tool"`)) && json.Unmarshal(line, &audit) == nil && strings.Contains(audit.Tool, "search") {
			asked = append(asked, text.Line(string(audit.Input), 80))
		}
	}
	return asked
}

func (h *history) reflected(r journal.Record) {
	h.Reflected[r.Unit] = true
	h.Proposals = append(h.Proposals, r.Proposals...)
	h.Unsaved.Lessons = append(h.Unsaved.Lessons, r.Lessons...)
	if r.Unit == wholeRun {
		h.Unsaved.Decisions = h.Decisions
	}
}
