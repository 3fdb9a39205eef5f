package judge

import (
	"context"
	"strings"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// Evaluate has the evaluator try findings from outside against the whole branch.
// It returns the reason for each that is refuted, by id.
func (j *Judge) Evaluate(ctx context.Context, evaluator agent.Agent, findings []finding.Finding) (map[string]string, error) {
	docs, err := j.Specs.Committed()
	if err != nil {
		return nil, err
	}
	base, err := j.Repo.TreeAt(j.History.BaseCommit)
	if err != nil {
		return nil, err
	}
	held, err := j.Standards.Read(ctx)
	if err != nil {
		return nil, err
	}
	branch := &unit.Unit{Kind: unit.Branch, Spec: docs, Base: base.ID, Tree: docs.Tree.ID, Author: workflow.Phase{Needs: folder.Documents}, Judge: workflow.Phase{Name: "review-branch", Needs: folder.Documents}}
	req, err := j.reviewRequest(ctx, branch, held)
	if err != nil {
		return nil, err
	}
	req.Agent = evaluator
	copies, err := j.blindCopies()
	if err != nil {
		return nil, err
	}
	report, err := review.New(j.Project, j.Config, copies).Evaluate(ctx, req, findings)
	refutations := map[string]string{}
	for _, f := range report.Findings {
		if !f.Blocking {
			refutations[f.ID] = strings.TrimPrefix(f.Demoted, "the evaluator refuted it: ")
		}
	}
	return refutations, err
}
