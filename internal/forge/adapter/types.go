package adapter

import "time"

// Proposal asks for the pushed branch Head to be merged into Base.
type Proposal struct {
	Head  string
	Base  string
	Title string
	Body  string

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
	// Record is hidden in the comment, and comes back from forge.Forge.Records.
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
}

// Remark is a comment, or the body of a review.
type Remark struct {
	// ID is stable and unique on the pull request, such as comment-12, inline-7 or review-3.
	ID     string
	Author string
	Body   string
	URL    string
	// Path and Line place an inline comment.
	Path string
	Line int
	// Thread is where a reply goes, or "".
	Thread string
}

// RawRemark is anybody's Remark, as the forge holds it.
type RawRemark struct {
	Remark
	At     time.Time
	Bot    bool
	Closed bool // resolved, or an approving or dismissed review
}

// Issue is what someone reported or asked for.
type Issue struct {
	Number int
	Title  string
	Body   string

	IsPull bool
}
