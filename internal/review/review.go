// Package review has a change judged by reviewers who see nothing of its maker,
// and decides in code which of their findings block.
package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/prompt"
	"aes/internal/rules"
)

// Engine reviews changes to one repository, one at a time. Close it after use.
type Engine struct {
	Repo    *git.Repo
	Agent   agent.Agent
	Prompts *prompt.Set
	// Hide holds the globs of paths that reviewers must not see.
	Hide []string
	// Dir is where the blind workspace is kept.
	Dir string

	blind workspace
}

// Request is a change to review.
type Request struct {
	Phase, SpecDir string
	Tasks          []string
	// Base and Tree are the trees before and after the change.
	Base, Tree string
	// Skip says which changed paths are no part of the work under review.
	Skip  func(path string) bool
	Panel []Reviewer
	Rules rules.Set
	// Brief is what the change is for.
	Brief   prompt.Data
	Earlier Round
}

// Close keeps the workspace ready for the next process.
func (e *Engine) Close() { e.blind.save() }

// Workspace returns a folder that holds the blind copy of a tree.
func (e *Engine) Workspace(tree string) (string, error) {
	e.blind.dir = e.Dir
	if err := e.blind.sync(e.Repo, e.Repo.Tree(tree), e.hidden); err != nil {
		return "", fmt.Errorf("prepare the reviewers' copy: %w", err)
	}
	return e.Dir, nil
}

func (e *Engine) hidden(name string) bool { return Hidden(e.Hide, name) }

// Hidden reports whether reviewers are kept from a path, given the globs to hide.
func Hidden(globs []string, name string) bool {
	return strings.HasPrefix(name, ".aes/evals/") || slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Review has the panel judge a change. An error means that the review is
// incomplete, and says nothing about the change.
func (e *Engine) Review(ctx context.Context, req Request) (Report, error) {
	var report Report
	all, err := e.Repo.Diff(ctx, req.Base, req.Tree)
	if err != nil {
		return report, err
	}
	data := req.Brief
	var files []git.FileDiff
	for _, file := range all {
		switch {
		case req.Skip != nil && req.Skip(file.Path):
		case file.Binary || e.hidden(file.Path):
			report.NotReviewed = append(report.NotReviewed, file.Path)
		default:
			added, deleted := file.Lines()
			report.Lines += added + deleted
			files, data.Files = append(files, file), append(data.Files, file.Path)
		}
	}
	dir, err := e.Workspace(req.Tree)
	if err != nil {
		return report, err
	}
	for _, rule := range req.Rules.For(data.Files) {
		data.AddRule(rule.Source, rule.Text)
	}
	parts := render(files)
	if len(parts) == 0 {
		parts = []string{""}
	}
	data.Parts, data.Earlier = len(parts), req.Earlier.Findings
	proof := evidence{before: e.Repo.Tree(req.Base), after: e.Repo.Tree(req.Tree), files: all, workspace: dir}
	for _, reviewer := range req.Panel {
		for i, part := range parts {
			data.Concern, data.Diff, data.Part = reviewer.Concern, part, i+1
			text, err := e.Prompts.Render("review", data)
			if err != nil {
				return report, err
			}
			reply, err := agent.Ask[answer](ctx, e.Agent, agent.Request{
				Role: "reviewer", Phase: req.Phase, SpecDir: req.SpecDir, Tasks: req.Tasks, Reviewer: reviewer.Name, Dir: dir, Prompt: text,
			})
			if err != nil {
				return report, fmt.Errorf("the review is incomplete: reviewer %s: %w", reviewer.Name, err)
			}
			report.Satisfied = report.Satisfied || reply.Satisfied
			for _, claim := range reply.Findings {
				f := claim.finding(reviewer.Name)
				proof.prove(&f)
				f.Decide()
				f.Identify()
				report.Findings = append(report.Findings, f)
			}
		}
	}
	err = e.converge(ctx, req, report.Findings)
	finding.Sort(report.Findings)
	return report, err
}
