package event

import (
	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// Studied holds a phase's report on the codebase, for later phases.
type Studied struct {
	Phase  string
	Unit   string
	Report string `record:"Text"`
}

// Assignment is what an author is asked to do in one attempt.
type Assignment struct {
	Phase      string
	Unit       string
	Title      string
	Tasks      []string
	Document   string // the file that a planner writes
	TaskDigest string `record:"Digest"`
	Attempt    int
	Limit      int
}

// Result is how an author's call ended.
type Result struct {
	Outcome   journal.Outcome
	Text      string // why it asks, or else a notice for the next attempt
	Questions []string
	Findings  []finding.Finding  // why it failed, or why a document is wrong
	Reopens   []string           // the documents that must be revised
	Message   *journal.Message   // what it proposes for the commit
	Friction  []string           // what it had to dig for
	Responses []journal.Response // what it says of the advice that it was given
	Workflow  string             // the larger workflow that the work turns out to need
}

// AttemptStarted says that an author is about to work in the worktree, which holds Tree.
type AttemptStarted struct {
	Assignment
	Tree string
}

// AdoptionStarted says that a draft is about to be laid over the worktree, as an attempt that calls nobody.
type AdoptionStarted struct {
	AttemptStarted
	Draft string `record:"Judged"` // its tree
}

// Attempted says that an author left Tree in the worktree, on top of Head.
type Attempted struct {
	Result
	Phase    string
	Unit     string
	Document string
	Head     string
	Tree     string
	LeftOut  []string `record:"Paths"` // new files that git ignores
}

// DraftStarted says that an author is about to work in a side worktree, from Head.
type DraftStarted struct {
	Assignment
	Head     string
	Worktree *journal.Location
}

// Drafted says that work waits outside the worktree: Tree, made on top of Head.
type Drafted struct {
	Result
	Phase      string
	Unit       string
	Head       string
	Tree       string
	TaskDigest string       `record:"Digest"`
	State      status.State // Escalated if the work was shelved because it is stuck
}

// DraftDropped says that a draft no longer fits the branch.
type DraftDropped struct {
	Unit   string
	Reason string `record:"Text"`
}

// Cleared says that shelved work has left the worktree.
type Cleared struct{}

// Unchanged says that a unit passed with nothing to commit.
type Unchanged struct {
	Phase string
	Unit  string
}

// Rewound says that the worktree went back to Tree, the unit's best round.
type Rewound struct {
	Unit     string
	Document string
	Head     string
	Tree     string
	SavedAt  string `record:"Text"` // the ref that keeps the last round
}

// WorktreeChecksStarted says that checks were about to run in the worktree, which held Tree.
// Only journals of format 1 have it, since checks run in the clean copy.
type WorktreeChecksStarted struct {
	Phase   string
	Unit    string
	Tree    string
	Variant string `record:"Text"`
}

// WorktreeChecksEnded says that the worktree is as it was at WorktreeChecksStarted.
type WorktreeChecksEnded struct{}

// Verified is the checks' verdict on Tree.
type Verified struct {
	Phase       string
	Unit        string
	Tree        string
	Digest      string
	Text        string
	State       status.State // NeedsInput if none of the project's tests can be run
	Checks      []check.Result
	Findings    []finding.Finding
	FromNothing bool
	Rewritten   []string `record:"Paths"` // the files that the checks edit on the base
}

// CommandRan is the verdict of a workflow's command on Tree.
type CommandRan struct {
	Phase    string
	Unit     string
	Tree     string
	Digest   string
	Checks   []check.Result
	Findings []finding.Finding
}

// PolicyChecked is the policy's verdict on Tree, with the trial of its new tests and its checklist.
type PolicyChecked struct {
	Phase     string
	Unit      string
	Head      string
	Tree      string
	Digest    string
	Requests  []policy.Request
	Findings  []finding.Finding
	Proof     *checklist.Proof
	Checklist *checklist.Checklist
}

// Reviewed is the reviewers' verdict on Tree.
type Reviewed struct {
	Phase       string
	Unit        string
	Tree        string
	Digest      string
	Grounds     map[string]string // digests of what the verdict rests on besides Digest, by name
	Reviewers   []string
	Findings    []finding.Finding
	Reopens     []string
	Summary     string   `record:"Text"`
	NotReviewed []string `record:"Paths"`
	Lines       int      // the size of the change
	Outdated    []string // the ids of the earlier advice that no longer holds
	PullText    *journal.PullText
	Workflow    string // for the description, the workflow that fits it
}

// Diagnosed says why a unit is stuck. New lessons give it fresh attempts.
type Diagnosed struct {
	Phase   string
	Unit    string
	Cause   string `record:"Text"`
	Lessons []memory.Lesson
}

// Reflected holds what a part of the run taught.
type Reflected struct {
	Phase     string
	Subject   string `record:"Unit"`
	Failure   string `record:"Text"`
	Lessons   []memory.Lesson
	Proposals []string
}

// Remembered says that what was learned is committed, or could not be.
type Remembered struct{}

func (Studied) recordType() journal.Type               { return journal.Study }
func (AttemptStarted) recordType() journal.Type        { return journal.AttemptStart }
func (Attempted) recordType() journal.Type             { return journal.Attempt }
func (DraftStarted) recordType() journal.Type          { return journal.DraftStart }
func (Drafted) recordType() journal.Type               { return journal.Draft }
func (DraftDropped) recordType() journal.Type          { return journal.DraftDropped }
func (Cleared) recordType() journal.Type               { return journal.Cleared }
func (Unchanged) recordType() journal.Type             { return journal.Kept }
func (Rewound) recordType() journal.Type               { return journal.Rewound }
func (WorktreeChecksStarted) recordType() journal.Type { return journal.CheckStart }
func (WorktreeChecksEnded) recordType() journal.Type   { return journal.CheckEnd }
func (Verified) recordType() journal.Type              { return journal.Verified }
func (CommandRan) recordType() journal.Type            { return journal.Ran }
func (PolicyChecked) recordType() journal.Type         { return journal.Screened }
func (Reviewed) recordType() journal.Type              { return journal.Reviewed }
func (Diagnosed) recordType() journal.Type             { return journal.Healed }
func (Reflected) recordType() journal.Type             { return journal.Reflected }
func (Remembered) recordType() journal.Type            { return journal.Remembered }
