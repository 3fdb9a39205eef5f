package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/blind"
	"aes/internal/text"
)

// evaluatorName is the evaluator's role, and its name in a report.
const evaluatorName = "evaluator"

// evaluation is the evaluator's reply.
type evaluation struct {
	Verdicts []verdictOn `json:"verdicts"`
	Quality  *score      `json:"quality,omitempty" jsonschema:"The review's quality, from 0 to 10"`
}

// verdictOn is what the evaluator says of one finding.
type verdictOn struct {
	ID      string         `json:"id,omitempty"`
	Verdict string         `json:"verdict,omitempty" jsonschema:"upheld, refuted or unknown"`
	Reason  string         `json:"reason,omitempty"`
	SameAs  string         `json:"same_as,omitempty" jsonschema:"The id of another finding that is the same fault"`
	Probe   *finding.Probe `json:"probe,omitempty" jsonschema:"Only if you may run commands: a test that shows the fault"`
}

// ruling is what aes takes from the evaluator's verdicts on one finding.
type ruling struct {
	// refutation is the reason why the finding is false, or "" if it stands.
	refutation string
	sameAs     string
	probe      *finding.Probe
}

// How many findings one call of the evaluator takes, and how many bytes of the change each may show.
const (
	casesPerCall = 12
	maxCaseCode  = 8 << 10
)

// evaluate has a separate call try each finding that still blocks. It may refute one,
// join two, or hand back a probe, which aes then runs.
func (j *job) evaluate(ctx context.Context) error {
	blockers := slices.DeleteFunc(finding.Blockers(j.report.Findings), j.withheld)
	if len(blockers) == 0 || !j.cfg.Review.Evaluator {
		return nil
	}
	finding.Sort(blockers)
	cases := make([]prompt.Case, len(blockers))
	for i, f := range blockers {
		cases[i] = prompt.Case{Finding: f, Code: around(j.readable, f)}
	}
	evaluator, notRun, err := j.assignEvaluator(ctx, blockers)
	if err != nil {
		return err
	}
	rulings, err := j.rule(ctx, evaluator, cases)
	if err == nil && j.cfg.Review.Debate {
		err = j.debate(ctx, evaluator, cases, rulings)
	}
	for i, a := range j.assignments { // a debate adds to their calls
		j.report.Reviewers[i] = a.Outcome
	}
	if err != nil {
		evaluator.Error = err.Error()
		j.report.Reviewers = append(j.report.Reviewers, evaluator.Outcome)
		return fmt.Errorf("the evaluator: %w", err)
	}
	refuted := demoteRefuted(j.report.Findings, rulings)
	reproduced, err := j.reproduce(ctx, rulings, notRun)
	j.report.Findings = joinRepeats(j.report.Findings, rulings)
	evaluator.Summary = fmt.Sprintf("Refuted %d of %s.", refuted, text.Count(len(cases), "blocking finding"))
	if evaluator.writes {
		evaluator.Summary += fmt.Sprintf(" Its probes reproduced %d.", reproduced)
	}
	j.report.Reviewers = append(j.report.Reviewers, evaluator.Outcome)
	return err
}

// assignEvaluator gives the evaluator a throw-away copy in which it may run code, if it may have
// one. Otherwise it reads the reviewers' copy, and notRun says why, unless the caller runs no probes.
func (j *job) assignEvaluator(ctx context.Context, blockers []finding.Finding) (a *assignment, notRun string, err error) {
	a = &assignment{Outcome: Outcome{Name: evaluatorName, Why: "it tries each blocking finding"}, role: evaluatorName, brief: j.baseBrief()}
	for _, f := range blockers {
		a.brief.Files = append(a.brief.Files, f.Path)
	}
	a.brief.FillRules(j.cfg.Context, j.req.RuleSections(a.brief.Files))
	a.brief.Memory = a.brief.Fill(prompt.Memory, j.cfg.Context, j.req.lessons(a.brief.Files))
	workspace, err := j.throwAwayCopy(ctx)
	if err != nil {
		return nil, "", err
	}
	if workspace.Dir == "" {
		a.dir, err = j.copies.Hold(ctx, blind.Shared, j.contents)
		return a, workspace.Failure, err
	}
	a.dir = workspace.Dir
	a.env = workspace.Env
	a.writes = true
	a.brief.MayRun = true
	return a, "", nil
}

// withheld reports whether a finding quotes a file that a scanner read and no agent may.
func (e *Engine) withheld(f finding.Finding) bool { return f.Scanned() && e.hidden(f.Path) }

// rule returns the evaluator's ruling on each case, by id.
func (j *job) rule(ctx context.Context, evaluator *assignment, cases []prompt.Case) (map[string]ruling, error) {
	rulings := map[string]ruling{}
	for batch := range slices.Chunk(cases, casesPerCall) {
		data := evaluator.brief
		data.Cases = batch
		reply, err := ask[evaluation](ctx, j, evaluator, "evaluate", data, nil)
		if err != nil {
			return nil, err
		}
		if reply.Quality != nil && *reply.Quality >= 0 && j.report.Quality == nil {
			j.report.Quality = new(float64(*reply.Quality))
		}
		for _, c := range batch {
			r := rulingOn(c.ID, reply.Verdicts)
			r.refutation = j.scans.Mask.Replace(r.refutation)
			rulings[c.ID] = r
		}
	}
	return rulings, nil
}

// rulingOn reads the verdicts on one finding. It is refuted only if all of them say so.
func rulingOn(id string, verdicts []verdictOn) ruling {
	var r ruling
	stands := false
	for _, v := range verdicts {
		switch {
		case !isID(v.ID, id):
		case strings.EqualFold(strings.TrimSpace(v.Verdict), "refuted"):
			r.refutation = cmp.Or(strings.TrimSpace(v.Reason), "no reason was given")
		default:
			stands = true
			r.sameAs = cmp.Or(r.sameAs, v.SameAs)
			// A strict schema makes a model fill in a probe that it does not have.
			if r.probe == nil && v.Probe != nil && (v.Probe.Run != "" || len(v.Probe.Files) > 0) {
				r.probe = v.Probe
			}
		}
	}
	if stands {
		r.refutation = ""
	}
	return r
}

// demoteRefuted takes the block from each refuted finding, and returns how many there are.
func demoteRefuted(findings []finding.Finding, rulings map[string]ruling) int {
	count := 0
	for i, f := range findings {
		if rulings[f.ID].refutation != "" {
			findings[i].Demote(finding.RefutedPrefix + rulings[f.ID].refutation)
			count++
		}
	}
	return count
}

// joinRepeats merges the findings that the evaluator calls one fault, if both still block.
func joinRepeats(findings []finding.Finding, rulings map[string]ruling) []finding.Finding {
	group := make([]int, len(findings)) // for each finding, the first of those that it is joined with
	for i := range group {
		group[i] = i
	}
	for i, f := range findings {
		twin := slices.IndexFunc(findings, func(other finding.Finding) bool { return isID(rulings[f.ID].sameAs, other.ID) })
		if twin < 0 || !f.Blocking || !findings[twin].Blocking {
			continue
		}
		kept := min(group[i], group[twin])
		dropped := max(group[i], group[twin])
		for k := range group {
			if group[k] == dropped {
				group[k] = kept
			}
		}
	}
	members := make([][]finding.Finding, len(findings))
	for i, f := range findings {
		members[group[i]] = append(members[group[i]], f)
	}
	joined := []finding.Finding{}
	for _, same := range members {
		if len(same) > 0 {
			joined = append(joined, finding.Join(same...))
		}
	}
	return joined
}

// debate lets each reviewer answer the refutations of its findings once. The
// evaluator's ruling on each finding that its reviewer keeps up replaces the first.
func (j *job) debate(ctx context.Context, evaluator *assignment, cases []prompt.Case, rulings map[string]ruling) error {
	var contested []prompt.Case
	for _, a := range j.assignments {
		data := a.brief
		for _, c := range cases {
			c.Refutation = rulings[c.ID].refutation
			if c.Refutation != "" && c.Reviewed() && reporter(c.Finding) == a.Name { // a scanner cannot answer
				data.Cases = append(data.Cases, c)
			}
		}
		if len(data.Cases) == 0 || a.Skipped {
			continue
		}
		a.concurrent = 1
		reply, err := ask[answer](ctx, j, a, "debate", data, nil)
		if err != nil {
			return fmt.Errorf("reviewer %s, answering it: %w", a.Name, err)
		}
		for _, c := range data.Cases {
			i := slices.IndexFunc(reply.Findings, func(held claim) bool {
				return strings.EqualFold(strings.TrimSpace(held.Title), strings.TrimSpace(c.Title))
			})
			if i >= 0 {
				c.Rebuttal = cmp.Or(reply.Findings[i].Trigger, reply.Summary, "It still holds.")
				contested = append(contested, c)
			}
		}
	}
	again, err := j.rule(ctx, evaluator, contested)
	maps.Copy(rulings, again)
	return err
}

// reporter is the reviewer whose words a merged finding carries.
func reporter(f finding.Finding) string {
	i := slices.IndexFunc(f.Reports, func(r finding.Report) bool { return !r.Scanner && r.Title == f.Title })
	return f.Reports[max(0, i)].Reviewer
}

// around returns the part of the change that a finding points at.
func around(files []git.FileDiff, f finding.Finding) string {
	i := slices.IndexFunc(files, func(file git.FileDiff) bool { return file.Path == f.Path })
	if i < 0 {
		return ""
	}
	const reach = 15 // lines
	lines := numbered(files[i])
	at := max(0, slices.IndexFunc(lines, func(line string) bool {
		rest, ok := strings.CutPrefix(line, fmt.Sprint(f.Line, "|"))
		return ok && strings.HasPrefix(rest, "-") == f.Removed
	}))
	code := strings.Join(lines[max(0, at-reach):min(len(lines), at+reach)], "")
	return code[:strings.LastIndexByte(code[:min(len(code), maxCaseCode)], '\n')+1]
}

// Evaluate has the evaluator alone try findings that were reported elsewhere, such as by a review
// bot, against the request's change. In the report, each blocks unless the evaluator refuted it.
func (e *Engine) Evaluate(ctx context.Context, req Request, findings []finding.Finding) (Report, error) {
	report := newReport(0)
	req.Brief.Language = cmp.Or(prompt.LanguageName(e.cfg.Language), req.Brief.Language)
	for _, f := range findings {
		f.Blocking = true
		report.Findings = append(report.Findings, f)
	}
	j := &job{Engine: e, req: req, report: &report}
	err := j.prepare(ctx)
	if err == nil {
		err = j.evaluate(ctx)
	}
	if err != nil {
		return report, fmt.Errorf("the evaluation is incomplete: %w", err)
	}
	return report, nil
}
