// Package wiring puts together the packages that do a run's work, for the loop and for the commands that only look at a run.
package wiring

import (
	"context"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/review"
	"aes/internal/run/acceptance"
	"aes/internal/run/author"
	"aes/internal/run/base"
	"aes/internal/run/brief"
	"aes/internal/run/commit"
	"aes/internal/run/history"
	"aes/internal/run/installed"
	"aes/internal/run/judge"
	"aes/internal/run/learn"
	"aes/internal/run/observe"
	"aes/internal/run/pr"
	"aes/internal/run/settings"
	"aes/internal/run/specs"
	"aes/internal/run/specsync"
	"aes/internal/run/standards"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/worktree"
)

// Parts are one run's parts. Close them after use.
type Parts struct {
	*settings.Settings
	History    *history.History
	Specs      *specs.Reader
	Worktree   *worktree.Worktree
	Base       *base.Tracker
	Standards  *standards.Reader
	Framework  installed.Framework
	Verify     *verify.Runner
	Brief      brief.Writer
	Authors    *author.Service
	Judge      *judge.Judge
	Acceptance acceptance.Runner
	Sync       *specsync.Syncer
	Commits    *commit.Committer
	Learner    learn.Learner
	Pull       *pr.Publisher
	Observer   observe.Observer
}

// Listener hears what the parts have to say while they work.
type Listener struct {
	Tell status.Tell
	// Commands sees each command start, and each line that it prints.
	Commands check.Watch
	// AfterUnconfined is called after commands ran with no sandbox.
	AfterUnconfined func(context.Context) error
}

// NewReadOnly returns the parts for a command that runs nothing and tells nobody.
func NewReadOnly(s *settings.Settings, h *history.History) *Parts {
	p := New(s, h, Listener{Tell: func(string, ...any) {}})
	p.Brief.Code.WaitForIndex = true
	return p
}

// New returns the parts of a run. They open nothing until they are used.
func New(s *settings.Settings, h *history.History, l Listener) *Parts {
	p := &Parts{Settings: s, History: h}
	h.IsDismissed = review.DismissedIn(s.Project)
	units := unit.Finder{Settings: s, History: h}
	p.Specs = &specs.Reader{Project: s.Project, Layout: s.Layout, History: h, Language: s.Config.Language}
	p.Worktree = worktree.New(s.Project, s.Name, s.Branch, h, l.Tell)
	p.Base = &base.Tracker{Settings: s, History: h}
	p.Standards = &standards.Reader{Settings: s, History: h, Base: p.Base, Tell: l.Tell}
	p.Framework = installed.Framework{Settings: s, History: h, Tell: l.Tell}
	p.Verify = &verify.Runner{
		Finder: units, Specs: p.Specs, Worktree: p.Worktree, Framework: p.Framework, Planner: cleancopy.NewPlanner(s.Repo, s.Config),
		Tell: l.Tell, Watch: l.Commands, AfterUnconfined: l.AfterUnconfined, Session: h.Records,
	}
	p.Brief = brief.Writer{
		Settings: s, History: h, Specs: p.Specs, Standards: p.Standards, Verify: p.Verify,
		Code: &brief.CodeSearch{Settings: s, Tell: l.Tell},
	}
	p.Authors = &author.Service{Finder: units, Specs: p.Specs, Worktree: p.Worktree, Verify: p.Verify, Brief: p.Brief, Framework: p.Framework, Tell: l.Tell}
	p.Judge = &judge.Judge{
		Finder: units, Specs: p.Specs, Worktree: p.Worktree, Verify: p.Verify, Standards: p.Standards, Brief: p.Brief,
		Framework: p.Framework, Tell: l.Tell,
	}
	p.Acceptance = acceptance.Runner{Finder: units, Verify: p.Verify, Brief: p.Brief, Judge: p.Judge}
	p.Sync = &specsync.Syncer{Settings: s, History: h, Specs: p.Specs, Worktree: p.Worktree, Base: p.Base, Tell: l.Tell}
	p.Commits = &commit.Committer{Settings: s, History: h, Specs: p.Specs, Worktree: p.Worktree, Verify: p.Verify, Tell: l.Tell}
	p.Authors.CommitStyle = p.Commits.DescribeStyle
	p.Judge.Conventions = p.Commits.Conventions
	p.Learner = learn.Learner{
		Settings: s, History: h, Standards: p.Standards, Brief: p.Brief, Verify: p.Verify, Sync: p.Sync, BlindCopy: p.Judge.BlindCopy, Tell: l.Tell,
	}
	p.Pull = &pr.Publisher{Finder: units, Specs: p.Specs, Base: p.Base, Commits: p.Commits, Tell: l.Tell}
	p.Observer = observe.Observer{
		Finder: units, Specs: p.Specs, Worktree: p.Worktree, Sync: p.Sync, Verify: p.Verify, Judge: p.Judge, Learner: p.Learner, Pull: p.Pull,
		Acceptance: p.Acceptance,
	}
	return p
}

// Close releases what the parts have opened.
func (p *Parts) Close() {
	p.Judge.Close()
	p.Brief.Code.Close()
	p.Verify.Close()
	p.Worktree.Close()
}
