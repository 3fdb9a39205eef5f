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
	// writers holds the answers of one look. Each look asks anew, since access may be taken away.
	writers map[string]bool
}

func (c *client) account(ctx context.Context) (account, error) {
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return account{}, c.explainReview("read the repository", err)
	}
	if c.login.Load() == nil {
		login, err := c.api.Login(ctx)
		if err == nil && login == "" {
			err = errors.New("the reply names no account")
		}
		if err != nil {
			return account{}, c.explainReview("tell whose token is used for", err)
		}
		c.login.Store(&login)
	}
	return account{api: c.api, repo: repo, login: *c.login.Load(), writers: map[string]bool{}}, nil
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
	url, err := s.keepOne(ctx, conversation{c.api.Comments, c.api.AddComment, c.api.EditComment}, number, fitted(summaryMarker+"\n\n", text))
	if err != nil {
		return "", c.explainReview(fmt.Sprintf("comment on pull request #%d of", number), err)
	}
	return url, nil
}

// conversation is where the comments on a pull request or on an issue are.
type conversation struct {
	list func(context.Context, adapter.Repository, int) ([]adapter.Comment, error)
	add  func(context.Context, adapter.Repository, int, string) (string, error)
	edit func(context.Context, adapter.Repository, int, int64, string) error
}

// keepOne makes body the account's one comment that starts with the same marker, and returns its address.
func (s account) keepOne(ctx context.Context, in conversation, number int, body string) (string, error) {
	find := func() (*adapter.Comment, error) {
		comments, err := in.list(ctx, s.repo, number)
		for _, comment := range s.own(comments) {
			if firstLine(comment.Body) == firstLine(body) {
				return &comment, err
			}
		}
		return nil, err
	}
	existing, err := find()
	var url string
	switch {
	case err != nil:
		return "", err
	case existing == nil:
		url, err = in.add(ctx, s.repo, number, body)
	case adapter.SameText(existing.Body, body):
		url = existing.URL
	default:
		url = existing.URL
		err = in.edit(ctx, s.repo, number, existing.ID, body)
	}
	if adapter.MayHaveWorked(err) {
		now, findErr := find()
		if findErr == nil && now != nil && adapter.SameText(now.Body, body) {
			return now.URL, nil
		}
	}
	return url, err
}

// canWrite reports whether login's words count. The token's own account and the repository's
// owner need no asking, which a contributor with only a fork is not allowed to do.
func (s account) canWrite(ctx context.Context, login string) (bool, error) {
	// Other jobs write as the same bot, and may do so because of a stranger's text.
	if login == "" || strings.HasSuffix(login, "[bot]") {
		return false, nil
	}
	if strings.EqualFold(login, s.login) || strings.EqualFold(login, s.repo.Owner) {
		return true, nil
	}
	if writes, asked := s.writers[login]; asked {
		return writes, nil
	}
	writes, err := s.api.CanWrite(ctx, s.repo, login)
	if err == nil {
		s.writers[login] = writes
	}
	return writes, err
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
