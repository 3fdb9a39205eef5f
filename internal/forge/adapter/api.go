// Package adapter says what the package forge needs of a code host. To add a forge,
// implement [API] in a package beside this one, and name it in forge.Open.
package adapter

import (
	"context"
	"io"
	"strings"
)

// API is one service's API. A refusal comes back as a [*StatusError].
type API interface {
	// Locate returns what the forge knows of a repository. Its name differs from the
	// remote's after a rename or a transfer.
	Locate(ctx context.Context, r Repository) (Repository, error)
	// Login returns the login under which the token writes.
	Login(ctx context.Context) (string, error)
	// CanWrite is false unless the forge confirms that login may push.
	CanWrite(ctx context.Context, r Repository, login string) (bool, error)

	PullAPI
	ReviewAPI
	IssueAPI
}

// PullAPI opens, follows and merges pull requests.
type PullAPI interface {
	// FindPull returns the open pull request from the branch head of the repository from,
	// or else the newest closed one, or else nil. Another repository's branch of the same
	// name does not count.
	FindPull(ctx context.Context, r, from Repository, head string) (*ExistingPull, error)
	// CreatePull leaves out the proposal's labels, reviewers and template.
	CreatePull(ctx context.Context, r, from Repository, p Proposal) (Pull, error)
	AddLabels(ctx context.Context, r Repository, number int, labels []string) error
	RequestReview(ctx context.Context, r Repository, number int, logins []string) error
	SetPullText(ctx context.Context, r Repository, number int, title, body string) error
	// Change may leave HeadRef empty, for refs/pull/N/head.
	Change(ctx context.Context, r Repository, number int) (Change, error)

	// Checks returns the latest run of each check on the head commit.
	Checks(ctx context.Context, r Repository, pull Change) ([]Check, error)
	// RequiredChecks names the checks that the base requires, or none if the token may not know.
	RequiredChecks(ctx context.Context, r Repository, pull Change) ([]string, error)
	JobLog(ctx context.Context, r Repository, check Check, w io.Writer) error
	// ReviewState returns the pull request's Remarks, and what the forge would say to a merge.
	// They are read together because one counted request serves both on GitHub.
	ReviewState(ctx context.Context, r Repository, pull Change) ([]RawRemark, MergeGate, error)
	Merge(ctx context.Context, r Repository, number int, head, method string) error
	// Enqueue is called only where the MergeGate has a Queue.
	Enqueue(ctx context.Context, r Repository, number int, head, method string) error
}

// ReviewAPI reads and writes the comments on pull requests.
type ReviewAPI interface {
	// Comments returns a pull request's conversation, oldest first.
	Comments(ctx context.Context, r Repository, number int) ([]Comment, error)
	AddComment(ctx context.Context, r Repository, number int, body string) (url string, err error)
	EditComment(ctx context.Context, r Repository, number int, id int64, body string) error
	// InlineComments returns at least author's published comments on lines.
	InlineComments(ctx context.Context, r Repository, number int, author string) ([]Comment, error)
	EditInlineComment(ctx context.Context, r Repository, number int, id int64, body string) error
	// PostReview publishes all of the comments or none, or else passes over those of
	// an earlier try. It ignores their Record.
	PostReview(ctx context.Context, r Repository, pull Change, author string, comments []Inline) error
	// Remarks returns everybody's published comments and review bodies, aes's own too.
	Remarks(ctx context.Context, r Repository, number int) ([]RawRemark, error)
	// ReplyInThread takes the Thread of one of the adapter's remarks. It may return [ErrNoThread].
	ReplyInThread(ctx context.Context, r Repository, number int, thread, body string) error
	// ResolveThread is like ReplyInThread.
	ResolveThread(ctx context.Context, r Repository, number int, thread string) error
}

// IssueAPI reads and writes issues.
type IssueAPI interface {
	Issue(ctx context.Context, r Repository, number int) (Issue, error)
	CreateIssue(ctx context.Context, r Repository, title, body string) (url string, err error)
	// NewestIssues returns one page of the open issues, newest first.
	NewestIssues(ctx context.Context, r Repository) ([]Comment, error)
	// LabeledIssues returns at least the open issues that bear the label.
	LabeledIssues(ctx context.Context, r Repository, label string) ([]Issue, error)
	// Labelings returns each time that the label was put on an issue.
	Labelings(ctx context.Context, r Repository, number int, label string) ([]Event, error)
	// Edits returns at least the last change of the issue's title and that of its text. Where
	// the forge keeps no such history, it returns the issue's last update, by nobody.
	Edits(ctx context.Context, r Repository, issue Issue) ([]Event, error)
	// Blockers returns the addresses of the open issues that the forge says block this one.
	Blockers(ctx context.Context, r Repository, number int) ([]string, error)
	// IssueComments returns an issue's comments, oldest first.
	IssueComments(ctx context.Context, r Repository, number int) ([]Comment, error)
	AddIssueComment(ctx context.Context, r Repository, number int, body string) (url string, err error)
	EditIssueComment(ctx context.Context, r Repository, number int, id int64, body string) error
}

// Repository names a repository on a forge.
type Repository struct {
	Owner string
	Name  string

	// The rest is known only once it is located.
	ID       int64
	ReadOnly bool
	Parent   string   // the full name of the repository that it is a fork of
	Methods  []string // the merge methods that it allows, or nil if the token may not know
}

func (r Repository) String() string { return r.Owner + "/" + r.Name }

// ExistingPull is a pull request with its description.
type ExistingPull struct {
	Pull
	Title string
	Body  string
}

// RepositoryAt returns the repository that the parts of a path name, with all that precedes its name as the owner.
func RepositoryAt(path []string) (Repository, bool) {
	n := len(path)
	if n < 2 {
		return Repository{}, false
	}
	return Repository{Owner: strings.Join(path[:n-1], "/"), Name: path[n-1]}, true
}
