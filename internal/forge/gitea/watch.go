package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
)

// AddLabels implements [adapter.API].
func (g *API) AddLabels(ctx context.Context, r adapter.Repository, number int, labels []string) error {
	// Gitea takes names, an organisation's labels too, and passes over one that it does not know.
	body, err := json.Marshal(map[string][]string{"labels": labels})
	if err != nil {
		return err
	}
	var reply bytes.Buffer
	if err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("issues/%d/labels", number), bytes.NewReader(body), &reply); err != nil {
		return err
	}
	var set []sdk.Label
	if err := json.Unmarshal(reply.Bytes(), &set); err != nil {
		return err
	}
	for _, name := range labels {
		if !slices.ContainsFunc(set, func(l sdk.Label) bool { return strings.EqualFold(l.Name, name) }) {
			return adapter.ErrNoLabel
		}
	}
	return nil
}

// RequestReview implements [adapter.API].
func (g *API) RequestReview(ctx context.Context, r adapter.Repository, number int, logins []string) error {
	client, err := g.client(ctx)
	if err != nil {
		return err
	}
	people, teams := adapter.SplitTeams(logins)
	return statusError(client.CreateReviewRequests(r.Owner, r.Name, int64(number), sdk.PullReviewRequestOptions{Reviewers: people, TeamReviewers: teams}))
}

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
	// A thread is one review's comments on one line, and only the first is marked as resolved.
	slices.SortFunc(inline, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	resolved := map[string]bool{}
	for _, c := range inline {
		thread := fmt.Sprint(c.ReviewID, c.LineNum, c.OldLineNum, " ", c.Path)
		resolved[thread] = resolved[thread] || c.Resolver != nil
		found := remarkOf("inline", c.ID, c.Reviewer, c.Body, c.HTMLURL, c.Created)
		found.Path = c.Path
		found.Line = int(cmp.Or(c.LineNum, c.OldLineNum))
		found.Closed = resolved[thread]
		all = append(all, found)
	}
	return all, nil
}

func remarkOf(kind string, id int64, author *sdk.User, body, url string, at time.Time) adapter.RawRemark {
	return adapter.RawRemark{
		Remark: adapter.Remark{ID: fmt.Sprint(kind, "-", id), Author: loginOf(author), Body: body, URL: url},
		// The accounts of Actions and of deleted users have ids below zero.
		At: at, Bot: author != nil && author.ID < 0,
	}
}

// ReplyInThread is never needed: Gitea 1.25 has no route for it, so its remarks name no thread.
func (g *API) ReplyInThread(context.Context, adapter.Repository, int, string, string) error {
	return adapter.ErrNoThread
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

// Awaiting implements [adapter.API].
func (g *API) Awaiting(ctx context.Context, r adapter.Repository, pull adapter.Change) (string, error) {
	client, err := g.client(ctx)
	if err != nil {
		return "", err
	}
	reviews, err := allReviews(client, r, pull.Number)
	if err != nil {
		return "", err
	}
	slices.SortFunc(reviews, func(a, b *sdk.PullReview) int { return cmp.Compare(b.ID, a.ID) })
	decided := map[string]bool{}
	var asked string
	var approvals int64
	for _, review := range reviews {
		who := loginOf(review.Reviewer)
		if review.ReviewerTeam != nil {
			who = r.Owner + "/" + review.ReviewerTeam.Name
		}
		if decided[who] || review.State == sdk.ReviewStateComment || review.State == sdk.ReviewStatePending {
			continue
		}
		decided[who] = true
		// A review is official if its author may approve.
		counts := review.Official && !review.Dismissed
		switch {
		case review.State == sdk.ReviewStateRequestReview:
			asked = adapter.ReviewRequested(who)
		case review.State == sdk.ReviewStateRequestChanges && counts:
			return adapter.ChangesRequested(who), nil
		case review.State == sdk.ReviewStateApproved && counts:
			approvals++
		}
	}
	if asked != "" {
		return asked, nil
	}
	base, err := g.branch(ctx, r, pull.Base)
	if approvals < base.RequiredApprovals {
		return adapter.MissingReview, nil
	}
	return "", err
}

// Merge tries for about eight seconds while Gitea still checks the last push for conflicts.
func (g *API) Merge(ctx context.Context, r adapter.Repository, number int, head, method string) error {
	body, err := json.Marshal(sdk.MergePullRequestOption{Style: sdk.MergeStyle(method), HeadCommitId: head})
	if err != nil {
		return err
	}
	return retry.Briefly(ctx, func() (bool, error) {
		err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("pulls/%d/merge", number), bytes.NewReader(body), io.Discard)
		if adapter.StatusOf(err) != http.StatusMethodNotAllowed || !strings.Contains(err.Error(), "try again later") {
			return true, err
		}
		return false, &adapter.StatusError{Status: http.StatusMethodNotAllowed, Message: "it conflicts with its base, or Gitea is still checking that"}
	})
}
