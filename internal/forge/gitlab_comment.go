package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func (g *gitlabAPI) self(ctx context.Context) (string, error) {
	user, _, err := g.sdk.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil {
		return "", gitlabError(err)
	}
	return user.Username, nil
}

// gitlabNote is a comment with what only its discussion and merge request say.
type gitlabNote struct {
	*gitlab.Note
	url    string
	thread string // "" for a comment that stands alone
}

// notes returns a merge request's comments, oldest first, without those in
// which GitLab records a push or an edit.
func (g *gitlabAPI) notes(ctx context.Context, r repository, number int) ([]gitlabNote, error) {
	discussions, err := gitlabList(func(page gitlab.ListOptions) ([]*gitlab.Discussion, *gitlab.Response, error) {
		opts := &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: page}
		return g.sdk.Discussions.ListMergeRequestDiscussions(r.String(), int64(number), opts, gitlab.WithContext(ctx))
	})
	var notes []gitlabNote
	for _, d := range discussions {
		thread := d.ID
		if d.IndividualNote {
			// A reply would make it a thread, which can hold up the merge until it is resolved.
			thread = ""
		}
		for _, n := range d.Notes {
			if n != nil && !n.System {
				notes = append(notes, gitlabNote{n, g.noteURL(r, number, n.ID), thread})
			}
		}
	}
	slices.SortFunc(notes, func(a, b gitlabNote) int { return int(a.ID - b.ID) })
	return notes, err
}

// noteURL is made here because the API gives none.
func (g *gitlabAPI) noteURL(r repository, number int, id int64) string {
	site := strings.TrimSuffix(g.sdk.BaseURL().String(), gitlabAPIPath+"/")
	return fmt.Sprintf("%s/%s/-/merge_requests/%d#note_%d", site, r, number, id)
}

func (g *gitlabAPI) comments(ctx context.Context, r repository, number int) ([]note, error) {
	return g.notesOfKind(ctx, r, number, false)
}

func (g *gitlabAPI) inlineComments(ctx context.Context, r repository, number int, _ string) ([]note, error) {
	return g.notesOfKind(ctx, r, number, true)
}

func (g *gitlabAPI) notesOfKind(ctx context.Context, r repository, number int, inline bool) ([]note, error) {
	all, err := g.notes(ctx, r, number)
	var notes []note
	for _, n := range all {
		if (n.Position != nil) == inline {
			notes = append(notes, note{id: n.ID, author: n.Author.Username, body: n.Body, url: n.url})
		}
	}
	return notes, err
}

func (g *gitlabAPI) addComment(ctx context.Context, r repository, number int, body string) (string, error) {
	opts := &gitlab.CreateMergeRequestNoteOptions{Body: &body}
	n, _, err := g.sdk.Notes.CreateMergeRequestNote(r.String(), int64(number), opts, gitlab.WithContext(ctx))
	if err != nil {
		return "", gitlabError(err)
	}
	return g.noteURL(r, number, n.ID), nil
}

func (g *gitlabAPI) editComment(ctx context.Context, r repository, number int, id int64, body string) error {
	opts := &gitlab.UpdateMergeRequestNoteOptions{Body: &body}
	_, _, err := g.sdk.Notes.UpdateMergeRequestNote(r.String(), int64(number), id, opts, gitlab.WithContext(ctx))
	return gitlabError(err)
}

func (g *gitlabAPI) replyInThread(ctx context.Context, r repository, number int, thread, body string) error {
	opts := &gitlab.AddMergeRequestDiscussionNoteOptions{Body: &body}
	_, _, err := g.sdk.Discussions.AddMergeRequestDiscussionNote(r.String(), int64(number), thread, opts, gitlab.WithContext(ctx))
	return gitlabError(err)
}

// review starts one thread for each comment, since publishing a batch of drafts
// would publish a person's drafts too. It cannot be all or none, so it passes
// over what an earlier try has posted.
func (g *gitlabAPI) review(ctx context.Context, r repository, pull Change, author string, comments []Inline) error {
	version, err := g.version(ctx, r, pull)
	if err != nil {
		return err
	}
	positions := make([]*gitlab.PositionOptions, len(comments))
	for i, c := range comments {
		if positions[i] = gitlabPosition(version, c); positions[i] == nil {
			return &statusError{status: http.StatusUnprocessableEntity, message: "the line is not in the diff"}
		}
	}
	held, err := g.inlineComments(ctx, r, pull.Number, author)
	if err != nil {
		return err
	}
	for i, c := range comments {
		same := func(n note) bool { return strings.EqualFold(n.author, author) && sameText(n.body, c.Body) }
		if slices.ContainsFunc(held, same) {
			continue
		}
		opts := &gitlab.CreateMergeRequestDiscussionOptions{Body: &c.Body, Position: positions[i]}
		_, _, err := g.sdk.Discussions.CreateMergeRequestDiscussion(r.String(), int64(pull.Number), opts, gitlab.WithContext(ctx))
		switch err = gitlabError(err); {
		case statusOf(err) == http.StatusBadRequest: // GitLab's answer to a position that it cannot place
			return &statusError{status: http.StatusUnprocessableEntity, message: err.Error()}
		case mayHaveWorked(err):
			if now, _ := g.inlineComments(ctx, r, pull.Number, author); !slices.ContainsFunc(now, same) {
				return err
			}
		case err != nil:
			return err
		}
	}
	return nil
}

// version returns the diff that ends in the reviewed commit, even after a further push.
func (g *gitlabAPI) version(ctx context.Context, r repository, pull Change) (*gitlab.MergeRequestDiffVersion, error) {
	newestFirst, err := gitlabList(func(page gitlab.ListOptions) ([]*gitlab.MergeRequestDiffVersion, *gitlab.Response, error) {
		opts := &gitlab.GetMergeRequestDiffVersionsOptions{ListOptions: page}
		return g.sdk.MergeRequests.GetMergeRequestDiffVersions(r.String(), int64(pull.Number), opts, gitlab.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	for _, v := range newestFirst {
		if v.HeadCommitSHA == pull.HeadSHA {
			version, _, err := g.sdk.MergeRequests.GetSingleMergeRequestDiffVersion(r.String(), int64(pull.Number), v.ID, nil, gitlab.WithContext(ctx))
			return version, gitlabError(err)
		}
	}
	return nil, &statusError{status: http.StatusServiceUnavailable, message: "GitLab has not yet taken in the reviewed commit"}
}

// gitlabPosition places c, or returns nil if the diff does not show its line.
// GitLab wants both of a file's names, and both numbers of an unchanged line.
func gitlabPosition(v *gitlab.MergeRequestDiffVersion, c Inline) *gitlab.PositionOptions {
	i := slices.IndexFunc(v.Diffs, func(d *gitlab.Diff) bool { return d != nil && d.NewPath == c.Path })
	if i < 0 {
		return nil
	}
	diff := v.Diffs[i]
	// The text is only the hunks, and empty for a file that GitLab finds too large.
	files, _, err := gitdiff.Parse(strings.NewReader("--- a/file\n+++ b/file\n" + diff.Diff))
	if err != nil || len(files) == 0 {
		return nil
	}
	for _, hunk := range files[0].TextFragments {
		before, after := hunk.OldPosition, hunk.NewPosition
		for _, line := range hunk.Lines {
			var oldLine, newLine *int64
			if line.Old() {
				oldLine = new(before)
				before++
			}
			if line.New() {
				newLine = new(after)
				after++
			}
			at := newLine
			if c.Old {
				at = oldLine
			}
			if at != nil && *at == int64(c.Line) {
				return &gitlab.PositionOptions{
					PositionType: new("text"), BaseSHA: &v.BaseCommitSHA, StartSHA: &v.StartCommitSHA, HeadSHA: &v.HeadCommitSHA,
					OldPath: &diff.OldPath, NewPath: &diff.NewPath, OldLine: oldLine, NewLine: newLine,
				}
			}
		}
	}
	return nil
}

func (g *gitlabAPI) issue(ctx context.Context, r repository, number int) (Issue, error) {
	found, _, err := g.sdk.Issues.GetIssue(r.String(), int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, gitlabError(err)
	}
	return Issue{Title: found.Title, Body: found.Description}, nil
}

func (g *gitlabAPI) addIssue(ctx context.Context, r repository, title, body string) (string, error) {
	issue, _, err := g.sdk.Issues.CreateIssue(r.String(), &gitlab.CreateIssueOptions{Title: &title, Description: &body}, gitlab.WithContext(ctx))
	if err != nil {
		return "", gitlabError(err)
	}
	return issue.WebURL, nil
}

func (g *gitlabAPI) newestIssues(ctx context.Context, r repository) ([]note, error) {
	page, _, err := g.sdk.Issues.ListProjectIssues(r.String(), &gitlab.ListProjectIssuesOptions{State: new("opened")}, gitlab.WithContext(ctx))
	var notes []note
	for _, issue := range page {
		notes = append(notes, note{title: issue.Title, body: issue.Description, url: issue.WebURL})
	}
	return notes, gitlabError(err)
}
