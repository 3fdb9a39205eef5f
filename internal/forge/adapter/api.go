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
	// Locate returns the repository's present name, which differs from the
	// remote's after a rename or a transfer.
	Locate(ctx context.Context, r Repository) (Repository, error)
	// FindPull returns the open pull request from the repository's own branch head,
	// or else the newest closed one, or else nil. A fork's branch of the same
	// name does not count.
	FindPull(ctx context.Context, r Repository, head string) (*ExistingPull, error)
	// CreatePull leaves out the proposal's labels, reviewers and template.
	CreatePull(ctx context.Context, r Repository, p Proposal) (Pull, error)
	AddLabels(ctx context.Context, r Repository, number int, labels []string) error
	RequestReview(ctx context.Context, r Repository, number int, logins []string) error
	SetPullBody(ctx context.Context, r Repository, number int, body string) error
	// Change may leave HeadRef empty, for refs/pull/N/head.
	Change(ctx context.Context, r Repository, number int) (Change, error)

	// Login returns the login under which the token writes.
	Login(ctx context.Context) (string, error)
	// Comments returns a pull request's conversation, oldest first.
	Comments(ctx context.Context, r Repository, number int) ([]Comment, error)
	AddComment(ctx context.Context, r Repository, number int, body string) (url string, err error)
	EditComment(ctx context.Context, r Repository, number int, id int64, body string) error
	// InlineComments returns at least author's published comments on lines.
	InlineComments(ctx context.Context, r Repository, number int, author string) ([]Comment, error)
	// PostReview publishes all of the comments or none, or else passes over those of
	// an earlier try. It ignores their Record.
	PostReview(ctx context.Context, r Repository, pull Change, author string, comments []Inline) error

	// Checks returns the latest run of each check on the head commit.
	Checks(ctx context.Context, r Repository, pull Change) ([]Check, error)
	// RequiredChecks names the checks that the base requires, or none if the token may not know.
	RequiredChecks(ctx context.Context, r Repository, pull Change) ([]string, error)
	JobLog(ctx context.Context, r Repository, job int64, w io.Writer) error
	// Remarks returns everybody's published comments and review bodies, aes's own too.
	Remarks(ctx context.Context, r Repository, number int) ([]RawRemark, error)
	// CanWrite is false unless the forge confirms that login may push.
	CanWrite(ctx context.Context, r Repository, login string) (bool, error)
	// Awaiting says why the forge waits for a person, or "".
	Awaiting(ctx context.Context, r Repository, pull Change) (string, error)
	// ReplyInThread is called only with the Thread of one of the adapter's remarks.
	ReplyInThread(ctx context.Context, r Repository, number int, thread, body string) error
	Merge(ctx context.Context, r Repository, number int, head, method string) error

	// Issue leaves Number empty.
	Issue(ctx context.Context, r Repository, number int) (Issue, error)
	CreateIssue(ctx context.Context, r Repository, title, body string) (url string, err error)
	// NewestIssues returns one page of the open issues, newest first.
	NewestIssues(ctx context.Context, r Repository) ([]Comment, error)
}

// Repository names a repository on a forge.
type Repository struct {
	Owner    string
	Name     string
	ReadOnly bool // known only once it is located
}

func (r Repository) String() string { return r.Owner + "/" + r.Name }

// ExistingPull is a pull request with its description.
type ExistingPull struct {
	Pull
	Body string
}

// RepositoryAt returns the repository that the parts of a path name, with all that precedes its name as the owner.
func RepositoryAt(path []string) (Repository, bool) {
	n := len(path)
	if n < 2 {
		return Repository{}, false
	}
	return Repository{Owner: strings.Join(path[:n-1], "/"), Name: path[n-1]}, true
}
