package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/wiring"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Preview builds the prompt for the group that holds a task. It calls no agent.
func Preview(ctx context.Context, p *project.Project, name, task string, cfg *config.Config) (status.Preview, error) {
	run, err := load(ctx, p, name, cfg, settings.Request{})
	if err != nil {
		return status.Preview{}, err
	}
	defer run.Close()
	u, err := previewUnit(ctx, run, task)
	if err != nil {
		return status.Preview{}, err
	}
	data, err := run.Authors.PromptData(ctx, u)
	if err != nil {
		return status.Preview{}, err
	}
	rendered, err := run.Framework.Render(ctx, u, data)
	if err != nil {
		return status.Preview{}, err
	}
	preview := status.Preview{Spec: name, Tasks: u.TaskRefs(), Prompt: secret.Redact(rendered), Budgets: map[prompt.Layer]int{}}
	preview.Tokens = text.Tokens(preview.Prompt)
	frame := prompt.Piece{Layer: prompt.Instructions, Name: u.Author.Prompt + ".md", Reason: "the role, the policy, the checks and the criteria", Tokens: preview.Tokens}
	for _, piece := range data.Pieces {
		if !piece.Cut {
			frame.Tokens -= piece.Tokens
		}
	}
	preview.Pieces = append([]prompt.Piece{frame}, data.Pieces...)
	slices.SortStableFunc(preview.Pieces, func(a, b prompt.Piece) int {
		return slices.Index(prompt.Layers, a.Layer) - slices.Index(prompt.Layers, b.Layer)
	})
	for _, layer := range prompt.Layers {
		if layer.Budget(cfg.Context) > 0 {
			preview.Budgets[layer] = layer.Budget(cfg.Context)
		}
	}
	return preview, nil
}

func previewUnit(ctx context.Context, run *wiring.Parts, task string) (*unit.Unit, error) {
	docs, tree, err := previewSpec(ctx, run)
	if err != nil {
		return nil, err
	}
	if !docs.Written(folder.Tasks) {
		return nil, fmt.Errorf("%s has no task list yet: write one with `aes run %[1]s --until spec-tasks`", run.Name)
	}
	plan, err := docs.Plan()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(plan.Groups, func(g spec.Group) bool {
		return strings.EqualFold(g.Key, task) || slices.ContainsFunc(g.Tasks, func(t spec.Task) bool { return strings.EqualFold(t.Ref, strings.TrimSuffix(task, ".")) })
	})
	if at < 0 {
		return nil, fmt.Errorf("%s has no task %q: `aes tasks %[1]s` lists them", run.Name, task)
	}
	group := plan.Groups[at]
	if len(group.Open(run.Config.Tasks.Optional)) == 0 { // shown as if it were still to do
		group.Tasks = slices.Clone(group.Tasks)
		for i := range group.Tasks {
			group.Tasks[i].Done = false
			group.Tasks[i].Optional = false
		}
	}
	u := run.Observer.Group(docs, group)
	if run.History.Pending.Unit != u.Key {
		tree = docs.Tree.ID
	}
	return u, run.Observer.Assess(ctx, u, tree)
}

// previewSpec returns the spec and the work's tree as the run has them or, if there is no run, as it would begin from the checkout.
func previewSpec(ctx context.Context, run *wiring.Parts) (*folder.Folder, string, error) {
	if run.Repo.HasCommit(git.BranchRef(run.Branch)) && run.Worktree.Exists() {
		docs, err := run.Specs.Committed()
		if err != nil || run.Dir.Active() { // a live run's worktree is its own
			return docs, run.History.Pending.Tree, err
		}
		tree, err := run.Worktree.Snapshot(ctx)
		return docs, tree, err
	}
	head, err := run.Repo.Commit("HEAD")
	if err != nil {
		return nil, "", fmt.Errorf("the repository needs a first commit: %w", err)
	}
	docs, err := run.Specs.Checkout()
	if err != nil {
		return nil, "", err
	}
	docs.Tree = run.Repo.Tree(head.Tree)
	run.History.Apply(event.Encode(event.BranchBegun{Head: head.ID, BaseCommit: head.ID}))
	return docs, head.Tree, nil
}
