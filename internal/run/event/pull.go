package event

import (
	"time"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// Pushed says that the remote has the branch at Head.
type Pushed struct {
	Phase  string
	Head   string
	Remote string `record:"Text"`
	By     string // set if someone else pushed it
}

// Published says that Head is offered for merging: as Pull, or else as a branch with the text in File.
type Published struct {
	Phase string
	Head  string
	Title string
	File  string `record:"Text"`
	Pull  *journal.Pull
	// Withheld says why the branch was not pushed, Next what to do about it, and Requests what a person may still allow.
	Withheld string
	Next     string
	Requests []policy.Request
}

// Watched is the verdict on the pull request at Head.
type Watched struct {
	Time       time.Time
	Head       string
	Verdict    status.PullVerdict `record:"State"`
	Reason     string             `record:"Text"`
	Statuses   []journal.Status
	Findings   []finding.Finding
	BaseCommit string // the base's commit that the branch conflicts with
	Final      bool   // aes waits no longer
}

// FeedbackRaised says that a unit is to answer a comment, failed checks or a conflict with the base, or what its Origin names.
type FeedbackRaised struct {
	Origin   journal.Origin
	Unit     string
	Head     string
	Title    string
	Task     string `record:"Text"`
	Findings []finding.Finding

	Remark       *journal.Remark
	FailedChecks []journal.Status `record:"Statuses"`
	BaseCommit   string
	Conflicts    []string `record:"Paths"`
}

// ConflictsLaid says that the worktree holds Tree: a merge, with its conflicts marked, for a unit to resolve.
type ConflictsLaid struct {
	Unit string
	Head string
	Tree string
}

// FeedbackDeclined says that feedback was given up because of Findings.
type FeedbackDeclined struct {
	Unit     string
	Tree     string
	SavedAt  string `record:"Text"`
	Findings []finding.Finding
}

// FeedbackDropped says that the commit for some feedback was taken off the branch before its reply.
type FeedbackDropped struct {
	Unit string
}

// Replied says that the pull request tells what became of some feedback.
type Replied struct {
	Unit string
}

// Outage says that the forge stopped answering or, if Over, that it answers again.
type Outage struct {
	Time time.Time
	Text string
	Over bool `record:"Final"`
}

func (Pushed) recordType() journal.Type           { return journal.Pushed }
func (Published) recordType() journal.Type        { return journal.Published }
func (Watched) recordType() journal.Type          { return journal.Watched }
func (FeedbackRaised) recordType() journal.Type   { return journal.Feedback }
func (ConflictsLaid) recordType() journal.Type    { return journal.Merging }
func (FeedbackDeclined) recordType() journal.Type { return journal.Declined }
func (FeedbackDropped) recordType() journal.Type  { return journal.Dropped }
func (Replied) recordType() journal.Type          { return journal.Replied }
func (Outage) recordType() journal.Type           { return journal.Outage }
