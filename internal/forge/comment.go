package forge

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A marker counts only as the first line of a comment, where no quoted text can be.
const (
	summaryMarker = markerPrefix + "review -->"
	recordPrefix  = markerPrefix + "finding "
	recordSuffix  = " -->"
)

const (
	// MaxRecord is the size limit of [Inline.Record], in bytes. Encoded, it
	// leaves a third of a comment for the text.
	MaxRecord = maxBody / 2
	// maxReview keeps one review small enough to be stored within a request's time.
	maxReview = 30
	// reviewBody is there because GitHub documents it as required.
	reviewBody = "Findings of `aes review`. Its summary comment has the verdict."
)

var errDraft = errors.New("the token's account has a pending review there")

// Inline is a comment on one line of a pull request's diff.
type Inline struct {
	Path string // the name after the change, or a deleted file's last name
	Line int
	Old  bool // Line counts in the file before the change
	Body string
	// Record is hidden in the comment, and comes back from [Forge.Records].
	Record []byte
}

// note is a comment or an issue as a forge holds it.
type note struct {
	id                       int64
	author, title, body, url string
}

// session is a client that knows its repository's present name and its own login.
type session struct {
	api   adapter
	repo  repository
	login string
}

func (c *client) begin(ctx context.Context) (session, error) {
	repo, err := c.api.locate(ctx, c.repo)
	if err != nil {
		return session{}, c.explainReview("read the repository", err)
	}
	login, err := c.api.self(ctx)
	if err == nil && login == "" {
		err = errors.New("the reply names no account")
	}
	if err != nil {
		return session{}, c.explainReview("tell whose token is used for", err)
	}
	return session{c.api, repo, login}, nil
}

// own drops what others wrote: anybody can copy a marker.
func (s session) own(notes []note) []note {
	return slices.DeleteFunc(notes, func(n note) bool { return !strings.EqualFold(n.author, s.login) })
}

func (c *client) Summarize(ctx context.Context, number int, text string) (string, error) {
	s, err := c.begin(ctx)
	if err != nil {
		return "", err
	}
	url, err := s.summarize(ctx, number, fitted(summaryMarker+"\n\n", text))
	if err != nil {
		return "", c.explainReview(fmt.Sprintf("comment on pull request #%d of", number), err)
	}
	return url, nil
}

func (s session) summarize(ctx context.Context, number int, body string) (string, error) {
	existing, err := s.summary(ctx, number)
	var url string
	switch {
	case err != nil:
		return "", err
	case existing == nil:
		url, err = s.api.addComment(ctx, s.repo, number, body)
	case sameText(existing.body, body):
		url = existing.url
	default:
		url, err = existing.url, s.api.editComment(ctx, s.repo, number, existing.id, body)
	}
	if mayHaveWorked(err) {
		if now, findErr := s.summary(ctx, number); findErr == nil && now != nil && sameText(now.body, body) {
			return now.url, nil
		}
	}
	return url, err
}

// summary returns the account's oldest summary comment, or nil.
func (s session) summary(ctx context.Context, number int) (*note, error) {
	notes, err := s.api.comments(ctx, s.repo, number)
	if err != nil {
		return nil, err
	}
	for _, n := range s.own(notes) {
		if firstLine(n.body) == summaryMarker {
			return &n, nil
		}
	}
	return nil, nil
}

func (c *client) Records(ctx context.Context, number int) ([][]byte, error) {
	s, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	notes, err := s.api.inlineComments(ctx, s.repo, number, s.login)
	if err != nil {
		return nil, c.explainReview(fmt.Sprintf("read the comments on pull request #%d of", number), err)
	}
	var records [][]byte
	for _, n := range s.own(notes) {
		if record, ok := recordOf(n.body); ok {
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
	s, err := c.begin(ctx)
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
func (s session) review(ctx context.Context, pull Change, batch []Inline) (int, error) {
	err := s.api.review(ctx, s.repo, pull, s.login, batch)
	switch {
	case err == nil, mayHaveWorked(err) && s.arrived(ctx, pull.Number, batch):
		return len(batch), nil
	case statusOf(err) != http.StatusUnprocessableEntity:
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
func (s session) arrived(ctx context.Context, number int, batch []Inline) bool {
	notes, err := s.api.inlineComments(ctx, s.repo, number, s.login)
	held := map[string]bool{}
	for _, n := range s.own(notes) {
		held[firstLine(n.body)] = true
	}
	return err == nil && !slices.ContainsFunc(batch, func(c Inline) bool { return !held[firstLine(c.Body)] })
}

func (c *client) FileIssue(ctx context.Context, title, body string) (string, error) {
	if title = oneLine(title, maxTitle); title == "" {
		return "", errors.New("an issue needs a title")
	}
	body = fitted("", body)
	repo, err := c.api.locate(ctx, c.repo)
	if err != nil {
		return "", c.explainReview("read the repository", err)
	}
	url, err := c.api.addIssue(ctx, repo, title, body)
	if err == nil {
		return url, nil
	}
	if mayHaveWorked(err) {
		issues, _ := c.api.newestIssues(ctx, repo) // the first error is the one to report
		for _, issue := range issues {
			if issue.title == title && sameText(issue.body, body) {
				return issue.url, nil
			}
		}
	}
	return "", c.explainReview("open an issue in", err)
}

// mayHaveWorked reports whether a failed write may only have lost its reply.
func mayHaveWorked(err error) bool {
	status := statusOf(err)
	return err != nil && (status == 0 || status >= http.StatusInternalServerError)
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

// sameText allows for a forge that trims what it stores.
func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
