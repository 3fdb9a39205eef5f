package fleet

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"aes/internal/run/status"
)

const (
	// tries bounds the workers that may fail or die in a row before a person is asked.
	tries = 6
	// longestSession is beyond any run's own limits. Heartbeats find a lost worker.
	longestSession = 30 * 24 * time.Hour

	firstPause   = time.Second
	longestPause = 5 * time.Minute
	// longestHistory keeps replay short for a run that looks at its pull request for days.
	longestHistory = 500
)

// sessionInput is what a session starts from.
type sessionInput struct {
	Job    Job          `json:"job"`
	Words  []userSignal `json:"words,omitempty"` // those that no session has reported as taken in
	Serial int          `json:"serial"`          // the remote's state is at least this new
}

// outcome is how a session ended.
type outcome struct {
	Status Status `json:"status"`
	Serial int    `json:"serial"`
}

// workflowState is the workflow's state, and its input when it continues as new.
type workflowState struct {
	sessionInput
	Status Status        `json:"status"`
	Pause  time.Duration `json:"pause"` // the last wait of unknown length

	due       bool // a session should start
	news      bool // even if the one in hand ends the run
	cancelled bool
	recalled  bool // the session in hand must end, even if a submit has followed the cancel
}

// runWorkflow is the workflow: a session whenever one is due, until the run is done or
// cancelled. It returns what the next submit is to start from.
func (w *Worker) runWorkflow(ctx workflow.Context, c workflowState) (sessionInput, error) {
	c.due = true
	for {
		c.drain(ctx)
		switch {
		case c.cancelled || ctx.Err() != nil:
			c.Status = c.Status.as(status.Interrupted, "cancelled; the work so far is kept", "aes-fleet submit "+c.Job.Spec)
			return sessionInput{Job: c.Job, Words: c.Words}, cmp.Or(c.publish(ctx), ctx.Err())
		case c.Status.State == status.Done && !c.news:
			return sessionInput{}, c.publish(ctx)
		case c.due && workflow.GetInfo(ctx).GetCurrentHistoryLength() > longestHistory:
			c.Status = c.Status.queued()
			return sessionInput{}, workflow.NewContinueAsNewError(ctx, workflowName, c)
		case c.due:
			c.Status = c.Status.queued()
		}
		if err := c.publish(ctx); err != nil {
			return sessionInput{}, err
		}
		if c.due {
			c.work(ctx, w.Heartbeat)
		} else {
			c.rest(ctx)
		}
	}
}

// publish puts the status in the memo, which the server shows with no worker up.
func (c *workflowState) publish(ctx workflow.Context) error {
	return workflow.UpsertMemo(ctx, map[string]any{memoName: c.Status})
}

func (c *workflowState) drain(ctx workflow.Context) {
	for {
		var said userSignal
		if !workflow.GetSignalChannel(ctx, signalName).ReceiveAsync(&said) {
			return
		}
		c.hear(said)
	}
}

func (c *workflowState) hear(said userSignal) {
	switch said.Kind {
	case Cancel: // withdraws what people allowed, and keeps what they wrote
		c.cancelled = true
		c.recalled = true
		c.Job.Follow = false
		c.Job.Merge = false
		for i, earlier := range c.Words {
			if earlier.Kind == Approve {
				c.Words[i] = userSignal{Kind: Cancel, ID: earlier.ID} // the state may name it as the last that it took in
			}
		}
	case Submit:
		// What is left out stays as it was, so that a bare submit only wakes the run.
		old := c.Job
		job := said.Job
		c.Job = Job{
			Repo: cmp.Or(job.Repo, old.Repo), Spec: old.Spec, Description: cmp.Or(job.Description, old.Description),
			Workflow: cmp.Or(job.Workflow, old.Workflow), Base: cmp.Or(job.Base, old.Base), Follow: job.Follow || old.Follow, Merge: job.Merge || old.Merge,
			Issue: cmp.Or(job.Issue, old.Issue),
		}
		c.due = true
		c.news = c.news || c.Job != old
		c.cancelled = false
	case Answer, Note, Approve, Reject:
		c.Words = append(c.Words, said)
		c.due = true
		c.news = true
	}
}

// await hears words until the future, if there is one, is ready, or enough says so.
func (c *workflowState) await(ctx workflow.Context, future workflow.Future, enough func() bool) {
	selector := workflow.NewSelector(ctx).
		AddReceive(workflow.GetSignalChannel(ctx, signalName), func(workflow.ReceiveChannel, bool) { c.drain(ctx) }).
		AddReceive(ctx.Done(), func(workflow.ReceiveChannel, bool) {})
	if future != nil {
		selector.AddFuture(future, func(workflow.Future) {})
	}
	for ctx.Err() == nil && !enough() && (future == nil || !future.IsReady()) {
		selector.Select(ctx)
	}
}

// work has a worker advance the run as far as it goes.
func (c *workflowState) work(ctx workflow.Context, heartbeat time.Duration) {
	session, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestSession, HeartbeatTimeout: heartbeat, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 2 * time.Second, BackoffCoefficient: 3, MaximumAttempts: tries},
	}))
	defer cancel()
	given := len(c.Words)
	c.due = false
	c.news = false
	c.recalled = false
	future := workflow.ExecuteActivity(session, activityName, c.sessionInput)
	if c.await(ctx, future, func() bool { return c.recalled }); !future.IsReady() {
		cancel()
	}
	var out outcome
	if err := future.Get(ctx, &out); err != nil {
		c.Status = c.Status.interrupted(cause(err))
		return
	}
	if out.Status.State != status.Waiting || out.Status.Calls != c.Status.Calls {
		c.Pause = 0
	}
	c.Status = out.Status
	c.Serial = out.Serial
	c.Words = c.Words[given:]
	c.due = c.due || c.Status.State == Queued
	// A merged run's state is deleted, so another session would begin the work again.
	c.news = c.news && c.Status.Readiness.Verdict != status.Merged
}

func cause(err error) string {
	if _, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		return "one worker after another was lost while it held the run"
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	return err.Error()
}

// rest waits for a word or, if the run needs nobody, for its time.
func (c *workflowState) rest(ctx workflow.Context) {
	timed, cancel := workflow.WithCancel(ctx)
	defer cancel()
	var timer workflow.Future
	if c.Status.State == status.Waiting {
		wait := max(c.Status.Until.Sub(workflow.Now(ctx)), firstPause)
		if !c.Status.Until.After(workflow.Now(ctx)) { // unknown, or past by this clock: neither may become a busy loop
			c.Pause = min(max(2*c.Pause, firstPause), longestPause)
			wait = c.Pause
		}
		timer = workflow.NewTimer(timed, wait)
	}
	c.await(ctx, timer, func() bool { return c.due || c.cancelled })
	c.due = true
}
