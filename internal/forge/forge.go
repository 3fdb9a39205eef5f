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
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"aes/internal/forge/adapter"
)

// Forge is one repository on a code host.
type Forge interface {
	Tracker

	// Access reads the repository, and reports whether the forge says that the token may not push to it.
	Access(ctx context.Context) (readOnly bool, err error)
	// Fork says whether the repository is a fork, and of which.
	Fork(ctx context.Context) (Fork, error)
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
	// Threads returns the threads that `aes review` has started on a pull request, outdated
	// and resolved ones too: by the token's account, by a bot, or by a person with write access.
	Threads(ctx context.Context, number int) ([]Thread, error)
	// Resolve says that the fault in a thread is gone. It adds text to the thread's first
	// comment if that is the account's own finding, and resolves the thread where the forge lets it.
	Resolve(ctx context.Context, number int, thread, text string) error

	// Watch says where a pull request stands: its checks, what people ask of it, and whom it waits for.
	// The findings of the named review bots are among its remarks.
	Watch(ctx context.Context, number int, bots ...string) (Situation, error)
	// Log returns the end of a check's job log, or what leads up to its last error, as plain text without secrets. It is
	// "" where the forge keeps none. It never fetches the check's URL.
	Log(ctx context.Context, check Check) (string, error)
	// Reply posts text once for each key. It answers a remark in its thread, or
	// else in the conversation with a link to it; the zero Remark needs no link.
	Reply(ctx context.Context, number int, to Remark, key, text string) error
	// Merge merges a pull request if its head is still that commit. The method is
	// merge, squash or rebase. Merging the same commit again is no error.
	Merge(ctx context.Context, number int, head, method string) error
	// Enqueue is Merge where the base has a merge queue. The forge merges later, or drops the pull request from the queue.
	Enqueue(ctx context.Context, number int, head, method string) error
}

// Fork is a repository and the one that it was forked from.
type Fork struct {
	Name string
	// ReadOnly is set if the forge says that the token may not push to it.
	ReadOnly bool
	// Parent is "" if the repository is no fork.
	Parent string
	// ParentURL reaches the parent as the remote reaches the fork. It may hold a password.
	ParentURL string
}

var (
	// ErrNoForge means that the remote has no forge that aes can use: it is a
	// local path or an unrecognised host, or the kind is "none".
	ErrNoForge = errors.New("no forge")
	// ErrNoToken means that there is a forge, but no token for it.
	ErrNoToken = errors.New("no token")
)

// client is the Forge over any adapter.
type client struct {
	api       adapter.API
	repo      adapter.Repository
	host      string
	token     token
	remoteURL string // may hold a password

	login atomic.Pointer[string] // the token's account, once it is known
}

func (c *client) Access(ctx context.Context) (bool, error) {
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return false, c.explain("read the repository", err)
	}
	return repo.ReadOnly, nil
}

func (c *client) Fork(ctx context.Context) (Fork, error) {
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return Fork{}, c.explain("read the repository", err)
	}
	fork := Fork{Name: repo.String(), ReadOnly: repo.ReadOnly}
	at := strings.LastIndex(c.remoteURL, c.repo.String())
	if isFullName(repo.Parent) && at >= 0 {
		fork.Parent = repo.Parent
		fork.ParentURL = c.remoteURL[:at] + repo.Parent + c.remoteURL[at+len(c.repo.String()):]
	}
	return fork, nil
}

// isFullName reports whether a forge's text is safe to put in a URL as a repository's path.
func isFullName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789_-./"
	return strings.Contains(name, "/") && strings.Trim(strings.ToLower(name), letters) == "" && path.Clean("/"+name) == "/"+name
}

func (c *client) Publish(ctx context.Context, p Proposal) (Pull, error) {
	if p.Head == "" || p.Base == "" || p.Head == p.Base && p.From == "" {
		return Pull{}, fmt.Errorf("a pull request needs two different branches, not %q and %q", p.Head, p.Base)
	}
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return Pull{}, c.explain("read the repository", err)
	}
	from, err := c.headRepository(ctx, repo, p.From)
	if err != nil {
		return Pull{}, c.explain("read "+p.From+", the fork of", err)
	}
	existing, err := c.api.FindPull(ctx, repo, from, p.Head)
	if err != nil {
		return Pull{}, c.explain("list the pull requests of", err)
	}
	if existing == nil {
		return c.create(ctx, repo, from, p)
	}
	return c.update(ctx, repo, existing, p)
}

func (c *client) headRepository(ctx context.Context, base adapter.Repository, fork string) (adapter.Repository, error) {
	from, named := adapter.RepositoryAt(strings.Split(fork, "/"))
	if !named {
		return base, nil
	}
	return c.api.Locate(ctx, from)
}

func (c *client) create(ctx context.Context, repo, from adapter.Repository, p Proposal) (Pull, error) {
	body, err := withBlock(templateText(p.Template), p.Body)
	if err != nil {
		return Pull{}, err
	}
	pull, err := c.api.CreatePull(ctx, repo, from, Proposal{Head: p.Head, Base: p.Base, Title: title(p), Body: body, Draft: p.Draft})
	if err == nil {
		return c.addLabelsAndReviewers(ctx, repo, pull, p), nil
	}
	// The request may have taken effect with only its reply lost, or somebody
	// else may have been quicker.
	existing, findErr := c.api.FindPull(ctx, repo, from, p.Head)
	if findErr == nil && existing != nil {
		if adapter.MayHaveWorked(err) && existing.State == StateOpen {
			existing.Pull = c.addLabelsAndReviewers(ctx, repo, existing.Pull, p)
		}
		return c.update(ctx, repo, existing, p)
	}
	return Pull{}, c.explain(fmt.Sprintf("open a pull request from %s into %s in", p.Head, p.Base), err)
}

// addLabelsAndReviewers sets labels and reviewers one by one, so that an unknown one loses no other.
func (c *client) addLabelsAndReviewers(ctx context.Context, repo adapter.Repository, pull Pull, p Proposal) Pull {
	for _, label := range p.Labels {
		if err := c.api.AddLabels(ctx, repo, pull.Number, []string{label}); err != nil {
			pull.Warnings = append(pull.Warnings, fmt.Sprintf("cannot add the label %q: %s", label, c.describe(err)))
		}
	}
	for _, login := range p.Reviewers {
		if err := c.api.RequestReview(ctx, repo, pull.Number, []string{strings.TrimPrefix(login, "@")}); err != nil {
			pull.Warnings = append(pull.Warnings, fmt.Sprintf("cannot ask %q for a review: %s", login, c.describe(err)))
		}
	}
	return pull
}

// update leaves the base alone, and a title that a person has set.
func (c *client) update(ctx context.Context, repo adapter.Repository, existing *adapter.ExistingPull, p Proposal) (Pull, error) {
	if existing.State != StateOpen {
		return existing.Pull, nil
	}
	body, err := withBlock(existing.Body, p.Body)
	if err != nil {
		return Pull{}, fmt.Errorf("cannot update %s: %w", existing.URL, err)
	}
	newTitle := existing.Title
	draftMark, isOwn := strings.CutSuffix(existing.Title, p.EarlierTitle)
	if isOwn && slices.Contains([]string{"", "Draft: ", "WIP: "}, draftMark) {
		newTitle = adapter.OneLine(draftMark+title(p), adapter.MaxTitle)
	}
	if body != existing.Body || newTitle != existing.Title {
		if err := c.api.SetPullText(ctx, repo, existing.Number, newTitle, body); err != nil {
			return Pull{}, c.explain(fmt.Sprintf("update pull request #%d of", existing.Number), err)
		}
	}
	return existing.Pull, nil
}

func (c *client) Pull(ctx context.Context, number int) (Change, error) {
	if number < 1 {
		return Change{}, fmt.Errorf("%d is not a pull request's number; they start at 1", number)
	}
	change, err := c.api.Change(ctx, c.repo, number)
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

func title(p Proposal) string {
	return cmp.Or(adapter.OneLine(p.Title, adapter.MaxTitle), adapter.OneLine(p.Head, adapter.MaxTitle))
}
