// Package review has a change judged by reviewers who see nothing of its maker,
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

	"aes/internal/agent/permit"
	"aes/internal/agent/prompt"
	"aes/internal/finding"
)

// Request is a change to review.
type Request struct {
	Phase, SpecDir string
	Tasks          []string
	// Base and Tree are the trees before and after the change.
	Base, Tree string
	// Whole, if set, names the files and folders of Tree to review in full.
	Whole []string
	// Skip says which changed paths are no part of the work under review.
	Skip func(path string) bool
	Standards
	// Permits limit the reviewers' tools.
	Permits permit.Rules
	// Brief is what the change is for.
	Brief   prompt.Data
	Earlier Round
	// Checks returns the results of the project's checks on Tree, for the
	// reviewers that may have them.
	Checks func(context.Context) (string, error)
	// Always asks the panel even when there is nothing to read, since only a
	// reviewer can say that a task needed no change.
	Always bool
	// Wary has generated files read too, since an agent may have written them by hand.
	Wary bool
	// Sealed says that nothing which was started since the last review could write to the reviewers' copy.
	Sealed bool
	// Fresh reuses no stored answer. Trial also ignores dismissals and stores nothing.
	Fresh, Trial bool
	// Scans are scanners' results on Tree. They are tracked among the reviews that name the same Work.
	Scans []Scan
	Work  string

	// concurrent is how many of its calls may run at once.
	concurrent int
	// mask takes out the secrets that the scanners found.
	mask *strings.Replacer
}

// Review has the panel judge a change. With an error the review is incomplete:
// the report then holds what was found, and is no pass.
func (e *Engine) Review(ctx context.Context, req Request) (report Report, err error) {
	began := time.Now()
	report = Report{Findings: []finding.Finding{}, Reviewers: []Outcome{}, Scores: map[string]float64{}, MinScore: e.cfg.Review.MinScore}
	report.Scanners, report.Closed = []Scanner{}, []finding.Finding{}
	req.Brief.Language = cmp.Or(prompt.LanguageName(e.cfg.Language), req.Brief.Language)
	req.Brief.Criteria, req.Brief.Whole = req.Criteria, len(req.Whole) > 0

	err = e.review(ctx, req, &report)
	report.NotReviewed = append([]string{}, slices.Sorted(maps.Keys(report.Reasons))...)
	finding.Sort(report.Findings)
	report.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	switch {
	case err != nil:
		report.Verdict, err = Incomplete, fmt.Errorf("the review is incomplete: %w", err)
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

// review finds widely, and then blocks only on what is proved.
func (e *Engine) review(ctx context.Context, req Request, report *Report) error {
	readable, err := e.survey(ctx, req, report)
	if err != nil {
		return err
	}
	var scanned []finding.Finding
	scanned, req.mask = e.scanned(req, report)
	e.redactions = findRedactions(e.repo, req, report.Files, scanned)
	defer clear(e.redactions)
	seats, err := e.seat(ctx, req, readable, report)
	if err != nil || len(seats)+len(req.Scans) == 0 {
		return err
	}
	incomplete := e.convene(ctx, req, seats)

	var found []finding.Finding
	for _, s := range seats {
		proof := evidence{before: e.repo.Tree(req.Base), after: e.repo.Tree(req.Tree), files: report.Files, workspace: s.dir, mask: req.mask}
		for _, reply := range slices.Concat(s.answers...) {
			report.Satisfied = report.Satisfied || reply.Satisfied
			if summary := strings.TrimSpace(req.mask.Replace(reply.Summary)); !strings.Contains(s.Summary, summary) {
				s.Summary = strings.TrimSpace(s.Summary + " " + summary)
			}
			for _, claim := range reply.Findings {
				f := claim.finding(s.Name)
				proof.prove(&f)
				if f.Decide(); req.unproved(f) {
					f.Demote("its rule has not passed `aes eval --prove` yet")
				}
				f.Identify()
				found = append(found, f)
			}
		}
		report.Reviewers = append(report.Reviewers, s.Outcome)
		if s.Error != "" {
			for _, name := range s.files {
				report.Reasons[name] = "reviewer " + s.Name + " did not finish"
			}
		}
	}
	report.Findings = append(report.Findings, finding.Merge(found)...)
	finding.Distinguish(report.Findings)
	unscored := report.score(req.Criteria, seats)
	if unscored != nil && incomplete == nil { // or running again would reuse the same answers
		for _, s := range seats {
			e.store.forget("answers", s.keys)
		}
	}
	if !req.Trial {
		if err := cmp.Or(e.dismiss(req, report.Findings), e.dismiss(req, scanned), e.track(req, scanned, report)); err != nil {
			return err
		}
	}
	// Scanners join afterwards: they do not wander from round to round, as reviewers do.
	err = e.converge(ctx, req, report.Findings)
	report.Findings = finding.Absorb(report.Findings, scanned)
	finding.Distinguish(report.Findings)
	if err := cmp.Or(err, incomplete, unscored, report.failedScan()); err != nil || len(req.Panel) == 0 {
		return err
	}
	return e.evaluate(ctx, req, seats, report)
}

// score averages each criterion over those who scored it, and weighs the criteria.
func (r *Report) score(criteria []prompt.Criterion, seats []*seat) error {
	var sum, weight float64
	for _, criterion := range criteria {
		var total, count float64
		for _, s := range seats {
			for _, reply := range slices.Concat(s.answers...) {
				for name, value := range reply.Scores {
					if name = strings.TrimSpace(name); value >= 0 && (strings.EqualFold(name, criterion.Name) || strings.EqualFold(name, criterion.Text)) {
						total, count = total+float64(value), count+1
					}
				}
			}
		}
		if count > 0 {
			r.Scores[criterion.Name] = total / count
			sum, weight = sum+criterion.Weight*total/count, weight+criterion.Weight
		}
	}
	if weight > 0 {
		r.Score = new(sum / weight)
	} else if r.MinScore > 0 && len(criteria) > 0 && r.Lines > 0 {
		return fmt.Errorf("review.min_score is %g, and no reviewer gave a score", r.MinScore)
	}
	return nil
}
