package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"aes/internal/proc"
	"aes/internal/run/handover"
	"aes/internal/spec"
)

var errStopping = errors.New("the worker is stopping")

// Worker advances runs.
type Worker struct {
	Name string
	Key  handover.Key
	// Allow lists the repositories whose configs and workflows may run commands here.
	Allow     []Address
	Dir       string         // absolute
	Runs      int            // how many at once
	Calls     map[string]int // how many at once, by provider
	Heartbeat time.Duration  // how long a silent worker keeps a run
	Log       *slog.Logger

	slots map[string]chan struct{}
}

// Serve works until ctx ends, and then hands its runs over.
func (w *Worker) Serve(ctx context.Context, c client.Client, queue string) error {
	w.slots = map[string]chan struct{}{}
	for provider, n := range w.Calls {
		w.slots[provider] = make(chan struct{}, n)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var fatal atomic.Bool
	engine := worker.New(c, queue, worker.Options{
		Identity: w.Name, MaxConcurrentActivityExecutionSize: w.Runs, WorkerStopTimeout: 2 * handover.GraceTime,
		// A cancellation arrives with the reply to a heartbeat.
		MaxHeartbeatThrottleInterval: min(w.Heartbeat/5, 5*time.Second),
		DisableEagerActivities:       true,
		OnFatalError:                 func(err error) { fatal.Store(true); fail(err) },
	})
	engine.RegisterWorkflowWithOptions(w.runWorkflow, workflow.RegisterOptions{Name: workflowName})
	engine.RegisterActivityWithOptions(w.advance, activity.RegisterOptions{Name: activityName})
	if err := engine.Start(); err != nil {
		return err
	}
	defer engine.Stop()
	w.Log.Info("ready", "worker", w.Name, "queue", queue)
	for ctx.Err() == nil {
		w.sweep()
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
	}
	if fatal.Load() {
		return context.Cause(ctx)
	}
	return nil
}

// admit holds a call back until its provider has room.
func (w *Worker) admit(ctx context.Context, provider string) (release func(), err error) {
	slots := w.slots[provider]
	if slots == nil {
		return func() {}, nil
	}
	select {
	case slots <- struct{}{}:
		return sync.OnceFunc(func() { <-slots }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// refusal is a fault that trying again would not cure.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// advance is the activity.
func (w *Worker) advance(ctx context.Context, o sessionInput) (outcome, error) {
	s := &session{Worker: w, sessionInput: o, log: w.Log.With("repo", o.Job.Repo, "spec", o.Job.Spec)}
	s.progress.Store(&progress{Doing: "fetch the run"})
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended := make(chan struct{})
	defer close(ended)
	go s.beat(ctx, ended, stop)

	err := s.validate()
	if err == nil {
		err = s.hold(proc.WithOwner(work, s.folder()))
	}
	out := outcome{s.status, s.store.Serial}
	_, refused := errors.AsType[refusal](err)
	_, unusable := errors.AsType[handover.UnusableError](err)
	switch {
	case err != nil:
		s.log.Warn("failed", "error", brief(err.Error()))
		// Only this text goes to Temporal: the errors beneath it are not redacted.
		return outcome{}, temporal.NewApplicationErrorWithOptions(brief(fmt.Sprintf("on %s: %v", w.Name, err)), "",
			temporal.ApplicationErrorOptions{NonRetryable: refused || unusable})
	case work.Err() != nil && s.cut:
		out.Status = out.Status.queued()
	}
	s.log.Info("stopped", "state", out.Status.State)
	return out, nil
}

// beat tells Temporal that the session lives, and stops it along with the worker.
func (s *session) beat(ctx context.Context, ended <-chan struct{}, stop context.CancelCauseFunc) {
	tick := time.NewTicker(min(activity.GetInfo(ctx).HeartbeatTimeout/5, time.Second))
	defer tick.Stop()
	for stopping := activity.GetWorkerStopChannel(ctx); ; {
		activity.RecordHeartbeat(ctx, s.progress.Load())
		select {
		case <-ended:
			return
		case <-stopping:
			stop(errStopping)
			stopping = nil
		case <-tick.C:
		}
	}
}

// validate checks the job again, since any Temporal client can start a workflow.
func (s *session) validate() error {
	repo, err := ParseAddress(s.Job.Repo)
	if err != nil {
		return refusal{err}
	}
	if !slices.ContainsFunc(s.Allow, func(prefix Address) bool { return prefix.covers(repo) }) {
		return refusal{fmt.Errorf("no --allow covers %s: add one, or submit the URL in the form that it names", repo)}
	}
	name, err := spec.Name(s.Job.Spec)
	if err != nil || name != s.Job.Spec {
		return refusal{fmt.Errorf("%q is not a spec's name", s.Job.Spec)}
	}
	return nil
}
