package author

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/run/journal"
)

func TestReadReply(t *testing.T) {
	for name, c := range map[string]struct {
		said      string
		noWork    bool
		outcome   journal.Outcome
		questions []string
		reopens   []string
	}{
		"prose":                       {said: "Done.", outcome: journal.Finished},
		"nothing":                     {noWork: true, outcome: journal.Finished},
		"a stop":                      {said: `I cannot. {"stop": {"questions": ["Which?", " "]}}`, outcome: journal.Asked, questions: []string{"Which?"}},
		"a stop with only a reason":   {said: `{"stop": {"reason": "No access"}}`, outcome: journal.Asked},
		"an empty stop":               {said: `{"stop": {"questions": [""]}}`, outcome: journal.Finished},
		"a revision":                  {said: `{"revise": {"document": " Design.md", "reason": "Too slow"}}`, outcome: journal.Proposed, reopens: []string{"design"}},
		"a revision that is not its":  {said: `{"revise": {"document": "requirements", "reason": "Too slow"}}`, outcome: journal.Asked, questions: []string{"Too slow"}},
		"a revision with no reason":   {said: `{"revise": {"document": "design", "reason": " "}}`, outcome: journal.Finished},
		"a question after work":       {said: "Done.\nAnything else?", outcome: journal.Finished},
		"a question in place of work": {said: "I looked.\n- **Which database?**", noWork: true, outcome: journal.Asked, questions: []string{"Which database?"}},
		"questions in Japanese":       {said: "どちらですか。\nいつまで？", noWork: true, outcome: journal.Asked, questions: []string{"どちらですか。", "いつまで？"}},
		"a question far from the end": {said: "Is it there?" + strings.Repeat("\nIt is.", 12), noWork: true, outcome: journal.Finished},
	} {
		reply, err := ReadReply("task 1", Options{Revisable: []string{"design", "tasks"}}, c.said, nil)
		if c.noWork {
			reply.noteNoWork()
		}
		if err != nil || reply.Outcome != c.outcome || !slices.Equal(reply.Questions, c.questions) || !slices.Equal(reply.Reopens, c.reopens) {
			t.Errorf("%s: got %+v and %v, want %+v", name, reply.Result, err, c)
		}
	}
}

func TestWorkThatTurnsOutLarger(t *testing.T) {
	for name, c := range map[string]struct {
		may      Options
		outcome  journal.Outcome
		workflow string
		reopens  []string
	}{
		"moves up":                    {Options{Larger: "full"}, journal.Proposed, "full", nil},
		"has its task list rewritten": {Options{Larger: "full", HasTaskList: true}, journal.Proposed, "full", []string{"tasks"}},
		"asks where it cannot move":   {Options{}, journal.Asked, "", nil},
	} {
		reply, err := ReadReply("task 1", c.may, `{"larger": "It needs a new table."}`, nil)
		if err != nil || reply.Outcome != c.outcome || reply.Workflow != c.workflow || !slices.Equal(reply.Reopens, c.reopens) {
			t.Errorf("%s: got %+v and %v, want %+v", name, reply.Result, err, c)
		}
	}
}

func TestOnlyTheAgentsOwnFailureUsesAnAttempt(t *testing.T) {
	for name, c := range map[string]struct {
		callErr error
		outcome journal.Outcome
	}{
		"a timeout":    {&agent.Error{Kind: agent.Timeout}, journal.Failed},
		"a failure":    {&agent.Error{Kind: agent.Failed}, journal.Failed},
		"cancellation": {context.Canceled, journal.Interrupted},
	} {
		reply, err := ReadReply("task 1", Options{}, `{"stop": {"reason": "ignored"}}`, c.callErr)
		failed := c.outcome == journal.Failed
		if reply.Outcome != c.outcome || (len(reply.Findings) == 1) != failed || errors.Is(err, c.callErr) == failed {
			t.Errorf("%s: got %+v and %v, want the outcome %s", name, reply.Result, err, c.outcome)
		}
	}
}

func TestReadReplyKeepsTheAuthorsAccount(t *testing.T) {
	for name, c := range map[string]struct {
		said     string
		subject  string
		friction []string
	}{
		"both":              {`{"commit": {"subject": "Add it"}, "friction": ["No docs"]}`, "Add it", []string{"No docs"}},
		"a blank subject":   {`{"commit": {"subject": " ", "body": "Why"}}`, "", nil},
		"a two-line title":  {`{"commit": {"subject": "Add\nit"}}`, "Add it", nil},
		"too much friction": {`{"friction": ["1", "", "2", "3", "4", "5", "6"]}`, "", []string{"1", "2", "3", "4", "5"}},
	} {
		reply, err := ReadReply("task 1", Options{}, c.said, nil)
		subject := ""
		if reply.Message != nil {
			subject = reply.Message.Subject
		}
		if err != nil || subject != c.subject || !slices.Equal(reply.Friction, c.friction) {
			t.Errorf("%s: got the subject %q, the friction %q and %v, want %+v", name, subject, reply.Friction, err, c)
		}
	}
}
