package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
)

func (g *githubAPI) remarks(ctx context.Context, r repository, number int) ([]remark, error) {
	conversation, err := githubList(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return g.sdk.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	var all []remark
	for _, c := range conversation {
		all = append(all, githubRemark("comment", c, c.GetCreatedAt()))
	}
	reviews, err := g.reviews(ctx, r, number)
	if err != nil {
		return nil, err
	}
	pending := map[int64]bool{}
	for _, review := range reviews {
		if pending[review.GetID()] = review.GetState() == "PENDING"; !pending[review.GetID()] {
			found := githubRemark("review", review, review.GetSubmittedAt())
			found.settled = review.GetState() == "APPROVED" || review.GetState() == "DISMISSED"
			all = append(all, found)
		}
	}
	inline, err := githubList(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return g.sdk.PullRequests.ListComments(ctx, r.owner, r.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil || len(inline) == 0 {
		return all, err
	}
	resolved, err := g.resolved(ctx, r, number)
	for _, c := range inline {
		if !pending[c.GetPullRequestReviewID()] {
			found := githubRemark("inline", c, c.GetCreatedAt())
			found.Path, found.Line = c.GetPath(), cmp.Or(c.GetLine(), c.GetOriginalLine())
			found.Thread = strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10)
			found.settled = resolved[found.Thread]
			all = append(all, found)
		}
	}
	return all, err
}

func githubRemark(kind string, c githubComment, at github.Timestamp) remark {
	return remark{
		Remark: Remark{ID: fmt.Sprint(kind, "-", c.GetID()), Author: c.GetUser().GetLogin(), Body: c.GetBody(), URL: c.GetHTMLURL()},
		at:     at.Time, bot: c.GetUser().GetType() == "Bot",
	}
}

func (g *githubAPI) reviews(ctx context.Context, r repository, number int) ([]*github.PullRequestReview, error) {
	return githubList(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.sdk.PullRequests.ListReviews(ctx, r.owner, r.name, number, &page)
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
func (g *githubAPI) query(ctx context.Context, r repository, number int, fields string) (graphPull, error) {
	query := fmt.Sprintf("{repository(owner:%q,name:%q){pullRequest(number:%d){%s}}}", r.owner, r.name, number, fields)
	req, err := g.sdk.NewRequest(ctx, http.MethodPost, g.graphQL, map[string]string{"query": query})
	if err != nil {
		return graphPull{}, err
	}
	var reply struct {
		Data struct {
			Repository struct{ PullRequest graphPull }
		}
		Errors []struct{ Type, Message string }
	}
	resp, err := g.sdk.Do(req, &reply)
	if err = githubError(err); err != nil && !withheld(err) {
		return graphPull{}, err
	}
	for _, e := range reply.Errors {
		if e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" {
			return graphPull{}, &statusError{status: http.StatusTooManyRequests, message: e.Message, retryAt: resp.Rate.Reset.Time}
		}
		// GitHub may report its own failure with HTTP 200, and with no type.
		if e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE" || strings.HasPrefix(e.Message, "Something went wrong") {
			return graphPull{}, &statusError{status: http.StatusBadGateway, message: e.Message}
		}
	}
	return reply.Data.Repository.PullRequest, nil
}

// resolved is keyed by the id of a thread's first comment.
func (g *githubAPI) resolved(ctx context.Context, r repository, number int) (map[string]bool, error) {
	const fields = "reviewThreads(first:100,after:%s){pageInfo{hasNextPage endCursor}nodes{isResolved comments(first:1){nodes{fullDatabaseId}}}}"
	resolved, after := map[string]bool{}, "null"
	for range maxPages {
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
	return nil, errEndlessList
}

// canWrite does not go by author_association: a MEMBER or COLLABORATOR may be a reader.
func (g *githubAPI) canWrite(ctx context.Context, r repository, login string) (bool, error) {
	level, _, err := g.sdk.Repositories.GetPermissionLevel(ctx, r.owner, r.name, login)
	if err = githubError(err); withheld(err) {
		return false, nil
	}
	// Maintainers and custom roles are reported as one of these too.
	return level.GetPermission() == "write" || level.GetPermission() == "admin", err
}

func (g *githubAPI) awaiting(ctx context.Context, r repository, pull Change) (string, error) {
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
			if writes, err := g.canWrite(ctx, r, login); writes || err != nil {
				return changesAsked(login), err
			}
		}
	}
	asked, _, err := g.sdk.PullRequests.ListReviewers(ctx, r.owner, r.name, pull.Number)
	switch {
	case err != nil:
		return "", githubError(err)
	case len(asked.GetUsers()) > 0:
		return reviewAsked(asked.Users[0].GetLogin()), nil
	case len(asked.GetTeams()) > 0:
		return reviewAsked(asked.Teams[0].GetSlug()), nil
	}
	found, err := g.query(ctx, r, pull.Number, "reviewDecision")
	return map[string]string{"REVIEW_REQUIRED": missingReview, "CHANGES_REQUESTED": changesAsked("a reviewer")}[found.ReviewDecision], err
}

func (g *githubAPI) replyInThread(ctx context.Context, r repository, number int, thread, body string) error {
	id, err := strconv.ParseInt(thread, 10, 64)
	if err != nil {
		return errNoThread
	}
	// The SDK replies through the route for new comments, without the fields that it requires.
	return g.post(ctx, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", r, number, id), map[string]string{"body": body})
}
