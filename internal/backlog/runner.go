package backlog

import (
	"context"
	"errors"

	"aes/internal/run/status"
)

// Runner does a backlog's runs: in this process, or on a fleet.
type Runner interface {
	// Pool names the machines among which a run can move. It is "" if runs stay in their clone.
	Pool() string
	// Status says where a run stands. One that does not exist is NotStarted.
	Status(ctx context.Context, spec string) (RunStatus, error)
	// Start starts or resumes a run, and returns at once.
	Start(ctx context.Context, job Job) error
	// Say gives a run a person's words. The error wraps [ErrStale] if the run no longer asks for them.
	Say(ctx context.Context, spec string, words Words) error
	// Stop interrupts a run, and keeps its work.
	Stop(ctx context.Context, spec string) error
	// Release ends this process's part in a run that another machine has taken over.
	Release(spec string)
	// Remove deletes what a merged run has left.
	Remove(ctx context.Context, spec string) error

	// Busy reports whether a run is at work in this process, or has ended since Ended was last read.
	Busy() bool
	// Ended is ready once a run has ended, so that the next pass need not wait. It may be nil.
	Ended() <-chan struct{}
	// Close interrupts the runs in this process, and waits for them.
	Close()
}

// ErrStale marks words that were meant for a question or a request that is gone.
var ErrStale = errors.New("the run no longer asks for that")

// Job is what a run is started with. Every run follows its pull request.
type Job struct {
	Spec  string
	Issue int
	// Description is set only until the run has taken it in.
	Description string
	Merge       bool
}

// RunStatus is where a run stands.
type RunStatus struct {
	status.Status
	// Active is set while the run goes on by itself, and takes up one of backlog.parallel.
	Active bool
	// Resumable is set if the run needs only to be started.
	Resumable bool
}

// Verb says what a person's words are.
type Verb string

// The verbs. All but Note are also commands on an issue, after `/aes`.
const (
	Answer  Verb = "answer"
	Approve Verb = "approve"
	Reject  Verb = "reject"
	Retry   Verb = "retry"
	Note    Verb = "note"
)

// Words are what a person with write access said on an issue.
type Words struct {
	// Comment is the id of the comment that holds them.
	Comment int64
	Verb    Verb
	By      string
	Text    string
	// Keys are those of the requests, or of the question, that the issue showed.
	Keys []string
}
