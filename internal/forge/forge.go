// Package forge publishes and follows pull requests, and posts reviews and
// issues, on GitHub, GitLab or Gitea.
//
// What must hold on every forge is decided here, once. An adapter only
// translates between these types and its service's API.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Forge is one repository on a code host.
type Forge interface {
	// Access reads the repository, and reports whether the forge says that the token may not push to it.
	Access(ctx context.Context) (readOnly bool, err error)
	// Publish opens the pull request for Head, or updates the one that exists;
	// it never opens a second one. An update replaces only aes's block of the
	// description. A closed or merged pull request is returned untouched.
	Publish(ctx context.Context, p Proposal) (Pull, error)
	// Pull says which commits a pull request compares.
	Pull(ctx context.Context, number int) (Change, error)
	// Issue reads one of the repository's issues, named as 12, #12 or by its address.
	Issue(ctx context.Context, ref string) (Issue, error)
	// FileIssue opens an issue and returns its address.
	FileIssue(ctx context.Context, title, body string) (url string, err error)

	// Summarize makes text the body of the one summary comment that the token's
	// account keeps on a pull request, and returns the comment's address.
	Summarize(ctx context.Context, number int, text string) (url string, err error)
	// Annotate posts comments on the head commit, in reviews that neither
	// approve nor reject, and counts those that were posted. One that the forge
	// finds invalid is left out, and is no error.
	Annotate(ctx context.Context, pull Change, comments []Inline) (posted int, err error)
	// Records returns the Record of each inline comment that the token's account
	// has posted on a pull request, outdated and resolved ones too.
	Records(ctx context.Context, number int) ([][]byte, error)

	// Watch says where a pull request stands: its checks, what people ask of it, and whom it waits for.
	Watch(ctx context.Context, number int) (Situation, error)
	// Log returns the end of a check's job log as plain text without secrets, or
	// "" where the forge keeps none. It never fetches the check's URL.
	Log(ctx context.Context, check Check) (string, error)
	// Reply posts text once for each key. It answers a remark in its thread, or
	// else in the conversation with a link to it; the zero Remark needs no link.
	Reply(ctx context.Context, number int, to Remark, key, text string) error
	// Merge merges a pull request if its head is still that commit. The method is
	// merge, squash or rebase. Merging the same commit again is no error.
	Merge(ctx context.Context, number int, head, method string) error
}

// Proposal asks for the pushed branch Head to be merged into Base.
type Proposal struct {
	Head, Base, Title, Body string

	// The rest applies only when the pull request is opened, since a person may change it afterwards.
	Draft             bool
	Labels, Reviewers []string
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
	Base, BaseSHA, HeadSHA string
	// HeadRef is the ref of the base repository that holds the head, even a fork's.
	HeadRef string
	Draft   bool
}

var (
	// ErrNoForge means that the remote has no forge that aes can use: it is a
	// local path or an unrecognised host, or the kind is "none".
	ErrNoForge = errors.New("no forge")
	// ErrNoToken means that there is a forge, but no token for it.
	ErrNoToken = errors.New("no token")

	errNoLabel = errors.New("the repository has no such label")
)

// adapter is one service's API. A refusal comes back as a *statusError.
type adapter interface {
	// locate returns the repository's present name, which differs from the
	// remote's after a rename or a transfer.
	locate(ctx context.Context, r repository) (repository, error)
	// find returns the open pull request from the repository's own branch head,
	// or else the newest closed one, or else nil. A fork's branch of the same
	// name does not count.
	find(ctx context.Context, r repository, head string) (*described, error)
	// create leaves out the proposal's labels, reviewers and template.
	create(ctx context.Context, r repository, p Proposal) (Pull, error)
	label(ctx context.Context, r repository, number int, labels []string) error
	askReview(ctx context.Context, r repository, number int, logins []string) error
	setBody(ctx context.Context, r repository, number int, body string) error
	// change may leave HeadRef empty, for refs/pull/N/head.
	change(ctx context.Context, r repository, number int) (Change, error)

	// self returns the login under which the token writes.
	self(ctx context.Context) (string, error)
	// comments returns a pull request's conversation, oldest first.
	comments(ctx context.Context, r repository, number int) ([]note, error)
	addComment(ctx context.Context, r repository, number int, body string) (url string, err error)
	editComment(ctx context.Context, r repository, number int, id int64, body string) error
	// inlineComments returns at least author's published comments on lines.
	inlineComments(ctx context.Context, r repository, number int, author string) ([]note, error)
	// review publishes all of the comments or none, or else passes over those of
	// an earlier try. It ignores their Record.
	review(ctx context.Context, r repository, pull Change, author string, comments []Inline) error

	// checks returns the latest run of each check on the head commit.
	checks(ctx context.Context, r repository, pull Change) ([]Check, error)
	// required names the checks that the base requires, or none if the token may not know.
	required(ctx context.Context, r repository, pull Change) ([]string, error)
	jobLog(ctx context.Context, r repository, job int64, w io.Writer) error
	// remarks returns everybody's published comments and review bodies, aes's own too.
	remarks(ctx context.Context, r repository, number int) ([]remark, error)
	// canWrite is false unless the forge confirms that login may push.
	canWrite(ctx context.Context, r repository, login string) (bool, error)
	// awaiting says why the forge waits for a person, or "".
	awaiting(ctx context.Context, r repository, pull Change) (string, error)
	// replyInThread is called only with the Thread of one of the adapter's remarks.
	replyInThread(ctx context.Context, r repository, number int, thread, body string) error
	merge(ctx context.Context, r repository, number int, head, method string) error

	// issue leaves Number empty.
	issue(ctx context.Context, r repository, number int) (Issue, error)
	addIssue(ctx context.Context, r repository, title, body string) (url string, err error)
	// newestIssues returns one page of the open issues, newest first.
	newestIssues(ctx context.Context, r repository) ([]note, error)
}

type repository struct {
	owner, name string
	readOnly    bool // known only once it is located
}

func (r repository) String() string { return r.owner + "/" + r.name }

// described is a pull request with its description.
type described struct {
	Pull
	body string
}

// client is the Forge over any adapter.
type client struct {
	api   adapter
	repo  repository
	host  string
	token token
}

func (c *client) Access(ctx context.Context) (bool, error) {
	repo, err := c.api.locate(ctx, c.repo)
	if err != nil {
		return false, c.explain("read the repository", err)
	}
	return repo.readOnly, nil
}

func (c *client) Publish(ctx context.Context, p Proposal) (Pull, error) {
	if p.Head == "" || p.Base == "" || p.Head == p.Base {
		return Pull{}, fmt.Errorf("a pull request needs two different branches, not %q and %q", p.Head, p.Base)
	}
	repo, err := c.api.locate(ctx, c.repo)
	if err != nil {
		return Pull{}, c.explain("read the repository", err)
	}
	existing, err := c.api.find(ctx, repo, p.Head)
	if err != nil {
		return Pull{}, c.explain("list the pull requests of", err)
	}
	if existing == nil {
		return c.create(ctx, repo, p)
	}
	return c.update(ctx, repo, existing, p.Body)
}

func (c *client) create(ctx context.Context, repo repository, p Proposal) (Pull, error) {
	body, err := withBlock(templateText(p.Template), p.Body)
	if err != nil {
		return Pull{}, err
	}
	pull, err := c.api.create(ctx, repo, Proposal{Head: p.Head, Base: p.Base, Title: title(p), Body: body, Draft: p.Draft})
	if err == nil {
		return c.decorate(ctx, repo, pull, p), nil
	}
	// The request may have taken effect with only its reply lost, or somebody
	// else may have been quicker.
	if existing, findErr := c.api.find(ctx, repo, p.Head); findErr == nil && existing != nil {
		if mayHaveWorked(err) && existing.State == StateOpen {
			existing.Pull = c.decorate(ctx, repo, existing.Pull, p)
		}
		return c.update(ctx, repo, existing, p.Body)
	}
	return Pull{}, c.explain(fmt.Sprintf("open a pull request from %s into %s in", p.Head, p.Base), err)
}

// decorate sets labels and reviewers one by one, so that an unknown one loses no other.
func (c *client) decorate(ctx context.Context, repo repository, pull Pull, p Proposal) Pull {
	for _, label := range p.Labels {
		if err := c.api.label(ctx, repo, pull.Number, []string{label}); err != nil {
			pull.Warnings = append(pull.Warnings, fmt.Sprintf("cannot add the label %q: %s", label, c.shown(err)))
		}
	}
	for _, login := range p.Reviewers {
		if err := c.api.askReview(ctx, repo, pull.Number, []string{strings.TrimPrefix(login, "@")}); err != nil {
			pull.Warnings = append(pull.Warnings, fmt.Sprintf("cannot ask %q for a review: %s", login, c.shown(err)))
		}
	}
	return pull
}

// update leaves the title and the base alone, since a person may have set them.
func (c *client) update(ctx context.Context, repo repository, existing *described, text string) (Pull, error) {
	if existing.State != StateOpen {
		return existing.Pull, nil
	}
	body, err := withBlock(existing.body, text)
	if err != nil {
		return Pull{}, fmt.Errorf("cannot update %s: %w", existing.URL, err)
	}
	if body != existing.body {
		if err := c.api.setBody(ctx, repo, existing.Number, body); err != nil {
			return Pull{}, c.explain(fmt.Sprintf("update pull request #%d of", existing.Number), err)
		}
	}
	return existing.Pull, nil
}

func (c *client) Pull(ctx context.Context, number int) (Change, error) {
	if number < 1 {
		return Change{}, fmt.Errorf("%d is not a pull request's number; they start at 1", number)
	}
	change, err := c.api.change(ctx, c.repo, number)
	// The commits' names go on to git, where other text could be an option.
	if err == nil && (!isCommit(change.BaseSHA) || !isCommit(change.HeadSHA)) {
		err = errors.New("the reply does not name both commits")
	}
	if err != nil {
		return Change{}, c.explainReview(fmt.Sprintf("read pull request #%d of", number), err)
	}
	change.HeadRef = cmp.Or(change.HeadRef, fmt.Sprintf("refs/pull/%d/head", number))
	return change, nil
}

func isCommit(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// maxTitle is Gitea's limit in characters, one below GitHub's.
const maxTitle = 255

func title(p Proposal) string {
	if line := oneLine(p.Title, maxTitle); line != "" {
		return line
	}
	return oneLine(p.Head, maxTitle)
}
