// Package gitlabserver stands in for a GitLab on loopback.
//
// It serves real git repositories and keeps their merge requests, discussions,
// pipelines and issues. A route or a parameter that it does not know fails the
// test. It follows GitLab's API documentation, shares no type with the client
// library, and was not compared with a real GitLab.
package gitlabserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"aes/internal/testkit"
)

const (
	// Group holds every project. It is nested.
	Group = "group/" + Owner
	// Owner is the token's user.
	Owner = "owner"
	// Token is the owner's token.
	Token = "stand-in-gitlab-token"
	// PageSize is the most that the server lists at once.
	PageSize = 2

	apiPrefix = "/api/v4"
)

// api answers the requests that a stand-in gets. The methods of Server are what tests do and see.
type api struct{ *Server }

// Server is a running stand-in.
type Server struct {
	testkit.Tracker
	URL string // such as http://127.0.0.1:3000; the API is below /api/v4

	t        testing.TB
	git, dir string

	mu       sync.Mutex
	projects map[string]*project
	lastID   int
}

type project struct {
	id        int
	name      string
	requests  []*mergeRequest
	parent    *project
	rules     Rules
	pipelines []*pipeline
}

// Start starts a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		testkit.Missing(t, "git")
	}
	s := &Server{t: t, git: git, dir: t.TempDir(), projects: map[string]*project{}, lastID: 100}

	const (
		proj  = "/projects/{id}"
		mr    = proj + "/merge_requests/{iid}"
		issue = proj + "/issues/{issue}"
		pages = " page per_page"
	)
	mux := http.NewServeMux()
	// After each route come its parameters; "!" marks a required one.
	handlers := api{s}
	for route, handle := range map[string]func(request) reply{
		"GET /version":        func(request) reply { return ok(object{"version": "18.0.0"}) },
		"GET /user":           func(request) reply { return ok(wireUser(Owner)) },
		"GET /users username": listUsers,
		"GET /users/{user}":   getUser,
		"GET " + proj:         handlers.getProject,

		"GET " + proj + "/members/all/{user}":                                                                 getMember,
		"GET " + proj + "/merge_requests state source_branch" + pages:                                         listRequests,
		"POST " + proj + "/merge_requests source_branch! target_branch! title! description target_project_id": handlers.createRequest,

		"GET " + mr: handlers.getRequest,
		"PUT " + mr + " title description add_labels reviewer_ids": handlers.updateRequest,
		"PUT " + mr + "/merge sha squash":                          handlers.mergeRequest,
		"GET " + mr + "/reviewers":                                 listReviewers,
		"GET " + mr + "/approvals":                                 getApprovals,
		"GET " + mr + "/versions" + pages:                          listVersions,
		"GET " + mr + "/versions/{version}":                        handlers.getVersion,
		"GET " + mr + "/discussions" + pages:                       listDiscussions,
		"POST " + mr + "/discussions body! position!":              handlers.createDiscussion,
		"POST " + mr + "/discussions/{thread}/notes body!":         handlers.addToDiscussion,
		"POST " + mr + "/notes body!":                              handlers.createNote,
		"PUT " + mr + "/notes/{note} body!":                        handlers.updateNote,

		"PUT " + mr + "/discussions/{thread} resolved!":                  resolveDiscussion,
		"GET " + proj + "/merge_trains/merge_requests/{iid}":             getTrainCar,
		"POST " + proj + "/merge_trains/merge_requests/{iid} sha squash": addToTrain,

		"GET " + proj + "/issues state labels" + pages: handlers.listIssues,
		"POST " + proj + "/issues title! description":  handlers.createIssue,
		"GET " + issue: handlers.onIssue(getIssue),
		"GET " + issue + "/resource_label_events" + pages: handlers.onIssue(listLabelEvents),
		"GET " + issue + "/links":                         handlers.onIssue(handlers.listLinks),
		"GET " + issue + "/notes sort" + pages:            handlers.onIssue(listIssueNotes),
		"POST " + issue + "/notes body!":                  handlers.onIssue(handlers.createIssueNote),
		"PUT " + issue + "/notes/{note} body!":            handlers.updateIssueNote,

		"GET " + proj + "/repository/commits/{sha}":                  handlers.getCommit,
		"GET " + proj + "/repository/commits/{sha}/statuses" + pages: listStatuses,
		"GET " + proj + "/pipelines/{pipeline}/jobs" + pages:         handlers.listJobs,
		"GET " + proj + "/jobs/{job}/trace":                          getTrace,
	} {
		words := strings.Fields(route)
		mux.HandleFunc(words[0]+" "+apiPrefix+words[1], func(w http.ResponseWriter, r *http.Request) {
			handlers.answer(request{Request: r, replyHeader: w.Header()}, words[2:], handle).write(w)
		})
	}
	mux.HandleFunc(apiPrefix+"/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the GitLab stand-in does not serve %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	// CGI takes no chunked request, which limits a push to git's 1 MB buffer.
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: append(s.gitEnv(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+Owner),
	}
	mux.HandleFunc("/"+Group+"/{repo}/", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if p := s.projects[strings.TrimSuffix(r.PathValue("repo"), ".git")]; p != nil {
			s.followHeads(p)
		}
		s.mu.Unlock()
		backend.ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	s.First = 1
	s.Address = func(repo string, number int) string {
		return fmt.Sprintf("%s/%s/%s/-/issues/%d", s.URL, Group, repo, number)
	}
	return s
}

// request is a valid API request, with what its path names.
type request struct {
	*http.Request
	project     *project
	mr          *mergeRequest
	params      params
	replyHeader http.Header
}

// params are those of every request body that the server takes.
type params struct {
	Title         string    `json:"title"`
	Description   *string   `json:"description"`
	SourceBranch  string    `json:"source_branch"`
	TargetBranch  string    `json:"target_branch"`
	AddLabels     string    `json:"add_labels"`
	ReviewerIDs   []int     `json:"reviewer_ids"`
	SHA           string    `json:"sha"`
	TargetProject int       `json:"target_project_id"`
	Resolved      bool      `json:"resolved"`
	Squash        bool      `json:"squash"`
	Body          string    `json:"body"`
	Position      *position `json:"position"`
}

func (r request) number(name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

type (
	object = map[string]any
	reply  struct {
		status int
		body   any // JSON, unless it is a []byte
	}
)

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }

func refuse(status int, message string) reply {
	return reply{status, object{"message": fmt.Sprint(status, " ", message)}}
}

func notFound(what string) reply { return refuse(http.StatusNotFound, what+" Not Found") }

func (a reply) write(w http.ResponseWriter) {
	w.Header().Set("X-Gitlab-Meta", `{"version":"1"}`)
	data, plain := a.body.([]byte)
	if !plain {
		w.Header().Set("Content-Type", "application/json")
		data, _ = json.Marshal(a.body)
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(data) // the client may have gone
}

func (s api) answer(r request, known []string, handle func(request) reply) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := r.parse(known); err != nil {
		s.t.Errorf("%s %s breaks GitLab's documented API: %v", r.Method, r.URL, err)
		return refuse(http.StatusBadRequest, "Bad request")
	}
	if r.Header.Get("Private-Token") != Token {
		return refuse(http.StatusUnauthorized, "Unauthorized")
	}
	if id := r.PathValue("id"); id != "" {
		r.project = s.projectAt(id)
		if r.project == nil {
			return notFound("Project")
		}
		s.followHeads(r.project)
	}
	if r.PathValue("iid") != "" {
		iid := r.number("iid")
		if iid < 1 || iid > len(r.project.requests) {
			return notFound("Merge Request")
		}
		r.mr = r.project.requests[iid-1]
	}
	return handle(r)
}

func (r *request) parse(known []string) error {
	given := slices.Collect(maps.Keys(r.URL.Query()))
	if r.Method != http.MethodGet {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return err
		}
		var fields map[string]json.RawMessage
		if json.Unmarshal(body, &fields) != nil || r.Header.Get("Content-Type") != "application/json" {
			return fmt.Errorf("the body is not declared JSON: %.100q", body)
		}
		given = slices.AppendSeq(given, maps.Keys(fields))
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&r.params); err != nil {
			return err
		}
	}
	for _, name := range given {
		if !slices.Contains(known, name) && !slices.Contains(known, name+"!") {
			return fmt.Errorf("unknown parameter %s", name)
		}
	}
	for _, name := range known {
		if name, required := strings.CutSuffix(name, "!"); required && !slices.Contains(given, name) {
			return fmt.Errorf("%s is missing", name)
		}
	}
	return nil
}

// paged answers with the page of items that r asks for.
func paged(r request, items []object) reply {
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page = max(page, 1)
	items = items[min((page-1)*PageSize, len(items)):]
	if len(items) > PageSize {
		items = items[:PageSize]
		r.replyHeader.Set("X-Next-Page", strconv.Itoa(page+1))
	}
	return ok(append([]object{}, items...))
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

// Env returns the NAME=value entries that let aes act as the owner.
func (s *Server) Env() []string { return []string{"GITLAB_TOKEN=" + Token, "GITLAB_HOST=" + s.URL} }

// CreateRepo creates an empty project whose default branch is main, and
// returns its remote URL. Git needs no credentials for it.
func (s *Server) CreateRepo(t testing.TB, repo string) string {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &project{id: s.newID(), name: repo}
	if err := os.MkdirAll(s.repoDir(p), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := s.runGit(p, "init", "--bare", "--initial-branch=main"); err != nil {
		t.Fatalf("git init: %v", err)
	}
	s.projects[repo] = p
	return s.webURL(p) + ".git"
}

func (s *Server) webURL(p *project) string  { return s.URL + "/" + Group + "/" + p.name }
func (s *Server) repoDir(p *project) string { return filepath.Join(s.dir, Group, p.name+".git") }
func (s *Server) gitEnv() []string          { return []string{"HOME=" + s.dir, "GIT_CONFIG_NOSYSTEM=1"} }

func (s *Server) runGit(p *project, args ...string) (string, error) {
	cmd := exec.Command(s.git, append([]string{"-c", "user.name=GitLab", "-c", "user.email=gitlab@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = s.repoDir(p), s.gitEnv()
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), err
}

// projectAt finds a project by its path or its id.
func (s *Server) projectAt(id string) *project {
	for _, p := range s.projects {
		if id == Group+"/"+p.name || id == strconv.Itoa(p.id) {
			return p
		}
	}
	return nil
}

// Fork forks a project within its group. It returns the fork's remote URL, and
// the entries that let aes act as the fork's owner.
func (s *Server) Fork(t testing.TB, repo string) (remote string, env []string) {
	t.Helper()
	remote = s.CreateRepo(t, repo+"-fork")
	s.mu.Lock()
	defer s.mu.Unlock()
	fork := s.projects[repo+"-fork"]
	fork.parent = s.projects[repo]
	if _, err := s.runGit(fork, "fetch", s.repoDir(fork.parent), "main:main"); err != nil {
		t.Fatalf("git fetch: %v", err)
	}
	return remote, s.Env()
}
