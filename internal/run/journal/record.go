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
// so that after a crash the next run knows what may be half done. Each comment names
// the events of the package run/event that the type stores, which say what it means.
const (
	Start        Type = "start"         // event.SessionStarted
	Scaffold     Type = "scaffold"      // event.Scaffolded
	Description  Type = "description"   // event.Described
	Begin        Type = "begin"         // event.BranchBegun
	Worktree     Type = "worktree"      // event.WorktreePlaced
	SetupStart   Type = "setup-start"   // event.SetupStarted
	Setup        Type = "setup"         // event.SetupFinished
	Settings     Type = "settings"      // event.GitSettingsRead
	Tampered     Type = "tampered"      // event.GitSettingsChanged
	Import       Type = "import"        // event.SpecImported
	Study        Type = "study"         // event.Studied
	AttemptStart Type = "attempt-start" // event.AttemptStarted
	Attempt      Type = "attempt"       // event.Attempted
	DraftStart   Type = "draft-start"   // event.DraftStarted
	Draft        Type = "draft"         // event.Drafted
	DraftDropped Type = "draft-dropped" // event.DraftDropped
	Cleared      Type = "cleared"       // event.Cleared
	Kept         Type = "kept"          // event.Unchanged
	CallStart    Type = "call-start"    // event.CallStarted
	CallEnd      Type = "call"          // event.CallEnded
	Wait         Type = "wait"          // event.RateLimited
	Running      Type = "running"       // event.CommandStarted
	CheckStart   Type = "check-start"   // event.WorktreeChecksStarted
	CheckEnd     Type = "check-end"     // event.WorktreeChecksEnded
	Verified     Type = "verify"        // event.Verified
	Ran          Type = "command"       // event.CommandRan
	Screened     Type = "screen"        // event.PolicyChecked
	Approved     Type = "approved"      // event.Approved
	Rejected     Type = "rejected"      // event.Rejected
	Reviewed     Type = "review"        // event.Reviewed
	Probed       Type = "probe"         // event.Probed
	Tested       Type = "scenarios"     // event.Tested
	Replayed     Type = "replay"        // event.Replayed
	Ruled        Type = "ruling"        // event.Ruled
	Healed       Type = "heal"          // event.Diagnosed
	Reflected    Type = "reflect"       // event.Reflected
	Remembered   Type = "remembered"    // event.Remembered
	Rewound      Type = "rewound"       // event.Rewound
	Question     Type = "question"      // event.Asked
	Answer       Type = "answer"        // event.Answered
	Steer        Type = "steer"         // event.NoteLeft
	Request      Type = "request"       // event.ChangeRequested
	CommitStart  Type = "commit-start"  // event.CommitStarted, event.MergeStarted
	Commit       Type = "commit"        // event.Committed, event.BaseMerged, event.HeadAccepted, event.HistoryRewritten
	Refused      Type = "refused"       // event.CommitRefused
	Pushed       Type = "pushed"        // event.Pushed
	Published    Type = "published"     // event.Published
	Watched      Type = "watch"         // event.Watched
	Feedback     Type = "feedback"      // event.FeedbackRaised
	Merging      Type = "merging"       // event.ConflictsLaid
	Declined     Type = "declined"      // event.FeedbackDeclined
	Dropped      Type = "dropped"       // event.FeedbackDropped
	Replied      Type = "replied"       // event.Replied
	Outage       Type = "outage"        // event.Outage
	Note         Type = "note"          // event.MergeAdvised, event.BaseChanged, event.Noted
	Stop         Type = "stop"          // event.Stopped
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

// Record is one event of a run. The event that it stores says which fields it carries.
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
	// Responses are what an author says of each piece of advice that it was given.
	Responses []Response `json:"responses,omitempty"`
	// Workflow is the one that a run under the workflow auto follows from here on.
	Workflow string `json:"workflow,omitempty"`
	// Outdated lists the ids of the earlier advice that no longer holds.
	Outdated []string `json:"outdated,omitempty"`
	// PullText is the pull request's title and summary, as a reviewer wrote them.
	PullText *PullText `json:"pull_text,omitempty"`
	// Origin says where feedback comes from, if not from the forge.
	Origin Origin `json:"origin,omitempty"`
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
	Closes    bool     `json:"closes,omitempty"`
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
	// PushTo is the remote that gets the branch, if that is not the base's.
	PushTo string `json:"push_to,omitempty"`
	// Parent is the address, without a login, of the repository that gets the pull request of a fork.
	Parent string `json:"parent,omitempty"`
}

// Message is a commit's message, before aes fits it to the repository's conventions.
type Message struct {
	Subject string `json:"subject"`
	Body    string `json:"body,omitempty"`
}

// Response is what an author says of one piece of advice.
type Response struct {
	ID string `json:"id"`
	// Outcome is Mended, FollowUp or Declined.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// What an author may do with a piece of advice.
const (
	AdviceMended   = "mended"
	AdviceFollowUp = "follow-up"
	AdviceDeclined = "declined"
)

// PullText is a pull request's title and opening, and what it leaves unsolved.
type PullText struct {
	Title   string   `json:"title"`
	Summary string   `json:"summary,omitempty"`
	Limits  []string `json:"limits,omitempty"`
}

// Origin is a source of feedback other than the forge.
type Origin string

// The origins of feedback.
const (
	FromAdvice  Origin = "advice"  // the reviewers' open advice
	FromRequest Origin = "request" // a person's change request
)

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
	// Finding marks what a review bot reported, and Refutation says why the evaluator found it false.
	Finding    bool   `json:"finding,omitempty"`
	Refutation string `json:"refutation,omitempty"`
}

// Status is what the forge says of one of its checks.
type Status struct {
	Name  string `json:"name"`
	State string `json:"state"`
	URL   string `json:"url,omitempty"`
}
