package run

import (
	"cmp"
	"context"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/run/workflow"
	"aes/internal/secret"
)

// Glance is how far a live run has come, as it takes a step.
type Glance struct {
	// Milestones are the workflow's main stages, of which the first Reached are finished.
	Milestones       []string
	Reached          int
	TasksDone, Tasks int
	Doing            string
	Spending
}

func (r *Run) glance(s State, action Action) Glance {
	g := Glance{Doing: action.describe(s), Spending: r.past.Spending}
	names := map[workflow.Kind]string{workflow.Implement: "build", workflow.Review: "review", workflow.Publish: "pull request"}
	for i, stage := range r.flow {
		name := cmp.Or(names[stage.Kind], stage.Makes)
		if stage.Kind == workflow.Command || stage.Kind == workflow.Approval {
			name = stage.Name
		}
		if name == "" {
			continue
		}
		if g.Milestones = append(g.Milestones, name); i < s.At {
			g.Reached++
		}
	}
	for _, task := range r.packet().Tasks {
		if task.Done {
			g.TasksDone++
		}
		if task.Done || !task.Optional || r.cfg.Tasks.Optional {
			g.Tasks++
		}
	}
	return g
}

// askedDiff returns the redacted change to the files that requests are about,
// less those that hold a secret.
func (r *Run) askedDiff(ctx context.Context, requests []policy.Request) (string, error) {
	var files []string
	for _, request := range requests {
		files = append(files, request.Files...)
	}
	withheld := policy.SecretFiles(requests)
	files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(withheld, file) })
	if len(files) == 0 || r.work == nil {
		return "", nil
	}
	tree, err := r.snapshot(ctx)
	if err != nil {
		return "", err
	}
	patch, err := r.repo.Patch(ctx, r.past.Head, tree, files...)
	if err == nil && len(patch) == 0 { // a gated document is committed already
		patch, err = r.repo.Patch(ctx, r.past.BaseCommit, tree, files...)
	}
	return secret.Redact(string(patch)), err
}
