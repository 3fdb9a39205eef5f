package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// Preview is the prompt that a task's implementer would be sent now, with its parts.
type Preview struct {
	Spec   string         `json:"spec"`
	Tasks  []string       `json:"tasks"`
	Tokens int            `json:"tokens"`
	Pieces []prompt.Piece `json:"pieces"`
	// Budgets are in tokens, by layer. A layer with none is never cut.
	Budgets map[prompt.Layer]int `json:"budgets"`
	Prompt  string               `json:"prompt"`
}

// Context builds the prompt for the group that holds a task. It calls no agent and leaves the run as it is.
func (p *Runs) Context(ctx context.Context, name, task string, cfg *config.Config) (Preview, error) {
	r, err := p.load(ctx, name, cfg, Options{})
	if err != nil {
		return Preview{}, err
	}
	defer r.Close()
	u, err := r.previewUnit(ctx, task)
	if err != nil {
		return Preview{}, err
	}
	data, err := r.makerBrief(ctx, u)
	if err != nil {
		return Preview{}, err
	}
	v := Preview{Spec: name, Tasks: u.refs(), Budgets: map[prompt.Layer]int{}}
	if v.Prompt, err = r.render(ctx, u, data); err != nil {
		return v, err
	}
	v.Prompt = secret.Redact(v.Prompt)
	v.Tokens = text.Tokens(v.Prompt)
	frame := prompt.Piece{Layer: prompt.Instructions, Name: u.Maker.Prompt + ".md", Reason: "the role, the policy, the checks and the criteria", Tokens: v.Tokens}
	for _, piece := range data.Pieces {
		if !piece.Cut {
			frame.Tokens -= piece.Tokens
		}
	}
	v.Pieces = append([]prompt.Piece{frame}, data.Pieces...)
	slices.SortStableFunc(v.Pieces, func(a, b prompt.Piece) int {
		return slices.Index(prompt.Layers, a.Layer) - slices.Index(prompt.Layers, b.Layer)
	})
	for _, layer := range prompt.Layers {
		if budget := layer.Budget(cfg.Context); budget > 0 {
			v.Budgets[layer] = budget
		}
	}
	return v, nil
}

// previewUnit reads the run as it stands or, if there is none, as it would start from the checkout.
func (r *Run) previewUnit(ctx context.Context, task string) (*Unit, error) {
	docs, tree, err := r.previewSpec(ctx)
	if err != nil {
		return nil, err
	}
	if !docs.written(tasksDoc) {
		return nil, fmt.Errorf("%s has no task list yet: write one with `aes run %[1]s --until spec-tasks`", r.name)
	}
	plan, err := docs.plan()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(plan.Groups, func(g spec.Group) bool {
		return strings.EqualFold(g.Key, task) || slices.ContainsFunc(g.Tasks, func(t spec.Task) bool { return strings.EqualFold(t.Ref, strings.TrimSuffix(task, ".")) })
	})
	if at < 0 {
		return nil, fmt.Errorf("%s has no task %q: `aes tasks %[1]s` lists them", r.name, task)
	}
	stage, _ := r.flow.Next(0, workflow.Implement)
	group := plan.Groups[at]
	if len(group.Open(r.cfg.Tasks.Optional)) == 0 { // shown as if it were still to do
		group.Tasks = slices.Clone(group.Tasks)
		for i := range group.Tasks {
			group.Tasks[i].Done, group.Tasks[i].Optional = false, false
		}
	}
	u := r.unitOf(stage, group)
	if deref(r.past.Pending).Unit != u.Key {
		tree = docs.tree.ID
	}
	return u, r.assess(u, docs, tree)
}

func (r *Run) previewSpec(ctx context.Context) (docs *documents, tree string, err error) {
	if tip, _ := r.repo.Resolve(git.BranchRef(r.branch())); tip != "" && r.hasWorktree() {
		if docs, err = r.committedSpec(); err != nil || journal.Active(r.dir) { // a live run's worktree is its own
			return docs, deref(r.past.Pending).Tree, err
		}
		if err = r.openWorktree(ctx); err == nil {
			tree, err = r.snapshot(ctx)
		}
		return docs, tree, err
	}
	head, err := r.repo.Commit("HEAD")
	if err != nil {
		return nil, "", fmt.Errorf("the repository needs a first commit: %w", err)
	}
	if docs, err = r.checkoutSpec(); err != nil {
		return nil, "", err
	}
	r.past.Head, r.past.BaseCommit, docs.tree, r.committed = head.ID, head.ID, r.repo.Tree(head.Tree), docs
	return docs, head.Tree, nil
}
