package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/text"
)

// rulings is the evaluator's reply.
type rulings struct {
	Verdicts []struct {
		ID      string `json:"id,omitempty"`
		Verdict string `json:"verdict,omitempty" jsonschema:"upheld, refuted or unknown"`
		Reason  string `json:"reason,omitempty"`
	} `json:"verdicts"`
	Quality *score `json:"quality,omitempty" jsonschema:"The review's quality, from 0 to 10"`
}

// How many findings one call of the evaluator takes, and how many bytes of the change each may show.
const (
	casesPerCall = 12
	maxCaseCode  = 8 << 10
)

// evaluate lets a separate call try to refute each finding that still blocks.
func (e *Engine) evaluate(ctx context.Context, req Request, seats []*seat, report *Report) (err error) {
	var cases []prompt.Case
	judge := &seat{Outcome: Outcome{Name: "evaluator"}, role: "evaluator", brief: req.Brief}
	for _, f := range slices.DeleteFunc(finding.Blockers(report.Findings), e.withheld) {
		cases, judge.brief.Files = append(cases, prompt.Case{Finding: f, Code: around(report.Files, f)}), append(judge.brief.Files, f.Path)
	}
	if len(cases) == 0 || !e.cfg.Review.Evaluator {
		return nil
	}
	judge.brief.FillRules(e.cfg.Context, req.RuleSections(judge.brief.Files))
	judge.brief.Memory = judge.brief.Fill(prompt.Memory, e.cfg.Context, req.lessons(judge.brief.Files))
	if judge.dir, err = e.Workspace(req.Tree); err != nil {
		return err
	}
	refuted, err := e.refute(ctx, req, judge, cases, report)
	if err == nil && e.cfg.Review.Debate {
		refuted, err = e.debate(ctx, req, judge, seats, refuted, report)
	}
	for i, s := range seats {
		report.Reviewers[i] = s.Outcome
	}
	if err != nil {
		judge.Error, refuted, err = err.Error(), nil, fmt.Errorf("the evaluator: %w", err)
	} else {
		judge.Summary = fmt.Sprintf("Refuted %d of %s.", len(refuted), text.Count(len(cases), "blocking finding"))
	}
	report.Reviewers = append(report.Reviewers, judge.Outcome)
	for _, c := range refuted {
		for i, f := range report.Findings {
			if f.ID == c.ID {
				report.Findings[i].Demote("the evaluator refuted it: " + req.mask.Replace(c.Refutation))
			}
		}
	}
	return err
}

// withheld reports whether a finding quotes a file that a scanner read and no agent may.
func (e *Engine) withheld(f finding.Finding) bool { return f.Scanned() && e.hidden(f.Path) }

// refute returns the cases that the evaluator refutes, each with its reason.
func (e *Engine) refute(ctx context.Context, req Request, judge *seat, cases []prompt.Case, report *Report) ([]prompt.Case, error) {
	var refuted []prompt.Case
	for batch := range slices.Chunk(cases, casesPerCall) {
		data := judge.brief
		data.Cases = batch
		reply, err := ask[rulings](ctx, e, req, judge, "evaluate", data, nil)
		if err != nil {
			return nil, err
		}
		if reply.Quality != nil && *reply.Quality >= 0 && report.Quality == nil {
			report.Quality = new(float64(*reply.Quality))
		}
		for _, c := range batch {
			falls, stands := false, false
			for _, ruling := range reply.Verdicts {
				switch {
				case !strings.EqualFold(strings.Trim(ruling.ID, "` "), c.ID):
				case strings.EqualFold(strings.TrimSpace(ruling.Verdict), "refuted"):
					falls, c.Refutation = true, cmp.Or(strings.TrimSpace(ruling.Reason), "no reason was given")
				default:
					stands = true
				}
			}
			if falls && !stands {
				refuted = append(refuted, c)
			}
		}
	}
	return refuted, nil
}

// debate lets each reviewer answer the refutations of its findings once, and
// returns the cases that stay refuted.
func (e *Engine) debate(ctx context.Context, req Request, judge *seat, seats []*seat, refuted []prompt.Case, report *Report) ([]prompt.Case, error) {
	var contested []prompt.Case
	// A scanner cannot answer.
	conceded := slices.DeleteFunc(slices.Clone(refuted), func(c prompt.Case) bool { return c.Reviewed() })
	for _, s := range seats {
		data := s.brief
		data.Cases = slices.DeleteFunc(slices.Clone(refuted), func(c prompt.Case) bool { return !c.Reviewed() || author(c.Finding) != s.Name })
		if len(data.Cases) == 0 {
			continue
		}
		reply, err := ask[answer](ctx, e, req, s, "debate", data, nil)
		if err != nil {
			return nil, fmt.Errorf("reviewer %s, answering it: %w", s.Name, err)
		}
		for _, c := range data.Cases {
			i := slices.IndexFunc(reply.Findings, func(held claim) bool {
				return strings.EqualFold(strings.TrimSpace(held.Title), strings.TrimSpace(c.Title))
			})
			if i < 0 {
				conceded = append(conceded, c)
				continue
			}
			c.Rebuttal = cmp.Or(reply.Findings[i].Trigger, reply.Summary, "It still holds.")
			contested = append(contested, c)
		}
	}
	again, err := e.refute(ctx, req, judge, contested, report)
	return append(conceded, again...), err
}

// author is the reviewer whose words a merged finding carries.
func author(f finding.Finding) string {
	return f.Reports[max(0, slices.IndexFunc(f.Reports, func(r finding.Report) bool { return !r.Scanner && r.Title == f.Title }))].Reviewer
}

// around returns the part of the change that a finding points at.
func around(files []git.FileDiff, f finding.Finding) string {
	i := slices.IndexFunc(files, func(file git.FileDiff) bool { return file.Path == f.Path })
	if i < 0 {
		return ""
	}
	const reach = 25 // lines
	lines := numbered(files[i])
	at := max(0, slices.IndexFunc(lines, func(line string) bool {
		rest, ok := strings.CutPrefix(line, fmt.Sprint(f.Line, "|"))
		return ok && strings.HasPrefix(rest, "-") == f.Removed
	}))
	code := strings.Join(lines[max(0, at-reach):min(len(lines), at+reach)], "")
	return code[:strings.LastIndexByte(code[:min(len(code), maxCaseCode)], '\n')+1]
}
