package testkit

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Tracker keeps the issues of a stand-in's repositories. Its methods that take a
// testing.TB act as a person would on the forge's pages.
type Tracker struct {
	// First is the number of each repository's first issue.
	First int
	// Address returns an issue's address.
	Address func(repo string, number int) string

	mu     sync.Mutex
	issues map[string][]*TrackedIssue
	ticks  int64
}

// TrackedIssue is an issue with its history.
type TrackedIssue struct {
	Issue
	Number    int
	Author    string
	Closed    bool
	Labels    []string
	Updated   time.Time
	Events    []IssueEvent
	BlockedBy []int
}

// The kinds of IssueEvent.
const (
	Labeled   = "labeled"
	Unlabeled = "unlabeled"
	Edited    = "edited"
	Commented = "commented"
)

// IssueEvent is something that was done to an issue.
type IssueEvent struct {
	// ID is unique on the server, and above that of any comment on a pull request.
	ID   int64
	Kind string
	By   string
	At   time.Time
	// Text is the label, or the comment's body.
	Text string
}

// EventsOf returns the issue's events of some kinds, oldest first.
func (i TrackedIssue) EventsOf(kinds ...string) []IssueEvent {
	return slices.DeleteFunc(slices.Clone(i.Events), func(e IssueEvent) bool { return !slices.Contains(kinds, e.Kind) })
}

// tick moves the tracker's clock on by a minute.
func (k *Tracker) tick() time.Time {
	k.ticks++
	return time.Unix(60*k.ticks, 0).UTC()
}

// OpenIssue opens an issue and returns its number.
func (k *Tracker) OpenIssue(_ testing.TB, repo, by, title, body string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.issues == nil {
		k.issues = map[string][]*TrackedIssue{}
	}
	number := k.First + len(k.issues[repo])
	issue := &TrackedIssue{Issue: Issue{k.Address(repo, number), title, body}, Number: number, Author: by, Updated: k.tick()}
	k.issues[repo] = append(k.issues[repo], issue)
	return number
}

// change records an event on an issue, and returns the event's id.
func (k *Tracker) change(t testing.TB, repo string, number int, event IssueEvent, edit func(*TrackedIssue)) int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	if number < k.First || number-k.First >= len(k.issues[repo]) {
		t.Errorf("%s has no issue #%d", repo, number)
		return 0
	}
	issue := k.issues[repo][number-k.First]
	issue.Updated = k.tick()
	event.ID = 1_000_000 + k.ticks
	event.At = issue.Updated
	issue.Events = append(issue.Events, event)
	edit(issue)
	return event.ID
}

// LabelIssue puts a label on an issue.
func (k *Tracker) LabelIssue(t testing.TB, repo string, number int, by, label string) {
	k.change(t, repo, number, IssueEvent{Kind: Labeled, By: by, Text: label}, func(i *TrackedIssue) { i.Labels = append(i.Labels, label) })
}

// UnlabelIssue takes a label off an issue.
func (k *Tracker) UnlabelIssue(t testing.TB, repo string, number int, label string) {
	k.change(t, repo, number, IssueEvent{Kind: Unlabeled, Text: label}, func(i *TrackedIssue) {
		i.Labels = slices.DeleteFunc(slices.Clone(i.Labels), func(name string) bool { return name == label })
	})
}

// EditIssue replaces an issue's text.
func (k *Tracker) EditIssue(t testing.TB, repo string, number int, by, body string) {
	k.change(t, repo, number, IssueEvent{Kind: Edited, By: by}, func(i *TrackedIssue) { i.Body = body })
}

// CloseIssue closes an issue.
func (k *Tracker) CloseIssue(t testing.TB, repo string, number int) {
	k.change(t, repo, number, IssueEvent{}, func(i *TrackedIssue) { i.Closed = true })
}

// BlockIssue makes an issue depend on another.
func (k *Tracker) BlockIssue(t testing.TB, repo string, number, blocker int) {
	k.change(t, repo, number, IssueEvent{}, func(i *TrackedIssue) { i.BlockedBy = append(i.BlockedBy, blocker) })
}

// CommentOnIssue comments on an issue, and returns the comment's id.
func (k *Tracker) CommentOnIssue(t testing.TB, repo string, number int, by, body string) int64 {
	return k.change(t, repo, number, IssueEvent{Kind: Commented, By: by, Text: body}, func(*TrackedIssue) {})
}

// EditIssueComment replaces a comment's body, and reports whether the repository has the comment.
func (k *Tracker) EditIssueComment(repo string, id int64, body string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, issue := range k.issues[repo] {
		i := slices.IndexFunc(issue.Events, func(e IssueEvent) bool { return e.ID == id && e.Kind == Commented })
		if i >= 0 {
			issue.Events[i].Text = body
			return true
		}
	}
	return false
}

// IssueComments returns an issue's comments, oldest first.
func (k *Tracker) IssueComments(_ testing.TB, repo string, number int) []Comment {
	issue, _ := k.Tracked(repo, number)
	var comments []Comment
	for _, e := range issue.EventsOf(Commented) {
		comments = append(comments, Comment{Author: e.By, Body: e.Text})
	}
	return comments
}

// Issues returns a repository's issues, oldest first.
func (k *Tracker) Issues(_ testing.TB, repo string) []Issue {
	var issues []Issue
	for _, issue := range slices.Backward(k.Select(repo, "")) {
		issues = append(issues, issue.Issue)
	}
	return issues
}

// Tracked returns a copy of an issue, and reports whether there is one.
func (k *Tracker) Tracked(repo string, number int) (TrackedIssue, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if number < k.First || number-k.First >= len(k.issues[repo]) {
		return TrackedIssue{}, false
	}
	issue := *k.issues[repo][number-k.First]
	issue.Events = slices.Clone(issue.Events)
	return issue, true
}

// Select returns the open issues, newest first. Unless label is "", they must bear it.
func (k *Tracker) Select(repo, label string) []TrackedIssue {
	var issues []TrackedIssue
	for number := k.First; ; number++ {
		issue, found := k.Tracked(repo, number)
		if !found {
			slices.Reverse(issues)
			return issues
		}
		if !issue.Closed && (label == "" || slices.Contains(issue.Labels, label)) {
			issues = append(issues, issue)
		}
	}
}
