package giteaserver

import (
	"testing"

	"code.gitea.io/sdk/gitea"
)

// Writer returns a user who may write to repo, but is not its administrator.
func (s *Server) Writer(t testing.TB, repo string) User {
	t.Helper()
	_, err := s.Client(t, s.Owner).AddCollaborator(s.Owner.Name, repo, s.writer.Name, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeWrite)})
	must(t, err)
	return s.writer
}

// SetStatus sets a status on a pull request's head: pending, success or failure.
func (s *Server) SetStatus(t testing.TB, repo string, number int, name, state string) {
	t.Helper()
	client := s.Client(t, s.Owner)
	pr, _, err := client.GetPullRequest(s.Owner.Name, repo, int64(number))
	must(t, err)
	_, _, err = client.CreateStatus(s.Owner.Name, repo, pr.Head.Sha, gitea.CreateStatusOption{Context: name, State: gitea.StatusState(state)})
	must(t, err)
}

// Decide has the writer approve a pull request, or ask for changes.
func (s *Server) Decide(t testing.TB, repo string, number int, approve bool, body string) {
	t.Helper()
	review := gitea.CreatePullReviewOptions{State: gitea.ReviewStateRequestChanges, Body: body}
	if approve {
		review.State = gitea.ReviewStateApproved
	}
	_, _, err := s.Client(t, s.Writer(t, repo)).CreatePullReview(s.Owner.Name, repo, int64(number), review)
	must(t, err)
}

// Protect makes main require one approval and the named checks.
func (s *Server) Protect(t testing.TB, repo string, checks ...string) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).CreateBranchProtection(s.Owner.Name, repo, gitea.CreateBranchProtectionOption{
		BranchName: "main", RequiredApprovals: 1, EnableStatusCheck: len(checks) > 0, StatusCheckContexts: checks,
	})
	must(t, err)
}

// Prepare makes the label known and the writer a possible reviewer, and returns the writer's login.
func (s *Server) Prepare(t testing.TB, repo, label string) string {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).CreateLabel(s.Owner.Name, repo, gitea.CreateLabelOption{Name: label, Color: "#000000"})
	must(t, err)
	return s.Writer(t, repo).Name
}

// Labels returns a pull request's labels.
func (s *Server) Labels(t testing.TB, repo string, number int) []string {
	t.Helper()
	pr, _, err := s.Client(t, s.Owner).GetPullRequest(s.Owner.Name, repo, int64(number))
	must(t, err)
	var names []string
	for _, label := range pr.Labels {
		names = append(names, label.Name)
	}
	return names
}

// RequireUpToDate makes main take only branches that hold its tip. The owner can still push to it.
func (s *Server) RequireUpToDate(t testing.TB, repo string) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).CreateBranchProtection(s.Owner.Name, repo, gitea.CreateBranchProtectionOption{
		BranchName: "main", EnablePush: true, BlockOnOutdatedBranch: true,
	})
	must(t, err)
}

// AllowOnlySquash makes squashing the one way to merge.
func (s *Server) AllowOnlySquash(t testing.TB, repo string) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).EditRepo(s.Owner.Name, repo, gitea.EditRepoOption{
		HasPullRequests: new(true), AllowMerge: new(false), AllowRebase: new(false), AllowSquash: new(true),
	})
	must(t, err)
}
