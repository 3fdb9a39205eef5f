package event

import (
	"time"

	"aes/internal/check/policy"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// Asked says that a unit waits for a person's answer.
type Asked struct {
	Phase     string
	Unit      string
	Digest    string
	Reason    string `record:"Text"`
	Questions []string
	Workflow  string // for the description, the workflow that fits it
}

// Words are what a person said, with who said it and when.
type Words struct {
	Time time.Time
	By   string
	Text string
}

// Signature says who spoke and when.
func (w Words) Signature() string {
	when := w.Time.Format(time.RFC3339)
	if w.By == "" {
		return when
	}
	return text.Line(w.By, 100) + ", " + when
}

// Answered is a person's answer or guidance for a unit.
type Answered struct {
	Words
	Unit           string
	QuestionDigest string `record:"Digest"`
}

// NoteLeft is a person's note for the next author.
type NoteLeft struct {
	Words
}

// ChangeRequested is a person's wish for a change to the finished work.
type ChangeRequested struct {
	Words
}

// Approved says that a person allowed some changes.
type Approved struct {
	Words
	Unit     string
	Requests []policy.Request
}

// Rejected says that a person refused some changes, and why.
type Rejected struct {
	Words
	Unit     string
	Requests []policy.Request
}

func (Asked) recordType() journal.Type           { return journal.Question }
func (Answered) recordType() journal.Type        { return journal.Answer }
func (NoteLeft) recordType() journal.Type        { return journal.Steer }
func (ChangeRequested) recordType() journal.Type { return journal.Request }
func (Approved) recordType() journal.Type        { return journal.Approved }
func (Rejected) recordType() journal.Type        { return journal.Rejected }
