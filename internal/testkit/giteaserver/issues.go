package giteaserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"aes/internal/testkit"
)

// as returns the client of "owner", "writer" or "other".
func (s *Server) as(t testing.TB, repo, name string) *gitea.Client {
	t.Helper()
	switch name {
	case s.Owner.Name:
		return s.Client(t, s.Owner)
	case s.Other.Name:
		return s.Client(t, s.Other)
	}
	return s.Client(t, s.Writer(t, repo))
}

// OpenIssue opens an issue and returns its number.
func (s *Server) OpenIssue(t testing.TB, repo, by, title, body string) int {
	t.Helper()
	issue, _, err := s.as(t, repo, by).CreateIssue(s.Owner.Name, repo, gitea.CreateIssueOption{Title: title, Body: body})
	must(t, err)
	return int(issue.Index)
}

// LabelIssue puts a label on an issue. Gitea lets only writers do that,
// so the other user is one for just that moment.
func (s *Server) LabelIssue(t testing.TB, repo string, number int, by, label string) {
	t.Helper()
	owner := s.Client(t, s.Owner)
	if by == s.Other.Name {
		_, err := owner.AddCollaborator(s.Owner.Name, repo, by, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeWrite)})
		must(t, err)
		defer func() {
			_, err := owner.DeleteCollaborator(s.Owner.Name, repo, by)
			must(t, err)
		}()
	}
	_, _, err := s.as(t, repo, by).AddIssueLabels(s.Owner.Name, repo, int64(number), gitea.IssueLabelsOption{Labels: []int64{s.labelID(t, repo, label)}})
	must(t, err)
}

// UnlabelIssue takes a label off an issue.
func (s *Server) UnlabelIssue(t testing.TB, repo string, number int, label string) {
	t.Helper()
	_, err := s.Client(t, s.Owner).DeleteIssueLabel(s.Owner.Name, repo, int64(number), s.labelID(t, repo, label))
	must(t, err)
}

// labelID creates the label unless it is on the first page of them.
func (s *Server) labelID(t testing.TB, repo, name string) int64 {
	t.Helper()
	owner := s.Client(t, s.Owner)
	labels, _, err := owner.ListRepoLabels(s.Owner.Name, repo, gitea.ListLabelsOptions{})
	must(t, err)
	for _, label := range labels {
		if label.Name == name {
			return label.ID
		}
	}
	label, _, err := owner.CreateLabel(s.Owner.Name, repo, gitea.CreateLabelOption{Name: name, Color: "#000000"})
	must(t, err)
	return label.ID
}

// EditIssue replaces an issue's text. It first lets Gitea's clock, which counts seconds, move on.
func (s *Server) EditIssue(t testing.TB, repo string, number int, by, body string) {
	t.Helper()
	time.Sleep(2 * time.Second)
	_, _, err := s.as(t, repo, by).EditIssue(s.Owner.Name, repo, int64(number), gitea.EditIssueOption{Body: &body})
	must(t, err)
}

// CloseIssue closes an issue.
func (s *Server) CloseIssue(t testing.TB, repo string, number int) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).EditIssue(s.Owner.Name, repo, int64(number), gitea.EditIssueOption{State: new(gitea.StateClosed)})
	must(t, err)
}

// BlockIssue makes an issue depend on another. The SDK leaves out the blocker's repository, which Gitea requires.
func (s *Server) BlockIssue(t testing.TB, repo string, number, blocker int) {
	t.Helper()
	address := fmt.Sprintf("%s/api/v1/repos/%s/%s/issues/%d/dependencies", s.URL, s.Owner.Name, repo, number)
	req, err := http.NewRequest(http.MethodPost, address, strings.NewReader(fmt.Sprintf(`{"owner":%q,"repo":%q,"index":%d}`, s.Owner.Name, repo, blocker)))
	must(t, err)
	req.Header = http.Header{"Authorization": {"token " + s.Owner.Token}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusCreated {
		t.Fatalf("adding a dependency gave %s", resp.Status)
	}
}

// CommentOnIssue comments on an issue, and returns the comment's id.
func (s *Server) CommentOnIssue(t testing.TB, repo string, number int, by, body string) int64 {
	t.Helper()
	comment, _, err := s.as(t, repo, by).CreateIssueComment(s.Owner.Name, repo, int64(number), gitea.CreateIssueCommentOption{Body: body})
	must(t, err)
	return comment.ID
}

// IssueComments returns the comments on an issue, or a pull request's conversation, oldest first.
func (s *Server) IssueComments(t testing.TB, repo string, number int) []testkit.Comment {
	t.Helper()
	var comments []testkit.Comment
	for _, c := range s.conversation(t, repo, number) {
		comments = append(comments, testkit.Comment{Author: c.Poster.UserName, Body: c.Body})
	}
	return comments
}

func (s *Server) conversation(t testing.TB, repo string, number int) []*gitea.Comment {
	t.Helper()
	// This route has no pages.
	all, _, err := s.Client(t, s.Owner).ListIssueComments(s.Owner.Name, repo, int64(number), gitea.ListIssueCommentOptions{})
	must(t, err)
	return all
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
