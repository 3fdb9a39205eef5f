package forge

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

const (
	botSuffix  = "[bot]"
	actionsBot = "github-actions" + botSuffix
)

func (g *githubAPI) change(ctx context.Context, r repository, number int) (Change, error) {
	pr, _, err := g.sdk.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return Change{}, githubError(err)
	}
	return Change{Pull: githubPull(pr), Base: pr.GetBase().GetRef(), BaseSHA: pr.GetBase().GetSHA(), HeadSHA: pr.GetHead().GetSHA(), Draft: pr.GetDraft()}, nil
}

func (g *githubAPI) self(ctx context.Context) (string, error) {
	user, _, err := g.sdk.Users.Get(ctx, "")
	if err = githubError(err); statusOf(err) == http.StatusForbidden {
		return g.bot(ctx)
	}
	return user.GetLogin(), err
}

// bot names the account of an app's token, such as the one of GitHub Actions.
// REST has no route for that. Where GraphQL declines too, it is taken for Actions.
func (g *githubAPI) bot(ctx context.Context) (string, error) {
	req, err := g.sdk.NewRequest(ctx, http.MethodPost, g.graphQL, map[string]string{"query": "{viewer{login}}"})
	if err != nil {
		return "", err
	}
	var reply struct {
		Data struct{ Viewer struct{ Login string } }
	}
	_, err = g.sdk.Do(req, &reply)
	if err = githubError(err); err != nil && statusOf(err) != http.StatusForbidden {
		return "", err
	}
	if login := reply.Data.Viewer.Login; login != "" {
		return strings.TrimSuffix(login, botSuffix) + botSuffix, nil
	}
	return actionsBot, nil
}

func (g *githubAPI) comments(ctx context.Context, r repository, number int) ([]note, error) {
	return githubNotes(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return g.sdk.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
}

func (g *githubAPI) inlineComments(ctx context.Context, r repository, number int, _ string) ([]note, error) {
	return githubNotes(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return g.sdk.PullRequests.ListComments(ctx, r.owner, r.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
}

// githubComment is what the SDK's two kinds of comment share.
type githubComment interface {
	GetID() int64
	GetUser() *github.User
	GetBody() string
	GetHTMLURL() string
}

// githubNotes reads every page of a list of comments.
func githubNotes[C githubComment](list func(github.ListOptions) ([]C, *github.Response, error)) ([]note, error) {
	all, err := githubList(list)
	var notes []note
	for _, c := range all {
		notes = append(notes, note{id: c.GetID(), author: c.GetUser().GetLogin(), body: c.GetBody(), url: c.GetHTMLURL()})
	}
	return notes, err
}

func (g *githubAPI) addComment(ctx context.Context, r repository, number int, body string) (string, error) {
	c, _, err := g.sdk.Issues.CreateComment(ctx, r.owner, r.name, number, github.IssueCommentRequest{Body: body})
	return c.GetHTMLURL(), githubError(err)
}

func (g *githubAPI) editComment(ctx context.Context, r repository, _ int, id int64, body string) error {
	_, _, err := g.sdk.Issues.UpdateComment(ctx, r.owner, r.name, id, github.IssueCommentRequest{Body: body})
	return githubError(err)
}

func (g *githubAPI) review(ctx context.Context, r repository, pull Change, _ string, comments []Inline) error {
	review := &github.PullRequestReviewRequest{CommitID: &pull.HeadSHA, Event: new("COMMENT"), Body: new(reviewBody)}
	for _, c := range comments {
		side := "RIGHT"
		if c.Old {
			side = "LEFT"
		}
		review.Comments = append(review.Comments, &github.DraftReviewComment{Path: &c.Path, Line: &c.Line, Side: &side, Body: &c.Body})
	}
	_, _, err := g.sdk.PullRequests.CreateReview(ctx, r.owner, r.name, pull.Number, review)
	// This refusal has the status of a bad line, but no smaller batch would pass.
	if err = githubError(err); statusOf(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "one pending review") {
		return errDraft
	}
	return err
}

func (g *githubAPI) addIssue(ctx context.Context, r repository, title, body string) (string, error) {
	issue, _, err := g.sdk.Issues.Create(ctx, r.owner, r.name, github.CreateIssueRequest{Title: title, Body: &body})
	return issue.GetHTMLURL(), githubError(err)
}

func (g *githubAPI) newestIssues(ctx context.Context, r repository) ([]note, error) {
	page, _, err := g.sdk.Issues.ListByRepo(ctx, r.owner, r.name, nil)
	var notes []note
	for _, issue := range page {
		notes = append(notes, note{title: issue.GetTitle(), body: issue.GetBody(), url: issue.GetHTMLURL()})
	}
	return notes, githubError(err)
}
