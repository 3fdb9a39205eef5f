package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"aes/internal/forge/adapter"
	"aes/internal/git"
)

// Login implements [adapter.API].
func (g *API) Login(ctx context.Context) (string, error) {
	user, _, err := g.client.Users.CurrentUser(sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	return user.Username, nil
}

// threadNote is a comment with what only its discussion and merge request say.
type threadNote struct {
	*sdk.Note
	url    string
	thread string // "" for a comment that stands alone
}

// notes returns a merge request's comments, oldest first, without those in
// which GitLab records a push or an edit.
func (g *API) notes(ctx context.Context, r adapter.Repository, number int) ([]threadNote, error) {
	discussions, err := listAll(func(page sdk.ListOptions) ([]*sdk.Discussion, *sdk.Response, error) {
		opts := &sdk.ListMergeRequestDiscussionsOptions{ListOptions: page}
		return g.client.Discussions.ListMergeRequestDiscussions(r.String(), int64(number), opts, sdk.WithContext(ctx))
	})
	var notes []threadNote
	for _, d := range discussions {
		thread := d.ID
		if d.IndividualNote {
			// A reply would make it a thread, which can hold up the merge until it is resolved.
			thread = ""
		}
		for _, n := range d.Notes {
			if n != nil && !n.System {
				notes = append(notes, threadNote{n, g.noteURL(r, "merge_requests", number, n.ID), thread})
			}
		}
	}
	slices.SortFunc(notes, func(a, b threadNote) int { return int(a.ID - b.ID) })
	return notes, err
}

// noteURL is made here because the API gives none. The kind is merge_requests or issues.
func (g *API) noteURL(r adapter.Repository, kind string, number int, id int64) string {
	site := strings.TrimSuffix(g.client.BaseURL().String(), APIPath+"/")
	return fmt.Sprintf("%s/%s/-/%s/%d#note_%d", site, r, kind, number, id)
}

// Comments implements [adapter.API].
func (g *API) Comments(ctx context.Context, r adapter.Repository, number int) ([]adapter.Comment, error) {
	return g.notesOfKind(ctx, r, number, false)
}

// InlineComments implements [adapter.API].
func (g *API) InlineComments(ctx context.Context, r adapter.Repository, number int, _ string) ([]adapter.Comment, error) {
	return g.notesOfKind(ctx, r, number, true)
}

func (g *API) notesOfKind(ctx context.Context, r adapter.Repository, number int, inline bool) ([]adapter.Comment, error) {
	all, err := g.notes(ctx, r, number)
	var notes []adapter.Comment
	for _, n := range all {
		if (n.Position != nil) == inline {
			notes = append(notes, adapter.Comment{ID: n.ID, Author: n.Author.Username, Body: n.Body, URL: n.url})
		}
	}
	return notes, err
}

// AddComment implements [adapter.API].
func (g *API) AddComment(ctx context.Context, r adapter.Repository, number int, body string) (string, error) {
	opts := &sdk.CreateMergeRequestNoteOptions{Body: &body}
	n, _, err := g.client.Notes.CreateMergeRequestNote(r.String(), int64(number), opts, sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	return g.noteURL(r, "merge_requests", number, n.ID), nil
}

// EditComment implements [adapter.API].
func (g *API) EditComment(ctx context.Context, r adapter.Repository, number int, id int64, body string) error {
	opts := &sdk.UpdateMergeRequestNoteOptions{Body: &body}
	_, _, err := g.client.Notes.UpdateMergeRequestNote(r.String(), int64(number), id, opts, sdk.WithContext(ctx))
	return statusError(err)
}

// ReplyInThread implements [adapter.API].
func (g *API) ReplyInThread(ctx context.Context, r adapter.Repository, number int, thread, body string) error {
	opts := &sdk.AddMergeRequestDiscussionNoteOptions{Body: &body}
	_, _, err := g.client.Discussions.AddMergeRequestDiscussionNote(r.String(), int64(number), thread, opts, sdk.WithContext(ctx))
	return statusError(err)
}

// PostReview starts one thread for each comment, since publishing a batch of drafts
// would publish a person's drafts too. It cannot be all or none, so it passes
// over what an earlier try has posted.
func (g *API) PostReview(ctx context.Context, r adapter.Repository, pull adapter.Change, author string, comments []adapter.Inline) error {
	version, err := g.version(ctx, r, pull)
	if err != nil {
		return err
	}
	positions := make([]*sdk.PositionOptions, len(comments))
	for i, c := range comments {
		positions[i] = positionOf(version, c)
		if positions[i] == nil {
			return &adapter.StatusError{Status: http.StatusUnprocessableEntity, Message: "the line is not in the diff"}
		}
	}
	held, err := g.InlineComments(ctx, r, pull.Number, author)
	if err != nil {
		return err
	}
	for i, c := range comments {
		same := func(n adapter.Comment) bool {
			return strings.EqualFold(n.Author, author) && adapter.SameText(n.Body, c.Body)
		}
		if slices.ContainsFunc(held, same) {
			continue
		}
		opts := &sdk.CreateMergeRequestDiscussionOptions{Body: &c.Body, Position: positions[i]}
		_, _, err := g.client.Discussions.CreateMergeRequestDiscussion(r.String(), int64(pull.Number), opts, sdk.WithContext(ctx))
		err = statusError(err)
		switch {
		case adapter.StatusOf(err) == http.StatusBadRequest: // GitLab's answer to a position that it cannot place
			return &adapter.StatusError{Status: http.StatusUnprocessableEntity, Message: err.Error()}
		case adapter.MayHaveWorked(err):
			now, _ := g.InlineComments(ctx, r, pull.Number, author) // the first error is the one to report
			if !slices.ContainsFunc(now, same) {
				return err
			}
		case err != nil:
			return err
		}
	}
	return nil
}

// version returns the diff that ends in the reviewed commit, even after a further push.
func (g *API) version(ctx context.Context, r adapter.Repository, pull adapter.Change) (*sdk.MergeRequestDiffVersion, error) {
	newestFirst, err := listAll(func(page sdk.ListOptions) ([]*sdk.MergeRequestDiffVersion, *sdk.Response, error) {
		opts := &sdk.GetMergeRequestDiffVersionsOptions{ListOptions: page}
		return g.client.MergeRequests.GetMergeRequestDiffVersions(r.String(), int64(pull.Number), opts, sdk.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	for _, v := range newestFirst {
		if v.HeadCommitSHA == pull.HeadSHA {
			version, _, err := g.client.MergeRequests.GetSingleMergeRequestDiffVersion(r.String(), int64(pull.Number), v.ID, nil, sdk.WithContext(ctx))
			return version, statusError(err)
		}
	}
	return nil, &adapter.StatusError{Status: http.StatusServiceUnavailable, Message: "GitLab has not yet taken in the reviewed commit"}
}

// positionOf places c, or returns nil if the diff does not show its line.
// GitLab wants both of a file's names, and both numbers of an unchanged line.
func positionOf(v *sdk.MergeRequestDiffVersion, c adapter.Inline) *sdk.PositionOptions {
	i := slices.IndexFunc(v.Diffs, func(d *sdk.Diff) bool { return d != nil && d.NewPath == c.Path })
	if i < 0 {
		return nil
	}
	diff := v.Diffs[i]
	// The text is only the hunks, and empty for a file that GitLab finds too large.
	files, _, err := gitdiff.Parse(strings.NewReader("--- a/file\n+++ b/file\n" + diff.Diff))
	if err != nil || len(files) == 0 {
		return nil
	}
	for line := range git.HunkLines(files[0].TextFragments...) {
		var oldLine, newLine *int64
		if line.Old() {
			oldLine = new(int64(line.OldNumber))
		}
		if line.New() {
			newLine = new(int64(line.NewNumber))
		}
		at := newLine
		if c.Old {
			at = oldLine
		}
		if at != nil && *at == int64(c.Line) {
			return &sdk.PositionOptions{
				PositionType: new("text"), BaseSHA: &v.BaseCommitSHA, StartSHA: &v.StartCommitSHA, HeadSHA: &v.HeadCommitSHA,
				OldPath: &diff.OldPath, NewPath: &diff.NewPath, OldLine: oldLine, NewLine: newLine,
			}
		}
	}
	return nil
}

// EditInlineComment uses the route that the conversation has too.
func (g *API) EditInlineComment(ctx context.Context, r adapter.Repository, number int, id int64, body string) error {
	return g.EditComment(ctx, r, number, id, body)
}

// ResolveThread implements [adapter.API].
func (g *API) ResolveThread(ctx context.Context, r adapter.Repository, number int, thread string) error {
	opts := &sdk.ResolveMergeRequestDiscussionOptions{Resolved: new(true)}
	_, _, err := g.client.Discussions.ResolveMergeRequestDiscussion(r.String(), int64(number), thread, opts, sdk.WithContext(ctx))
	return statusError(err)
}

// Remarks implements [adapter.API].
func (g *API) Remarks(ctx context.Context, r adapter.Repository, number int) ([]adapter.RawRemark, error) {
	notes, err := g.notes(ctx, r, number)
	if err != nil {
		return nil, err
	}
	var remarks []adapter.RawRemark
	for _, n := range notes {
		found := adapter.RawRemark{
			Remark:    adapter.Remark{ID: fmt.Sprint("comment-", n.ID), Author: n.Author.Username, Body: n.Body, URL: n.url, Thread: n.thread},
			CommentID: n.ID, At: timeOf(n.CreatedAt), Closed: n.Resolved, ResolvedBy: n.ResolvedBy.Username,
		}
		if n.Position != nil {
			found.ID = fmt.Sprint("inline-", n.ID)
			found.Path = cmp.Or(n.Position.NewPath, n.Position.OldPath)
			found.Line = int(cmp.Or(n.Position.NewLine, n.Position.OldLine))
		}
		found.Bot, err = g.isBot(ctx, n.Author.ID)
		if err != nil {
			return nil, err
		}
		remarks = append(remarks, found)
	}
	return remarks, nil
}

// isBot asks once for each user, since a comment does not say.
func (g *API) isBot(ctx context.Context, id int64) (bool, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if bot, known := g.bots[id]; known {
		return bot, nil
	}
	user, _, err := g.client.Users.GetUser(id, nil, sdk.WithContext(ctx))
	err = statusError(err)
	if err != nil && adapter.StatusOf(err) != http.StatusNotFound {
		return false, err
	}
	g.bots[id] = err == nil && user.Bot
	return g.bots[id], nil
}
