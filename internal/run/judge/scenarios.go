package judge

import (
	"context"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/run/unit"
)

// EvaluateScenarios has the evaluator read the failures of a tester's scenarios on a unit's tree. Those that it refutes no longer block.
func (j *Judge) EvaluateScenarios(ctx context.Context, evaluator agent.Agent, phase string, u *unit.Unit, failures []finding.Finding) ([]finding.Finding, error) {
	held, err := j.Standards.Read(ctx)
	if err != nil {
		return nil, err
	}
	req, err := j.reviewRequest(ctx, u, held)
	if err != nil {
		return nil, err
	}
	copies, err := j.blindCopies()
	if err != nil {
		return nil, err
	}
	req.Agent = evaluator
	req.Phase = phase
	req.Earlier = review.Round{}
	req.Brief.OfScenarios = true
	report, err := review.New(j.Project, j.Config, copies).Evaluate(ctx, req, failures)
	if err != nil {
		return nil, err
	}
	return report.Findings, review.Remember(j.Project, failures, u.Base, u.Tree)
}
