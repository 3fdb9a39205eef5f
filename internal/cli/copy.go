package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/sandbox"
	"aes/internal/text"
	"aes/internal/ui"
)

// checkLogAge is how long the logs of checks outside a run are kept.
const checkLogAge = 7 * 24 * time.Hour

// ownCopy is the clean copy in which a person's own trees are checked, with its progress on stderr.
type ownCopy struct {
	*cleancopy.Copy
	pulse *ui.Pulse
	where string // added to each command's announcement
}

func (a *App) openCopy(ctx context.Context, p *project.Project, cfg *config.Config) (*ownCopy, error) {
	box := sandbox.New(cfg.Sandbox, p)
	if err := a.askWithoutSandbox(ctx, box); err != nil {
		return nil, err
	}
	notices, err := box.Notices(ctx)
	if err != nil {
		return nil, err
	}
	for _, notice := range notices {
		a.warn(notice)
	}
	logs, err := checkLogDir(p)
	if err != nil {
		return nil, err
	}
	own := &ownCopy{pulse: ui.NewPulse(a.Stderr)}
	runs := 0
	log := func(string) string {
		runs++
		return filepath.Join(logs, fmt.Sprint(runs, ".log"))
	}
	announce := func(check config.Check) error {
		own.pulse.Quiet()
		fmt.Fprintf(a.Stderr, "Running %s%s: %s\n", text.Line(check.Name, 0), own.where, text.Line(check.Line(), 200))
		return nil
	}
	own.Copy, err = cleancopy.Open(ctx, cleancopy.Options{
		Project: p, Name: cleancopy.Own, Planner: cleancopy.NewPlanner(p.Repo, cfg), Sandbox: box,
		Log: log, Watch: check.Watch{Start: announce, Line: own.pulse.Line},
	})
	return own, err
}

func (c *ownCopy) Close() {
	c.pulse.Quiet()
	c.Copy.Close()
}

// mayBeExcused reports whether the check or the step of set-up with a name may fail, if it does on the base.
func (c *ownCopy) mayBeExcused(tree, name string) bool {
	plan, _ := c.Planner.Plan(tree) // it has just been followed
	return slices.ContainsFunc(slices.Concat(plan.Setup, plan.Checks), func(check config.Check) bool {
		return check.Name == name && (check.Detected || check.KnownFailing)
	})
}

// ownSubject describes a tree that the user wrote, on top of what they have checked out.
func ownSubject(ctx context.Context, p *project.Project, tree string) cleancopy.Subject {
	s := cleancopy.Subject{Tree: tree}
	s.Parent, _ = p.Repo.Resolve("HEAD") // a new repository has none
	s.Branch, _ = p.Repo.Branch(ctx)
	if p.Checkout == p.Repo.Dir { // and not in a run's worktree, where an agent did
		s.Base = tree
	}
	return s
}

// checkLogDir makes a folder for this command's logs, and removes old ones.
func checkLogDir(p *project.Project) (string, error) {
	root := p.DataDir("verify")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(root) // what cannot be removed now is tried the next time
	for _, entry := range old {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > checkLogAge {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	return os.MkdirTemp(root, time.Now().Format("20060102-150405-"))
}
