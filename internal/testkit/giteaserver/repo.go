package giteaserver

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"aes/internal/testkit"
)

// Env returns the NAME=value entries that let aes act as the owner.
func (s *Server) Env() []string { return []string{"GITEA_TOKEN=" + s.Owner.Token} }

// Client returns an API client that acts as u.
func (s *Server) Client(t testing.TB, u User) *gitea.Client {
	t.Helper()
	client, err := gitea.NewClient(s.URL, gitea.SetToken(u.Token), gitea.SetGiteaVersion(""),
		gitea.SetHTTPClient(&http.Client{Timeout: time.Minute}))
	must(t, err)
	return client
}

// CreateRepo creates an empty public repository whose default branch is main,
// and returns a remote URL with the owner's credentials in it.
func (s *Server) CreateRepo(t testing.TB, repo string) string {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).CreateRepo(gitea.CreateRepoOption{Name: repo, DefaultBranch: "main"})
	must(t, err)
	return s.remote(s.Owner, repo)
}

// Pulls returns all of a repository's pull requests, oldest first.
func (s *Server) Pulls(t testing.TB, repo string) []testkit.Pull {
	t.Helper()
	if !s.awaitPush(t, repo) {
		return nil
	}
	var pulls []testkit.Pull
	for page := 1; ; page++ {
		list, _, err := s.Client(t, s.Owner).ListRepoPullRequests(s.Owner.Name, repo,
			gitea.ListPullRequestsOptions{State: gitea.StateAll, ListOptions: gitea.ListOptions{Page: page, PageSize: PageSize}})
		must(t, err)
		if len(list) == 0 {
			slices.SortFunc(pulls, func(a, b testkit.Pull) int { return a.Number - b.Number })
			return pulls
		}
		for _, pr := range list {
			pull := testkit.Pull{
				Number: int(pr.Index), URL: pr.HTMLURL, State: string(pr.State),
				Head: pr.Head.Name, Base: pr.Base.Name, Title: pr.Title, Body: pr.Body,
				Fork: pr.Head.RepoID != pr.Base.RepoID,
			}
			if pr.HasMerged {
				pull.State = "merged"
			}
			pulls = append(pulls, pull)
		}
	}
}

// OpenPull proposes the pushed branch head for main, and returns the number.
func (s *Server) OpenPull(t testing.TB, repo, head, title, body string) int {
	t.Helper()
	s.awaitPush(t, repo)
	for try := 0; ; try++ {
		pr, resp, err := s.Client(t, s.Owner).CreatePullRequest(s.Owner.Name, repo,
			gitea.CreatePullRequestOption{Head: head, Base: "main", Title: title, Body: body})
		// The branch too is taken in in the background.
		if resp == nil || resp.StatusCode != http.StatusNotFound || try == 100 {
			must(t, err)
			return int(pr.Index)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Edit sets a pull request's title and description, as a person would.
func (s *Server) Edit(t testing.TB, repo string, number int, title, body string) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).EditPullRequest(s.Owner.Name, repo, int64(number),
		gitea.EditPullRequestOption{Title: title, Body: &body})
	must(t, err)
}

// Close closes a pull request without merging it.
func (s *Server) Close(t testing.TB, repo string, number int) {
	t.Helper()
	_, _, err := s.Client(t, s.Owner).EditPullRequest(s.Owner.Name, repo, int64(number),
		gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	must(t, err)
}

// Merge merges a pull request, once Gitea's background check allows it.
func (s *Server) Merge(t testing.TB, repo string, number int) {
	t.Helper()
	for range 300 {
		merged, _, err := s.Client(t, s.Owner).MergePullRequest(s.Owner.Name, repo, int64(number),
			gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge})
		must(t, err)
		if merged {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
	t.Fatalf("gitea did not merge #%d", number)
}

// ForkPull has the other user fork the repository and propose a new branch of
// the fork for main. The repository must not have that branch yet.
func (s *Server) ForkPull(t testing.TB, repo, branch string) {
	t.Helper()
	s.awaitPush(t, repo)
	client := s.Client(t, s.Other)
	_, _, err := client.CreateFork(s.Owner.Name, repo, gitea.CreateForkOption{})
	must(t, err)
	_, _, err = client.CreateFile(s.Other.Name, repo, "fork.txt", gitea.CreateFileOptions{
		FileOptions: gitea.FileOptions{BranchName: "main", NewBranchName: branch},
		Content:     base64.StdEncoding.EncodeToString([]byte("fork\n")),
	})
	must(t, err)
	_, _, err = client.CreatePullRequest(s.Owner.Name, repo,
		gitea.CreatePullRequestOption{Head: s.Other.Name + ":" + branch, Base: "main", Title: "From a fork"})
	must(t, err)
}

// awaitPush waits until Gitea has taken in the first push, which it does in the
// background, and reports whether there was one.
func (s *Server) awaitPush(t testing.TB, repo string) bool {
	t.Helper()
	for range 100 {
		found, _, err := s.Client(t, s.Owner).GetRepo(s.Owner.Name, repo)
		must(t, err)
		if !found.Empty {
			return true
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}

// Fork has the other user fork a repository. It returns the fork's remote URL with
// that user's credentials in it, and the entries that let aes act as that user.
func (s *Server) Fork(t testing.TB, repo string) (remote string, env []string) {
	t.Helper()
	s.awaitPush(t, repo)
	_, _, err := s.Client(t, s.Other).CreateFork(s.Owner.Name, repo, gitea.CreateForkOption{})
	must(t, err)
	return s.remote(s.Other, repo), []string{"GITEA_TOKEN=" + s.Other.Token}
}

func (s *Server) remote(u User, repo string) string {
	return "http://" + u.Name + ":" + u.Token + "@" + strings.TrimPrefix(s.URL, "http://") + "/" + u.Name + "/" + repo + ".git"
}
