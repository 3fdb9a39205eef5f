package backlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/retry"
	"aes/internal/run"
	"aes/internal/run/cleanup"
	"aes/internal/run/handover"
	"aes/internal/run/history"
	"aes/internal/run/inbox"
	"aes/internal/run/inspect"
	"aes/internal/run/journal"
	"aes/internal/run/route"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/store"
)

// failurePause is how long a run that has failed twice in a row rests before its next try.
const failurePause = 10 * time.Minute

var errStopped = errors.New("the backlog stopped the run")

// Local does a backlog's runs in this process. Only one goroutine may call its methods.
type Local struct {
	Project *project.Project
	Config  *config.Config
	// Key, if set, has each run's state kept on the Remote, so that a machine with the same key can go on with it.
	Key    *handover.Key
	Remote string
	// OnRecord sees each record of each run. It is called from the runs' goroutines.
	OnRecord func(spec string, record journal.Record)
	// OnStop sees, on those goroutines too, each run that stops for a new reason.
	OnStop func(context.Context, status.Status)
	// Failpoint is [run.Options.Failpoint].
	Failpoint func()

	runs  map[string]*localRun
	ended chan struct{}
}

// localRun is what this process knows of a run. While done is open, the rest belongs to the run's goroutine.
type localRun struct {
	cancel context.CancelCauseFunc
	done   chan struct{}

	store *handover.Store
	// last is how its last session ended, until a person says something.
	last     *status.Status
	failures int
	failedAt time.Time
	// halted is set if a person ended the session with `aes stop`.
	halted bool
}

func (r *localRun) isLive() bool {
	select {
	case <-r.done:
		return false
	default:
		return r.done != nil
	}
}

// Pool implements [Runner].
func (l *Local) Pool() string {
	if l.Key == nil {
		return ""
	}
	return "sealed"
}

// find returns a run. The first time, it makes the run here equal to the state on the remote, if there is one.
func (l *Local) find(ctx context.Context, spec string) (*localRun, error) {
	if known, ok := l.runs[spec]; ok {
		return known, nil
	}
	r := &localRun{}
	if l.Key != nil {
		r.store = &handover.Store{Repo: l.Project.Repo, Remote: l.Remote, Key: *l.Key, Spec: spec}
		if err := r.store.Fetch(ctx); err != nil {
			return nil, err
		}
		if r.store.Commit != "" {
			if err := run.Unpack(ctx, l.Project, spec, r.store.Parcel); err != nil {
				return nil, err
			}
		}
	}
	if l.runs == nil {
		l.runs = map[string]*localRun{}
	}
	l.runs[spec] = r
	return r, nil
}

// Status implements [Runner].
func (l *Local) Status(ctx context.Context, spec string) (RunStatus, error) {
	r, err := l.find(ctx, spec)
	if err != nil {
		return RunStatus{}, err
	}
	live := r.isLive()
	h, err := store.In(l.Project).History(spec)
	if err != nil {
		return RunStatus{}, err
	}
	now := RunStatus{Status: status.Status{Stop: status.Stop{State: status.NotStarted}}}
	if h.Description != "" {
		now.Status, err = inspect.Status(ctx, l.Project, spec, nil)
	}
	if live || now.State == status.Running { // a person may be running it by hand
		now.Stop = status.Stop{State: status.Running, Reason: "aes is working on it"}
		now.Active = true
		return now, err
	}
	if r.last != nil && r.last.State == now.State && r.last.QuestionKey == now.QuestionKey {
		now.Diff = r.last.Diff
	}
	switch {
	case r.failures > 1 && time.Since(r.failedAt) < failurePause:
		now.Stop = r.last.Stop
	case r.halted:
		now.State = status.Blocked
	case now.State == status.Waiting:
		now.Resumable = now.Readiness.Verdict != status.AwaitsReview
	default:
		now.Resumable = slices.Contains([]status.State{status.NotStarted, status.Paused, status.Interrupted}, now.State)
	}
	return now, err
}

// Start implements [Runner].
func (l *Local) Start(ctx context.Context, job Job) error {
	r, err := l.find(ctx, job.Spec)
	if err != nil || r.isLive() {
		return err
	}
	ctx, r.cancel = context.WithCancelCause(ctx)
	r.done = make(chan struct{})
	ended := l.endings()
	go func() {
		last, err := l.session(ctx, r, job)
		r.halted = err == nil && ctx.Err() == nil && last.State == status.Interrupted
		if err != nil && ctx.Err() == nil {
			last.Stop = status.Stop{State: status.Interrupted, Reason: err.Error()}
			r.failures++
			r.failedAt = time.Now()
		} else {
			r.failures = 0
		}
		if ctx.Err() == nil && (r.last == nil || r.last.Reason != last.Reason) {
			last.Spec = job.Spec
			l.OnStop(ctx, last)
		}
		r.last = &last
		r.cancel(nil)
		close(r.done)
		select {
		case ended <- struct{}{}:
		default: // a pass is due already
		}
	}()
	return nil
}

// session advances a run until it needs a person, on its issue or on its pull request.
func (l *Local) session(ctx context.Context, local *localRun, job Job) (status.Status, error) {
	p, err := project.Open(ctx, l.Project.Repo.Dir) // a repository's readers serve one run at a time
	if err != nil {
		return status.Status{}, err
	}
	defer p.Close()
	opts := run.Options{
		Request:    settings.Request{Description: job.Description, Issue: job.Issue, ClosesIssue: true, Follow: true, Merge: job.Merge},
		OnRecord:   func(record journal.Record) { l.OnRecord(job.Spec, record) },
		OnProgress: func(status.Progress) {}, // a run that is watched words the diff of what it asks about
		Failpoint:  l.Failpoint,
	}
	var r *run.Run
	save := func(ctx context.Context) error { return local.store.Push(ctx, r.History.Branch.Base, r.Pack) }
	if local.store != nil {
		opts.Checkpoint = save
	}
	cfg := *l.Config
	r, err = run.Open(ctx, p, job.Spec, &cfg, opts)
	if err != nil {
		return status.Status{}, err
	}
	defer r.Close()
	ctx, cancel := inbox.WatchForStop(ctx, r.Dir)
	defer cancel()
	var stop *status.Stop
	for stop == nil && err == nil {
		stop, err = r.Advance(ctx)
		if stop != nil && stop.State == status.Waiting && r.History.Readiness(stop.State).Verdict != status.AwaitsReview {
			r.Worktree.Close()
			err = retry.Sleep(ctx, time.Until(stop.Until))
			stop = nil
		}
	}
	if errors.Is(err, git.ErrMoved) {
		return status.Status{}, fmt.Errorf("another machine has taken the run: %w", err)
	}
	last, err := r.End(ctx, stop, err)
	if local.store != nil && r.Changed() {
		err = errors.Join(err, save(ctx))
	}
	return last, err
}

// Say implements [Runner].
func (l *Local) Say(ctx context.Context, spec string, words Words) error {
	person := run.Person{Project: l.Project, Name: words.By}
	var err error
	switch words.Verb {
	case Note:
		return person.Note(ctx, spec, words.Text)
	case Answer:
		err = person.Answer(ctx, spec, words.Text, words.Keys...)
		if !errors.Is(err, history.ErrAnswerRefused) {
			return err
		}
	case Approve:
		_, err = person.Approve(ctx, spec, words.Keys...)
	case Reject:
		_, err = person.Reject(ctx, spec, words.Text, words.Keys...)
	case Retry:
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return nil
}

// Stop implements [Runner].
func (l *Local) Stop(_ context.Context, spec string) error {
	if r, known := l.runs[spec]; known && r.done != nil {
		r.cancel(errStopped)
		<-r.done
	}
	return nil
}

// Release implements [Runner].
func (l *Local) Release(spec string) {
	_ = l.Stop(context.Background(), spec) // it never fails
	delete(l.runs, spec)
}

// Remove implements [Runner].
func (l *Local) Remove(ctx context.Context, spec string) error {
	l.Release(spec)
	repo := l.Project.Repo
	if l.Key != nil {
		if err := repo.Remotes().SetRef(ctx, l.Remote, handover.Ref(spec), ""); err != nil {
			return err
		}
	}
	h, err := store.In(l.Project).History(spec)
	if err != nil || h.Head == "" {
		return err
	}
	found, err := route.Of(ctx, repo, l.Config, h.Branch)
	if err != nil {
		return err
	}
	if _, err := repo.Remotes().Fetch(ctx, found.Base, git.BranchRef(h.Branch.Base)); err != nil {
		return err
	}
	cleaned, err := cleanup.Clean(ctx, l.Project, spec, l.Config, false)
	if err == nil && !cleaned.Removed {
		err = errors.New(cleaned.Reason)
	}
	return err
}

func (l *Local) endings() chan struct{} {
	if l.ended == nil {
		l.ended = make(chan struct{}, 1)
	}
	return l.ended
}

// Ended implements [Runner].
func (l *Local) Ended() <-chan struct{} { return l.endings() }

// Busy implements [Runner].
func (l *Local) Busy() bool {
	for _, r := range l.runs {
		if r.isLive() {
			return true
		}
	}
	return len(l.ended) > 0
}

// Close implements [Runner].
func (l *Local) Close() {
	for _, r := range l.runs {
		if r.done != nil {
			r.cancel(errStopped)
		}
	}
	for spec := range l.runs {
		_ = l.Stop(context.Background(), spec) // it never fails
	}
}
