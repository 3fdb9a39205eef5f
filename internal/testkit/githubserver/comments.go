package githubserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

type comment struct {
	testkit.Comment
	repo   string
	number int
	// inReplyTo is the id of its thread's first comment, which alone is marked as resolved.
	inReplyTo  int64
	resolvedBy string
}

// Comments returns a pull request's conversation, then its inline comments,
// each oldest first.
func (s *Server) Comments(_ testing.TB, repo string, number int) []testkit.Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	var comments []testkit.Comment
	for _, i := range slices.Concat(s.thread(repo, number, false), s.thread(repo, number, true)) {
		comments = append(comments, s.comments[i].Comment)
	}
	return comments
}

// CommentAsOther has another user write c's body: in the conversation, or on a
// line of the new side if c has a path.
func (s *Server) CommentAsOther(t testing.TB, repo string, number int, c testkit.Comment) {
	c.Author = "other"
	s.Comment(t, repo, number, c)
}

// CommentAsWriter is CommentAsOther for a user with write access.
func (s *Server) CommentAsWriter(t testing.TB, repo string, number int, c testkit.Comment) {
	c.Author = Writer
	s.Comment(t, repo, number, c)
}

// Comment is CommentAsOther for c's author.
func (s *Server) Comment(_ testing.TB, repo string, number int, c testkit.Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.Path != "" {
		c.Side = testkit.NewSide
	}
	s.comments = append(s.comments, comment{Comment: c, repo: repo, number: number})
}

// thread returns the indexes of a pull request's comments of one kind.
func (s *Server) thread(repo string, number int, inline bool) []int {
	var indexes []int
	for i, c := range s.comments {
		if c.repo == repo && c.number == number && (c.Path != "") == inline {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (s api) listComments(inline bool) func(request, testkit.Pull) reply {
	return func(r request, p testkit.Pull) reply {
		var comments []*github.PullRequestComment
		for _, i := range s.thread(r.repo, p.Number, inline) {
			comments = append(comments, s.wireComment(i))
		}
		return paged(r, comments)
	}
}

func (s api) createComment(r request, p testkit.Pull) reply {
	c := testkit.Comment{Author: login(r.Request)}
	if json.Unmarshal(r.body, &c) != nil || badBody(c.Body) {
		return invalid(detail{Code: "invalid", Field: "body"})
	}
	s.comments = append(s.comments, comment{Comment: c, repo: r.repo, number: p.Number})
	return reply{http.StatusCreated, s.wireComment(len(s.comments) - 1)}
}

// updateComment edits anybody's comment, as a token with write access can.
func (s api) updateComment(r request) reply {
	id, _ := strconv.Atoi(r.PathValue("comment_id"))
	var edit struct{ Body string }
	if json.Unmarshal(r.body, &edit) != nil || badBody(edit.Body) {
		return invalid(detail{Code: "invalid", Field: "body"})
	}
	inline := strings.Contains(r.URL.Path, "/pulls/comments/")
	if !inline && s.EditIssueComment(r.repo, int64(id), edit.Body) {
		return reply{http.StatusOK, github.IssueComment{Body: &edit.Body}}
	}
	if id < 1 || id > len(s.comments) || s.comments[id-1].repo != r.repo || (s.comments[id-1].Path != "") != inline {
		return refuse(http.StatusNotFound, "Not Found")
	}
	s.comments[id-1].Body = edit.Body
	return reply{http.StatusOK, s.wireComment(id - 1)}
}

// createReview stores all of a review's comments, or none.
func (s api) createReview(r request, p testkit.Pull) reply {
	var review struct {
		Commit      string `json:"commit_id"`
		Event, Body string
		Comments    []struct {
			Path, Side, Body string
			Line             int
		}
	}
	// The description lets a misspelt field of a comment pass.
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&review); err != nil || review.Event != "COMMENT" || badBody(review.Body) {
		s.t.Errorf("the GitHub stand-in takes only a COMMENT review with a body and comments on single lines, not %.300s", r.body)
		return invalid(detail{Code: "invalid"})
	}
	if _, err := s.runGit(r.repo, "merge-base", "--is-ancestor", "--end-of-options", review.Commit, headRef(p)); err != nil {
		return invalid(detail{Code: "invalid", Field: "commit_id"})
	}
	files, err := s.diff(r.repo, "refs/heads/"+p.Base+"..."+review.Commit)
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	var comments []comment
	for _, draft := range review.Comments {
		c := testkit.Comment{
			Author: login(r.Request), Path: draft.Path, Line: draft.Line, Commit: review.Commit, Body: draft.Body,
			Side: map[string]string{"LEFT": testkit.OldSide, "RIGHT": testkit.NewSide, "": testkit.NewSide}[draft.Side],
		}
		if c.Side == "" || badBody(c.Body) {
			return invalid(detail{Code: "invalid", Field: "comments"})
		}
		if !slices.ContainsFunc(files, func(file *gitdiff.File) bool { return shows(file, c) }) {
			// Here the details are strings, unlike those of other refusals.
			return reply{http.StatusUnprocessableEntity, json.RawMessage(`{"message":"Unprocessable Entity","errors":["Line could not be resolved"]}`)}
		}
		comments = append(comments, comment{Comment: c, repo: r.repo, number: p.Number})
	}
	s.comments = append(s.comments, comments...)
	return reply{http.StatusOK, github.PullRequestReview{State: new("COMMENTED")}}
}

func (s *Server) diff(repo, commits string) ([]*gitdiff.File, error) {
	// The prefix keeps a blank line of context at the end from being trimmed.
	out, err := s.runGit(repo, "diff", "--find-renames", "--unified=3", "--output-indicator-context==", commits)
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(strings.ReplaceAll(out, "\n=", "\n ") + "\n"))
	return files, err
}

// shows reports whether c's line is within one of file's hunks.
func shows(file *gitdiff.File, c testkit.Comment) bool {
	name := file.NewName
	if file.IsDelete {
		name = file.OldName
	}
	return name == c.Path && slices.ContainsFunc(file.TextFragments, func(hunk *gitdiff.TextFragment) bool {
		if c.Side == testkit.OldSide {
			return int64(c.Line) >= hunk.OldPosition && int64(c.Line) < hunk.OldPosition+hunk.OldLines
		}
		return int64(c.Line) >= hunk.NewPosition && int64(c.Line) < hunk.NewPosition+hunk.NewLines
	})
}

func badBody(body string) bool {
	return strings.TrimSpace(body) == "" || utf8.RuneCountInString(body) > maxBody
}

// wireComment serves for both kinds of comment. Everybody is a MEMBER, as an
// organisation's readers are too.
func (s *Server) wireComment(index int) *github.PullRequestComment {
	c := s.comments[index]
	wire := &github.PullRequestComment{
		ID: new(int64(index + 1)), Body: &c.Body, User: wireUser(c.Author), AuthorAssociation: new("MEMBER"),
		CreatedAt: &github.Timestamp{Time: time.Unix(int64(index), 0)},
		HTMLURL:   new(fmt.Sprintf("%s#issuecomment-%d", s.pulls[c.repo][c.number-1].URL, index+1)),
	}
	if c.Path != "" {
		wire.Path, wire.Line = &c.Path, &c.Line
	}
	if c.inReplyTo != 0 {
		wire.InReplyTo = &c.inReplyTo
	}
	return wire
}
