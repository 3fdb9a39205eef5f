// Package githubserver stands in for a GitHub Enterprise Server on loopback.
//
// It serves real git repositories and keeps their pull requests, comments and
// issues. Every REST request is validated against GitHub's OpenAPI description,
// and one that breaks it fails the test. Its replies follow GitHub's
// documentation; they were not compared with the live service.
package githubserver

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

const (
	// Owner owns every repository.
	Owner = "owner"
	// Writer has write access to every repository.
	Writer = "writer"
	// Token is the owner's token.
	Token = "stand-in-token"
	// ActionsToken writes as the bot of GitHub Actions. Like every app's token, it may
	// not ask REST whose it is.
	ActionsToken = "stand-in-actions-token"
	// FineGrainedToken is the owner's too. Like every such token, it may not use the Checks API.
	FineGrainedToken = "stand-in-fine-grained-token"
	// AppToken writes as another app's bot.
	AppToken = "stand-in-app-token"
	// PageSize is the most that the server lists at once. It is tiny, so that a
	// handful of pull requests needs paging.
	PageSize = 2

	apiPrefix = "/api/v3"
)

// api answers the requests that a stand-in gets. The methods of Server are what tests do and see.
type api struct{ *Server }

// Server is a running stand-in.
type Server struct {
	testkit.Tracker
	URL string // such as http://127.0.0.1:3000; the API is below /api/v3

	t        testing.TB
	doc      *openapi3.T
	git, dir string

	mu       sync.Mutex
	pulls    map[string][]testkit.Pull // by repository, oldest first
	comments []comment                 // a comment's id is its index plus one
	progress map[pullKey]*progress
	jobs     []Job                // a job's id is its index plus one
	commits  map[[2]string]commit // by repository and name
	rules    map[string]Rules     // by repository
	parents  map[string]string    // by fork
	counted  int
	labels   []*github.Label
	ci       CI
}

// Start starts a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	doc, err := description(testkit.Tool(t, descriptionFile))
	if err != nil {
		t.Fatalf("read GitHub's OpenAPI description: %v", err)
	}
	return start(t, doc)
}

// StartUnvalidated starts a server that does not compare requests with GitHub's
// description, and so needs nothing but git.
func StartUnvalidated(t testing.TB) *Server {
	t.Helper()
	return start(t, nil)
}

func start(t testing.TB, doc *openapi3.T) *Server {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		testkit.Missing(t, "git")
	}
	s := &Server{t: t, doc: doc, git: git, dir: t.TempDir(), pulls: map[string][]testkit.Pull{}}

	s.progress = map[pullKey]*progress{}
	s.rules = map[string]Rules{}
	s.parents = map[string]string{}
	mux := http.NewServeMux()
	handlers := api{s}
	handlers.routeChecks(mux)
	handlers.routeReviews(mux)
	handlers.route(mux, http.MethodGet, metaPath, func(request) reply { return reply{http.StatusOK, struct{}{}} })
	handlers.route(mux, http.MethodGet, repoPath, handlers.getRepo)
	handlers.route(mux, http.MethodGet, pullsPath, handlers.listPulls)
	handlers.route(mux, http.MethodPost, pullsPath, handlers.createPull)
	handlers.route(mux, http.MethodPatch, pullPath, handlers.updatePull)
	handlers.route(mux, http.MethodGet, pullPath, handlers.onPull("pull_number", handlers.getPull))
	handlers.route(mux, http.MethodGet, userPath, getUser)
	handlers.route(mux, http.MethodPatch, commentPath, handlers.updateComment)
	handlers.route(mux, http.MethodGet, inlinePath, handlers.onPull("pull_number", handlers.listComments(true)))
	handlers.route(mux, http.MethodPost, reviewsPath, handlers.onPull("pull_number", handlers.createReview))
	handlers.route(mux, http.MethodPatch, inlineCommentPath, handlers.updateComment)
	handlers.routeIssues(mux)
	mux.HandleFunc("POST /api/graphql", handlers.graphQL)
	mux.HandleFunc(apiPrefix+"/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the GitHub stand-in does not serve %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	// CGI takes no chunked request, which limits a push to git's 1 MB buffer.
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: append(s.gitEnv(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+Owner),
	}
	mux.HandleFunc("/"+Owner+"/{repo}/", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.followHeads(strings.TrimSuffix(r.PathValue("repo"), ".git"))
		s.mu.Unlock()
		backend.ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// request is a valid API request.
type request struct {
	*http.Request
	repo        string
	body        []byte
	replyHeader http.Header
}

type reply struct {
	status int
	body   any
}

type problem struct {
	Message string   `json:"message"`
	Errors  []detail `json:"errors,omitempty"`
}

type detail struct {
	Code    string `json:"code"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message,omitempty"`
}

func refuse(status int, message string, details ...detail) reply {
	return reply{status, problem{message, details}}
}

func (s api) route(mux *http.ServeMux, method, path string, handle func(request) reply) {
	mux.HandleFunc(method+" "+apiPrefix+path, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		body, err := validate(s.doc, path, r)
		_, exists := s.pulls[r.PathValue("repo")]
		var answer reply
		switch {
		case err != nil:
			s.t.Errorf("%s %s breaks GitHub's OpenAPI description: %v", r.Method, r.URL, err)
			answer = refuse(http.StatusUnprocessableEntity, "Invalid request")
		case path != metaPath && login(r) == "":
			answer = refuse(http.StatusUnauthorized, "Bad credentials")
		case strings.HasPrefix(path, repoPath) && (!exists || r.PathValue("owner") != Owner):
			answer = refuse(http.StatusNotFound, "Not Found")
		default:
			answer = handle(request{r, r.PathValue("repo"), body, w.Header()})
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0")
		data, _ := json.Marshal(answer.body)
		if r.Method == http.MethodGet && answer.status == http.StatusOK {
			// Pages here are shorter than a client asks for, so the tag covers the link to the next.
			tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(w.Header().Get("Link")), data...)))
			w.Header().Set("ETag", tag)
			if r.Header.Get("If-None-Match") == tag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		s.counted++
		w.WriteHeader(answer.status)
		_, _ = w.Write(data) // the client may have gone
	})
}

// Counted returns how many requests have counted against a rate limit: all but those answered with 304.
func (s *Server) Counted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counted
}

// Fork forks a repository under the same owner, as an organisation may. It returns
// the fork's remote URL, and the entries that let aes act as the fork's owner.
func (s *Server) Fork(t testing.TB, repo string) (remote string, env []string) {
	t.Helper()
	fork := repo + "-fork"
	remote = s.CreateRepo(t, fork)
	if out, err := s.runGit(fork, "fetch", s.repoDir(repo), "main:main"); err != nil {
		t.Fatalf("git fetch: %v\n%s", err, out)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parents[fork] = repo
	return remote, s.Env()
}

// Env returns the NAME=value entries that let aes act as the owner.
func (s *Server) Env() []string { return []string{"GH_ENTERPRISE_TOKEN=" + Token} }

// CreateRepo creates an empty repository whose default branch is main, and
// returns its remote URL. Git needs no credentials for it.
func (s *Server) CreateRepo(t testing.TB, repo string) string {
	t.Helper()
	if err := os.MkdirAll(s.repoDir(repo), 0o755); err != nil {
		t.Fatal(err)
	}
	if out, err := s.runGit(repo, "init", "--bare", "--initial-branch=main"); err != nil {
		t.Fatalf("git init: %v\n%s", err, out)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[repo] = nil
	return s.URL + "/" + Owner + "/" + repo + ".git"
}

func (s *Server) repoDir(repo string) string { return filepath.Join(s.dir, Owner, repo+".git") }

func (s *Server) gitEnv() []string { return []string{"HOME=" + s.dir, "GIT_CONFIG_NOSYSTEM=1"} }

func (s *Server) runGit(repo string, args ...string) (string, error) {
	cmd := exec.Command(s.git, args...)
	cmd.Dir, cmd.Env = s.repoDir(repo), s.gitEnv()
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}
