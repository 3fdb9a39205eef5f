package acceptance

import (
	"context"
	"fmt"

	"aes/internal/check"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/run/event"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// outputLines is how much of a probe's output is kept outside its log.
const outputLines = 40

// heldProbes returns the reproduced findings that a unit's tree claims to have fixed.
func (r Runner) heldProbes(u *unit.Unit) ([]finding.Finding, error) {
	var held []finding.Finding
	for _, reproduced := range r.History.Unit(u.Key).Reproduced {
		if reproduced.Tree != u.Tree { // on that tree its review decides
			held = append(held, reproduced.Finding)
		}
	}
	if len(held) == 0 || r.refusal() != "" {
		return nil, nil
	}
	return withoutDismissed(r.Project, held)
}

// Probe runs the probes of a unit's reproduced findings on its fix. A finding stands until its
// probe passes, since a fix may have turned a wrong result into a crash.
func (r Runner) Probe(ctx context.Context, u *unit.Unit) (event.Probed, error) {
	verdict := event.Probed{Phase: r.Workflow.TaskStep(workflow.Verify).Name, Unit: u.Key, Tree: u.Tree}
	held, err := r.heldProbes(u)
	if err != nil {
		return verdict, err
	}
	err = r.withProbes(ctx, u.Tree, func(probes review.Probes) error {
		for _, f := range held {
			result, err := probes.Runner.Run(ctx, probes.Subject, *f.Probe)
			if err != nil {
				return err
			}
			if result.Outcome == probe.Passes {
				continue
			}
			f.ProbeOutput = check.KeyLines(result.Output, outputLines)
			if result.Outcome == probe.Broken {
				f.ProbeOutput = "(since the fix, " + result.Why + ")\n" + f.ProbeOutput
			}
			verdict.Findings = append(verdict.Findings, f)
		}
		return nil
	})
	verdict.Summary = fmt.Sprintf("the fix passes %d of %s", len(held)-len(verdict.Findings), text.Count(len(held), "probe"))
	return verdict, err
}
