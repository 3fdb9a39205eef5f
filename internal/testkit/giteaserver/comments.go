package giteaserver

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"aes/internal/testkit"
)

// Comments returns a pull request's conversation, then its published inline
// comments, each oldest first.
func (s *Server) Comments(t testing.TB, repo string, number int) []testkit.Comment {
	t.Helper()
	client := s.Client(t, s.Owner)
	comments := s.IssueComments(t, repo, number)
	for page := 1; ; page++ {
		reviews, _, err := client.ListPullReviews(s.Owner.Name, repo, int64(number),
			gitea.ListPullReviewsOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: PageSize}})
		must(t, err)
		if len(reviews) == 0 {
			return comments
		}
		for _, review := range reviews {
			if review.State == gitea.ReviewStatePending {
				continue
			}
			inline, _, err := client.ListPullReviewComments(s.Owner.Name, repo, int64(number), review.ID)
			must(t, err)
			slices.SortFunc(inline, func(a, b *gitea.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
			for _, c := range inline {
				comment := testkit.Comment{
					Author: c.Reviewer.UserName, Path: c.Path, Line: int(c.LineNum), Side: testkit.NewSide, Commit: review.CommitID, Body: c.Body,
				}
				if c.OldLineNum != 0 {
					comment.Line, comment.Side = int(c.OldLineNum), testkit.OldSide
				}
				comments = append(comments, comment)
			}
		}
	}
}

// CommentAsOther has the other user write c's body: in the conversation, or on
// a line of the new side if c has a path.
func (s *Server) CommentAsOther(t testing.TB, repo string, number int, c testkit.Comment) {
	t.Helper()
	s.comment(t, s.Other, repo, number, c)
}

// CommentAsWriter is CommentAsOther for a user with write access.
func (s *Server) CommentAsWriter(t testing.TB, repo string, number int, c testkit.Comment) {
	t.Helper()
	s.comment(t, s.Writer(t, repo), repo, number, c)
}

func (s *Server) comment(t testing.TB, author User, repo string, number int, c testkit.Comment) {
	t.Helper()
	client := s.Client(t, author)
	if c.Path == "" {
		_, _, err := client.CreateIssueComment(s.Owner.Name, repo, int64(number), gitea.CreateIssueCommentOption{Body: c.Body})
		must(t, err)
		return
	}
	_, _, err := client.CreatePullReview(s.Owner.Name, repo, int64(number), gitea.CreatePullReviewOptions{
		State:    gitea.ReviewStateComment,
		Comments: []gitea.CreatePullReviewComment{{Path: c.Path, Body: c.Body, NewLineNum: int64(c.Line)}},
	})
	must(t, err)
}

// ReplyAs has a user comment on the line of the inline comment that holds words.
func (s *Server) ReplyAs(t testing.TB, repo string, number int, by, words, body string) {
	t.Helper()
	for _, c := range s.Comments(t, repo, number) {
		if strings.Contains(c.Body, words) {
			_, _, err := s.as(t, repo, by).CreatePullReview(s.Owner.Name, repo, int64(number), gitea.CreatePullReviewOptions{
				State: gitea.ReviewStateComment, Comments: []gitea.CreatePullReviewComment{{Path: c.Path, Body: body, NewLineNum: int64(c.Line)}},
			})
			must(t, err)
			return
		}
	}
	t.Fatalf("no comment holds %q", words)
}

// EditComment replaces the text of the conversation's first comment that holds words.
func (s *Server) EditComment(t testing.TB, repo string, number int, words, body string) {
	t.Helper()
	for _, c := range s.conversation(t, repo, number) {
		if strings.Contains(c.Body, words) {
			_, _, err := s.Client(t, s.Owner).EditIssueComment(s.Owner.Name, repo, c.ID, gitea.EditIssueCommentOption{Body: body})
			must(t, err)
			return
		}
	}
	t.Fatalf("no comment holds %q", words)
}
