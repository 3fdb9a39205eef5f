package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/secret"
)

// Client submits runs and speaks to them. It needs no key.
type Client struct {
	Temporal client.Client
	Queue    string
	// Repo and its Remote are needed only to approve, which takes the right to push there.
	Repo   *git.Repo
	Remote string
}

// Submit starts the run of a job's spec in repo, or wakes it.
func (c Client) Submit(ctx context.Context, repo Address, job Job) error {
	job.Repo = repo.String()
	job.Description = secret.Redact(job.Description)
	id := repo.workflowID(job.Spec)
	said := userSignal{Kind: Submit, Job: job}
	// First the signal, so that a workflow cannot end between the look at it and the start.
	err := c.Temporal.SignalWorkflow(ctx, id, "", signalName, said)
	if _, ended := errors.AsType[*serviceerror.NotFound](err); !ended {
		return err
	}
	left, err := c.lastResult(ctx, id)
	if err != nil {
		return err
	}
	left.Job.Repo = job.Repo
	left.Job.Spec = job.Spec
	start := workflowState{sessionInput: left, Status: Status{Repo: job.Repo, Spec: job.Spec}.queued()}
	_, err = c.Temporal.SignalWithStartWorkflow(ctx, id, signalName, said,
		client.StartWorkflowOptions{TaskQueue: c.Queue, Memo: map[string]any{memoName: start.Status}}, workflowName, start)
	return err
}

// lastResult returns what a run's last workflow ended with, if it has ended.
func (c Client) lastResult(ctx context.Context, id string) (lastResult sessionInput, err error) {
	described, err := c.Temporal.DescribeWorkflow(ctx, id, "")
	if _, none := errors.AsType[*serviceerror.NotFound](err); none {
		return lastResult, nil
	} else if err != nil {
		return lastResult, err
	}
	last := described.RawResponse.WorkflowExecutionInfo
	if last.Status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		err = c.Temporal.GetWorkflow(ctx, id, last.Execution.RunId).Get(ctx, &lastResult)
	}
	return lastResult, err
}

// errNotAsked marks a word for something that the run does not, or no longer, wait for.
var errNotAsked = errors.New("the word was not sent")

// Say sends any other word, and returns the status that it was said to. A ruling covers that
// status's requests and no others, and an answer only its question. If the keys of the requests
// or of the question that the person was shown are given, the run must still ask about those.
func (c Client) Say(ctx context.Context, repo Address, spec string, kind Kind, by, text string, shown ...string) (Status, error) {
	st, err := c.Status(ctx, repo, spec)
	if err != nil {
		return st, err
	}
	said := userSignal{Kind: kind, ID: rand.Text(), By: brief(by), Text: secret.Redact(text)}
	switch kind {
	case Answer:
		err = history.SameQuestion(st.QuestionKey, shown...)
		if !st.Asks() {
			said.Kind = Note
		} else if st.QuestionKey != "" {
			said.Keys = []string{st.QuestionKey}
		}
	case Approve, Reject:
		for _, request := range st.Requests {
			said.Keys = append(said.Keys, request.Key)
		}
		if len(said.Keys) == 0 || len(shown) > 0 && !slices.Equal(shown, said.Keys) {
			err = fmt.Errorf("%w, since nothing like it in %s waits for approval: see `aes-fleet status %[2]s`", errNotAsked, spec)
		}
	}
	if err == nil && kind == Approve {
		err = pushApproval(ctx, c.Repo, c.Remote, spec, said)
	}
	if err != nil {
		return st, err
	}
	err = c.Temporal.SignalWorkflow(ctx, repo.workflowID(spec), "", signalName, said)
	_, ended := errors.AsType[*serviceerror.NotFound](err)
	switch {
	case ended && kind == Cancel:
		return st, nil
	case ended:
		return st, fmt.Errorf("%w, since the run of %s has ended: take it up again with `aes-fleet submit %[2]s`", errNotAsked, spec)
	}
	return st, err
}

// Status says where a run stands. It asks no worker.
func (c Client) Status(ctx context.Context, repo Address, spec string) (Status, error) {
	st, err := c.describe(ctx, repo.workflowID(spec))
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return st, fmt.Errorf("the fleet has no run of %s in %s: start one with `aes-fleet submit %[1]s`", spec, repo)
	}
	return st, err
}

// Wait returns a run's status once it has ended or needs a person.
func (c Client) Wait(ctx context.Context, repo Address, spec string, watch func(Status)) (Status, error) {
	for pause := 100 * time.Millisecond; ; pause = min(pause+pause/4, 5*time.Second) {
		st, err := c.Status(ctx, repo, spec)
		if err != nil || !st.Active() {
			return st, err
		}
		watch(st)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return st, errors.New("no longer waiting; the run goes on")
		}
	}
}

// List returns the runs that the namespace remembers, by repository and name.
// Unless it is zero, only chooses one repository.
func (c Client) List(ctx context.Context, only Address) ([]Status, error) {
	latest := map[string]*workflowpb.WorkflowExecutionInfo{}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = '" + workflowName + "'"}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := c.Temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.Executions {
			id := info.Execution.WorkflowId
			if info.StartTime.AsTime().After(latest[id].GetStartTime().AsTime()) {
				latest[id] = info
			}
		}
		request.NextPageToken = page.NextPageToken
	}
	all := []Status{}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		if only != (Address{}) && !strings.HasPrefix(id, only.workflowID("")) {
			continue
		}
		st, err := fromMemo(latest[id])
		if latest[id].Status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED { // the list lags, and knows no activities
			st, err = c.describe(ctx, id)
		}
		if _, expired := errors.AsType[*serviceerror.NotFound](err); expired {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, st)
	}
	return all, nil
}

func fromMemo(info *workflowpb.WorkflowExecutionInfo) (st Status, err error) {
	memo := info.GetMemo().GetFields()[memoName]
	if memo == nil || converter.GetDefaultDataConverter().FromPayload(memo, &st) != nil {
		return st, fmt.Errorf("aes-fleet did not start the workflow %s: delete it, or use another namespace", info.Execution.WorkflowId)
	}
	return st, nil
}

func (c Client) describe(ctx context.Context, id string) (Status, error) {
	described, err := c.Temporal.DescribeWorkflow(ctx, id, "")
	if err != nil {
		return Status{}, err
	}
	found := described.RawResponse
	st, err := fromMemo(found.WorkflowExecutionInfo)
	switch stands := found.WorkflowExecutionInfo.Status; {
	case stands == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
	case stands != enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		st = st.as(status.Interrupted, "its workflow was ended from outside", "aes-fleet submit "+st.Spec)
	case len(found.PendingActivities) > 0:
		st = st.during(found.PendingActivities[0])
	case found.PendingWorkflowTask != nil: // the memo has yet to hear the news
		st = st.queued()
	}
	return st, err
}

// during adds what the server knows of the session in hand.
func (s Status) during(session *workflowpb.PendingActivityInfo) Status {
	var p progress
	if converter.GetDefaultDataConverter().FromPayloads(session.HeartbeatDetails, &p) == nil && p.Calls > s.Calls {
		s.Spending = p.Spending
	}
	if session.State != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
		s.Worker = session.LastWorkerIdentity
		s.Worktree = ""
		s.Phase = ""
		return s.as(status.Running, "now: "+cmp.Or(p.Doing, "fetch the run"), "wait, or end it with: aes-fleet cancel "+s.Spec)
	}
	if session.LastFailure != nil {
		s.Reason = fmt.Sprintf("waiting for try %d of %d, after: %s", session.Attempt, tries, session.LastFailure.Message)
	}
	return s
}
