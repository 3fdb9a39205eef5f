// Package run takes a spec to a pull request.
//
// It is one loop: observe the spec, git and the journal; choose the next action; do it, and
// record what came of it. No position is stored, so resuming is running again. Every verdict
// is filed under a digest of what it judged, so nothing that has changed since is taken as passed.
//
// The work is done by the packages below this one, which take values and return events.
// Only this package writes the journal.
package run

import (
	"context"
	"time"

	"aes/internal/check"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/inbox"
	"aes/internal/run/journal"
	"aes/internal/run/observe"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/wiring"
)

// Options are what a caller asks of one session, and how it watches.
type Options struct {
	settings.Request
	// Yield makes a rate limit end Advance, which would otherwise wait it out.
	Yield bool
	// Admit is asked before each call, and holds it back until its provider has room.
	Admit func(ctx context.Context, provider string) (release func(), err error)
	// Checkpoint is called between steps once there is spending or a commit to
	// hand over, and before anything is pushed or posted.
	Checkpoint func(context.Context) error
	// OnRecord sees each record once it is written.
	OnRecord func(journal.Record)
	// OnProgress sees each step before it is taken.
	OnProgress func(status.Progress)
	// OnToolCall sees each tool call of an agent.
	OnToolCall func(call int, action string)
	// OnOutput sees each line that a check or a step of set-up prints.
	OnOutput func(line string)
	// Failpoint is called before and after each record is written, so that a test can crash there.
	Failpoint func()
}

// Run is one spec's run, locked by this process.
type Run struct {
	*wiring.Parts
	opts   Options
	log    *recorder
	agents *agents

	started bool
	chores  observe.Chores
	// resumed is set until an author has been told where an earlier session left off.
	resumed bool
	// unitInHand is what the current step is for.
	unitInHand string
}

// Open locks a run for work, and starts nothing. Call Advance, then End and Close.
func Open(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts Options) (*Run, error) {
	runs := store.In(p)
	opts.OnWorker = opts.Checkpoint != nil
	// The settings are read before the lock is taken, so that a name that is refused leaves no run behind.
	before, err := runs.History(name)
	if err != nil {
		return nil, err
	}
	s, err := settings.Load(ctx, p, name, before, cfg, opts.Request)
	if err != nil {
		return nil, err
	}
	log, err := lock(runs, name)
	if err != nil {
		return nil, err
	}
	if log.history.Records != before.Records { // another session came and went meanwhile
		log.close()
		return Open(ctx, p, name, cfg, opts)
	}
	log.onRecord = opts.OnRecord
	log.failpoint = opts.Failpoint
	r := &Run{opts: opts, log: log, agents: newAgents(s, log, opts)}
	r.Parts = wiring.New(s, log.history, wiring.Listener{
		Tell:            log.tell,
		Commands:        check.Watch{Start: r.recordCommand, Line: opts.OnOutput},
		AfterUnconfined: r.guardGitSettings,
	})
	return r, nil
}

// Close releases the run's lock and its processes.
func (r *Run) Close() {
	r.Parts.Close()
	r.log.close()
}

// Execute works on a spec until it is done or must stop. An error means that
// aes could not do its job; what was finished is kept either way.
func Execute(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts Options) (status.Status, error) {
	r, err := Open(ctx, p, name, cfg, opts)
	if err != nil {
		return status.Status{}, err
	}
	defer r.Close()
	ctx, cancel := inbox.WatchForStop(ctx, r.Dir)
	defer cancel()
	var stop *status.Stop
	for stop == nil && err == nil {
		stop, err = r.Advance(ctx)
		if stop != nil && stop.State == status.Waiting {
			err = r.sleep(ctx, stop.Until)
			stop = nil
		}
	}
	return r.End(ctx, stop, err)
}

func (r *Run) sleep(ctx context.Context, until time.Time) error {
	r.Worktree.Close() // a person may edit it meanwhile
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
