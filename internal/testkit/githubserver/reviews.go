package githubserver

import (
	"encoding/json"
	"net/http"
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
	queued  bool
	fork    string // the repository that holds the head, if it is another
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

// Resolve has a user resolve the thread whose first comment holds words.
func (s *Server) Resolve(t testing.TB, repo string, number int, by, words string) {
	s.onComment(t, repo, number, words, func(id int) { s.comments[id-1].resolvedBy = by })
}

// ResolvedBy returns who resolved the thread whose first comment holds words, or "".
func (s *Server) ResolvedBy(t testing.TB, repo string, number int, words string) (by string) {
	s.onComment(t, repo, number, words, func(id int) { by = s.comments[id-1].resolvedBy })
	return by
}

// ReplyAs has a user reply in the thread whose first comment holds words.
func (s *Server) ReplyAs(t testing.TB, repo string, number int, by, words, body string) {
	s.onComment(t, repo, number, words, func(id int) {
		answer := comment{Comment: s.comments[id-1].Comment, repo: repo, number: number, inReplyTo: int64(id)}
		answer.Author = by
		answer.Body = body
		s.comments = append(s.comments, answer)
	})
}

// EditComment replaces the text of the first comment that holds words.
func (s *Server) EditComment(t testing.TB, repo string, number int, words, body string) {
	s.onComment(t, repo, number, words, func(id int) { s.comments[id-1].Body = body })
}

func (s *Server) onComment(t testing.TB, repo string, number int, words string, act func(id int)) {
	t.Helper()
	s.change(t, repo, number, func(*testkit.Pull) {
		i := slices.IndexFunc(s.comments, func(c comment) bool { return c.repo == repo && c.number == number && strings.Contains(c.Body, words) })
		if i < 0 {
			t.Fatalf("no comment holds %q", words)
		}
		act(i + 1)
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

func (s api) routeReviews(mux *http.ServeMux) {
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
func (s api) addLabels(r request, p testkit.Pull) reply {
	var asked struct{ Labels []string }
	if json.Unmarshal(r.body, &asked) != nil {
		return invalid(detail{Code: "invalid", Field: "labels"})
	}
	s.of(r.repo, p.Number).labels = append(s.of(r.repo, p.Number).labels, asked.Labels...)
	return reply{http.StatusOK, s.labels}
}

func (s api) askReview(r request, p testkit.Pull) reply {
	var asked github.ReviewersRequest
	if json.Unmarshal(r.body, &asked) != nil || !slices.Equal(asked.Reviewers, []string{Writer}) {
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
	}
	s.of(r.repo, p.Number).asked = []*github.User{wireUser(Writer)}
	return reply{http.StatusCreated, wirePull(r.repo, p)}
}

func (s api) createReply(r request, p testkit.Pull) reply {
	id, _ := strconv.Atoi(r.PathValue("comment_id"))
	if !slices.Contains(s.thread(r.repo, p.Number, true), id-1) || s.comments[id-1].inReplyTo != 0 {
		return refuse(http.StatusNotFound, "Parent comment not found")
	}
	c := s.comments[id-1]
	c.Author = login(r.Request)
	c.inReplyTo = int64(id)
	c.resolvedBy = ""
	if json.Unmarshal(r.body, &c.Comment) != nil || badBody(c.Body) {
		return invalid(detail{Code: "invalid", Field: "body"})
	}
	s.comments = append(s.comments, c)
	return reply{http.StatusCreated, s.wireComment(len(s.comments) - 1)}
}
