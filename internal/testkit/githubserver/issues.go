package githubserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

// firstIssue keeps the numbers of issues apart from those of pull requests.
const firstIssue = 1001

// Issues returns a repository's issues, oldest first.
func (s *Server) Issues(_ testing.TB, repo string) []testkit.Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issues[repo])
}

func (s *Server) createIssue(r request) reply {
	var issue testkit.Issue
	if err := json.Unmarshal(r.body, &issue); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if fault, bad := badText(testkit.Pull{Title: issue.Title, Body: issue.Body}); bad {
		return invalid(fault)
	}
	issue.URL = fmt.Sprintf("%s/%s/%s/issues/%d", s.URL, Owner, r.repo, firstIssue+len(s.issues[r.repo]))
	s.issues[r.repo] = append(s.issues[r.repo], issue)
	return reply{http.StatusCreated, wireIssue(issue)}
}

// getIssue also answers for a pull request, as GitHub does.
func (s *Server) getIssue(r request) reply {
	number, _ := strconv.Atoi(r.PathValue("issue_number")) // the description has checked it
	if i := number - firstIssue; i >= 0 && i < len(s.issues[r.repo]) {
		return reply{http.StatusOK, wireIssue(s.issues[r.repo][i])}
	}
	if number >= 1 && number <= len(s.pulls[r.repo]) {
		pull := s.pulls[r.repo][number-1]
		return reply{http.StatusOK, &github.Issue{Title: &pull.Title, PullRequestLinks: &github.PullRequestLinks{HTMLURL: &pull.URL}}}
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (s *Server) listIssues(r request) reply {
	var issues []*github.Issue
	for _, issue := range slices.Backward(s.issues[r.repo]) {
		issues = append(issues, wireIssue(issue))
	}
	return paged(r, issues)
}

func wireIssue(issue testkit.Issue) *github.Issue {
	return &github.Issue{HTMLURL: &issue.URL, Title: &issue.Title, Body: &issue.Body}
}
