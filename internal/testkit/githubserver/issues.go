package githubserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

// firstIssue keeps the numbers of issues apart from those of pull requests.
const firstIssue = 1001

func (s api) routeIssues(mux *http.ServeMux) {
	s.First = firstIssue
	s.Address = func(repo string, number int) string {
		return fmt.Sprintf("%s/%s/%s/issues/%d", s.URL, Owner, repo, number)
	}
	s.route(mux, http.MethodGet, issuesPath, s.listIssues)
	s.route(mux, http.MethodPost, issuesPath, s.createIssue)
	s.route(mux, http.MethodGet, issuePath, s.onIssue(getIssue, getPullAsIssue))
	s.route(mux, http.MethodGet, commentsPath, s.onIssue(listIssueComments, s.listComments(false)))
	s.route(mux, http.MethodPost, commentsPath, s.onIssue(s.createIssueComment, s.createComment))
	s.route(mux, http.MethodGet, eventsPath, s.onIssue(listEvents, nil))
	s.route(mux, http.MethodGet, blockersPath, s.onIssue(s.listBlockers, nil))
}

// onIssue finds the issue that a request names. Some routes also answer for a pull request.
func (s api) onIssue(handle func(request, testkit.TrackedIssue) reply, forPull func(request, testkit.Pull) reply) func(request) reply {
	return func(r request) reply {
		number, _ := strconv.Atoi(r.PathValue("issue_number")) // the description has checked it
		if issue, found := s.Tracked(r.repo, number); found {
			return handle(r, issue)
		}
		if forPull == nil {
			return refuse(http.StatusNotFound, "Not Found")
		}
		return s.onPull("issue_number", forPull)(r)
	}
}

func (s api) createIssue(r request) reply {
	var asked testkit.Issue
	if err := json.Unmarshal(r.body, &asked); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if fault, bad := badText(testkit.Pull{Title: asked.Title, Body: asked.Body}); bad {
		return invalid(fault)
	}
	issue, _ := s.Tracked(r.repo, s.OpenIssue(s.t, r.repo, login(r.Request), asked.Title, asked.Body))
	return reply{http.StatusCreated, wireIssue(issue)}
}

func getIssue(_ request, issue testkit.TrackedIssue) reply {
	return reply{http.StatusOK, wireIssue(issue)}
}

func getPullAsIssue(_ request, pull testkit.Pull) reply {
	return reply{http.StatusOK, &github.Issue{Title: &pull.Title, PullRequestLinks: &github.PullRequestLinks{HTMLURL: &pull.URL}}}
}

func (s api) listIssues(r request) reply {
	var issues []*github.Issue
	for _, issue := range s.Select(r.repo, r.URL.Query().Get("labels")) {
		issues = append(issues, wireIssue(issue))
	}
	return paged(r, issues)
}

func (s api) listBlockers(r request, issue testkit.TrackedIssue) reply {
	var blockers []*github.Issue
	for _, number := range issue.BlockedBy {
		blocker, _ := s.Tracked(r.repo, number)
		blockers = append(blockers, wireIssue(blocker))
	}
	return paged(r, blockers)
}

// listEvents leaves out edits of the text, which only GraphQL tells.
func listEvents(r request, issue testkit.TrackedIssue) reply {
	var events []*github.IssueEvent
	for _, e := range issue.EventsOf(testkit.Labeled, testkit.Unlabeled) {
		events = append(events, &github.IssueEvent{Event: &e.Kind, Actor: wireUser(e.By), CreatedAt: &github.Timestamp{Time: e.At}, Label: &github.Label{Name: e.Text}})
	}
	return paged(r, events)
}

func listIssueComments(r request, issue testkit.TrackedIssue) reply {
	var comments []*github.IssueComment
	for _, e := range issue.EventsOf(testkit.Commented) {
		comments = append(comments, &github.IssueComment{ID: &e.ID, User: wireUser(e.By), Body: &e.Text})
	}
	return paged(r, comments)
}

func (s api) createIssueComment(r request, issue testkit.TrackedIssue) reply {
	var asked struct{ Body string }
	if json.Unmarshal(r.body, &asked) != nil || badBody(asked.Body) {
		return invalid(detail{Code: "invalid", Field: "body"})
	}
	return reply{http.StatusCreated, github.IssueComment{ID: new(s.CommentOnIssue(s.t, r.repo, issue.Number, login(r.Request), asked.Body))}}
}

func wireIssue(issue testkit.TrackedIssue) *github.Issue {
	wire := &github.Issue{
		Number: &issue.Number, HTMLURL: &issue.URL, Title: &issue.Title, Body: &issue.Body,
		User: wireUser(issue.Author), State: new("open"), UpdatedAt: &github.Timestamp{Time: issue.Updated},
	}
	if issue.Closed {
		wire.State = new("closed")
	}
	for _, label := range issue.Labels {
		wire.Labels = append(wire.Labels, &github.Label{Name: label})
	}
	return wire
}
