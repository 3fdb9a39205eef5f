package gitea

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
)

// Remarks implements [adapter.API].
func (g *API) Remarks(ctx context.Context, r adapter.Repository, number int) ([]adapter.RawRemark, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	conversation, err := conversationOf(client, r, number)
	if err != nil {
		return nil, err
	}
	var all []adapter.RawRemark
	for _, c := range conversation {
		all = append(all, remarkOf("comment", c.ID, c.Poster, c.Body, c.HTMLURL, c.Created))
	}
	reviews, err := allReviews(client, r, number)
	if err != nil {
		return nil, err
	}
	var inline []*sdk.PullReviewComment
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		found := remarkOf("review", review.ID, review.Reviewer, review.Body, review.HTMLURL, review.Submitted)
		found.Closed = review.Dismissed || review.State == sdk.ReviewStateApproved
		all = append(all, found)
		if review.CodeCommentsCount == 0 {
			continue
		}
		comments, resp, err := client.ListPullReviewComments(r.Owner, r.Name, int64(number), review.ID)
		if err != nil {
			return nil, statusError(resp, err)
		}
		inline = append(inline, slices.DeleteFunc(comments, func(c *sdk.PullReviewComment) bool { return c == nil })...)
	}
	return append(all, inThreads(inline)...), nil
}

// inThreads groups inline comments. A thread is one review's comments on one line, and
// only its first is marked as resolved. A command to aes joins the line's last thread
// from any review, because the API has no other way to reply.
func inThreads(inline []*sdk.PullReviewComment) []adapter.RawRemark {
	slices.SortFunc(inline, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	var all []adapter.RawRemark
	byReview := map[string]*sdk.PullReviewComment{}
	byLine := map[string]*sdk.PullReviewComment{}
	for _, c := range inline {
		line := fmt.Sprint(c.LineNum, c.OldLineNum, " ", c.Path)
		inReview := fmt.Sprint(c.ReviewID, " ", line)
		first := cmp.Or(byReview[inReview], c)
		if first == c && strings.HasPrefix(c.Body, "/aes ") {
			first = cmp.Or(byLine[line], c)
		}
		byReview[inReview] = first
		byLine[line] = first

		found := remarkOf("inline", c.ID, c.Reviewer, c.Body, c.HTMLURL, c.Created)
		found.Path = c.Path
		found.Line = int(cmp.Or(c.LineNum, c.OldLineNum))
		found.Thread = strconv.FormatInt(first.ID, 10)
		found.Closed = first.Resolver != nil
		found.ResolvedBy = loginOf(first.Resolver)
		if strings.HasPrefix(c.Body, adapter.FindingMarker) { // two findings on one line are still two
			found.Thread = strconv.FormatInt(c.ID, 10)
		}
		all = append(all, found)
	}
	return all
}

// actionsUser is the id of the account that Actions writes as.
const actionsUser = -2

func remarkOf(kind string, id int64, author *sdk.User, body, url string, at time.Time) adapter.RawRemark {
	return adapter.RawRemark{
		Remark: adapter.Remark{ID: fmt.Sprint(kind, "-", id), Author: loginOf(author), Body: body, URL: url},
		At:     at, CommentID: id, Bot: author != nil && author.ID == actionsUser,
	}
}

// ReplyInThread has no route in Gitea 1.25 or Forgejo.
func (g *API) ReplyInThread(context.Context, adapter.Repository, int, string, string) error {
	return adapter.ErrNoThread
}

// ResolveThread needs Gitea 1.26. Older ones, and Forgejo, lack the route.
func (g *API) ResolveThread(ctx context.Context, r adapter.Repository, _ int, thread string) error {
	err := g.send(ctx, http.MethodPost, r, "pulls/comments/"+url.PathEscape(thread)+"/resolve", nil, io.Discard)
	if adapter.StatusOf(err) == http.StatusMethodNotAllowed {
		return adapter.ErrNoThread
	}
	return err
}

// CanWrite implements [adapter.API].
func (g *API) CanWrite(ctx context.Context, r adapter.Repository, login string) (bool, error) {
	client, err := g.client(ctx)
	if err != nil {
		return false, err
	}
	found, resp, err := client.CollaboratorPermission(r.Owner, r.Name, login)
	writes := found != nil && mayPush(found.Permission)
	// Gitea tells only a repository's administrators about others, and leaves out a team's right to write code.
	err = statusError(resp, err)
	if err == nil && !writes || adapter.StatusOf(err) == http.StatusForbidden {
		writes, err = g.listedAsWriter(ctx, client, r, login)
	}
	if adapter.Withheld(err) {
		return false, nil
	}
	return writes, err
}

// listedAsWriter goes by who can be assigned, which in a person's repository is
// who can write. An organisation's also lists readers, so there a team must vouch.
func (g *API) listedAsWriter(ctx context.Context, client *sdk.Client, r adapter.Repository, login string) (bool, error) {
	var teams []struct {
		ID         int64
		Permission sdk.AccessMode
		Units      map[string]sdk.AccessMode `json:"units_map"`
	}
	err := g.get(ctx, r, "teams", &teams)
	if adapter.StatusOf(err) == http.StatusMethodNotAllowed { // the owner is a person
		users, resp, err := client.GetAssignees(r.Owner, r.Name)
		return slices.ContainsFunc(users, func(u *sdk.User) bool { return strings.EqualFold(loginOf(u), login) }), statusError(resp, err)
	}
	for _, team := range teams {
		if mayPush(cmp.Or(team.Units["repo.code"], team.Permission)) {
			_, resp, err := client.GetTeamMember(team.ID, login)
			err = statusError(resp, err)
			if !adapter.Withheld(err) {
				return err == nil, err
			}
		}
	}
	return false, err
}

func mayPush(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}
