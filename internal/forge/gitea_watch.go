package forge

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

	"code.gitea.io/sdk/gitea"
)

func (g *giteaAPI) label(ctx context.Context, r repository, number int, labels []string) error {
	// Gitea takes names, an organisation's labels too, and passes over one that it does not know.
	body, err := json.Marshal(map[string][]string{"labels": labels})
	if err != nil {
		return err
	}
	var reply bytes.Buffer
	if err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("issues/%d/labels", number), bytes.NewReader(body), &reply); err != nil {
		return err
	}
	var set []gitea.Label
	if err := json.Unmarshal(reply.Bytes(), &set); err != nil {
		return err
	}
	for _, name := range labels {
		if !slices.ContainsFunc(set, func(l gitea.Label) bool { return strings.EqualFold(l.Name, name) }) {
			return errNoLabel
		}
	}
	return nil
}

func (g *giteaAPI) askReview(ctx context.Context, r repository, number int, logins []string) error {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return err
	}
	people, teams := peopleAndTeams(logins)
	return giteaError(sdk.CreateReviewRequests(r.owner, r.name, int64(number), gitea.PullReviewRequestOptions{Reviewers: people, TeamReviewers: teams}))
}

func (g *giteaAPI) remarks(ctx context.Context, r repository, number int) ([]remark, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	conversation, err := giteaConversation(sdk, r, number)
	if err != nil {
		return nil, err
	}
	var all []remark
	for _, c := range conversation {
		all = append(all, giteaRemark("comment", c.ID, c.Poster, c.Body, c.HTMLURL, c.Created))
	}
	reviews, err := giteaAllReviews(sdk, r, number)
	if err != nil {
		return nil, err
	}
	var inline []*gitea.PullReviewComment
	for _, review := range reviews {
		if review.State == gitea.ReviewStatePending || review.State == gitea.ReviewStateRequestReview {
			continue
		}
		found := giteaRemark("review", review.ID, review.Reviewer, review.Body, review.HTMLURL, review.Submitted)
		found.settled = review.Dismissed || review.State == gitea.ReviewStateApproved
		if all = append(all, found); review.CodeCommentsCount == 0 {
			continue
		}
		comments, resp, err := sdk.ListPullReviewComments(r.owner, r.name, int64(number), review.ID)
		if err != nil {
			return nil, giteaError(resp, err)
		}
		inline = append(inline, slices.DeleteFunc(comments, func(c *gitea.PullReviewComment) bool { return c == nil })...)
	}
	// A thread is one review's comments on one line, and only the first is marked as resolved.
	slices.SortFunc(inline, func(a, b *gitea.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	resolved := map[string]bool{}
	for _, c := range inline {
		thread := fmt.Sprint(c.ReviewID, c.LineNum, c.OldLineNum, " ", c.Path)
		resolved[thread] = resolved[thread] || c.Resolver != nil
		found := giteaRemark("inline", c.ID, c.Reviewer, c.Body, c.HTMLURL, c.Created)
		found.Path, found.Line, found.settled = c.Path, int(cmp.Or(c.LineNum, c.OldLineNum)), resolved[thread]
		all = append(all, found)
	}
	return all, nil
}

func giteaRemark(kind string, id int64, author *gitea.User, body, url string, at time.Time) remark {
	return remark{
		Remark: Remark{ID: fmt.Sprint(kind, "-", id), Author: giteaLogin(author), Body: body, URL: url},
		// The accounts of Actions and of deleted users have ids below zero.
		at: at, bot: author != nil && author.ID < 0,
	}
}

// replyInThread is never needed: Gitea 1.25 has no route for it, so its remarks name no thread.
func (g *giteaAPI) replyInThread(context.Context, repository, int, string, string) error {
	return errNoThread
}

func (g *giteaAPI) canWrite(ctx context.Context, r repository, login string) (bool, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return false, err
	}
	found, resp, err := sdk.CollaboratorPermission(r.owner, r.name, login)
	writes := found != nil && mayPush(found.Permission)
	// Gitea tells only a repository's administrators about others, and leaves out a team's right to write code.
	if err = giteaError(resp, err); err == nil && !writes || statusOf(err) == http.StatusForbidden {
		writes, err = g.listedAsWriter(ctx, sdk, r, login)
	}
	if withheld(err) {
		return false, nil
	}
	return writes, err
}

// listedAsWriter goes by who can be assigned, which in a person's repository is
// who can write. An organisation's also lists readers, so there a team must vouch.
func (g *giteaAPI) listedAsWriter(ctx context.Context, sdk *gitea.Client, r repository, login string) (bool, error) {
	var teams []struct {
		ID         int64
		Permission gitea.AccessMode
		Units      map[string]gitea.AccessMode `json:"units_map"`
	}
	err := g.get(ctx, r, "teams", &teams)
	if statusOf(err) == http.StatusMethodNotAllowed { // the owner is a person
		users, resp, err := sdk.GetAssignees(r.owner, r.name)
		return slices.ContainsFunc(users, func(u *gitea.User) bool { return strings.EqualFold(giteaLogin(u), login) }), giteaError(resp, err)
	}
	for _, team := range teams {
		if mayPush(cmp.Or(team.Units["repo.code"], team.Permission)) {
			_, resp, err := sdk.GetTeamMember(team.ID, login)
			if err = giteaError(resp, err); !withheld(err) {
				return err == nil, err
			}
		}
	}
	return false, err
}

func mayPush(mode gitea.AccessMode) bool {
	return mode == gitea.AccessModeWrite || mode == gitea.AccessModeAdmin || mode == gitea.AccessModeOwner
}

func (g *giteaAPI) awaiting(ctx context.Context, r repository, pull Change) (string, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return "", err
	}
	reviews, err := giteaAllReviews(sdk, r, pull.Number)
	if err != nil {
		return "", err
	}
	slices.SortFunc(reviews, func(a, b *gitea.PullReview) int { return cmp.Compare(b.ID, a.ID) })
	decided, asked, approvals := map[string]bool{}, "", int64(0)
	for _, review := range reviews {
		who := giteaLogin(review.Reviewer)
		if review.ReviewerTeam != nil {
			who = r.owner + "/" + review.ReviewerTeam.Name
		}
		if decided[who] || review.State == gitea.ReviewStateComment || review.State == gitea.ReviewStatePending {
			continue
		}
		decided[who] = true
		// A review is official if its author may approve.
		switch counts := review.Official && !review.Dismissed; {
		case review.State == gitea.ReviewStateRequestReview:
			asked = reviewAsked(who)
		case review.State == gitea.ReviewStateRequestChanges && counts:
			return changesAsked(who), nil
		case review.State == gitea.ReviewStateApproved && counts:
			approvals++
		}
	}
	if asked != "" {
		return asked, nil
	}
	base, err := g.branch(ctx, r, pull.Base)
	if approvals < base.RequiredApprovals {
		return missingReview, nil
	}
	return "", err
}

// merge tries for about eight seconds while Gitea still checks the last push for conflicts.
func (g *giteaAPI) merge(ctx context.Context, r repository, number int, head, method string) error {
	body, err := json.Marshal(gitea.MergePullRequestOption{Style: gitea.MergeStyle(method), HeadCommitId: head})
	if err != nil {
		return err
	}
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("pulls/%d/merge", number), bytes.NewReader(body), io.Discard)
		if statusOf(err) != http.StatusMethodNotAllowed || !strings.Contains(err.Error(), "try again later") {
			return err
		}
		if pause > 4*time.Second {
			return &statusError{status: http.StatusMethodNotAllowed, message: "it conflicts with its base, or Gitea is still checking that"}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}
