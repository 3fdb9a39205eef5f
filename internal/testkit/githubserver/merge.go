package githubserver

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

// Rules is what a repository's main branch requires.
type Rules struct {
	Approval bool
	// Checks are required: the first by the branch's protection, each other by a ruleset.
	Checks          []string
	UpToDate        bool
	ResolvedThreads bool
	Queue           bool
	// Methods are those that a ruleset allows, or nil for all.
	Methods []string
}

// SetRules replaces a repository's rules.
func (s *Server) SetRules(repo string, rules Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[repo] = rules
}

// Protect makes main require one approval and the named checks.
func (s *Server) Protect(_ testing.TB, repo string, checks ...string) {
	s.SetRules(repo, Rules{Approval: true, Checks: checks})
}

// RequireUpToDate makes main take only branches that hold its tip.
func (s *Server) RequireUpToDate(_ testing.TB, repo string) { s.SetRules(repo, Rules{UpToDate: true}) }

// AllowOnlySquash makes squashing the one way to merge into main.
func (s *Server) AllowOnlySquash(_ testing.TB, repo string) {
	s.SetRules(repo, Rules{Methods: []string{"squash"}})
}

// RequireQueue makes main take merges only from a merge queue.
func (s *Server) RequireQueue(_ testing.TB, repo string) { s.SetRules(repo, Rules{Queue: true}) }

// Dequeue takes a pull request out of the merge queue, and reports whether it was there.
func (s *Server) Dequeue(t testing.TB, repo string, number int) (queued bool) {
	s.change(t, repo, number, func(*testkit.Pull) {
		queued = s.of(repo, number).queued
		s.of(repo, number).queued = false
	})
	return queued
}

func (s api) listRules(r request) reply {
	type rule struct {
		Type       string `json:"type"`
		Parameters any    `json:"parameters"`
	}
	var listed []rule
	rules := s.rules[r.repo]
	for _, name := range rules.Checks[min(1, len(rules.Checks)):] {
		listed = append(listed, rule{"required_status_checks", github.RequiredStatusChecksRuleParameters{RequiredStatusChecks: []*github.RuleStatusCheck{{Context: name}}}})
	}
	if rules.Methods != nil {
		listed = append(listed, rule{"pull_request", map[string]any{"allowed_merge_methods": rules.Methods}})
	}
	return paged(r, listed)
}

// mergeState is a pull request's mergeable_state. It knows no conflicts.
func (s *Server) mergeState(repo string, p testkit.Pull) string {
	rules := s.rules[repo]
	if s.of(repo, p.Number).draft {
		return "draft"
	}
	if rules.UpToDate {
		if _, err := s.runGit(repo, "merge-base", "--is-ancestor", "refs/heads/"+p.Base, headRef(p)); err != nil {
			return "behind"
		}
	}
	openThread := slices.ContainsFunc(s.thread(repo, p.Number, true), func(i int) bool {
		return s.comments[i].inReplyTo == 0 && s.comments[i].resolvedBy == ""
	})
	if s.lacksApproval(repo, p.Number) || rules.ResolvedThreads && openThread || slices.ContainsFunc(rules.Checks, func(name string) bool { return !s.passed(repo, p, name) }) {
		return "blocked"
	}
	return "clean"
}

// passed counts a skipped job as passed, as GitHub does.
func (s *Server) passed(repo string, p testkit.Pull, name string) bool {
	head := s.head(repo, p)
	return slices.ContainsFunc(s.jobsOf(repo, head), func(i int) bool {
		return s.jobs[i].Name == name && slices.Contains([]string{"success", "skipped", "neutral"}, s.jobs[i].Conclusion)
	}) || slices.ContainsFunc(s.commits[[2]string{repo, head}].statuses, func(status *github.RepoStatus) bool {
		return status.GetContext() == name && status.GetState() == "success"
	})
}

func (s *Server) lacksApproval(repo string, number int) bool {
	reviews := s.of(repo, number).reviews
	return s.rules[repo].Approval && (len(reviews) == 0 || reviews[len(reviews)-1].GetState() != "APPROVED")
}

// merge leaves the base branch where it is.
func (s api) merge(r request, p testkit.Pull) reply {
	var asked struct {
		SHA    string
		Method string `json:"merge_method"`
	}
	rules := s.rules[r.repo]
	switch {
	case p.State != "open" || s.mergeState(r.repo, p) != "clean":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case rules.Queue:
		return refuse(http.StatusMethodNotAllowed, "Changes must be made through the merge queue.")
	case json.Unmarshal(r.body, &asked) != nil || asked.SHA != "" && asked.SHA != s.head(r.repo, p):
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case rules.Methods != nil && !slices.Contains(rules.Methods, asked.Method):
		return refuse(http.StatusMethodNotAllowed, "This merge method is not allowed on this repository.")
	}
	s.pulls[r.repo][p.Number-1].State = "merged"
	return reply{http.StatusOK, github.PullRequestMergeResult{Merged: new(true)}}
}
