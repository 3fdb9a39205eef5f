package githubserver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

// Job is a run of a job of Actions, in a workflow run of its own.
type Job struct {
	Name       string
	Workflow   int64
	Conclusion string // "" while it runs
	Log        string // "" once it has expired
}

// commit is what CI has said of one commit.
type commit struct {
	jobs     []int // indexes of the server's jobs
	statuses []*github.RepoStatus
}

// SetStatus sets a status on a pull request's head: pending, success or failure.
func (s *Server) SetStatus(t testing.TB, repo string, number int, name, state string) {
	s.onHead(t, repo, number, func(c *commit) {
		c.statuses = slices.DeleteFunc(c.statuses, func(old *github.RepoStatus) bool { return old.GetContext() == name })
		c.statuses = append(c.statuses, &github.RepoStatus{Context: &name, State: &state})
	})
}

// Run adds jobs to a pull request's head.
func (s *Server) Run(t testing.TB, repo string, number int, jobs ...Job) {
	s.onHead(t, repo, number, func(c *commit) {
		for _, job := range jobs {
			c.jobs, s.jobs = append(c.jobs, len(s.jobs)), append(s.jobs, job)
		}
	})
}

// CI judges a commit, whose files it can read.
type CI func(read func(path string) string) []Job

// SetCI has ci judge each commit that has no jobs yet, when its checks are first asked for.
func (s *Server) SetCI(ci CI) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ci = ci
}

// jobsOf returns the indexes of a commit's jobs.
func (s *Server) jobsOf(repo, sha string) []int {
	key := [2]string{repo, sha}
	c := s.commits[key]
	if len(c.jobs) > 0 || s.ci == nil {
		return c.jobs
	}
	read := func(path string) string {
		content, _ := s.runGit(repo, "show", sha+":"+path)
		return content
	}
	for _, job := range s.ci(read) {
		c.jobs = append(c.jobs, len(s.jobs))
		s.jobs = append(s.jobs, job)
	}
	s.commits[key] = c
	return c.jobs
}

func (s *Server) onHead(t testing.TB, repo string, number int, edit func(*commit)) {
	s.change(t, repo, number, func(p *testkit.Pull) {
		key := [2]string{repo, s.head(repo, *p)}
		c := s.commits[key]
		edit(&c)
		s.commits[key] = c
	})
}

func (s *Server) head(repo string, p testkit.Pull) string {
	s.followHeads(repo)
	sha, _ := s.runGit(repo, "rev-parse", "--verify", headRef(p))
	return sha
}

func (s api) routeChecks(mux *http.ServeMux) {
	s.commits = map[[2]string]commit{}
	storage := httptest.NewServer(http.HandlerFunc(s.serveLog))
	s.t.Cleanup(storage.Close)

	s.route(mux, http.MethodGet, checkRunsPath, s.listCheckRuns)
	s.route(mux, http.MethodGet, jobsPath, s.listJobs)
	s.route(mux, http.MethodGet, workflowsPath, s.listWorkflowRuns)
	s.route(mux, http.MethodGet, statusPath, func(r request) reply {
		return reply{http.StatusOK, github.CombinedStatus{Statuses: pageOf(r, s.commits[[2]string{r.repo, r.PathValue("ref")}].statuses)}}
	})
	s.route(mux, http.MethodGet, logPath, func(r request) reply {
		id, _ := strconv.Atoi(r.PathValue("job_id"))
		if id < 1 || id > len(s.jobs) || s.jobs[id-1].Log == "" {
			return refuse(http.StatusGone, "Gone")
		}
		r.replyHeader.Set("Location", fmt.Sprint(storage.URL, "/?job=", id))
		return reply{http.StatusFound, struct{}{}}
	})
	s.route(mux, http.MethodGet, branchPath, func(r request) reply {
		names := s.rules[r.repo].Checks
		checks := &github.RequiredStatusChecks{Contexts: new(names[:min(1, len(names))])}
		return reply{http.StatusOK, github.Branch{Protection: &github.Protection{RequiredStatusChecks: checks}}}
	})
	s.route(mux, http.MethodGet, rulesPath, s.listRules)
}

func (j Job) status() string {
	if j.Conclusion == "" {
		return "in_progress"
	}
	return "completed"
}

func (s api) listJobs(r request) reply {
	id, _ := strconv.ParseInt(r.PathValue("run_id"), 10, 64)
	if id < 1 || int(id) > len(s.jobs) {
		return refuse(http.StatusNotFound, "Not Found")
	}
	job := s.jobs[id-1]
	return reply{http.StatusOK, github.Jobs{Jobs: []*github.WorkflowJob{{ID: &id, Name: &job.Name, Status: new(job.status()), Conclusion: &job.Conclusion}}}}
}

func (s api) listCheckRuns(r request) reply {
	if r.Header.Get("Authorization") == "Bearer "+FineGrainedToken {
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	var runs []*github.CheckRun
	for _, i := range s.jobsOf(r.repo, r.PathValue("ref")) {
		job, id := s.jobs[i], int64(i+1)
		run := &github.CheckRun{ID: &id, Name: &job.Name, Status: new("in_progress"), App: &github.App{Slug: new("github-actions")}, CheckSuite: &github.CheckSuite{ID: &id}}
		if job.Conclusion != "" {
			run.Status, run.Conclusion = new("completed"), &job.Conclusion
		}
		runs = append(runs, run)
	}
	return reply{http.StatusOK, github.ListCheckRunsResults{CheckRuns: pageOf(r, runs)}}
}

func (s api) listWorkflowRuns(r request) reply {
	var runs []*github.WorkflowRun
	for _, i := range s.jobsOf(r.repo, r.URL.Query().Get("head_sha")) {
		job := s.jobs[i]
		runs = append(runs, &github.WorkflowRun{
			ID: new(int64(i + 1)), CheckSuiteID: new(int64(i + 1)), WorkflowID: &job.Workflow, Event: new("pull_request"),
			Name: new("CI"), Status: new(job.status()), Conclusion: &job.Conclusion,
		})
	}
	return reply{http.StatusOK, github.WorkflowRuns{WorkflowRuns: pageOf(r, runs)}}
}

// serveLog is the other host, to which GitHub redirects for a log.
func (s api) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("the host that stores logs was sent a token")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id, _ := strconv.Atoi(r.URL.Query().Get("job"))
	fmt.Fprint(w, s.jobs[id-1].Log)
}
