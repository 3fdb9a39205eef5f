package gitlabserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Job is a job of GitLab's CI, or another service's status.
type Job struct {
	Name         string
	Status       string // one of GitLab's, such as success, failed, running or manual
	AllowFailure bool
	Log          string

	External         bool
	Description, URL string // of an external status

	id      int
	retried bool
}

type pipeline struct {
	id                   int
	mr                   *mergeRequest
	ref, sha, yamlErrors string
	jobs                 []*Job
}

// Run adds jobs to the pipeline of a merge request's head. One with the name of
// an earlier job is its retry.
func (s *Server) Run(t testing.TB, repo string, number int, jobs ...Job) {
	s.with(t, repo, number, func(m *mergeRequest) { s.addJobs(s.pipeline(m, m.Head, m.latest().head), jobs) })
}

// RunOnMergedResult starts a pipeline on a new commit that joins the target branch and the head.
func (s *Server) RunOnMergedResult(t testing.TB, repo string, number int, jobs ...Job) {
	s.with(t, repo, number, func(m *mergeRequest) {
		v := m.latest()
		sha, err := s.runGit(m.project, "commit-tree", "-m", "Merge", "-p", v.start, "-p", v.head, v.head+"^{tree}")
		if err != nil {
			t.Fatalf("git commit-tree: %v", err)
		}
		s.addJobs(s.pipeline(m, m.ref("merge"), sha), jobs)
	})
}

// FailToStart gives the head a pipeline that has no jobs because its file is invalid.
func (s *Server) FailToStart(t testing.TB, repo string, number int, reason string) {
	s.with(t, repo, number, func(m *mergeRequest) { s.pipeline(m, m.Head, m.latest().head).yamlErrors = reason })
}

func (s *Server) pipeline(m *mergeRequest, ref, sha string) *pipeline {
	for _, p := range m.project.pipelines {
		if p.ref == ref && p.sha == sha {
			return p
		}
	}
	p := &pipeline{id: s.newID(), mr: m, ref: ref, sha: sha}
	m.project.pipelines = append(m.project.pipelines, p)
	return p
}

func (s *Server) addJobs(p *pipeline, jobs []Job) {
	for _, job := range jobs {
		for _, earlier := range p.jobs {
			earlier.retried = earlier.retried || earlier.Name == job.Name
		}
		job.id = s.newID()
		p.jobs = append(p.jobs, &job)
	}
}

func (p *pipeline) status() string {
	status := "success"
	for _, job := range p.jobs {
		switch {
		case job.retried, job.AllowFailure, job.Status == "success", job.Status == "skipped":
		case job.Status == "failed":
			status = job.Status
		default:
			return job.Status
		}
	}
	if p.yamlErrors != "" {
		return "failed"
	}
	return status
}

// headPipeline stays an earlier commit's until the new head has one.
func (s *Server) headPipeline(m *mergeRequest) object {
	for _, p := range slices.Backward(m.project.pipelines) {
		if p.mr == m {
			return object{
				"id": p.id, "project_id": m.project.id, "sha": p.sha, "ref": p.ref, "status": p.status(), "yaml_errors": p.yamlErrors,
				"web_url": fmt.Sprintf("%s/-/pipelines/%d", s.webURL(m.project), p.id),
			}
		}
	}
	return nil
}

func (j *Job) wire() object {
	return object{"id": j.id, "name": j.Name, "status": j.Status, "allow_failure": j.AllowFailure}
}

func listStatuses(r request) reply {
	var statuses []object
	for _, p := range r.project.pipelines {
		for _, job := range p.jobs {
			if p.sha == r.PathValue("sha") && !job.retried {
				wire := job.wire()
				wire["pipeline_id"], wire["description"], wire["target_url"] = p.id, job.Description, job.URL
				statuses = append(statuses, wire)
			}
		}
	}
	return paged(r, statuses)
}

func (s api) listJobs(r request) reply {
	i := slices.IndexFunc(r.project.pipelines, func(p *pipeline) bool { return p.id == r.number("pipeline") })
	if i < 0 {
		return notFound("Pipeline")
	}
	var jobs []object
	for _, job := range slices.Backward(r.project.pipelines[i].jobs) {
		if job.External || job.retried {
			continue
		}
		wire := job.wire()
		wire["web_url"] = fmt.Sprintf("%s/-/jobs/%d", s.webURL(r.project), job.id)
		if job.Status == "failed" {
			wire["failure_reason"] = "script_failure"
		}
		jobs = append(jobs, wire)
	}
	return paged(r, jobs)
}

func getTrace(r request) reply {
	for _, p := range r.project.pipelines {
		for _, job := range p.jobs {
			if job.id == r.number("job") && !job.External {
				return ok([]byte(job.Log))
			}
		}
	}
	return notFound("Job")
}

func (s api) getCommit(r request) reply {
	parents, err := s.runGit(r.project, "show", "--no-patch", "--format=%P", "--end-of-options", r.PathValue("sha"))
	if err != nil {
		return notFound("Commit")
	}
	return ok(object{"id": r.PathValue("sha"), "parent_ids": strings.Fields(parents)})
}
