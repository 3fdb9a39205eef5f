package fleet

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"

	"aes/internal/backlog"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/handover"
	"aes/internal/run/history"
	"aes/internal/run/status"
)

// BacklogRunner has the fleet's workers do a backlog's runs.
type BacklogRunner struct {
	Client Client
	Repo   Address
	// Base is the branch that runs start from, or "" for the worker's choice.
	Base string
}

// Pool is the task queue: any process that submits to it can look after its runs.
func (r BacklogRunner) Pool() string { return "fleet " + r.Client.Queue }

// Status implements [backlog.Runner].
func (r BacklogRunner) Status(ctx context.Context, spec string) (backlog.RunStatus, error) {
	var run backlog.RunStatus
	short, err := r.Client.describe(ctx, r.Repo.workflowID(spec))
	if _, none := errors.AsType[*serviceerror.NotFound](err); none {
		run.State = status.NotStarted
		run.Resumable = true
		return run, nil
	}
	run.Stop = status.Stop{State: short.State, Reason: short.Reason, Questions: short.Questions}
	run.QuestionKey = short.QuestionKey
	run.PullRequest = short.PullRequest
	run.Spending = short.Spending
	run.Readiness = status.Readiness{Verdict: short.Readiness.Verdict, Reason: short.Reason}
	run.Active = short.Active() && short.Readiness.Verdict != status.AwaitsReview
	for _, f := range short.Findings {
		run.Findings = append(run.Findings, finding.Finding{Title: f.Title})
	}
	for _, q := range short.Requests {
		run.Requests = append(run.Requests, policy.Request{Change: q.Change, Reason: q.Reason, Files: q.Files, Key: q.Key})
	}
	return run, err
}

// Start implements [backlog.Runner].
func (r BacklogRunner) Start(ctx context.Context, job backlog.Job) error {
	return r.Client.Submit(ctx, r.Repo, Job{Spec: job.Spec, Description: job.Description, Issue: job.Issue, Base: r.Base, Follow: true, Merge: job.Merge})
}

// Say implements [backlog.Runner].
func (r BacklogRunner) Say(ctx context.Context, spec string, words backlog.Words) error {
	kinds := map[backlog.Verb]Kind{backlog.Answer: Answer, backlog.Approve: Approve, backlog.Reject: Reject, backlog.Note: Note}
	_, err := r.Client.Say(ctx, r.Repo, spec, kinds[words.Verb], words.By, words.Text, words.Keys...)
	if errors.Is(err, history.ErrAnswerRefused) || errors.Is(err, errNotAsked) {
		return fmt.Errorf("%w: %w", backlog.ErrStale, err)
	}
	return err
}

// Stop implements [backlog.Runner].
func (r BacklogRunner) Stop(ctx context.Context, spec string) error {
	err := r.Client.Temporal.SignalWorkflow(ctx, r.Repo.workflowID(spec), "", signalName, userSignal{Kind: Cancel})
	if _, ended := errors.AsType[*serviceerror.NotFound](err); ended {
		return nil
	}
	return err
}

// Remove implements [backlog.Runner].
func (r BacklogRunner) Remove(ctx context.Context, spec string) error {
	if err := r.Stop(ctx, spec); err != nil {
		return err
	}
	// A session that is still ending would push the state again.
	run, err := r.Status(ctx, spec)
	if err == nil && run.State != status.NotStarted {
		ended, cancel := context.WithTimeout(ctx, 2*handover.GraceTime)
		defer cancel()
		if _, err := r.Client.Wait(ended, r.Repo, spec, func(Status) {}); err != nil {
			return err
		}
	}
	return DeleteState(ctx, r.Client.Repo, r.Client.Remote, spec)
}

// Release has nothing to do: the runs belong to the workers.
func (BacklogRunner) Release(string) {}

// Busy implements [backlog.Runner].
func (BacklogRunner) Busy() bool { return false }

// Ended implements [backlog.Runner].
func (BacklogRunner) Ended() <-chan struct{} { return nil }

// Close leaves the workers at their runs.
func (BacklogRunner) Close() {}
