package gitea

import (
	"context"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
)

// Change implements [adapter.API].
func (g *API) Change(ctx context.Context, r adapter.Repository, number int) (adapter.Change, error) {
	client, err := g.client(ctx)
	if err != nil {
		return adapter.Change{}, err
	}
	pr, resp, err := client.GetPullRequest(r.Owner, r.Name, int64(number))
	if err != nil || pr.Base == nil || pr.Head == nil {
		return adapter.Change{}, statusError(resp, err)
	}
	change := adapter.Change{Pull: pullOf(pr), Base: pr.Base.Name, BaseSHA: pr.Base.Sha, HeadSHA: pr.Head.Sha, Draft: pr.Draft}
	// Gitea names the base branch's tip, which after a merge contains the head.
	if pr.HasMerged || change.BaseSHA == "" {
		change.BaseSHA = pr.MergeBase
	}
	return change, nil
}

// Login implements [adapter.API].
func (g *API) Login(ctx context.Context) (string, error) {
	client, err := g.client(ctx)
	if err != nil {
		return "", err
	}
	user, resp, err := client.GetMyUserInfo()
	return loginOf(user), statusError(resp, err)
}

// Comments implements [adapter.API].
func (g *API) Comments(ctx context.Context, r adapter.Repository, number int) ([]adapter.Comment, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	all, err := conversationOf(client, r, number)
	var notes []adapter.Comment
	for _, c := range all {
		notes = append(notes, adapter.Comment{ID: c.ID, Author: loginOf(c.Poster), Body: c.Body, URL: c.HTMLURL})
	}
	return notes, err
}

func conversationOf(client *sdk.Client, r adapter.Repository, number int) ([]*sdk.Comment, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return client.ListIssueComments(r.Owner, r.Name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	}, func(c *sdk.Comment) int64 { return c.ID })
}

// AddComment implements [adapter.API].
func (g *API) AddComment(ctx context.Context, r adapter.Repository, number int, body string) (string, error) {
	client, err := g.client(ctx)
	if err != nil {
		return "", err
	}
	c, resp, err := client.CreateIssueComment(r.Owner, r.Name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	if err != nil {
		return "", statusError(resp, err)
	}
	return c.HTMLURL, nil
}

// EditComment implements [adapter.API].
func (g *API) EditComment(ctx context.Context, r adapter.Repository, _ int, id int64, body string) error {
	client, err := g.client(ctx)
	if err != nil {
		return err
	}
	_, resp, err := client.EditIssueComment(r.Owner, r.Name, id, sdk.EditIssueCommentOption{Body: body})
	return statusError(resp, err)
}

// InlineComments implements [adapter.API].
func (g *API) InlineComments(ctx context.Context, r adapter.Repository, number int, author string) ([]adapter.Comment, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	reviews, err := reviewsBy(client, r, number, author, false)
	var notes []adapter.Comment
	for _, review := range reviews {
		notes = append(notes, review.comments...)
	}
	return notes, err
}

// PostReview implements [adapter.API].
func (g *API) PostReview(ctx context.Context, r adapter.Repository, pull adapter.Change, author string, comments []adapter.Inline) error {
	client, err := g.client(ctx)
	if err != nil {
		return err
	}
	if err := clearDraft(client, r, pull.Number, author); err != nil {
		return err
	}
	review := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, CommitID: pull.HeadSHA, Body: adapter.ReviewBody}
	for _, c := range comments {
		// Despite their names in the API, both "positions" are lines of the file.
		comment := sdk.CreatePullReviewComment{Path: c.Path, Body: c.Body, NewLineNum: int64(c.Line)}
		if c.Old {
			comment.OldLineNum = int64(c.Line)
			comment.NewLineNum = 0
		}
		review.Comments = append(review.Comments, comment)
	}
	_, resp, err := client.CreatePullReview(r.Owner, r.Name, int64(pull.Number), review)
	return statusError(resp, err)
}

// clearDraft makes way for a review. Gitea adds comments one by one to the
// account's pending review and then publishes that, with whatever it held: the
// remains of a failed request, which are deleted here, or a person's draft.
func clearDraft(client *sdk.Client, r adapter.Repository, number int, author string) error {
	drafts, err := reviewsBy(client, r, number, author, true)
	if err != nil {
		return err
	}
	for _, draft := range drafts {
		if draft.body != "" && draft.body != adapter.ReviewBody {
			return adapter.ErrPendingReview
		}
		for _, c := range draft.comments {
			if !strings.HasPrefix(c.Body, adapter.FindingMarker) {
				return adapter.ErrPendingReview
			}
		}
		if resp, err := client.DeletePullReview(r.Owner, r.Name, int64(number), draft.id); err != nil {
			return statusError(resp, err)
		}
	}
	return nil
}

func allReviews(client *sdk.Client, r adapter.Repository, number int) ([]*sdk.PullReview, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return client.ListPullReviews(r.Owner, r.Name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	}, func(review *sdk.PullReview) int64 { return review.ID })
}

type accountReview struct {
	id       int64
	body     string
	comments []adapter.Comment
}

// reviewsBy returns either author's pending reviews or the published ones.
func reviewsBy(client *sdk.Client, r adapter.Repository, number int, author string, pending bool) ([]accountReview, error) {
	all, err := allReviews(client, r, number)
	if err != nil {
		return nil, err
	}
	var reviews []accountReview
	for _, found := range all {
		if !strings.EqualFold(loginOf(found.Reviewer), author) || (found.State == sdk.ReviewStatePending) != pending {
			continue
		}
		comments, resp, err := client.ListPullReviewComments(r.Owner, r.Name, int64(number), found.ID)
		if err != nil {
			return nil, statusError(resp, err)
		}
		review := accountReview{id: found.ID, body: found.Body}
		for _, c := range comments {
			if c != nil {
				review.comments = append(review.comments, adapter.Comment{ID: c.ID, Author: loginOf(c.Reviewer), Body: c.Body})
			}
		}
		reviews = append(reviews, review)
	}
	return reviews, nil
}

// listAll reads pages until one brings nothing new. A server may cap the page
// size, and some routes answer every page with the whole list.
func listAll[T any](list func(sdk.ListOptions) ([]*T, *sdk.Response, error), id func(*T) int64) ([]*T, error) {
	var all []*T
	seen := map[int64]bool{}
	for i := range adapter.MaxPages {
		page, resp, err := list(sdk.ListOptions{Page: i + 1, PageSize: 50})
		if err != nil {
			return nil, statusError(resp, err)
		}
		before := len(all)
		for _, item := range page {
			if item != nil && !seen[id(item)] {
				seen[id(item)] = true
				all = append(all, item)
			}
		}
		if len(all) == before {
			return all, nil
		}
	}
	return nil, adapter.ErrEndlessList
}

func loginOf(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

// EditInlineComment uses the route that the conversation has too.
func (g *API) EditInlineComment(ctx context.Context, r adapter.Repository, number int, id int64, body string) error {
	return g.EditComment(ctx, r, number, id, body)
}
