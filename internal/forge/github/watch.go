package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

// Remarks implements [adapter.API].
func (g *API) Remarks(ctx context.Context, r adapter.Repository, number int) ([]adapter.RawRemark, error) {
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
	if err != nil || len(inline) == 0 {
		return all, err
	}
	resolved, err := g.resolved(ctx, r, number)
	for _, c := range inline {
		if !pending[c.GetPullRequestReviewID()] {
			found := remarkOf("inline", c, c.GetCreatedAt())
			found.Path = c.GetPath()
			found.Line = cmp.Or(c.GetLine(), c.GetOriginalLine())
			found.Thread = strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10)
			found.Closed = resolved[found.Thread]
			all = append(all, found)
		}
	}
	return all, err
}

func remarkOf(kind string, c anyComment, at sdk.Timestamp) adapter.RawRemark {
	return adapter.RawRemark{
		Remark: adapter.Remark{ID: fmt.Sprint(kind, "-", c.GetID()), Author: c.GetUser().GetLogin(), Body: c.GetBody(), URL: c.GetHTMLURL()},
		At:     at.Time, Bot: c.GetUser().GetType() == "Bot",
	}
}

func (g *API) reviews(ctx context.Context, r adapter.Repository, number int) ([]*sdk.PullRequestReview, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.PullRequestReview, *sdk.Response, error) {
		return g.client.PullRequests.ListReviews(ctx, r.Owner, r.Name, number, &page)
	})
}

// graphPull is what only GraphQL says about a pull request.
type graphPull struct {
	ReviewDecision string
	ReviewThreads  struct {
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
		Nodes []struct {
			IsResolved bool
			Comments   struct {
				Nodes []struct{ FullDatabaseID string }
			}
		}
	}
}

// query returns an empty answer where GraphQL declines for good. Trouble that
// may pass is an error, so that a resolved thread does not seem open meanwhile.
func (g *API) query(ctx context.Context, r adapter.Repository, number int, fields string) (graphPull, error) {
	query := fmt.Sprintf("{repository(owner:%q,name:%q){pullRequest(number:%d){%s}}}", r.Owner, r.Name, number, fields)
	req, err := g.client.NewRequest(ctx, http.MethodPost, g.graphQL, map[string]string{"query": query})
	if err != nil {
		return graphPull{}, err
	}
	var reply struct {
		Data struct {
			Repository struct{ PullRequest graphPull }
		}
		Errors []struct{ Type, Message string }
	}
	resp, err := g.client.Do(req, &reply)
	if err = statusError(err); err != nil && !adapter.Withheld(err) {
		return graphPull{}, err
	}
	for _, e := range reply.Errors {
		if e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" {
			return graphPull{}, &adapter.StatusError{Status: http.StatusTooManyRequests, Message: e.Message, RetryAt: resp.Rate.Reset.Time}
		}
		// GitHub may report its own failure with HTTP 200, and with no type.
		if e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE" || strings.HasPrefix(e.Message, "Something went wrong") {
			return graphPull{}, &adapter.StatusError{Status: http.StatusBadGateway, Message: e.Message}
		}
	}
	return reply.Data.Repository.PullRequest, nil
}

// resolved is keyed by the id of a thread's first comment.
func (g *API) resolved(ctx context.Context, r adapter.Repository, number int) (map[string]bool, error) {
	const fields = "reviewThreads(first:100,after:%s){pageInfo{hasNextPage endCursor}nodes{isResolved comments(first:1){nodes{fullDatabaseId}}}}"
	resolved, after := map[string]bool{}, "null"
	for range adapter.MaxPages {
		pull, err := g.query(ctx, r, number, fmt.Sprintf(fields, after))
		for _, thread := range pull.ReviewThreads.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[first.FullDatabaseID] = thread.IsResolved
			}
		}
		if err != nil || !pull.ReviewThreads.PageInfo.HasNextPage {
			return resolved, err
		}
		after = strconv.Quote(pull.ReviewThreads.PageInfo.EndCursor)
	}
	return nil, adapter.ErrEndlessList
}

// CanWrite does not go by author_association: a MEMBER or COLLABORATOR may be a reader.
func (g *API) CanWrite(ctx context.Context, r adapter.Repository, login string) (bool, error) {
	level, _, err := g.client.Repositories.GetPermissionLevel(ctx, r.Owner, r.Name, login)
	err = statusError(err)
	if adapter.Withheld(err) {
		return false, nil
	}
	// Maintainers and custom roles are reported as one of these too.
	return level.GetPermission() == "write" || level.GetPermission() == "admin", err
}

// Awaiting implements [adapter.API].
func (g *API) Awaiting(ctx context.Context, r adapter.Repository, pull adapter.Change) (string, error) {
	reviews, err := g.reviews(ctx, r, pull.Number)
	if err != nil {
		return "", err
	}
	decided := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		login, state := review.GetUser().GetLogin(), review.GetState()
		if decided[login] || login == "" || state == "COMMENTED" || state == "PENDING" {
			continue
		}
		if decided[login] = true; state == "CHANGES_REQUESTED" {
			if writes, err := g.CanWrite(ctx, r, login); writes || err != nil {
				return adapter.ChangesRequested(login), err
			}
		}
	}
	asked, _, err := g.client.PullRequests.ListReviewers(ctx, r.Owner, r.Name, pull.Number)
	switch {
	case err != nil:
		return "", statusError(err)
	case len(asked.GetUsers()) > 0:
		return adapter.ReviewRequested(asked.Users[0].GetLogin()), nil
	case len(asked.GetTeams()) > 0:
		return adapter.ReviewRequested(asked.Teams[0].GetSlug()), nil
	}
	found, err := g.query(ctx, r, pull.Number, "reviewDecision")
	return map[string]string{"REVIEW_REQUIRED": adapter.MissingReview, "CHANGES_REQUESTED": adapter.ChangesRequested("a reviewer")}[found.ReviewDecision], err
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
