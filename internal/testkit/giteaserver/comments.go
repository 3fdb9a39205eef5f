package giteaserver

import (
	"cmp"
	"slices"
	"testing"

	"code.gitea.io/sdk/gitea"

	"aes/internal/testkit"
)

// Comments returns a pull request's conversation, then its published inline
// comments, each oldest first.
func (s *Server) Comments(t testing.TB, repo string, number int) []testkit.Comment {
	t.Helper()
	client := s.Client(t, s.Owner)
	// This route has no pages.
	conversation, _, err := client.ListIssueComments(s.Owner.Name, repo, int64(number), gitea.ListIssueCommentOptions{})
	must(t, err)
	var comments []testkit.Comment
	for _, c := range conversation {
		comments = append(comments, testkit.Comment{Author: c.Poster.UserName, Body: c.Body})
	}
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

// Issues returns a repository's issues, oldest first.
func (s *Server) Issues(t testing.TB, repo string) []testkit.Issue {
	t.Helper()
	var issues []testkit.Issue
	for page := 1; ; page++ {
		list, _, err := s.Client(t, s.Owner).ListRepoIssues(s.Owner.Name, repo, gitea.ListIssueOption{
			State: gitea.StateAll, Type: gitea.IssueTypeIssue, ListOptions: gitea.ListOptions{Page: page, PageSize: PageSize},
		})
		must(t, err)
		if len(list) == 0 {
			slices.Reverse(issues)
			return issues
		}
		for _, issue := range list {
			issues = append(issues, testkit.Issue{URL: issue.HTMLURL, Title: issue.Title, Body: issue.Body})
		}
	}
}
