package adapter

import (
	"slices"
	"time"
)

// Proposal asks for the pushed branch Head to be merged into Base.
type Proposal struct {
	// From is the full name of the fork that holds Head, or "" for the repository itself.
	From  string
	Head  string
	Base  string
	Title string
	Body  string
	// EarlierTitle is the title that aes last gave. Only that one is replaced, since a person may have set another.
	EarlierTitle string

	// The rest applies only when the pull request is opened, since a person may change it afterwards.
	Draft     bool
	Labels    []string
	Reviewers []string
	// Template is the repository's. It goes above aes's block, as text that people own.
	Template string
}

// The states of a [Pull].
const (
	StateOpen   = "open"
	StateClosed = "closed"
	StateMerged = "merged"
)

// Pull is a pull request.
type Pull struct {
	Number int
	URL    string
	State  string
	// Warnings names the labels and reviewers that could not be set.
	Warnings []string
}

// Change is a pull request's two sides. It leaves out the description, which a
// reviewer must not see, and the diff, which a forge refuses when it is large.
type Change struct {
	Pull
	Base    string
	BaseSHA string
	HeadSHA string
	// HeadRef is the ref of the base repository that holds the head, even a fork's.
	HeadRef string
	Draft   bool
}

// Inline is a comment on one line of a pull request's diff.
type Inline struct {
	Path string // the name after the change, or a deleted file's last name
	Line int
	Old  bool // Line counts in the file before the change
	Body string
	// Record is hidden in the comment, and comes back from forge.Forge.Threads.
	Record []byte
}

// Comment is a comment or an issue as a forge holds it.
type Comment struct {
	ID     int64
	Author string
	Title  string // an issue's
	Body   string
	URL    string
}

// CheckState is how far a check has come.
type CheckState string

// The states of a [Check].
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
	CheckSkipped CheckState = "skipped"
)

// Check is a CI job or a commit status.
type Check struct {
	Name    string     `json:"name"`
	State   CheckState `json:"state"`
	Summary string     `json:"summary,omitempty"`
	URL     string     `json:"url,omitempty"`
	// Job is the job whose log the forge keeps, or 0.
	Job int64 `json:"-"`
	// JobRepository is the id of the fork in which the job ran, or 0.
	JobRepository int64 `json:"-"`
	// Cancelled marks a failed check that was stopped, often because a sibling failed.
	Cancelled bool `json:"-"`
}

// Remark is a comment, or the body of a review.
type Remark struct {
	// ID is unique on the pull request. An adapter gives one such as comment-12, inline-7
	// or review-3, and forge adds a digest of the text, so an edited comment is a new remark.
	ID     string
	Author string
	Body   string
	URL    string
	// Path and Line place an inline comment.
	Path string
	Line int
	// Thread is the thread that the remark is in, or "".
	Thread string
	// Finding marks what a review bot or `aes review` reported, as against a person's request.
	Finding bool
}

// RawRemark is anybody's Remark, as the forge holds it.
type RawRemark struct {
	Remark
	CommentID int64
	At        time.Time
	Bot       bool
	// Closed marks a remark in a resolved thread, and an approving or dismissed review.
	Closed bool
	// ResolvedBy is who resolved the thread, if the forge says.
	ResolvedBy string
}

// MergeGate is what a forge would say to a merge now, apart from the checks.
type MergeGate struct {
	// Awaiting says why the forge waits for a person, or is "".
	Awaiting string
	// Behind holds if the branch must first take in its base.
	Behind bool
	// Undecided holds while the forge is still working out whether it would merge.
	Undecided bool
	// Queue holds if merges go through a queue, and Queued once the pull request is in it.
	Queue  bool
	Queued bool
	// Methods lists the merge methods that the base allows, or is nil if the token may not know.
	Methods []string
}

// The merge methods.
const (
	MethodMerge  = "merge"
	MethodSquash = "squash"
	MethodRebase = "rebase"
)

// AllowedMethods lists the merge methods that are allowed, the usual one first.
func AllowedMethods(merge, squash, rebase bool) []string {
	allowed := map[string]bool{MethodMerge: merge, MethodSquash: squash, MethodRebase: rebase}
	return slices.DeleteFunc([]string{MethodMerge, MethodSquash, MethodRebase}, func(method string) bool { return !allowed[method] })
}

// Issue is what someone reported or asked for.
type Issue struct {
	Number  int
	URL     string
	Author  string
	Title   string
	Body    string
	Labels  []string
	Open    bool
	Updated time.Time
	// IsPull marks a pull request, which GitHub and Gitea number among the issues.
	IsPull bool
}

// Event is something that was done to an issue.
type Event struct {
	By string // "" if the forge does not say
	At time.Time
}
