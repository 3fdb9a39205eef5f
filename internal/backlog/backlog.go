// Package backlog takes a forge's labelled issues to pull requests.
//
// Each pass compares three things: the issues, the runs, and a ledger on the git remote
// that says which machine has which issue. A pure function then chooses each issue's step.
// Nothing else is stored, so a process may be killed, or joined by another, at any time.
package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/text"
)

// Backlog is one repository's labelled issues, as one process works on them.
type Backlog struct {
	Forge  forge.Forge
	Runner Runner
	Config *config.Config
	// Repo and its Remote hold the ledger.
	Repo   *git.Repo
	Remote string
	// Machine names this clone in the ledger.
	Machine string
	Options
	// Tell hears each change of an issue's state, and each trouble that stops nothing.
	Tell func(news string)

	ledger ledgerStore
	// said holds the comments that this process has given to a run.
	said map[int64]bool
	told map[int]string
	// pausedUnbooked holds the issues whose runs were stopped at the cap while the ledger could not be written.
	pausedUnbooked []int
	lock           *flock.Flock
}

// Result is where the issues stand.
type Result struct {
	Issues []Entry `json:"issues"`
}

// Entry is where one issue stands after a pass.
type Entry struct {
	Issue       int    `json:"issue"`
	Title       string `json:"title"`
	State       State  `json:"state"`
	Reason      string `json:"reason"`
	Spec        string `json:"spec"`
	PullRequest string `json:"pull_request"`
}

// State is where an issue stands.
type State string

// The states of an issue. The ledger holds the first four.
const (
	Working State = "working"
	Waiting State = "waiting" // for a person
	Stopped State = "stopped" // its label was taken off, or it was closed
	Merged  State = "merged"

	Failed    State = "failed" // aes could not do its job
	Next      State = "next"   // a dry run would take it
	Held      State = "held"   // it is blocked, or a limit is reached
	Ignored   State = "ignored"
	Elsewhere State = "elsewhere" // another machine has it
)

// Run makes passes until no run is at work or, with Watch, until the context ends.
// It returns where the issues stood after the last pass.
func (b *Backlog) Run(ctx context.Context) ([]Entry, error) {
	if b.DryRun {
		return b.pass(ctx)
	}
	defer b.leave(context.WithoutCancel(ctx))
	for passes := 0; ; passes++ {
		entries, err := b.pass(ctx)
		_, mayPass := forge.RetryAt(err)
		working := slices.ContainsFunc(entries, func(e Entry) bool { return e.State == Working })
		switch {
		case ctx.Err() != nil:
			return entries, context.Cause(ctx)
		case err != nil && (working || b.Runner.Busy() || b.Watch && (mayPass || passes > 0)):
			b.Tell(err.Error())
		case err != nil, !working && !b.Watch && !b.Runner.Busy():
			return entries, err
		}
		select {
		case <-ctx.Done():
			return entries, context.Cause(ctx)
		case <-b.Runner.Ended():
		case <-time.After(b.Config.Backlog.Poll):
		}
	}
}

// leave ends this machine's runs, books what they spent, and says that it is gone.
func (b *Backlog) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	b.Runner.Close()
	runs := b.workingRuns(ctx)
	err := b.ledger.update(ctx, func(l *Ledger) error {
		b.book(l, runs)
		delete(l.Machines, b.Machine)
		return nil
	})
	if err != nil {
		b.Tell(err.Error())
	}
}

// workingRuns returns, by issue, the runs that the ledger has at work on this machine and that can be read.
func (b *Backlog) workingRuns(ctx context.Context) map[int]RunStatus {
	runs := map[int]RunStatus{}
	for number, claim := range b.ledger.Claims {
		if claim.Machine != b.Machine || claim.State != Working {
			continue
		}
		run, err := b.Runner.Status(ctx, claim.Spec)
		if err == nil {
			runs[number] = run
		}
	}
	return runs
}

// book enters in a ledger what runs have spent and which were paused, where their issues are still this machine's.
func (b *Backlog) book(l *Ledger, runs map[int]RunStatus) {
	for number, run := range runs {
		claim := l.Claims[number]
		claim.Spent = max(claim.Spent, run.Counted(b.Config.Limits))
		claim.Paused = claim.Paused || slices.Contains(b.pausedUnbooked, number)
		if claim.Machine == b.Machine {
			l.put(number, claim, time.Now())
		}
	}
}

// stopAtUnbookedCap makes the day's cap bind while the remote cannot be reached, by the ledger as it was last read.
func (b *Backlog) stopAtUnbookedCap(ctx context.Context) error {
	if b.DryRun {
		return nil
	}
	runs := b.workingRuns(ctx)
	ledger := b.ledger.clone()
	b.book(&ledger, runs)
	if capReached(&ledger, b.Config.Backlog, time.Now()) == "" {
		return nil
	}
	var err error
	for number, run := range runs {
		if run.Active {
			b.pausedUnbooked = append(b.pausedUnbooked, number)
			err = errors.Join(err, b.Runner.Stop(ctx, ledger.Claims[number].Spec))
		}
	}
	return err
}

// begin reads the ledger and this machine's runs for a pass.
func (b *Backlog) begin(ctx context.Context) (*pass, error) {
	if err := b.ledger.refresh(ctx); err != nil {
		return nil, err
	}
	if err := b.renewLease(ctx); err != nil {
		return nil, err
	}
	if len(b.pausedUnbooked) > 0 {
		runs := b.workingRuns(ctx)
		err := b.ledger.update(ctx, func(l *Ledger) error {
			b.book(l, runs)
			return nil
		})
		if err != nil {
			return nil, err
		}
		b.pausedUnbooked = nil
	}
	p := &pass{Backlog: b, now: time.Now(), runs: map[int]RunStatus{}, entries: []Entry{}}
	return p, p.readRuns(ctx)
}

// pass takes one step for each issue. One issue's trouble holds up no other.
func (b *Backlog) pass(ctx context.Context) ([]Entry, error) {
	p, err := b.begin(ctx)
	if err != nil {
		return nil, errors.Join(err, b.stopAtUnbookedCap(ctx))
	}
	issues, err := b.Forge.LabeledIssues(ctx, b.Config.Backlog.Label)
	if err != nil {
		return nil, errors.Join(err, p.pauseAtCap(ctx))
	}
	byUrgency(issues, b.Config.Backlog.Urgent)
	for _, number := range slices.Sorted(maps.Keys(b.ledger.Claims)) {
		if !slices.ContainsFunc(issues, func(issue forge.Issue) bool { return issue.Number == number }) {
			err = errors.Join(err, p.withdraw(ctx, number))
		}
	}
	// Work that has begun comes before new work.
	for _, begun := range []bool{true, false} {
		for _, issue := range issues {
			_, claimed := b.ledger.Claims[issue.Number]
			if claimed == begun && !p.has(issue.Number) {
				err = errors.Join(err, p.advanceIssue(ctx, issue))
			}
		}
	}
	return p.entries, errors.Join(err, p.pauseAtCap(ctx))
}

// byUrgency puts first the issues with the earliest of the urgent labels, and the oldest among equals.
func byUrgency(issues []forge.Issue, urgent []string) {
	rank := func(issue forge.Issue) int {
		i := slices.IndexFunc(urgent, func(label string) bool { return forge.HasLabel(issue, label) })
		if i < 0 {
			return len(urgent)
		}
		return i
	}
	slices.SortFunc(issues, func(a, b forge.Issue) int { return cmp.Or(rank(a)-rank(b), a.Number-b.Number) })
}

// renewLease says in the ledger that this machine lives, while it has issues.
func (b *Backlog) renewLease(ctx context.Context) error {
	if b.DryRun {
		return nil
	}
	return b.ledger.update(ctx, func(l *Ledger) error {
		for _, claim := range l.Claims {
			if claim.Machine == b.Machine && claim.isOpen() {
				l.renew(b.Machine, time.Now())
			}
		}
		return nil
	})
}

// Line words an entry for a terminal.
func (e Entry) Line() string {
	return text.Line(fmt.Sprintf("#%d %s: %s: %s", e.Issue, text.Line(e.Title, 60), e.State, e.Reason), 0)
}
