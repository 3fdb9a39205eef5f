package github

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

const (
	botSuffix  = "[bot]"
	actionsBot = "github-actions" + botSuffix
)

// Change implements [adapter.API].
func (g *API) Change(ctx context.Context, r adapter.Repository, number int) (adapter.Change, error) {
	pr, _, err := g.client.PullRequests.Get(ctx, r.Owner, r.Name, number)
	if err != nil {
		return adapter.Change{}, statusError(err)
	}
	return adapter.Change{Pull: pullOf(pr), Base: pr.GetBase().GetRef(), BaseSHA: pr.GetBase().GetSHA(), HeadSHA: pr.GetHead().GetSHA(), Draft: pr.GetDraft()}, nil
}

// Login implements [adapter.API].
func (g *API) Login(ctx context.Context) (string, error) {
	user, _, err := g.client.Users.Get(ctx, "")
	err = statusError(err)
	if adapter.StatusOf(err) == http.StatusForbidden {
		return g.bot(ctx)
	}
	return user.GetLogin(), err
}

// bot names the account of an app's token, such as the one of GitHub Actions.
// REST has no route for that. Where GraphQL declines too, it is taken for Actions.
func (g *API) bot(ctx context.Context) (string, error) {
	var data struct{ Viewer struct{ Login string } }
	err := g.graph(ctx, "{viewer{login}}", &data)
	if err != nil && adapter.StatusOf(err) != http.StatusForbidden {
		return "", err
	}
	if data.Viewer.Login == "" {
		return actionsBot, nil
	}
	return strings.TrimSuffix(data.Viewer.Login, botSuffix) + botSuffix, nil
}

// Comments implements [adapter.API].
func (g *API) Comments(ctx context.Context, r adapter.Repository, number int) ([]adapter.Comment, error) {
	return listComments(func(page sdk.ListOptions) ([]*sdk.IssueComment, *sdk.Response, error) {
		return g.client.Issues.ListComments(ctx, r.Owner, r.Name, number, &sdk.IssueListCommentsOptions{ListOptions: page})
	})
}

// InlineComments implements [adapter.API].
func (g *API) InlineComments(ctx context.Context, r adapter.Repository, number int, _ string) ([]adapter.Comment, error) {
	return listComments(func(page sdk.ListOptions) ([]*sdk.PullRequestComment, *sdk.Response, error) {
		return g.client.PullRequests.ListComments(ctx, r.Owner, r.Name, number, &sdk.PullRequestListCommentsOptions{ListOptions: page})
	})
}

// anyComment is what the SDK's two kinds of comment share.
type anyComment interface {
	GetID() int64
	GetUser() *sdk.User
	GetBody() string
	GetHTMLURL() string
}

// listComments reads every page of a list of comments.
func listComments[C anyComment](list func(sdk.ListOptions) ([]C, *sdk.Response, error)) ([]adapter.Comment, error) {
	all, err := listAll(list)
	var notes []adapter.Comment
	for _, c := range all {
		notes = append(notes, adapter.Comment{ID: c.GetID(), Author: c.GetUser().GetLogin(), Body: c.GetBody(), URL: c.GetHTMLURL()})
	}
	return notes, err
}

// AddComment implements [adapter.API].
func (g *API) AddComment(ctx context.Context, r adapter.Repository, number int, body string) (string, error) {
	c, _, err := g.client.Issues.CreateComment(ctx, r.Owner, r.Name, number, sdk.IssueCommentRequest{Body: body})
	return c.GetHTMLURL(), statusError(err)
}

// EditComment implements [adapter.API].
func (g *API) EditComment(ctx context.Context, r adapter.Repository, _ int, id int64, body string) error {
	_, _, err := g.client.Issues.UpdateComment(ctx, r.Owner, r.Name, id, sdk.IssueCommentRequest{Body: body})
	return statusError(err)
}

// PostReview implements [adapter.API].
func (g *API) PostReview(ctx context.Context, r adapter.Repository, pull adapter.Change, _ string, comments []adapter.Inline) error {
	review := &sdk.PullRequestReviewRequest{CommitID: &pull.HeadSHA, Event: new("COMMENT"), Body: new(adapter.ReviewBody)}
	for _, c := range comments {
		side := "RIGHT"
		if c.Old {
			side = "LEFT"
		}
		review.Comments = append(review.Comments, &sdk.DraftReviewComment{Path: &c.Path, Line: &c.Line, Side: &side, Body: &c.Body})
	}
	_, _, err := g.client.PullRequests.CreateReview(ctx, r.Owner, r.Name, pull.Number, review)
	// This refusal has the status of a bad line, but no smaller batch would pass.
	err = statusError(err)
	if adapter.StatusOf(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "one pending review") {
		return adapter.ErrPendingReview
	}
	return err
}

// EditInlineComment implements [adapter.API].
func (g *API) EditInlineComment(ctx context.Context, r adapter.Repository, _ int, id int64, body string) error {
	_, _, err := g.client.PullRequests.UpdateComment(ctx, r.Owner, r.Name, id, sdk.UpdatePullRequestCommentRequest{Body: body})
	return statusError(err)
}
