package forge

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"aes/internal/forge/adapter"
)

// A marker counts only as the first line of a comment, where no quoted text can be.
const (
	summaryMarker = markerPrefix + "review -->"
	recordPrefix  = adapter.FindingMarker
	recordSuffix  = " -->"
)

const (
	// MaxRecord is the size limit of [Inline.Record], in bytes. Encoded, it
	// leaves a third of a comment for the text.
	MaxRecord = adapter.MaxBody / 2
	// maxReview keeps one review small enough to be stored within a request's time.
	maxReview = 30
)

// account is a client that knows its repository's present name and its own login.
type account struct {
	api   adapter.API
	repo  adapter.Repository
	login string
}

func (c *client) account(ctx context.Context) (account, error) {
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return account{}, c.explainReview("read the repository", err)
	}
	login, err := c.api.Login(ctx)
	if err == nil && login == "" {
		err = errors.New("the reply names no account")
	}
	if err != nil {
		return account{}, c.explainReview("tell whose token is used for", err)
	}
	return account{c.api, repo, login}, nil
}

// own drops what others wrote: anybody can copy a marker.
func (s account) own(notes []adapter.Comment) []adapter.Comment {
	return slices.DeleteFunc(notes, func(n adapter.Comment) bool { return !strings.EqualFold(n.Author, s.login) })
}

func (c *client) Summarize(ctx context.Context, number int, text string) (string, error) {
	s, err := c.account(ctx)
	if err != nil {
		return "", err
	}
	url, err := s.summarize(ctx, number, fitted(summaryMarker+"\n\n", text))
	if err != nil {
		return "", c.explainReview(fmt.Sprintf("comment on pull request #%d of", number), err)
	}
	return url, nil
}

func (s account) summarize(ctx context.Context, number int, body string) (string, error) {
	existing, err := s.summary(ctx, number)
	var url string
	switch {
	case err != nil:
		return "", err
	case existing == nil:
		url, err = s.api.AddComment(ctx, s.repo, number, body)
	case adapter.SameText(existing.Body, body):
		url = existing.URL
	default:
		url = existing.URL
		err = s.api.EditComment(ctx, s.repo, number, existing.ID, body)
	}
	if adapter.MayHaveWorked(err) {
		now, findErr := s.summary(ctx, number)
		if findErr == nil && now != nil && adapter.SameText(now.Body, body) {
			return now.URL, nil
		}
	}
	return url, err
}

// summary returns the account's oldest summary comment, or nil.
func (s account) summary(ctx context.Context, number int) (*adapter.Comment, error) {
	notes, err := s.api.Comments(ctx, s.repo, number)
	if err != nil {
		return nil, err
	}
	for _, n := range s.own(notes) {
		if firstLine(n.Body) == summaryMarker {
			return &n, nil
		}
	}
	return nil, nil
}

func (c *client) Records(ctx context.Context, number int) ([][]byte, error) {
	s, err := c.account(ctx)
	if err != nil {
		return nil, err
	}
	notes, err := s.api.InlineComments(ctx, s.repo, number, s.login)
	if err != nil {
		return nil, c.explainReview(fmt.Sprintf("read the comments on pull request #%d of", number), err)
	}
	var records [][]byte
	for _, n := range s.own(notes) {
		if record, ok := recordOf(n.Body); ok {
			records = append(records, record)
		}
	}
	return records, nil
}

func (c *client) Annotate(ctx context.Context, pull Change, comments []Inline) (int, error) {
	if len(comments) == 0 {
		return 0, nil
	}
	comments = slices.Clone(comments)
	for i, comment := range comments {
		if len(comment.Record) > MaxRecord {
			return 0, fmt.Errorf("the record of the comment on %q is larger than %d bytes", comment.Path, MaxRecord)
		}
		comments[i].Body = fitted(recordLine(comment.Record)+"\n\n", comment.Body)
	}
	s, err := c.account(ctx)
	if err != nil {
		return 0, err
	}
	posted := 0
	for batch := range slices.Chunk(comments, maxReview) {
		n, err := s.review(ctx, pull, batch)
		posted += n
		if err != nil {
			return posted, c.explainReview(fmt.Sprintf("review pull request #%d of", pull.Number), err)
		}
	}
	return posted, nil
}

// review halves a batch that is refused as invalid, since the refusal does not
// say which comment is at fault.
func (s account) review(ctx context.Context, pull Change, batch []Inline) (int, error) {
	err := s.api.PostReview(ctx, s.repo, pull, s.login, batch)
	switch {
	case err == nil, adapter.MayHaveWorked(err) && s.arrived(ctx, pull.Number, batch):
		return len(batch), nil
	case adapter.StatusOf(err) != http.StatusUnprocessableEntity:
		return 0, err
	case len(batch) == 1:
		return 0, nil
	}
	first, err := s.review(ctx, pull, batch[:len(batch)/2])
	if err != nil {
		return first, err
	}
	second, err := s.review(ctx, pull, batch[len(batch)/2:])
	return first + second, err
}

// arrived reports whether the forge holds every comment of batch.
func (s account) arrived(ctx context.Context, number int, batch []Inline) bool {
	notes, err := s.api.InlineComments(ctx, s.repo, number, s.login)
	held := map[string]bool{}
	for _, n := range s.own(notes) {
		held[firstLine(n.Body)] = true
	}
	return err == nil && !slices.ContainsFunc(batch, func(c Inline) bool { return !held[firstLine(c.Body)] })
}

func (c *client) FileIssue(ctx context.Context, title, body string) (string, error) {
	title = adapter.OneLine(title, adapter.MaxTitle)
	if title == "" {
		return "", errors.New("an issue needs a title")
	}
	body = fitted("", body)
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return "", c.explainReview("read the repository", err)
	}
	url, err := c.api.CreateIssue(ctx, repo, title, body)
	if err == nil {
		return url, nil
	}
	if adapter.MayHaveWorked(err) {
		issues, _ := c.api.NewestIssues(ctx, repo) // the first error is the one to report
		for _, issue := range issues {
			if issue.Title == title && adapter.SameText(issue.Body, body) {
				return issue.URL, nil
			}
		}
	}
	return "", c.explainReview("open an issue in", err)
}

// recordLine uses base64, in which nothing can end the HTML comment or mention anybody.
func recordLine(record []byte) string {
	return recordPrefix + base64.StdEncoding.EncodeToString(record) + recordSuffix
}

func recordOf(body string) ([]byte, bool) {
	rest, begins := strings.CutPrefix(firstLine(body), recordPrefix)
	encoded, ends := strings.CutSuffix(rest, recordSuffix)
	record, err := base64.StdEncoding.DecodeString(encoded)
	return record, begins && ends && err == nil
}

func firstLine(body string) string {
	line, _, _ := strings.Cut(body, "\n")
	return strings.TrimSpace(line)
}
