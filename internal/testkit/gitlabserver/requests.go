package gitlabserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"aes/internal/testkit"
)

type mergeRequest struct {
	testkit.Pull
	project     *project
	versions    []version // oldest first
	prepared    bool
	labels      []string
	reviewers   []reviewer
	approvals   int // how many it needs
	squashed    bool
	onTrain     bool
	behind      bool     // it lacks the target branch's tip
	source      *project // the fork that holds its head, unless ForkPull made it
	discussions []*discussion
}

// version is the diff after one push.
type version struct{ base, start, head string }

type reviewer struct{ name, state string }

func (m *mergeRequest) ref(name string) string {
	return fmt.Sprintf("refs/merge-requests/%d/%s", m.Number, name)
}

func (m *mergeRequest) latest() version {
	if len(m.versions) == 0 {
		return version{}
	}
	return m.versions[len(m.versions)-1]
}

// with runs a test's step on one merge request.
func (s *Server) with(t testing.TB, repo string, number int, step func(*mergeRequest)) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.projects[repo]
	if p == nil || number < 1 || number > len(p.requests) {
		t.Fatalf("%s has no merge request !%d", repo, number)
	}
	s.followHeads(p)
	step(p.requests[number-1])
}

// Pulls returns all of a project's merge requests, oldest first.
func (s *Server) Pulls(_ testing.TB, repo string) []testkit.Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pulls []testkit.Pull
	for _, m := range s.projects[repo].requests {
		pulls = append(pulls, m.Pull)
	}
	return pulls
}

// OpenPull proposes the pushed branch head for main, and returns the number.
func (s *Server) OpenPull(_ testing.TB, repo, head, title, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.add(s.projects[repo], testkit.Pull{Head: head, Base: "main", Title: title, Body: body})
	m.prepared = true
	return m.Number
}

// ForkPull proposes a fork's branch for main.
func (s *Server) ForkPull(_ testing.TB, repo, branch string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(s.projects[repo], testkit.Pull{Head: branch, Base: "main", Title: "From a fork", Fork: true})
}

// Edit sets a merge request's title and description, as a person would.
func (s *Server) Edit(t testing.TB, repo string, number int, title, body string) {
	s.with(t, repo, number, func(m *mergeRequest) { m.Title, m.Body = title, body })
}

// Close closes a merge request without merging it.
func (s *Server) Close(t testing.TB, repo string, number int) {
	s.with(t, repo, number, func(m *mergeRequest) { m.State = "closed" })
}

// Merge marks a merge request as merged. The target branch does not move.
func (s *Server) Merge(t testing.TB, repo string, number int) {
	s.with(t, repo, number, func(m *mergeRequest) { m.State = "merged" })
}

func (s *Server) add(p *project, pull testkit.Pull) *mergeRequest {
	pull.Number, pull.State = len(p.requests)+1, "open"
	pull.URL = fmt.Sprintf("%s/-/merge_requests/%d", s.webURL(p), pull.Number)
	m := &mergeRequest{Pull: pull, project: p}
	p.requests = append(p.requests, m)
	s.followHeads(p)
	return m
}

// followHeads takes in pushes: each gives a new version and a system note.
func (s *Server) followHeads(p *project) {
	if len(p.requests) == 0 {
		return
	}
	tips := s.branches(p)
	for _, m := range p.requests {
		v := version{start: tips[m.Base], head: tips[m.Head]}
		if m.source != nil {
			v.head = s.branches(m.source)[m.Head]
			_, _ = s.runGit(p, "fetch", s.repoDir(m.source), "refs/heads/"+m.Head)
		}
		if p.rules.FastForward {
			_, err := s.runGit(p, "merge-base", "--is-ancestor", v.start, v.head)
			m.behind = err != nil
		}
		if m.State != "open" || m.Fork && m.source == nil || v.head == "" || v.head == m.latest().head {
			continue
		}
		v.base, _ = s.runGit(p, "merge-base", v.start, v.head)
		if _, err := s.runGit(p, "update-ref", m.ref("head"), v.head); err != nil {
			s.t.Errorf("git update-ref: %v", err)
		}
		m.versions = append(m.versions, v)
		s.discuss(m, Developer, "added 1 commit", nil).notes[0].system = true
	}
}

func (s *Server) branches(p *project) map[string]string {
	out, _ := s.runGit(p, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		name, sha, _ := strings.Cut(line, " ")
		tips[name] = sha
	}
	return tips
}

func listRequests(r request) reply {
	state, source := cmp.Or(r.URL.Query().Get("state"), "all"), r.URL.Query().Get("source_branch")
	if !slices.Contains([]string{"all", "opened", "closed", "locked", "merged"}, state) {
		return refuse(http.StatusBadRequest, "state does not have a valid value")
	}
	var matches []object
	for _, m := range slices.Backward(r.project.requests) {
		if wire := m.wire(); (state == "all" || state == wire["state"]) && (source == "" || source == m.Head) {
			matches = append(matches, wire)
		}
	}
	return paged(r, matches)
}

func (s api) createRequest(r request) reply {
	pull := testkit.Pull{Head: r.params.SourceBranch, Base: r.params.TargetBranch, Title: r.params.Title, Body: s.text(r.params.Description)}
	target := s.projectAt(strconv.Itoa(cmp.Or(r.params.TargetProject, r.project.id)))
	pull.Fork = target != r.project
	switch {
	case target == nil, pull.Fork && target != r.project.parent:
		return refuse(http.StatusUnprocessableEntity, "Source project is not a fork of the target project")
	case badTitle(pull.Title):
		return refuse(http.StatusBadRequest, "title is invalid")
	case s.branches(r.project)[pull.Head] == "", s.branches(target)[pull.Base] == "":
		return reply{http.StatusBadRequest, object{"message": object{"source_branch": []string{"does not exist"}}}}
	}
	for _, m := range target.requests {
		if m.State == "open" && m.Fork == pull.Fork && m.Head == pull.Head && m.Base == pull.Base {
			return reply{http.StatusConflict, object{"message": []string{"Another open merge request already exists for this source branch"}}}
		}
	}
	m := s.add(target, pull)
	if pull.Fork {
		m.source = r.project
	}
	return created(m.wire())
}

// getRequest has no diff_refs the first time, since GitLab fills them in the background.
func (s api) getRequest(r request) reply {
	m, wire := r.mr, r.mr.wire()
	if v := m.latest(); m.prepared {
		wire["diff_refs"] = object{"base_sha": v.base, "start_sha": v.start, "head_sha": v.head}
		wire["head_pipeline"] = s.headPipeline(m)
	}
	m.prepared = true
	return ok(wire)
}

// updateRequest takes any label, as GitLab does, and drops a reviewer who is no member.
func (s api) updateRequest(r request) reply {
	m := r.mr
	m.Title = cmp.Or(r.params.Title, m.Title)
	if r.params.Description != nil {
		m.Body = s.text(r.params.Description)
	}
	if r.params.AddLabels != "" {
		m.labels = append(m.labels, strings.Split(r.params.AddLabels, ",")...)
	}
	if r.params.ReviewerIDs != nil {
		m.reviewers = nil
		for _, id := range r.params.ReviewerIDs {
			if name := userAt(id); levels[name] > 0 {
				m.reviewers = append(m.reviewers, reviewer{name, "unreviewed"})
			}
		}
	}
	return ok(m.wire())
}

// mergeRequest does not move the target branch.
func (s api) mergeRequest(r request) reply {
	switch m := r.mr; {
	case m.mergeStatus() != "mergeable":
		return refuse(http.StatusMethodNotAllowed, "Method Not Allowed")
	case r.params.SHA != "" && r.params.SHA != m.latest().head:
		return refuse(http.StatusConflict, "SHA does not match HEAD of source branch")
	}
	r.mr.State, r.mr.squashed = "merged", r.params.Squash
	return ok(r.mr.wire())
}

func (m *mergeRequest) draft() bool { return strings.HasPrefix(m.Title, "Draft:") }

func (m *mergeRequest) reviewersIn(state string) (n int) {
	for _, r := range m.reviewers {
		if r.state == state {
			n++
		}
	}
	return n
}

func (m *mergeRequest) approvalsLeft() int { return max(m.approvals-m.reviewersIn("approved"), 0) }

// mergeStatus names only the first obstacle.
func (m *mergeRequest) mergeStatus() string {
	switch {
	case m.State != "open":
		return "not_open"
	case m.draft():
		return "draft_status"
	case m.reviewersIn("requested_changes") > 0:
		return "requested_changes"
	case m.approvalsLeft() > 0:
		return "not_approved"
	case m.behind:
		return "need_rebase"
	}
	return cmp.Or(m.project.rules.Status, "mergeable")
}

func (m *mergeRequest) wire() object {
	reviewers := []object{}
	for _, r := range m.reviewers {
		reviewers = append(reviewers, wireUser(r.name))
	}
	wire := object{
		"id": 1000 + m.Number, "iid": m.Number, "web_url": m.URL, "state": m.State, "title": m.Title, "description": m.Body,
		"source_branch": m.Head, "target_branch": m.Base, "source_project_id": m.project.id, "target_project_id": m.project.id,
		"draft": m.draft(), "sha": m.latest().head, "diff_refs": nil, "detailed_merge_status": m.mergeStatus(),
		"labels": append([]string{}, m.labels...), "reviewers": reviewers,
	}
	if m.State == "open" {
		wire["state"] = "opened"
	}
	if m.Fork {
		wire["source_project_id"] = 1
	}
	if m.source != nil {
		wire["source_project_id"] = m.source.id
	}
	return wire
}

func listReviewers(r request) reply {
	reviewers := []object{}
	for _, reviewer := range r.mr.reviewers {
		reviewers = append(reviewers, object{"user": wireUser(reviewer.name), "state": reviewer.state})
	}
	return ok(reviewers)
}

func getApprovals(r request) reply {
	return ok(object{"approvals_required": r.mr.approvals, "approvals_left": r.mr.approvalsLeft()})
}

// SetReviewer puts a reviewer in one of GitLab's states, such as approved or requested_changes.
func (s *Server) SetReviewer(t testing.TB, repo string, number int, name, state string) {
	s.with(t, repo, number, func(m *mergeRequest) {
		m.reviewers = append(slices.DeleteFunc(m.reviewers, func(r reviewer) bool { return r.name == name }), reviewer{name, state})
	})
}

// RequireApproval makes a merge request need one approval.
func (s *Server) RequireApproval(t testing.TB, repo string, number int) {
	s.with(t, repo, number, func(m *mergeRequest) { m.approvals = 1 })
}

// Settings are what [testkit.Pull] leaves out of a merge request.
type Settings struct {
	Labels, Reviewers []string
	Squashed          bool
}

// Settings reads a merge request's settings.
func (s *Server) Settings(t testing.TB, repo string, number int) (found Settings) {
	s.with(t, repo, number, func(m *mergeRequest) {
		found = Settings{Labels: slices.Clone(m.labels), Squashed: m.squashed}
		for _, r := range m.reviewers {
			found.Reviewers = append(found.Reviewers, r.name)
		}
	})
	return found
}
