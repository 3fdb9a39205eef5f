package gitlab

import (
	"cmp"
	"context"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"aes/internal/forge/adapter"
)

// Issue implements [adapter.API].
func (g *API) Issue(ctx context.Context, r adapter.Repository, number int) (adapter.Issue, error) {
	found, _, err := g.client.Issues.GetIssue(r.String(), int64(number), sdk.WithContext(ctx))
	if err != nil {
		return adapter.Issue{}, statusError(err)
	}
	return issueOf(found), nil
}

func issueOf(found *sdk.Issue) adapter.Issue {
	return adapter.Issue{
		Number: int(found.IID), URL: found.WebURL, Author: cmp.Or(found.Author, &sdk.IssueAuthor{}).Username, Title: found.Title, Body: found.Description,
		Labels: found.Labels, Open: found.State == "opened", Updated: timeOf(found.UpdatedAt),
	}
}

func timeOf(at *time.Time) time.Time { return *cmp.Or(at, &time.Time{}) }

// CreateIssue implements [adapter.API].
func (g *API) CreateIssue(ctx context.Context, r adapter.Repository, title, body string) (string, error) {
	issue, _, err := g.client.Issues.CreateIssue(r.String(), &sdk.CreateIssueOptions{Title: &title, Description: &body}, sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	return issue.WebURL, nil
}

// NewestIssues implements [adapter.API].
func (g *API) NewestIssues(ctx context.Context, r adapter.Repository) ([]adapter.Comment, error) {
	page, _, err := g.client.Issues.ListProjectIssues(r.String(), &sdk.ListProjectIssuesOptions{State: new("opened")}, sdk.WithContext(ctx))
	var notes []adapter.Comment
	for _, issue := range page {
		notes = append(notes, adapter.Comment{Title: issue.Title, Body: issue.Description, URL: issue.WebURL})
	}
	return notes, statusError(err)
}

// LabeledIssues implements [adapter.API].
func (g *API) LabeledIssues(ctx context.Context, r adapter.Repository, label string) ([]adapter.Issue, error) {
	found, err := listAll(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		opts := &sdk.ListProjectIssuesOptions{ListOptions: page, State: new("opened"), Labels: &sdk.LabelOptions{label}}
		return g.client.Issues.ListProjectIssues(r.String(), opts, sdk.WithContext(ctx))
	})
	var issues []adapter.Issue
	for _, issue := range found {
		issues = append(issues, issueOf(issue))
	}
	return issues, err
}

// Labelings implements [adapter.API].
func (g *API) Labelings(ctx context.Context, r adapter.Repository, number int, label string) ([]adapter.Event, error) {
	all, err := listAll(func(page sdk.ListOptions) ([]*sdk.LabelEvent, *sdk.Response, error) {
		return g.client.ResourceLabelEvents.ListIssueLabelEvents(r.String(), int64(number), &sdk.ListLabelEventsOptions{ListOptions: page}, sdk.WithContext(ctx))
	})
	var events []adapter.Event
	for _, e := range all {
		if e.Action == "add" && strings.EqualFold(e.Label.Name, label) {
			events = append(events, adapter.Event{By: e.User.Username, At: timeOf(e.CreatedAt)})
		}
	}
	return events, err
}

// Edits reads the notes in which GitLab records a change.
func (g *API) Edits(ctx context.Context, r adapter.Repository, issue adapter.Issue) ([]adapter.Event, error) {
	notes, err := g.issueNotes(ctx, r, issue.Number)
	var edits []adapter.Event
	for _, n := range notes {
		if n.System && (strings.Contains(n.Body, "changed the description") || strings.Contains(n.Body, "changed title")) {
			edits = append(edits, adapter.Event{By: n.Author.Username, At: timeOf(n.CreatedAt)})
		}
	}
	return edits, err
}

func (g *API) issueNotes(ctx context.Context, r adapter.Repository, number int) ([]*sdk.Note, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.Note, *sdk.Response, error) {
		return g.client.Notes.ListIssueNotes(r.String(), int64(number), &sdk.ListIssueNotesOptions{ListOptions: page, Sort: new("asc")}, sdk.WithContext(ctx))
	})
}

// Blockers implements [adapter.API].
func (g *API) Blockers(ctx context.Context, r adapter.Repository, number int) ([]string, error) {
	links, _, err := g.client.IssueLinks.ListIssueRelations(r.String(), int64(number), sdk.WithContext(ctx))
	var open []string
	for _, link := range links {
		if link != nil && link.LinkType == "is_blocked_by" && link.State == "opened" {
			open = append(open, link.WebURL)
		}
	}
	return open, statusError(err)
}

// IssueComments leaves out internal notes, which must not reach a pull request that more people can read.
func (g *API) IssueComments(ctx context.Context, r adapter.Repository, number int) ([]adapter.Comment, error) {
	notes, err := g.issueNotes(ctx, r, number)
	var comments []adapter.Comment
	for _, n := range notes {
		if !n.System && !n.Internal {
			comments = append(comments, adapter.Comment{ID: n.ID, Author: n.Author.Username, Body: n.Body, URL: g.noteURL(r, "issues", number, n.ID)})
		}
	}
	return comments, err
}

// AddIssueComment implements [adapter.API].
func (g *API) AddIssueComment(ctx context.Context, r adapter.Repository, number int, body string) (string, error) {
	n, _, err := g.client.Notes.CreateIssueNote(r.String(), int64(number), &sdk.CreateIssueNoteOptions{Body: &body}, sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	return g.noteURL(r, "issues", number, n.ID), nil
}

// EditIssueComment implements [adapter.API].
func (g *API) EditIssueComment(ctx context.Context, r adapter.Repository, number int, id int64, body string) error {
	_, _, err := g.client.Notes.UpdateIssueNote(r.String(), int64(number), id, &sdk.UpdateIssueNoteOptions{Body: &body}, sdk.WithContext(ctx))
	return statusError(err)
}
