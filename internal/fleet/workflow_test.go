package fleet

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"aes/internal/run/status"
)

// cancelBetweenTries sends words in one batch while a session that may merge waits for its
// second try. It returns the orders that sessions got, and what the workflow left.
func cancelBetweenTries(t *testing.T, words ...userSignal) (orders []sessionInput, left sessionInput) {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	given := make(chan sessionInput, 2*tries)
	env.RegisterActivityWithOptions(func(o sessionInput) (outcome, error) {
		if given <- o; o.Job.Merge {
			return outcome{}, errors.New("the worker was lost")
		}
		return outcome{Status: Status{}.as(status.Done, "", "")}, nil
	}, activity.RegisterOptions{Name: activityName})
	env.RegisterDelayedCallback(func() {
		for _, said := range words[:len(words)-1] {
			env.SignalWorkflowSkippingWorkflowTask(signalName, said)
		}
		env.SignalWorkflow(signalName, words[len(words)-1])
	}, time.Second)
	env.ExecuteWorkflow((&Worker{}).runWorkflow, workflowState{sessionInput: sessionInput{
		Job:   Job{Spec: "f", Description: "Greet", Follow: true, Merge: true},
		Words: []userSignal{{Kind: Approve, ID: "1", Keys: []string{"k"}}, {Kind: Answer, ID: "2", Text: "Keep it short"}},
	}})
	if err := env.GetWorkflowResult(&left); err != nil {
		t.Fatal(err)
	}
	for len(given) > 0 {
		orders = append(orders, <-given)
	}
	return orders, left
}

func wantWithdrawn(t *testing.T, o sessionInput) {
	t.Helper()
	var kinds []Kind
	for _, said := range o.Words {
		kinds = append(kinds, said.Kind)
	}
	if o.Job != (Job{Spec: "f", Description: "Greet"}) || !slices.Equal(kinds, []Kind{Cancel, Answer}) {
		t.Errorf("want the description and the answer, and nothing that was allowed; got %+v", o)
	}
}

func TestACancelLeavesWordsForTheNextSubmit(t *testing.T) {
	_, left := cancelBetweenTries(t, userSignal{Kind: Cancel})
	wantWithdrawn(t, left)
}

func TestASubmitDoesNotHideACancel(t *testing.T) {
	orders, _ := cancelBetweenTries(t, userSignal{Kind: Cancel}, userSignal{Kind: Submit})
	wantWithdrawn(t, orders[1])
}
