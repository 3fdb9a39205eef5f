package github

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

// Remarks implements [adapter.API].
func (g *API) Remarks(ctx context.Context, r adapter.Repository, number int) ([]adapter.RawRemark, error) {
	graph, err := g.graphPull(ctx, r, number)
	if err != nil {
		return nil, err
	}
	return g.remarks(ctx, r, number, graph)
}

func (g *API) remarks(ctx context.Context, r adapter.Repository, number int, graph graphPull) ([]adapter.RawRemark, error) {
	conversation, err := listAll(func(page sdk.ListOptions) ([]*sdk.IssueComment, *sdk.Response, error) {
		return g.client.Issues.ListComments(ctx, r.Owner, r.Name, number, &sdk.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	var all []adapter.RawRemark
	for _, c := range conversation {
		all = append(all, remarkOf("comment", c, c.GetCreatedAt()))
	}
	reviews, err := g.reviews(ctx, r, number)
	if err != nil {
		return nil, err
	}
	pending := map[int64]bool{}
	for _, review := range reviews {
		pending[review.GetID()] = review.GetState() == "PENDING"
		if !pending[review.GetID()] {
			found := remarkOf("review", review, review.GetSubmittedAt())
			found.Closed = review.GetState() == "APPROVED" || review.GetState() == "DISMISSED"
			all = append(all, found)
		}
	}
	inline, err := listAll(func(page sdk.ListOptions) ([]*sdk.PullRequestComment, *sdk.Response, error) {
		return g.client.PullRequests.ListComments(ctx, r.Owner, r.Name, number, &sdk.PullRequestListCommentsOptions{ListOptions: page})
	})
	for _, c := range inline {
		if !pending[c.GetPullRequestReviewID()] {
			found := remarkOf("inline", c, c.GetCreatedAt())
			found.Path = c.GetPath()
			found.Line = cmp.Or(c.GetLine(), c.GetOriginalLine())
			found.Thread = strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10)
			thread := graph.thread(found.Thread)
			found.Closed = thread.IsResolved
			found.ResolvedBy = thread.ResolvedBy.Login
			all = append(all, found)
		}
	}
	return all, err
}

func remarkOf(kind string, c anyComment, at sdk.Timestamp) adapter.RawRemark {
	return adapter.RawRemark{
		Remark: adapter.Remark{ID: fmt.Sprint(kind, "-", c.GetID()), Author: c.GetUser().GetLogin(), Body: c.GetBody(), URL: c.GetHTMLURL()},
		At:     at.Time, CommentID: c.GetID(), Bot: c.GetUser().GetType() == "Bot",
	}
}

func (g *API) reviews(ctx context.Context, r adapter.Repository, number int) ([]*sdk.PullRequestReview, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.PullRequestReview, *sdk.Response, error) {
		return g.client.PullRequests.ListReviews(ctx, r.Owner, r.Name, number, &page)
	})
}

// CanWrite does not go by author_association: a MEMBER or COLLABORATOR may be a reader.
func (g *API) CanWrite(ctx context.Context, r adapter.Repository, login string) (bool, error) {
	var permission string
	err := g.unlessRefused("permission "+login, func() error {
		level, _, err := g.client.Repositories.GetPermissionLevel(ctx, r.Owner, r.Name, login)
		permission = level.GetPermission()
		return statusError(err)
	})
	if adapter.Withheld(err) {
		return false, nil
	}
	// Maintainers and custom roles are reported as one of these too.
	return permission == "write" || permission == "admin", err
}

// ReplyInThread implements [adapter.API].
func (g *API) ReplyInThread(ctx context.Context, r adapter.Repository, number int, thread, body string) error {
	id, err := strconv.ParseInt(thread, 10, 64)
	if err != nil {
		return adapter.ErrNoThread
	}
	// The SDK replies through the route for new comments, without the fields that it requires.
	return g.post(ctx, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", r, number, id), map[string]string{"body": body})
}

// ResolveThread implements [adapter.API].
func (g *API) ResolveThread(ctx context.Context, r adapter.Repository, number int, thread string) error {
	graph, err := g.graphPull(ctx, r, number)
	if err != nil {
		return err
	}
	id := graph.thread(thread).ID
	if id == "" {
		return adapter.ErrNoThread
	}
	return g.graph(ctx, fmt.Sprintf("mutation{resolveReviewThread(input:{threadId:%q}){clientMutationId}}", id), nil)
}
