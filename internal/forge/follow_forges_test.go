//go:build real

package forge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
	"aes/internal/testkit"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/githubserver"
	"aes/internal/testkit/gitlabserver"
)

func TestRealGitLabFollowing(t *testing.T) { followContract(t, followedGitLab{gitlabserver.Start(t)}) }

type followedGitLab struct{ *gitlabserver.Server }

func (s followedGitLab) CommentAsWriter(t testing.TB, repo string, number int, c testkit.Comment) {
	c.Author = gitlabserver.Developer
	s.Comment(t, repo, number, c)
}

func (s followedGitLab) SetStatus(t testing.TB, repo string, number int, name, state string) {
	s.Run(t, repo, number, gitlabserver.Job{Name: name, Status: strings.Replace(state, "failure", "failed", 1), External: true})
}

// Decide leaves no text with an approval, since GitLab's has none.
func (s followedGitLab) Decide(t testing.TB, repo string, number int, approve bool, body string) {
	state := "approved"
	if !approve {
		state = "requested_changes"
		s.CommentAsWriter(t, repo, number, testkit.Comment{Body: body})
	}
	s.SetReviewer(t, repo, number, gitlabserver.Developer, state)
}

func (s followedGitLab) Protect(t testing.TB, repo string, _ ...string) {
	s.RequireApproval(t, repo, 1)
}
func (followedGitLab) Prepare(testing.TB, string, string) string { return gitlabserver.Developer }

func (s followedGitLab) Labels(t testing.TB, repo string, number int) []string {
	return s.Settings(t, repo, number).Labels
}

// namedRules is for the forges whose protection names checks, and whose labels must exist.
func namedRules(t *testing.T, s followed) {
	t.Run("names required checks, a refused merge and an unknown label", func(t *testing.T) {
		p := propose(t, s, "rules")
		want := []string{"a", "b", "c", "d"}
		s.Protect(t, p.repo, want...)
		if got := p.watch().Required; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		err := p.open("").Merge(t.Context(), 1, p.pull.HeadSHA, "merge")
		wantError(t, err, "what stands in the way")
		if _, mayPass := RetryAt(err); mayPass {
			t.Errorf("%v may pass", err)
		}
		p.push("second")
		pull, err := p.open("").Publish(t.Context(), Proposal{Head: "second", Base: "main", Labels: []string{"misspelt"}})
		check(t, err)
		wantText(t, fmt.Sprint(pull.Warnings, s.Labels(t, p.repo, 2)), "no such label] []")
	})
}

func githubFollowing(t *testing.T, s *githubserver.Server) {
	type job = githubserver.Job
	t.Run("reads jobs and their logs", func(t *testing.T) {
		p := propose(t, s, "jobs")
		log := strings.Repeat("2025-01-02T03:04:05.6789012Z 長い行\r\n", 30000) + "2025-01-02T03:04:06.0Z \x1b[31mFAIL\x1b[0m " + githubserver.Token + "\n"
		s.Run(t, p.repo, 1,
			job{Name: "again", Conclusion: "cancelled"}, job{Name: "again", Conclusion: "success"},
			job{Name: "both", Workflow: 1, Conclusion: "failure", Log: log}, job{Name: "both", Workflow: 2, Conclusion: "success"},
			job{Name: "old", Conclusion: "timed_out"}, job{Name: "runs"}, job{Name: "unneeded", Conclusion: "skipped"})
		checks := p.wantChecks("again:passed both:failed old:failed runs:pending unneeded:skipped")
		got, err := p.open("").Log(t.Context(), checks[1])
		if err != nil || len(got) > maxLog || len(got) < maxLog/2 || strings.ReplaceAll(got, "長い行\n", "") != "FAIL [token]\n" {
			t.Errorf("got %d bytes, %.100q, %v", len(got), got, err)
		}
		if got, err := p.open("").Log(t.Context(), checks[2]); got != "" || err != nil {
			t.Errorf("an expired log is %q, %v", got, err)
		}
	})
	t.Run("reads the jobs of Actions with a fine-grained token", func(t *testing.T) {
		p := propose(t, s, "fine")
		t.Setenv("GH_ENTERPRISE_TOKEN", githubserver.FineGrainedToken)
		s.Run(t, p.repo, 1,
			job{Name: "test", Workflow: 1, Conclusion: "success"}, job{Name: "test", Workflow: 1, Conclusion: "failure", Log: "FAIL\n##[error]Exit 1\nCleaning up\n"},
			job{Name: "lint", Workflow: 2}, job{Name: "sibling", Workflow: 3, Conclusion: "cancelled"})
		s.SetStatus(t, p.repo, 1, "deploy", "success")
		checks := p.wantChecks("deploy:passed lint:pending sibling:failed test:failed")
		if log, err := p.open("").Log(t.Context(), checks[3]); log != "FAIL\n##[error]Exit 1\n" || err != nil || !checks[2].Cancelled || checks[3].Cancelled {
			t.Errorf("got %q, %v of %+v", log, err, checks)
		}
	})
	t.Run("waits for a thread that must be resolved", func(t *testing.T) {
		p := propose(t, s, "unresolved")
		s.SetRules(p.repo, githubserver.Rules{ResolvedThreads: true})
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 5, Body: "Why?"})
		if got := p.watch().Awaiting; got != adapter.OpenThread {
			t.Errorf("got %q", got)
		}
	})
	t.Run("leaves out bots and resolved threads, but not a person on aes's account", func(t *testing.T) {
		p := propose(t, s, "threads")
		for i, author := range []string{"app[bot]", githubserver.Owner, githubserver.Writer} {
			s.Comment(t, p.repo, 1, testkit.Comment{Author: author, Path: editedFile, Line: 5, Body: fmt.Sprint(i)})
		}
		s.Resolve(t, p.repo, 1, githubserver.Writer, "2")
		p.wantRemarks("1")
		for status, want := range map[int]int{http.StatusForbidden: 2, http.StatusBadGateway: 0, http.StatusOK: 0} {
			now, err := p.through(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/graphql") {
					w.WriteHeader(status)
					fmt.Fprint(w, `{"data": null, "errors": [{"message": "Something went wrong while executing your query."}]}`)
					return
				}
				forward.ServeHTTP(w, r)
			}).Watch(t.Context(), 1)
			if _, mayPass := RetryAt(err); len(now.Remarks) != want || mayPass != (want == 0) || now.Ignored != nil {
				t.Errorf("with %d from GraphQL: %+v, %v", status, now, err)
			}
		}
	})
}

func giteaFollowing(t *testing.T, s *giteaserver.Server) {
	t.Run("tells writers from readers without being an administrator", func(t *testing.T) {
		p := propose(t, s, "access")
		owner, writer := s.Client(t, s.Owner), s.Writer(t, p.repo)
		want := func(r adapter.Repository, writes map[string]bool) {
			t.Helper()
			for login, want := range writes {
				if got, err := p.open("").(*client).api.CanWrite(t.Context(), r, login); got != want || err != nil {
					t.Errorf("%s in %s: %t, %v", login, r, got, err)
				}
			}
		}
		_, err := owner.AddCollaborator(s.Owner.Name, p.repo, s.Other.Name, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeRead)})
		check(t, err)
		t.Setenv("GITEA_TOKEN", writer.Token)
		want(adapter.Repository{Owner: s.Owner.Name, Name: p.repo}, map[string]bool{"owner": true, "writer": true, "other": false, "nobody": false})

		_, _, err = owner.CreateOrg(gitea.CreateOrgOption{Name: "firm"})
		check(t, err)
		_, _, err = owner.CreateOrgRepo("firm", gitea.CreateRepoOption{Name: "app"})
		check(t, err)
		join := func(name string, mode gitea.AccessMode, logins ...string) {
			team, _, err := owner.CreateTeam("firm", gitea.CreateTeamOption{
				Name: name, Permission: mode, IncludesAllRepositories: true, Units: []gitea.RepoUnitType{gitea.RepoUnitCode, gitea.RepoUnitPulls},
			})
			check(t, err)
			for _, login := range logins {
				_, err = owner.AddTeamMember(team.ID, login)
				check(t, err)
			}
		}
		join("writers", gitea.AccessModeWrite, writer.Name)
		join("readers", gitea.AccessModeRead, s.Other.Name)
		want(adapter.Repository{Owner: "firm", Name: "app"}, map[string]bool{"writer": true, "other": false})
		join("promoted", gitea.AccessModeWrite, s.Other.Name, writer.Name)
		want(adapter.Repository{Owner: "firm", Name: "app"}, map[string]bool{"other": true})
		t.Setenv("GITEA_TOKEN", s.Owner.Token)
		want(adapter.Repository{Owner: "firm", Name: "app"}, map[string]bool{"owner": true, "other": true, "nobody": false})
	})
	// No runner is at hand, so the proxy answers for Actions.
	t.Run("finds a failed job's log", func(t *testing.T) {
		p := propose(t, s, "actions")
		const page = "/owner/actions/actions/runs/3/jobs/"
		_, _, err := s.Client(t, s.Owner).CreateStatus(s.Owner.Name, p.repo, p.pull.HeadSHA, gitea.CreateStatusOption{Context: "ci", State: gitea.StatusFailure, TargetURL: page + "1"})
		check(t, err)
		if got := p.wantChecks("ci:failed")[0]; got.Job != 0 || got.URL != s.URL+page+"1" {
			t.Errorf("got %+v", got)
		}
		f := p.through(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			reply, known := map[string]string{
				"runs":        `{"workflow_runs":[{"id":7}]}`,
				"runs/7/jobs": fmt.Sprintf(`{"jobs":[{"id":8,"html_url":"%s0"},{"id":9,"html_url":"%[1]s1"}]}`, s.URL+page),
				"jobs/9/logs": "2025-01-02T03:04:05.0000000Z FAIL\n",
			}[strings.TrimPrefix(r.URL.Path, "/api/v1/repos/owner/actions/actions/")]
			if !known {
				forward.ServeHTTP(w, r)
				return
			}
			fmt.Fprint(w, reply)
		})
		now, err := f.Watch(t.Context(), 1)
		check(t, err)
		if log, err := f.Log(t.Context(), now.Checks[0]); log != "FAIL\n" || err != nil {
			t.Errorf("got %q, %v", log, err)
		}
	})
}
