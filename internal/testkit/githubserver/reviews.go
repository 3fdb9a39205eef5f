package githubserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

type pullKey struct {
	repo   string
	number int
}

// progress is what people have done about a pull request.
type progress struct {
	draft   bool
	labels  []string
	asked   []*github.User
	reviews []*github.PullRequestReview // the writer's
}

func (s *Server) of(repo string, number int) *progress {
	key := pullKey{repo, number}
	if s.progress[key] == nil {
		s.progress[key] = &progress{}
	}
	return s.progress[key]
}

// Decide has the writer approve a pull request, or ask for changes.
func (s *Server) Decide(t testing.TB, repo string, number int, approve bool, body string) {
	s.change(t, repo, number, func(*testkit.Pull) {
		p, state := s.of(repo, number), "CHANGES_REQUESTED"
		if approve {
			state = "APPROVED"
		}
		p.asked = nil
		p.reviews = append(p.reviews, &github.PullRequestReview{ID: new(int64(len(p.reviews) + 1)), User: wireUser(Writer), State: &state, Body: &body})
	})
}

// Resolve resolves the thread that starts with body.
func (s *Server) Resolve(t testing.TB, repo string, number int, body string) {
	s.change(t, repo, number, func(*testkit.Pull) {
		for _, i := range s.thread(repo, number, true) {
			s.comments[i].resolved = s.comments[i].resolved || s.comments[i].Body == body
		}
	})
}

// Prepare makes the label known, and returns the login of a possible reviewer.
func (s *Server) Prepare(_ testing.TB, _, label string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.labels = append(s.labels, &github.Label{Name: label})
	return Writer
}

// Labels returns a pull request's labels.
func (s *Server) Labels(_ testing.TB, repo string, number int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.of(repo, number).labels)
}

func (s *Server) routeReviews(mux *http.ServeMux) {
	onPull := func(method, path string, handle func(request, testkit.Pull) reply) {
		s.route(mux, method, path, s.onPull("pull_number", handle))
	}
	onPull(http.MethodGet, reviewsPath, func(r request, p testkit.Pull) reply { return paged(r, s.of(r.repo, p.Number).reviews) })
	onPull(http.MethodGet, reviewersPath, func(r request, p testkit.Pull) reply {
		return reply{http.StatusOK, github.Reviewers{Users: s.of(r.repo, p.Number).asked}}
	})
	onPull(http.MethodPost, reviewersPath, s.askReview)
	onPull(http.MethodPost, repliesPath, s.createReply)
	onPull(http.MethodPut, mergePath, s.merge)
	s.route(mux, http.MethodGet, permissionPath, getPermission)
	s.route(mux, http.MethodGet, labelsPath, func(r request) reply { return paged(r, s.labels) })
	s.route(mux, http.MethodPost, labelPath, s.onPull("issue_number", s.addLabels))
}

// addLabels takes any name, since GitHub creates a label that it does not know.
func (s *Server) addLabels(r request, p testkit.Pull) reply {
	var asked struct{ Labels []string }
	if json.Unmarshal(r.body, &asked) != nil {
		return invalid(detail{Code: "invalid", Field: "labels"})
	}
	s.of(r.repo, p.Number).labels = append(s.of(r.repo, p.Number).labels, asked.Labels...)
	return reply{http.StatusOK, s.labels}
}

func (s *Server) askReview(r request, p testkit.Pull) reply {
	var asked github.ReviewersRequest
	if json.Unmarshal(r.body, &asked) != nil || !slices.Equal(asked.Reviewers, []string{Writer}) {
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
	}
	s.of(r.repo, p.Number).asked = []*github.User{wireUser(Writer)}
	return reply{http.StatusCreated, wirePull(r.repo, p)}
}

func (s *Server) createReply(r request, p testkit.Pull) reply {
	id, _ := strconv.Atoi(r.PathValue("comment_id"))
	if !slices.Contains(s.thread(r.repo, p.Number, true), id-1) || s.comments[id-1].inReplyTo != 0 {
		return refuse(http.StatusNotFound, "Parent comment not found")
	}
	c := s.comments[id-1]
	c.Author, c.inReplyTo, c.resolved = login(r.Request), int64(id), false
	if json.Unmarshal(r.body, &c.Comment) != nil || badBody(c.Body) {
		return invalid(detail{Code: "invalid", Field: "body"})
	}
	s.comments = append(s.comments, c)
	return reply{http.StatusCreated, s.wireComment(len(s.comments) - 1)}
}

// merge leaves the base branch where it is.
func (s *Server) merge(r request, p testkit.Pull) reply {
	var asked struct{ SHA string }
	switch {
	case p.State != "open" || s.of(r.repo, p.Number).draft || s.decision(r.repo, p.Number) != "null":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case json.Unmarshal(r.body, &asked) != nil || asked.SHA != "" && asked.SHA != s.head(r.repo, p):
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	s.pulls[r.repo][p.Number-1].State = "merged"
	return reply{http.StatusOK, github.PullRequestMergeResult{Merged: new(true)}}
}

// decision is GraphQL's reviewDecision as JSON, while that stands in the way.
func (s *Server) decision(repo string, number int) string {
	reviews := s.of(repo, number).reviews
	if _, protected := s.protected[repo]; protected && (len(reviews) == 0 || reviews[len(reviews)-1].GetState() != "APPROVED") {
		return `"REVIEW_REQUIRED"`
	}
	return "null"
}

var pullQuery = regexp.MustCompile(`^\{repository\(owner:"` + Owner + `",name:"([^"]+)"\)\{pullRequest\(number:(\d+)\)\{(?:reviewDecision|` +
	`reviewThreads\(first:100,after:(null|"\d+")\)` + regexp.QuoteMeta(`{pageInfo{hasNextPage endCursor}nodes{isResolved comments(first:1){nodes{fullDatabaseId}}}}`) + `)\}\}\}$`)

// graphPull answers a match of pullQuery.
func (s *Server) graphPull(match []string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	repo, after := match[1], match[3]
	number, _ := strconv.Atoi(match[2])
	if after == "" {
		return `{"reviewDecision":` + s.decision(repo, number) + `}`
	}
	var threads []string
	for _, i := range s.thread(repo, number, true) {
		if c := s.comments[i]; c.inReplyTo == 0 {
			threads = append(threads, fmt.Sprintf(`{"isResolved":%t,"comments":{"nodes":[{"fullDatabaseId":"%d"}]}}`, c.resolved, i+1))
		}
	}
	start, _ := strconv.Atoi(strings.Trim(after, `"`)) // 0 for null
	end := min(start+PageSize, len(threads))
	return fmt.Sprintf(`{"reviewThreads":{"pageInfo":{"hasNextPage":%t,"endCursor":"%d"},"nodes":[%s]}}`, end < len(threads), end, strings.Join(threads[start:end], ","))
}
