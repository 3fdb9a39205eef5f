// Package review has a change judged by reviewers who see nothing of its author,
// and decides in code which of their findings block.
package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review/blind"
	"aes/internal/review/scanner"
)

// Engine reviews changes to one repository, one at a time.
type Engine struct {
	project *project.Project
	repo    *git.Repo
	cfg     *config.Config
	copies  *blind.Copies
	store   store
}

// New returns an engine whose reviewers work in the given copies. The caller closes those.
func New(p *project.Project, cfg *config.Config, copies *blind.Copies) *Engine {
	return &Engine{project: p, repo: p.Repo, cfg: cfg, copies: copies, store: storeOf(p)}
}

// job is one review in progress.
type job struct {
	*Engine
	req    Request
	report *Report

	// readable holds the changed files that a reviewer can be shown.
	readable []git.FileDiff
	scans    scanner.Results
	// contents is what the reviewers' copy holds.
	contents blind.Contents
	// sinceEarlier is the change from the earlier round's tree to this one.
	sinceEarlier []git.FileDiff
	assignments  []*assignment
}

// Review has the panel judge a change. With an error the review is incomplete:
// the report then holds what was found, and is no pass.
func (e *Engine) Review(ctx context.Context, req Request) (Report, error) {
	began := time.Now()
	report := newReport(e.cfg.Review.MinScore)
	req.Brief.Language = cmp.Or(prompt.LanguageName(e.cfg.Language), req.Brief.Language)
	req.Brief.Whole = len(req.Whole) > 0

	j := &job{Engine: e, req: req, report: &report}
	err := j.run(ctx)
	report.NotReviewed = append([]string{}, slices.Sorted(maps.Keys(report.Reasons))...)
	finding.Sort(report.Findings)
	report.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	switch {
	case err != nil:
		report.Verdict = Incomplete
		err = fmt.Errorf("the review is incomplete: %w", err)
	case len(report.Reviewers)+len(report.Scanners) == 0:
		report.Verdict = Empty
	case len(finding.Blockers(report.Findings)) > 0 || report.BelowThreshold():
		report.Verdict = Block
	default:
		report.Verdict = Pass
	}
	if !req.Trial {
		err = cmp.Or(err, e.store.remember(report.Findings, req.Base, req.Tree))
	}
	return report, err
}

// run finds widely, and then blocks only on what is proved.
func (j *job) run(ctx context.Context) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	incomplete, err := j.runPanel(ctx)
	if err != nil || len(j.assignments)+len(j.req.Scans) == 0 {
		return err
	}
	report := j.report
	report.Findings = finding.Merge(j.collect())
	limitNewBlockers(report.Findings, j.req.Earlier.Findings, j.sinceEarlier, j.req.SpecDir)
	j.carryAdvice()
	finding.Distinguish(report.Findings)
	unscored := report.score(j.req.Criteria, j.answers())
	if unscored != nil && incomplete == nil { // or running again would reuse the same answers
		for _, a := range j.assignments {
			j.store.forget("answers", a.keys)
		}
	}
	if !j.req.Trial {
		if err := cmp.Or(j.dismiss(report.Findings), j.dismiss(j.scans.Findings), j.trackScans()); err != nil {
			return err
		}
	}
	// Scanners join after converge: they do not wander from round to round, as reviewers do.
	report.Findings = finding.Absorb(report.Findings, j.scans.Findings)
	finding.Distinguish(report.Findings)
	if err := cmp.Or(incomplete, unscored, j.scans.Failure()); err != nil || len(j.req.Panel) == 0 {
		return err
	}
	return j.evaluate(ctx)
}

// prepare reads the change and the scans, and works out what the reviewers' copy holds.
func (j *job) prepare(ctx context.Context) error {
	if err := j.selectFiles(ctx); err != nil {
		return err
	}
	j.scans = scanner.Read(j.repo, j.req.Tree, j.report.Files, j.req.Scans)
	j.report.Scanners = j.scans.Tools
	j.contents = j.blindContents()
	if j.req.Earlier.Tree == "" {
		return nil
	}
	var err error
	j.sinceEarlier, err = j.repo.Diff(ctx, j.req.Earlier.Tree, j.req.Tree)
	return err
}

// collect enters the reviewers' answers in the report, and returns their findings, proved and decided.
func (j *job) collect() []finding.Finding {
	var found []finding.Finding
	for _, a := range j.assignments {
		for _, reply := range slices.Concat(a.answers...) {
			j.report.Satisfied = j.report.Satisfied || reply.Satisfied
			summary := strings.TrimSpace(j.scans.Mask.Replace(reply.Summary))
			if !strings.Contains(a.Summary, summary) {
				a.Summary = strings.TrimSpace(a.Summary + " " + summary)
			}
			if a.brief.AskSize {
				j.report.Size = cmp.Or(j.report.Size, reply.Size)
			}
			if a.brief.PullRequest != nil && j.report.PullRequest == nil {
				j.report.PullRequest = reply.PullRequest.cleaned(j.scans.Mask)
			}
			for _, claim := range reply.Findings {
				found = append(found, j.judge(claim, a))
			}
		}
		j.report.Reviewers = append(j.report.Reviewers, a.Outcome)
		if a.Error != "" {
			for _, name := range a.files {
				j.report.Reasons[name] = "reviewer " + a.Name + " did not finish"
			}
		}
	}
	return found
}

// judge checks a reviewer's claim against the code, and applies the blocking rule.
func (j *job) judge(c claim, a *assignment) finding.Finding {
	proof := evidence{before: j.repo.Tree(j.req.Base), after: j.repo.Tree(j.req.Tree), files: j.report.Files, workspace: a.dir, mask: j.scans.Mask}
	f := c.finding(a.Name)
	proof.prove(&f)
	if !f.Proved && a.brief.OnlyNew { // it may quote a line that only the earlier round had
		proof.before = j.repo.Tree(j.req.Earlier.Tree)
		proof.files = j.sinceEarlier
		proof.prove(&f)
	}
	f.Decide()
	if j.req.unproved(f) {
		f.Demote("its rule has not passed `aes eval --prove` yet")
	}
	f.Identify()
	return f
}

// answers returns every reviewer's answers.
func (j *job) answers() []answer {
	var all []answer
	for _, a := range j.assignments {
		all = append(all, slices.Concat(a.answers...)...)
	}
	return all
}

// trackScans lists in the report what each scanner reported before and reports no
// longer. A scanner that failed, or was not imported, closes nothing.
func (j *job) trackScans() error {
	for _, tool := range j.scans.Tools {
		if j.req.Work == "" || tool.Error != "" {
			continue
		}
		var ledger scanner.Ledger
		key := project.Digest(j.req.Work, tool.Name)
		if !j.req.Fresh {
			j.store.load("scans", key, &ledger)
		}
		ledger = ledger.After(j.req.Base, j.scans.By(tool.Name))
		j.report.Closed = append(j.report.Closed, ledger.Closed...)
		if err := j.store.save("scans", key, ledger); err != nil {
			return err
		}
	}
	finding.Sort(j.report.Closed)
	return nil
}

func (e *Engine) hidden(name string) bool { return blind.Hidden(e.cfg.Review.Hide, name) }
