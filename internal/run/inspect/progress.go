package inspect

import (
	"cmp"
	"context"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/run/next"
	"aes/internal/run/status"
	"aes/internal/run/wiring"
	"aes/internal/run/workflow"
	"aes/internal/secret"
)

// Progress says how far a live run has come, as it takes an action.
func Progress(run *wiring.Parts, action next.Action) status.Progress {
	progress := status.Progress{Doing: action.String(), Spending: run.History.Spending}
	names := map[workflow.Kind]string{workflow.Implement: "build", workflow.Review: "review", workflow.Publish: "pull request"}
	for i, stage := range run.Workflow {
		name := cmp.Or(names[stage.Kind], stage.Makes)
		if stage.Kind == workflow.Command || stage.Kind == workflow.Approval || stage.Kind == workflow.Acceptance {
			name = stage.Name
		}
		if name == "" {
			continue
		}
		progress.Milestones = append(progress.Milestones, name)
		if i < action.Position {
			progress.Reached++
		}
	}
	for _, task := range run.Specs.Latest().PlanOrEmpty().Tasks {
		if task.Done {
			progress.TasksDone++
		}
		if task.Done || !task.Optional || run.Config.Tasks.Optional {
			progress.Tasks++
		}
	}
	return progress
}

// RequestedDiff returns the redacted change to the files that requests are about, less those that hold a secret.
func RequestedDiff(ctx context.Context, run *wiring.Parts, requests []policy.Request) (string, error) {
	var files []string
	for _, request := range requests {
		files = append(files, request.Files...)
	}
	withheld := policy.SecretFiles(requests)
	files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(withheld, file) })
	if len(files) == 0 || !run.Worktree.Exists() {
		return "", nil
	}
	tree, err := run.Worktree.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	patch, err := run.Repo.Trees().Patch(ctx, run.History.Head, tree, files...)
	if err == nil && len(patch) == 0 { // a gated document is committed already
		patch, err = run.Repo.Trees().Patch(ctx, run.History.BaseCommit, tree, files...)
	}
	return secret.Redact(string(patch)), err
}
