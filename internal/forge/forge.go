// Package forge publishes a branch as a pull request on GitHub or Gitea.
//
// What must hold on every forge is decided here, once. An adapter only
// translates between these types and its service's API.
package forge

import (
	"context"
	"errors"
	"fmt"
)

// Forge is one repository on a code host.
type Forge interface {
	// Publish opens the pull request for Head, or updates the one that exists;
	// it never opens a second one. An update replaces only aes's block of the
	// description. A closed or merged pull request is returned untouched.
	Publish(ctx context.Context, p Proposal) (Pull, error)
}

// Proposal asks for the pushed branch Head to be merged into Base.
type Proposal struct {
	Head, Base, Title, Body string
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
}

var (
	// ErrNoForge means that the remote has no forge that aes can use: it is a
	// local path or an unrecognised host, or the kind is "none".
	ErrNoForge = errors.New("no forge")
	// ErrNoToken means that there is a forge, but no token for it.
	ErrNoToken = errors.New("no token")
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
	create(ctx context.Context, r repository, p Proposal) (Pull, error)
	setBody(ctx context.Context, r repository, number int, body string) error
}

type repository struct{ owner, name string }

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
	body, err := withBlock("", p.Body)
	if err != nil {
		return Pull{}, err
	}
	pull, err := c.api.create(ctx, repo, Proposal{Head: p.Head, Base: p.Base, Title: title(p), Body: body})
	if err == nil {
		return pull, nil
	}
	// The request may have taken effect with only its reply lost, or somebody
	// else may have been quicker.
	if existing, findErr := c.api.find(ctx, repo, p.Head); findErr == nil && existing != nil {
		return c.update(ctx, repo, existing, p.Body)
	}
	return Pull{}, c.explain(fmt.Sprintf("open a pull request from %s into %s in", p.Head, p.Base), err)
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

// maxTitle is Gitea's limit in characters, one below GitHub's.
const maxTitle = 255

func title(p Proposal) string {
	if line := oneLine(p.Title, maxTitle); line != "" {
		return line
	}
	return oneLine(p.Head, maxTitle)
}
