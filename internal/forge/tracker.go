package forge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"aes/internal/forge/adapter"
)

// Tracker is the issues of a repository, as a backlog needs them.
type Tracker interface {
	// LabeledIssues returns the open issues that bear a label, oldest first.
	LabeledIssues(ctx context.Context, label string) ([]Issue, error)
	// Ticket reads who stands behind a labelled issue, and what holds it up.
	Ticket(ctx context.Context, issue Issue, label string) (Ticket, error)
	// Report makes text the body of the one comment that the token's account keeps on an issue.
	Report(ctx context.Context, number int, text string) error
}

// Ticket is a labelled issue with what people who have write access did about it.
type Ticket struct {
	Issue
	// Labeled is the last time that the label was set.
	Labeled Event
	// Authorized holds if a person with write access set it.
	Authorized bool
	// Changed holds if somebody without write access may have changed the title or the text since.
	Changed bool
	// Comments holds those of people with write access, oldest first.
	Comments []Comment
	// BlockedBy holds the addresses of the open issues that it waits for, by the forge's own dependencies.
	BlockedBy []string
	// DependsOn holds those of the open issues that its text names in a line such as "Blocked by #12".
	DependsOn []string
}

const reportMarker = markerPrefix + "backlog -->"

// clockGrain is how far apart a forge may date a label and the update that the label itself makes.
const clockGrain = time.Second

func (c *client) LabeledIssues(ctx context.Context, label string) ([]Issue, error) {
	issues, err := c.api.LabeledIssues(ctx, c.repo, label)
	if err != nil {
		return nil, c.explainReview("list the issues of", err)
	}
	issues = slices.DeleteFunc(issues, func(issue Issue) bool { return issue.IsPull || !issue.Open || !HasLabel(issue, label) })
	slices.SortFunc(issues, func(a, b Issue) int { return a.Number - b.Number })
	return slices.CompactFunc(issues, func(a, b Issue) bool { return a.Number == b.Number }), nil
}

// HasLabel reports whether an issue bears a label, in any case.
func HasLabel(issue Issue, label string) bool {
	return slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) })
}

func (c *client) Ticket(ctx context.Context, issue Issue, label string) (Ticket, error) {
	s, err := c.account(ctx)
	if err != nil {
		return Ticket{}, err
	}
	ticket, err := s.ticket(ctx, issue, label)
	if err != nil {
		return Ticket{}, c.explainReview(fmt.Sprintf("read issue #%d of", issue.Number), err)
	}
	return ticket, nil
}

func (s account) ticket(ctx context.Context, issue Issue, label string) (Ticket, error) {
	ticket := Ticket{Issue: issue}
	labelings, err := s.api.Labelings(ctx, s.repo, issue.Number, label)
	if err != nil {
		return ticket, err
	}
	for _, labeling := range labelings {
		if !labeling.At.Before(ticket.Labeled.At) {
			ticket.Labeled = labeling
		}
	}
	ticket.Authorized, err = s.canWrite(ctx, ticket.Labeled.By)
	if err != nil || !ticket.Authorized {
		return ticket, err
	}
	ticket.Changed, err = s.changedSince(ctx, issue, ticket.Labeled.At)
	if err != nil {
		return ticket, err
	}
	ticket.Comments, err = s.writersComments(ctx, issue.Number)
	if err != nil {
		return ticket, err
	}
	ticket.BlockedBy, err = s.api.Blockers(ctx, s.repo, issue.Number)
	if err != nil {
		return ticket, err
	}
	ticket.DependsOn, err = s.dependencies(ctx, ticket)
	return ticket, err
}

// changedSince reports whether somebody without write access may have edited an issue after a time.
// Where the forge names no editor, the issue's author is the one who could have.
func (s account) changedSince(ctx context.Context, issue Issue, since time.Time) (bool, error) {
	edits, err := s.api.Edits(ctx, s.repo, issue)
	if err != nil {
		return false, err
	}
	for _, edit := range edits {
		if !edit.At.After(since) || edit.By == "" && edit.At.Sub(since) <= clockGrain {
			continue
		}
		writes, err := s.canWrite(ctx, cmp.Or(edit.By, issue.Author))
		if !writes || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (s account) writersComments(ctx context.Context, number int) ([]Comment, error) {
	all, err := s.api.IssueComments(ctx, s.repo, number)
	if err != nil {
		return nil, err
	}
	var comments []Comment
	for _, comment := range all {
		if isOwnText(comment.Body) {
			continue
		}
		writes, err := s.canWrite(ctx, comment.Author)
		if err != nil {
			return nil, err
		}
		if writes {
			comments = append(comments, comment)
		}
	}
	return comments, nil
}

var (
	dependencyLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^[\s>*-]*(?:blocked by|depends on):?((?:[ ,]*(?:and )?#\d{1,9})+)`)
	})
	digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
)

// maxDependencies bounds the requests that one issue's text can cause.
const maxDependencies = 20

// dependencies returns the open issues that an issue's text says it waits for, less those that the forge knows of.
func (s account) dependencies(ctx context.Context, ticket Ticket) ([]string, error) {
	var open, named []string
	for _, line := range dependencyLine().FindAllStringSubmatch(ticket.Body, -1) {
		named = append(named, digits().FindAllString(line[1], -1)...)
	}
	for _, name := range named[:min(len(named), maxDependencies)] {
		number, _ := strconv.Atoi(name) // the pattern has checked it
		blocker, err := s.api.Issue(ctx, s.repo, number)
		if err != nil && !adapter.Withheld(err) {
			return nil, err
		}
		if blocker.Open && number != ticket.Number && !slices.Contains(slices.Concat(ticket.BlockedBy, open), blocker.URL) {
			open = append(open, blocker.URL)
		}
	}
	return open, nil
}

func (c *client) Report(ctx context.Context, number int, text string) error {
	s, err := c.account(ctx)
	if err != nil {
		return err
	}
	onIssue := conversation{c.api.IssueComments, c.api.AddIssueComment, c.api.EditIssueComment}
	if _, err := s.keepOne(ctx, onIssue, number, fitted(reportMarker+"\n\n", text)); err != nil {
		return c.explainReview(fmt.Sprintf("comment on issue #%d of", number), err)
	}
	return nil
}
