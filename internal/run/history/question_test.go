package history

import (
	"errors"
	"slices"
	"testing"

	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

func stuck(unit string) journal.Record {
	return journal.Record{Type: journal.Draft, Unit: unit, Outcome: journal.Shelved, State: string(status.Escalated)}
}

func asked(unit, question string) journal.Record {
	return journal.Record{Type: journal.Attempt, Unit: unit, Outcome: journal.Asked, Questions: []string{question}}
}

func TestAnswerGoesToTheUnitThatWaits(t *testing.T) {
	working := journal.Record{Type: journal.AttemptStart, Unit: "task 3"}
	stopped := journal.Record{Type: journal.Stop, Unit: "task 2", State: string(status.Escalated)}
	for name, c := range map[string]struct {
		records []journal.Record
		want    string
	}{
		"nothing is stuck":      {[]journal.Record{working}, "task 3"},
		"one is set aside":      {[]journal.Record{stuck("task 1"), working}, "task 1"},
		"two are set aside":     {[]journal.Record{stuck("task 1"), stuck("task 2"), working}, ""},
		"the one in hand asks":  {[]journal.Record{stuck("task 1"), asked("task 3", "Why?")}, "task 3"},
		"the run has stopped":   {[]journal.Record{stuck("task 1"), stuck("task 2"), stopped}, "task 2"},
		"a second answer":       {[]journal.Record{stuck("task 1"), stopped, {Type: journal.Answer, Unit: "task 2"}}, "task 2"},
		"the run has gone on":   {[]journal.Record{stopped, {Type: journal.Start}, working}, "task 3"},
		"after another's reply": {[]journal.Record{stuck("task 1"), working, {Type: journal.Answer, Unit: "task 1"}}, "task 3"},
	} {
		if got, err := Fold(c.records).answerTarget(); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestAnswerToAReplacedQuestionIsRefused(t *testing.T) {
	first := []journal.Record{asked("task 1", "Which colour?")}
	shown := []string{Fold(first).QuestionKey()}
	answered := journal.Record{Type: journal.Answer, Unit: "task 1"}
	for name, c := range map[string]struct {
		since []journal.Record
		want  error
	}{
		"asked again": {[]journal.Record{{Type: journal.Start}, {Type: journal.Stop, Unit: "task 1"}}, nil},
		"answered":    {[]journal.Record{answered}, ErrAnswerRefused},
		"replaced":    {[]journal.Record{asked("task 1", "Delete all?")}, ErrAnswerRefused},
		"other unit":  {[]journal.Record{asked("task 2", "Which colour?")}, ErrAnswerRefused},
	} {
		if _, err := Fold(slices.Concat(first, c.since)).AnswerWith(event.Words{}, shown); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPostedAnswerSettlesNothingThatCameLater(t *testing.T) {
	for later, want := range map[*journal.Record]journal.Type{
		{Type: journal.Attempt, Unit: "task 1", Outcome: journal.Finished}: journal.Answer,
		new(asked("task 1", "Delete all?")):                                journal.Steer,
		{Type: journal.Tampered}:                                           journal.Steer,
	} {
		h := Fold([]journal.Record{{Type: journal.AttemptStart, Unit: "task 1"}})
		answer, err := h.AnswerWith(event.Words{Text: "Yes"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		h.Apply(*later)
		if got := event.Encode(h.Deliver(answer)); got.Type != want || got.Text != "Yes" {
			t.Errorf("after %+v the answer is %+v", *later, got)
		}
	}
}
