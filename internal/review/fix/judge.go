package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/oldtests"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review"
	"aes/internal/secret"
)

// judge returns an attempt's tree as the checks leave it, with its faults. If the
// attempt gets as far as a review, reviewed moves on to it.
func (f *fixer) judge(ctx context.Context, tree string, reviewed *version) (string, []finding.Finding, error) {
	facts, faults, err := f.gate.inspect(ctx, tree)
	if err != nil || len(faults) > 0 {
		return facts.Tree, faults, err
	}
	if facts.Tree == f.passed.tree {
		return facts.Tree, []finding.Finding{finding.Fault("aes", "the checks undid every edit", "")}, nil
	}
	faults, err = f.runProbes(ctx, facts.Tree, reviewed.report)
	if err != nil || len(faults) > 0 {
		return facts.Tree, faults, err
	}
	f.Tell("Reviewing the fix")
	faults, err = f.review(ctx, facts, reviewed)
	return facts.Tree, faults, err
}

// runProbes returns the reproduced findings, of the last review and of those before it, whose probes do not pass on a tree.
func (f *fixer) runProbes(ctx context.Context, tree string, last review.Report) ([]finding.Finding, error) {
	for _, found := range finding.Blockers(last.Findings) {
		if found.Reproduced && found.Probe != nil {
			f.probed = slices.DeleteFunc(f.probed, func(old finding.Finding) bool { return old.ID == found.ID })
			f.probed = append(f.probed, found)
		}
	}
	var faults []finding.Finding
	for _, found := range f.probed {
		result, err := f.Request.Probes.Runner.Run(ctx, f.gate.subject(tree), *found.Probe)
		if err != nil {
			return nil, fmt.Errorf("try %s again: %w", found.ID, err)
		}
		if result.Outcome != probe.Passes {
			found.Title = "the probe of " + found.ID + " does not pass: " + found.Title
			found.ProbeOutput = secret.Redact(result.Output)
			faults = append(faults, found)
		}
	}
	return faults, nil
}

// review has an attempt reviewed as the round after reviewed, and returns what blocks it.
func (f *fixer) review(ctx context.Context, facts checklist.Facts, reviewed *version) ([]finding.Finding, error) {
	req := f.Request
	req.Tree = facts.Tree
	req.RunChecks = func(context.Context) (string, error) { return check.Describe(facts.Results), nil }
	faults, err := f.reviewOutside(ctx, req, facts.Diff)
	if err != nil || len(faults) > 0 {
		return faults, err
	}
	req.Earlier, req.Advice = f.Engine.RoundOf(reviewed.tree, reviewed.report)
	report, err := f.Engine.Review(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("review the fix: %w", err)
	}
	if report.Verdict == review.Empty {
		return []finding.Finding{finding.Fault("aes", "the fix removes all that was under review", "")}, nil
	}
	*reviewed = version{tree: facts.Tree, report: report}
	if facts.OldTests.Verdict == oldtests.Changed {
		reviewed.changedTests = facts.OldTests.Files
	}
	faults = finding.Blockers(report.Findings)
	if len(faults) == 0 && scoreFalls(f.passed.report, report) {
		faults = append(faults, finding.Fault("aes", fmt.Sprintf("the score of %.1f is below the minimum of %g", *report.Score, report.MinScore), ""))
	}
	return faults, nil
}

// scoreFalls reports whether a score is below the minimum, and below the one before it.
func scoreFalls(before, after review.Report) bool {
	return after.BelowThreshold() && (before.Score == nil || *after.Score < *before.Score)
}

// reviewOutside has the edits that a review of whole files would not show reviewed as a change, and returns what blocks them.
func (f *fixer) reviewOutside(ctx context.Context, req review.Request, fix []git.FileDiff) ([]finding.Finding, error) {
	var outside []string
	for _, file := range fix {
		inside := slices.ContainsFunc(req.Whole, func(name string) bool {
			return name == "." || name == file.Path || strings.HasPrefix(file.Path, name+"/")
		})
		if !inside || file.New.ID == "" {
			outside = append(outside, file.Path)
		}
	}
	if len(req.Whole) == 0 || len(outside) == 0 {
		return nil, nil
	}
	req.Base = f.Request.Tree
	req.Whole = nil
	req.Skip = func(name string) bool { return !slices.Contains(outside, name) }
	report, err := f.Engine.Review(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("review the edits of other files: %w", err)
	}
	return finding.Blockers(report.Findings), nil
}
