package forge

import (
	"context"
	"strings"

	"code.gitea.io/sdk/gitea"
)

func (g *giteaAPI) change(ctx context.Context, r repository, number int) (Change, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return Change{}, err
	}
	pr, resp, err := sdk.GetPullRequest(r.owner, r.name, int64(number))
	if err != nil || pr.Base == nil || pr.Head == nil {
		return Change{}, giteaError(resp, err)
	}
	change := Change{Pull: giteaPull(pr), Base: pr.Base.Name, BaseSHA: pr.Base.Sha, HeadSHA: pr.Head.Sha, Draft: pr.Draft}
	// Gitea names the base branch's tip, which after a merge contains the head.
	if pr.HasMerged || change.BaseSHA == "" {
		change.BaseSHA = pr.MergeBase
	}
	return change, nil
}

func (g *giteaAPI) self(ctx context.Context) (string, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return "", err
	}
	user, resp, err := sdk.GetMyUserInfo()
	return giteaLogin(user), giteaError(resp, err)
}

func (g *giteaAPI) comments(ctx context.Context, r repository, number int) ([]note, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	all, err := giteaConversation(sdk, r, number)
	var notes []note
	for _, c := range all {
		notes = append(notes, note{id: c.ID, author: giteaLogin(c.Poster), body: c.Body, url: c.HTMLURL})
	}
	return notes, err
}

func giteaConversation(sdk *gitea.Client, r repository, number int) ([]*gitea.Comment, error) {
	return giteaList(func(page gitea.ListOptions) ([]*gitea.Comment, *gitea.Response, error) {
		return sdk.ListIssueComments(r.owner, r.name, int64(number), gitea.ListIssueCommentOptions{ListOptions: page})
	}, func(c *gitea.Comment) int64 { return c.ID })
}

func (g *giteaAPI) addComment(ctx context.Context, r repository, number int, body string) (string, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return "", err
	}
	c, resp, err := sdk.CreateIssueComment(r.owner, r.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	if err != nil {
		return "", giteaError(resp, err)
	}
	return c.HTMLURL, nil
}

func (g *giteaAPI) editComment(ctx context.Context, r repository, _ int, id int64, body string) error {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return err
	}
	_, resp, err := sdk.EditIssueComment(r.owner, r.name, id, gitea.EditIssueCommentOption{Body: body})
	return giteaError(resp, err)
}

func (g *giteaAPI) inlineComments(ctx context.Context, r repository, number int, author string) ([]note, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	reviews, err := giteaReviews(sdk, r, number, author, false)
	var notes []note
	for _, review := range reviews {
		notes = append(notes, review.comments...)
	}
	return notes, err
}

func (g *giteaAPI) review(ctx context.Context, r repository, pull Change, author string, comments []Inline) error {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return err
	}
	if err := clearDraft(sdk, r, pull.Number, author); err != nil {
		return err
	}
	review := gitea.CreatePullReviewOptions{State: gitea.ReviewStateComment, CommitID: pull.HeadSHA, Body: reviewBody}
	for _, c := range comments {
		// Despite their names in the API, both "positions" are lines of the file.
		comment := gitea.CreatePullReviewComment{Path: c.Path, Body: c.Body, NewLineNum: int64(c.Line)}
		if c.Old {
			comment.OldLineNum, comment.NewLineNum = comment.NewLineNum, 0
		}
		review.Comments = append(review.Comments, comment)
	}
	_, resp, err := sdk.CreatePullReview(r.owner, r.name, int64(pull.Number), review)
	return giteaError(resp, err)
}

// clearDraft makes way for a review. Gitea adds comments one by one to the
// account's pending review and then publishes that, with whatever it held: the
// remains of a failed request, which are deleted here, or a person's draft.
func clearDraft(sdk *gitea.Client, r repository, number int, author string) error {
	drafts, err := giteaReviews(sdk, r, number, author, true)
	if err != nil {
		return err
	}
	for _, draft := range drafts {
		if draft.body != "" && draft.body != reviewBody {
			return errDraft
		}
		for _, c := range draft.comments {
			if _, ours := recordOf(c.body); !ours {
				return errDraft
			}
		}
		if resp, err := sdk.DeletePullReview(r.owner, r.name, int64(number), draft.id); err != nil {
			return giteaError(resp, err)
		}
	}
	return nil
}

func giteaAllReviews(sdk *gitea.Client, r repository, number int) ([]*gitea.PullReview, error) {
	return giteaList(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return sdk.ListPullReviews(r.owner, r.name, int64(number), gitea.ListPullReviewsOptions{ListOptions: page})
	}, func(review *gitea.PullReview) int64 { return review.ID })
}

type giteaReview struct {
	id       int64
	body     string
	comments []note
}

// giteaReviews returns either author's pending reviews or the published ones.
func giteaReviews(sdk *gitea.Client, r repository, number int, author string, pending bool) ([]giteaReview, error) {
	all, err := giteaAllReviews(sdk, r, number)
	if err != nil {
		return nil, err
	}
	var reviews []giteaReview
	for _, found := range all {
		if !strings.EqualFold(giteaLogin(found.Reviewer), author) || (found.State == gitea.ReviewStatePending) != pending {
			continue
		}
		comments, resp, err := sdk.ListPullReviewComments(r.owner, r.name, int64(number), found.ID)
		if err != nil {
			return nil, giteaError(resp, err)
		}
		review := giteaReview{id: found.ID, body: found.Body}
		for _, c := range comments {
			if c != nil {
				review.comments = append(review.comments, note{id: c.ID, author: giteaLogin(c.Reviewer), body: c.Body})
			}
		}
		reviews = append(reviews, review)
	}
	return reviews, nil
}

func (g *giteaAPI) addIssue(ctx context.Context, r repository, title, body string) (string, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return "", err
	}
	issue, resp, err := sdk.CreateIssue(r.owner, r.name, gitea.CreateIssueOption{Title: title, Body: body})
	if err != nil {
		return "", giteaError(resp, err)
	}
	return issue.HTMLURL, nil
}

func (g *giteaAPI) newestIssues(ctx context.Context, r repository) ([]note, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	page, resp, err := sdk.ListRepoIssues(r.owner, r.name, gitea.ListIssueOption{State: gitea.StateOpen, Type: gitea.IssueTypeIssue})
	var notes []note
	for _, issue := range page {
		if issue != nil {
			notes = append(notes, note{title: issue.Title, body: issue.Body, url: issue.HTMLURL})
		}
	}
	return notes, giteaError(resp, err)
}

// giteaList reads pages until one brings nothing new. A server may cap the page
// size, and some routes answer every page with the whole list.
func giteaList[T any](list func(gitea.ListOptions) ([]*T, *gitea.Response, error), id func(*T) int64) ([]*T, error) {
	var all []*T
	seen := map[int64]bool{}
	for i := range maxPages {
		page, resp, err := list(gitea.ListOptions{Page: i + 1, PageSize: 50})
		if err != nil {
			return nil, giteaError(resp, err)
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
	return nil, errEndlessList
}

func giteaLogin(user *gitea.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
