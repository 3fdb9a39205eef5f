package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
)

// Issue implements [adapter.API].
func (g *API) Issue(ctx context.Context, r adapter.Repository, number int) (adapter.Issue, error) {
	var found sdk.Issue
	err := g.get(ctx, r, fmt.Sprint("issues/", number), &found)
	return issueOf(&found), err
}

func issueOf(found *sdk.Issue) adapter.Issue {
	issue := adapter.Issue{
		Number: int(found.Index), URL: found.HTMLURL, Author: loginOf(found.Poster), Title: found.Title, Body: found.Body,
		Open: found.State == sdk.StateOpen, Updated: found.Updated, IsPull: found.PullRequest != nil,
	}
	for _, label := range found.Labels {
		if label != nil {
			issue.Labels = append(issue.Labels, label.Name)
		}
	}
	return issue
}

// CreateIssue implements [adapter.API].
func (g *API) CreateIssue(ctx context.Context, r adapter.Repository, title, body string) (string, error) {
	client, err := g.client(ctx)
	if err != nil {
		return "", err
	}
	issue, resp, err := client.CreateIssue(r.Owner, r.Name, sdk.CreateIssueOption{Title: title, Body: body})
	if err != nil {
		return "", statusError(resp, err)
	}
	return issue.HTMLURL, nil
}

// NewestIssues implements [adapter.API].
func (g *API) NewestIssues(ctx context.Context, r adapter.Repository) ([]adapter.Comment, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	page, resp, err := client.ListRepoIssues(r.Owner, r.Name, sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue})
	var notes []adapter.Comment
	for _, issue := range page {
		if issue != nil {
			notes = append(notes, adapter.Comment{Title: issue.Title, Body: issue.Body, URL: issue.HTMLURL})
		}
	}
	return notes, statusError(resp, err)
}

// LabeledIssues returns every open issue if the label does not exist, as Gitea does.
func (g *API) LabeledIssues(ctx context.Context, r adapter.Repository, label string) ([]adapter.Issue, error) {
	found, err := g.listIssues(ctx, r, "issues?state=open&type=issues&labels="+url.QueryEscape(label)+"&")
	var issues []adapter.Issue
	for _, issue := range found {
		issues = append(issues, issueOf(issue))
	}
	return issues, err
}

func (g *API) listIssues(ctx context.Context, r adapter.Repository, route string) ([]*sdk.Issue, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		var found []*sdk.Issue
		err := g.get(ctx, r, route+pageQuery(page), &found)
		return found, nil, err
	}, func(issue *sdk.Issue) int64 { return issue.ID })
}

// timelineEntry stands in for the SDK's type, which takes the label for a list.
type timelineEntry struct {
	ID      int64
	Type    string
	Body    string // "1" if the label was added
	User    *sdk.User
	Label   sdk.Label
	Created time.Time `json:"created_at"`
}

// Labelings reads the timeline unpaged: Gitea drops hidden entries after paging, so an empty page is no end.
func (g *API) Labelings(ctx context.Context, r adapter.Repository, number int, label string) ([]adapter.Event, error) {
	var timeline []timelineEntry
	err := g.get(ctx, r, fmt.Sprintf("issues/%d/timeline", number), &timeline)
	var events []adapter.Event
	for _, entry := range timeline {
		if entry.Type == "label" && entry.Body == "1" && strings.EqualFold(entry.Label.Name, label) {
			events = append(events, adapter.Event{By: loginOf(entry.User), At: entry.Created})
		}
	}
	return events, err
}

// Edits has only the last update to go by, since the API gives no history of an issue's text.
func (*API) Edits(_ context.Context, _ adapter.Repository, issue adapter.Issue) ([]adapter.Event, error) {
	return []adapter.Event{{At: issue.Updated}}, nil
}

// Blockers implements [adapter.API].
func (g *API) Blockers(ctx context.Context, r adapter.Repository, number int) ([]string, error) {
	blockers, err := g.listIssues(ctx, r, fmt.Sprintf("issues/%d/dependencies?", number))
	if adapter.Withheld(err) { // the repository has turned dependencies off
		return nil, nil
	}
	var open []string
	for _, blocker := range blockers {
		if blocker.State == sdk.StateOpen {
			open = append(open, cmp.Or(blocker.HTMLURL, "a hidden issue"))
		}
	}
	return open, err
}

// IssueComments uses the route that a pull request's conversation has too.
func (g *API) IssueComments(ctx context.Context, r adapter.Repository, number int) ([]adapter.Comment, error) {
	return g.Comments(ctx, r, number)
}

// AddIssueComment implements [adapter.API].
func (g *API) AddIssueComment(ctx context.Context, r adapter.Repository, number int, body string) (string, error) {
	return g.AddComment(ctx, r, number, body)
}

// EditIssueComment implements [adapter.API].
func (g *API) EditIssueComment(ctx context.Context, r adapter.Repository, number int, id int64, body string) error {
	return g.EditComment(ctx, r, number, id, body)
}
