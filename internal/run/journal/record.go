package journal

import (
	"slices"
	"time"

	"aes/internal/agent"
	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/memory"
)

// Version is the format of the records that this build writes. Within a
// version, records only gain fields and types.
const Version = 1

// Type says what a record tells.
type Type string

// The types of record. A type that ends in "-start" is written before the act,
// so that after a crash the next run knows what may be half done.
const (
	Start        Type = "start"         // `aes run` began: Spec
	Scaffold     Type = "scaffold"      // Paths were written to the checkout, to ask for a description
	Description  Type = "description"   // the idea: Text, and the Issue that it came from
	Begin        Type = "begin"         // the branch and its base were chosen: Branch, Head, BaseCommit
	Worktree     Type = "worktree"      // Worktree is about to be made or, once it has a git directory, exists
	SetupStart   Type = "setup-start"   // the worktree, at Tree, is about to be set up
	Setup        Type = "setup"         // the worktree can build: Digest; Paths stay out of commits
	Settings     Type = "settings"      // git's settings as the user left them: Files
	Tampered     Type = "tampered"      // git's settings changed during a call
	Import       Type = "import"        // the checkout's spec files joined the run: Files
	Study        Type = "study"         // a phase's report for later phases: Text
	AttemptStart Type = "attempt-start" // an author is about to work on Unit, from Tree
	Attempt      Type = "attempt"       // the author left Tree: Outcome, and Findings if it failed
	DraftStart   Type = "draft-start"   // an author is about to work on Unit in a side Worktree, from Head
	Draft        Type = "draft"         // work on Unit waits outside the worktree: Tree, from Head; Outcome
	DraftDropped Type = "draft-dropped" // Unit's draft no longer fits the branch: Text
	Cleared      Type = "cleared"       // shelved work has left the worktree
	Kept         Type = "kept"          // the reopened document Unit needed no change
	CallStart    Type = "call-start"    // Call
	CallEnd      Type = "call"          // Call, with its usage
	Wait         Type = "wait"          // a rate limit: Seconds
	Running      Type = "running"       // a step of set-up, a check or a hook is about to run: Title, and its command as Text
	CheckStart   Type = "check-start"   // only read: checks were about to run in the worktree, on Tree or on a variant of it: Text
	CheckEnd     Type = "check-end"     // the worktree is as it was at CheckStart
	Verified     Type = "verify"        // Checks and Findings, for Digest
	Ran          Type = "command"       // a workflow's command ended: Checks and Findings, for Digest
	Screened     Type = "screen"        // the policy's Requests, the Proof and the Checklist, for Digest
	Approved     Type = "approved"      // a person allowed Requests: By
	Rejected     Type = "rejected"      // a person refused Requests: Text, By
	Reviewed     Type = "review"        // Findings, for Digest
	Probed       Type = "probe"         // the probes of Unit's reproduced findings ran on Tree: the Findings that they still show
	Tested       Type = "scenarios"     // a tester's Scenarios, for Digest; or Text, why there are none
	Replayed     Type = "replay"        // the scenarios ran on Tree: Runs, and Findings for those that fail
	Ruled        Type = "ruling"        // the evaluator's ruling on the scenarios that fail: Findings
	Healed       Type = "heal"          // why Unit is stuck: Text; new Lessons buy it fresh attempts
	Reflected    Type = "reflect"       // what Unit, a part of the run, taught: Lessons, Proposals
	Remembered   Type = "remembered"    // what was learned is committed, or could not be
	Rewound      Type = "rewound"       // the worktree went back to Tree, its best round; the last is kept at Text
	Question     Type = "question"      // Unit waits for a person: Text, Questions
	Answer       Type = "answer"        // a person's word on Unit: Text, By
	Steer        Type = "steer"         // a person's note for the next author: Text, By
	CommitStart  Type = "commit-start"  // Judged, with aes's edits of Paths, is about to be committed; or BaseCommit merged
	Commit       Type = "commit"        // the branch is at Head
	Refused      Type = "refused"       // the commit did not stand: Findings, if a hook refused it
	Pushed       Type = "pushed"        // Head is on the remote
	Published    Type = "published"     // Head is offered for merging: Pull, or the file at Text
	Watched      Type = "watch"         // the verdict on the pull request at Head: State, Text, Statuses; Final if aes waits no longer
	Feedback     Type = "feedback"      // Unit is to answer a Remark, failed Statuses or a conflict with BaseCommit in Paths: Text, Findings
	Merging      Type = "merging"       // the worktree holds Tree, a merge with its conflicts marked, for Unit
	Declined     Type = "declined"      // the feedback Unit was given up over Findings; the work is kept at Text
	Dropped      Type = "dropped"       // the commit for the feedback Unit was taken off the branch before its reply
	Replied      Type = "replied"       // the pull request says what became of the feedback Unit
	Outage       Type = "outage"        // the forge stopped answering or, if Final, answers again: Text
	Note         Type = "note"          // something that the user should know: Text
	Stop         Type = "stop"          // `aes run` ended: State, Text, Next
)

// syncedWithNext reports whether a record may wait for a later one to flush it. Another
// record stands between each of these and the next call, check, commit or stop, so a
// power cut that loses one is like a crash just before it.
func (t Type) syncedWithNext() bool {
	return slices.Contains([]Type{AttemptStart, CallEnd, Attempt, CheckEnd, Verified, Screened, Reviewed}, t)
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt. Only Finished and Failed use it up.
const (
	Finished    Outcome = "finished"
	Failed      Outcome = "failed"
	Asked       Outcome = "asked"
	Interrupted Outcome = "interrupted"
	Proposed    Outcome = "proposed" // the author found a document wrong
	Shelved     Outcome = "shelved"  // the work made way for other work
)

// Record is one event of a run. Its type says which fields it carries.
type Record struct {
	V     int       `json:"v"`
	Time  time.Time `json:"time"`
	Type  Type      `json:"type"`
	Phase string    `json:"phase,omitempty"`
	// Unit is the piece of work that the record is about: a document, a task group or the branch.
	Unit  string   `json:"unit,omitempty"`
	Title string   `json:"title,omitempty"`
	Tasks []string `json:"tasks,omitempty"`
	Text  string   `json:"text,omitempty"`

	Spec       *Spec     `json:"spec,omitempty"`
	Branch     *Branch   `json:"branch,omitempty"`
	Worktree   *Location `json:"worktree,omitempty"`
	Head       string    `json:"head,omitempty"`
	BaseCommit string    `json:"base_commit,omitempty"`
	Tree       string    `json:"tree,omitempty"`
	// Document is the file that a planner's attempt writes.
	Document string `json:"document,omitempty"`
	// Judged is the tree that was checked and reviewed, where Tree adds aes's ticks to it.
	Judged string `json:"judged,omitempty"`
	// Digest identifies all that a verdict rests on.
	Digest string            `json:"digest,omitempty"`
	Paths  []string          `json:"paths,omitempty"`
	Files  map[string]string `json:"files,omitempty"`

	// Grounds are digests of what a review rests on besides its Digest, by name.
	Grounds map[string]string `json:"grounds,omitempty"`
	// Withheld says why a finished branch was not pushed.
	Withheld string `json:"withheld,omitempty"`
	// Copies maps the branch's old commits to their copies on a new base.
	Copies map[string]string `json:"copies,omitempty"`

	Attempt   int               `json:"attempt,omitempty"`
	Limit     int               `json:"limit,omitempty"`
	Outcome   Outcome           `json:"outcome,omitempty"`
	Call      *Call             `json:"call,omitempty"`
	Seconds   float64           `json:"seconds,omitempty"`
	Checks    []check.Result    `json:"checks,omitempty"`
	Reviewers []string          `json:"reviewers,omitempty"`
	Findings  []finding.Finding `json:"findings,omitempty"`
	Lessons   []memory.Lesson   `json:"lessons,omitempty"`
	// Message is the commit message that an author proposes. No reviewer sees it.
	Message *Message `json:"message,omitempty"`
	// Friction is what an author had to dig for. No reviewer sees it.
	Friction []string `json:"friction,omitempty"`
	// Proposals are changes to commands, prompts and docs, for a person to consider.
	Proposals []string `json:"proposals,omitempty"`
	// Installed lists all that a set-up left, whether or not git ignores it.
	Installed []string `json:"installed,omitempty"`
	// FromNothing marks checks that ran in a copy which was set up for this very tree.
	FromNothing bool `json:"from_nothing,omitempty"`
	// Memory marks a commit that holds only what aes learned.
	Memory bool `json:"memory,omitempty"`
	// Reopens names the documents that must be revised because of Findings.
	Reopens []string `json:"reopens,omitempty"`
	// Requests are the changes that need a person.
	Requests  []policy.Request     `json:"requests,omitempty"`
	Proof     *checklist.Proof     `json:"proof,omitempty"`
	Checklist *checklist.Checklist `json:"checklist,omitempty"`
	Scenarios []Scenario           `json:"scenarios,omitempty"`
	Runs      []ScenarioRun        `json:"runs,omitempty"`
	// Lines is the size of the reviewed change.
	Lines     int      `json:"lines,omitempty"`
	Questions []string `json:"questions,omitempty"`
	By        string   `json:"by,omitempty"`
	Pull      *Pull    `json:"pull,omitempty"`
	Remark    *Remark  `json:"remark,omitempty"`
	Statuses  []Status `json:"statuses,omitempty"`
	Final     bool     `json:"final,omitempty"`
	Issue     int      `json:"issue,omitempty"`
	State     string   `json:"state,omitempty"`
	Next      string   `json:"next,omitempty"`
}

// Spec names the spec that a run builds.
type Spec struct {
	// Workflow is the one that the session follows.
	Workflow string `json:"workflow,omitempty"`
	// Follow is set if the session drives the pull request to green.
	Follow bool `json:"follow,omitempty"`
	Merge  bool `json:"merge,omitempty"`

	Name      string `json:"name"`
	Dir       string `json:"dir"`
	Framework string `json:"framework,omitempty"`
	// Package is the folder of a monorepo that holds the framework's own.
	Package string `json:"package,omitempty"`
}

// Branch is a run's branch and the one that it is to be merged into.
type Branch struct {
	Name string `json:"name"`
	Base string `json:"base"`
	// From is the branch that was checked out when the run began, or "HEAD" for none.
	From string `json:"from,omitempty"`
}

// Message is a commit's message, before aes fits it to the repository's conventions.
type Message struct {
	Subject string `json:"subject"`
	Body    string `json:"body,omitempty"`
}

// Location is where a run's worktree is.
type Location struct {
	Dir    string `json:"dir"`
	GitDir string `json:"git_dir,omitempty"`
}

// Call is one call to an agent. Its prompt and reply are in files named after N.
type Call struct {
	N        int         `json:"n"`
	Role     string      `json:"role"`
	Reviewer string      `json:"reviewer,omitempty"`
	Provider string      `json:"provider"`
	Model    string      `json:"model,omitempty"`
	Usage    agent.Usage `json:"usage,omitzero"`
	Failure  agent.Kind  `json:"failure,omitempty"`
}

// Pull is a pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"`
}

// Remark is a person's comment on a pull request.
type Remark struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	URL    string `json:"url,omitempty"`
	Thread string `json:"thread,omitempty"`
}

// Status is what the forge says of one of its checks.
type Status struct {
	Name  string `json:"name"`
	State string `json:"state"`
	URL   string `json:"url,omitempty"`
}
