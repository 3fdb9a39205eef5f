package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

// Issue implements [adapter.API].
func (g *API) Issue(ctx context.Context, r adapter.Repository, number int) (adapter.Issue, error) {
	found, _, err := g.client.Issues.Get(ctx, r.Owner, r.Name, number)
	return issueOf(found), statusError(err)
}

func issueOf(found *sdk.Issue) adapter.Issue {
	issue := adapter.Issue{
		Number: found.GetNumber(), URL: found.GetHTMLURL(), Author: found.GetUser().GetLogin(), Title: found.GetTitle(), Body: found.GetBody(),
		Open: found.GetState() == "open", Updated: found.GetUpdatedAt().Time, IsPull: found.GetPullRequestLinks() != nil,
	}
	for _, label := range found.GetLabels() {
		issue.Labels = append(issue.Labels, label.GetName())
	}
	return issue
}

// CreateIssue implements [adapter.API].
func (g *API) CreateIssue(ctx context.Context, r adapter.Repository, title, body string) (string, error) {
	issue, _, err := g.client.Issues.Create(ctx, r.Owner, r.Name, sdk.CreateIssueRequest{Title: title, Body: &body})
	return issue.GetHTMLURL(), statusError(err)
}

// NewestIssues implements [adapter.API].
func (g *API) NewestIssues(ctx context.Context, r adapter.Repository) ([]adapter.Comment, error) {
	page, _, err := g.client.Issues.ListByRepo(ctx, r.Owner, r.Name, nil)
	var notes []adapter.Comment
	for _, issue := range page {
		notes = append(notes, adapter.Comment{Title: issue.GetTitle(), Body: issue.GetBody(), URL: issue.GetHTMLURL()})
	}
	return notes, statusError(err)
}

// LabeledIssues implements [adapter.API].
func (g *API) LabeledIssues(ctx context.Context, r adapter.Repository, label string) ([]adapter.Issue, error) {
	found, err := listAll(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return g.client.Issues.ListByRepo(ctx, r.Owner, r.Name, &sdk.IssueListByRepoOptions{Labels: []string{label}, ListOptions: page})
	})
	var issues []adapter.Issue
	for _, issue := range found {
		issues = append(issues, issueOf(issue))
	}
	return issues, err
}

// Labelings implements [adapter.API].
func (g *API) Labelings(ctx context.Context, r adapter.Repository, number int, label string) ([]adapter.Event, error) {
	return g.events(ctx, r, number, func(e *sdk.IssueEvent) bool {
		return e.GetEvent() == "labeled" && strings.EqualFold(e.GetLabel().GetName(), label)
	})
}

func (g *API) events(ctx context.Context, r adapter.Repository, number int, wanted func(*sdk.IssueEvent) bool) ([]adapter.Event, error) {
	all, err := listAll(func(page sdk.ListOptions) ([]*sdk.IssueEvent, *sdk.Response, error) {
		return g.client.Issues.ListIssueEvents(ctx, r.Owner, r.Name, number, &page)
	})
	var events []adapter.Event
	for _, e := range all {
		if wanted(e) {
			events = append(events, adapter.Event{By: e.GetActor().GetLogin(), At: e.GetCreatedAt().Time})
		}
	}
	return events, err
}

const editsQuery = `{repository(owner:%q,name:%q){issue(number:%d){` +
	`lastEditedAt editor{login} userContentEdits(first:100){nodes{editedAt editor{login}}}}}}`

// Edits asks GraphQL about the text, once for each version of the issue.
func (g *API) Edits(ctx context.Context, r adapter.Repository, issue adapter.Issue) ([]adapter.Event, error) {
	edits, err := g.events(ctx, r, issue.Number, func(e *sdk.IssueEvent) bool { return e.GetEvent() == "renamed" })
	if err != nil {
		return nil, err
	}
	version := sha256.Sum256(fmt.Append(nil, issue.URL, issue.Updated, issue.Body))
	if known, ok := g.edits.Load(version); ok {
		return append(edits, known.([]adapter.Event)...), nil
	}
	var data struct {
		Repository struct {
			Issue *struct {
				LastEditedAt time.Time
				Editor       struct{ Login string }
				// UserContentEdits has the earlier edits, which the last would otherwise hide.
				UserContentEdits struct {
					Nodes []struct {
						EditedAt time.Time
						Editor   struct{ Login string }
					}
				}
			}
		}
	}
	err = g.graph(ctx, fmt.Sprintf(editsQuery, r.Owner, r.Name, issue.Number), &data)
	if err != nil && !adapter.Withheld(err) {
		return nil, err
	}
	ofText := []adapter.Event{{At: issue.Updated}}
	found := data.Repository.Issue
	if found != nil {
		ofText = []adapter.Event{{By: found.Editor.Login, At: found.LastEditedAt}}
		for _, edit := range found.UserContentEdits.Nodes {
			ofText = append(ofText, adapter.Event{By: edit.Editor.Login, At: edit.EditedAt})
		}
	}
	g.edits.Store(version, ofText)
	return append(edits, ofText...), nil
}

// Blockers implements [adapter.API].
func (g *API) Blockers(ctx context.Context, r adapter.Repository, number int) ([]string, error) {
	var open []string
	err := g.unlessRefused("dependencies", func() error {
		blockers, err := listAll(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
			return g.client.Issues.ListBlockedBy(ctx, r.Owner, r.Name, int64(number), &page)
		})
		for _, blocker := range blockers {
			if blocker.GetState() == "open" {
				open = append(open, blocker.GetHTMLURL())
			}
		}
		return err
	})
	if adapter.Withheld(err) { // an older GitHub Enterprise has no dependencies
		return nil, nil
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
