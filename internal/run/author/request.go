// Package author prepares the calls of planners and implementers, reads their replies, and
// puts the worktree in order after them. It also moves work between the worktree and drafts.
// It returns events, and records nothing.
package author

import (
	"context"
	"os"
	"path/filepath"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/check"
	"aes/internal/run/brief"
	"aes/internal/run/installed"
	"aes/internal/run/journal"
	"aes/internal/run/specs"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/worktree"
)

// Service is where one run's authors are briefed, and their work is taken in.
type Service struct {
	unit.Finder
	Specs     *specs.Reader
	Worktree  *worktree.Worktree
	Verify    *verify.Runner
	Brief     brief.Writer
	Framework installed.Framework
	Tell      status.Tell
	// CommitStyle says how the repository words its commits.
	CommitStyle func(context.Context) string

	sides []journal.Location // the side worktrees that are set up
}

// Request returns the call that has a unit written, built or fixed in dir. The first call of a resumed run is told where the run stands.
func (d *Service) Request(ctx context.Context, u *unit.Unit, dir string, resumed bool) (agent.Request, error) {
	req := agent.Request{
		Role:    u.Author.Role,
		Phase:   u.Author.Name,
		SpecDir: d.Layout.Dir(),
		Tasks:   u.TaskRefs(),
		Attempt: d.History.Unit(u.Key).TotalAttempts + 1,
		Dir:     dir,
		Write:   true,
	}
	runner, err := d.Verify.ForAuthor(dir, u.Tree)
	if err != nil {
		return req, err
	}
	req.Env = append(d.Framework.Env(), runner.Env...)
	req.Checks, err = d.ownChecks(u, runner)
	if err != nil {
		return req, err
	}
	data, err := d.PromptData(ctx, u)
	if err != nil {
		return req, err
	}
	if resumed {
		data.Restart = d.Brief.Restart(u.Spec)
	}
	req.Prompt, err = d.Framework.Render(ctx, u, data)
	if err != nil {
		return req, err
	}
	return req, os.MkdirAll(filepath.Join(dir, req.SpecDir), 0o777)
}

// PromptData returns what a unit's author is told.
func (d *Service) PromptData(ctx context.Context, u *unit.Unit) (prompt.Data, error) {
	data, err := d.Brief.ForAuthor(ctx, u)
	if err != nil {
		return data, err
	}
	var notes []string
	for _, note := range d.History.UnreadNotes {
		notes = append(notes, "The person who runs this work left you a note: "+note)
	}
	data.Notices = append(notes, data.Notices...)
	data.CommitStyle = d.CommitStyle(ctx)
	data.MayMoveUp = d.LargerWorkflow(u) != ""
	data.Revisable = d.Revisable(u)
	return data, nil
}

// ownChecks lets an implementer try the checks. The results are no evidence, so they are not recorded.
func (d *Service) ownChecks(u *unit.Unit, runner check.Runner) (func(context.Context) (string, error), error) {
	if u.Kind == unit.Document {
		return nil, nil
	}
	checks, err := d.Verify.Checks(u.Tree)
	before := check.From(d.History.HeadChecks)
	return func(ctx context.Context) (string, error) {
		results, err := runner.Suite(ctx, checks, before)
		if err != nil {
			return "", err
		}
		return check.Describe(results), nil
	}, err
}
