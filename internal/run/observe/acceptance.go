package observe

import (
	"context"

	"aes/internal/run/next"
	"aes/internal/run/unit"
	"aes/internal/spec/folder"
)

// acceptance says whether a tester has tried the requirements, and whether the branch passes its scenarios.
func (o Observer) acceptance(ctx context.Context, docs *folder.Folder, tree string) (next.Stage, error) {
	facts, err := o.unitStage(ctx, o.WholeBranch(docs), tree)
	if err != nil {
		return facts, err
	}
	u := facts.Unit
	facts.Untested = !o.Acceptance.IsTested(docs) && !u.NoCodeChange
	err = o.Acceptance.AssessScenarios(u)
	facts.Finished = !facts.Untested && u.Passed()
	return facts, err
}

// assessByRunning fills in what probes and scenarios say of work that nothing else stands against, so that a
// fix which they refute costs no reviewer. The scenarios on what is committed belong to the acceptance stage.
func (o Observer) assessByRunning(u *unit.Unit) error {
	if len(u.Findings) == 0 && !u.Reviewed {
		if err := o.Acceptance.AssessProbes(u); err != nil {
			return err
		}
	}
	if len(u.Findings) > 0 || !u.IsPushedNext() || u.Tree == u.Spec.Tree.ID {
		return nil
	}
	return o.Acceptance.AssessScenarios(u)
}
