package githubserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"

	"aes/internal/testkit"
)

const (
	maxTitle = 256
	maxBody  = 65536
)

// Pulls returns all of a repository's pull requests, oldest first.
func (s *Server) Pulls(_ testing.TB, repo string) []testkit.Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pulls[repo])
}

// OpenPull proposes the pushed branch head for main, and returns the number.
func (s *Server) OpenPull(t testing.TB, repo, head, title, body string) int {
	t.Helper()
	if out, err := s.runGit(repo, "show-ref", "--verify", "refs/heads/"+head); err != nil {
		t.Fatalf("%s is not pushed: %s", head, out)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(repo, testkit.Pull{Head: head, Base: "main", Title: title, Body: body}).Number
}

// Edit sets a pull request's title and description, as a person would.
func (s *Server) Edit(t testing.TB, repo string, number int, title, body string) {
	s.change(t, repo, number, func(p *testkit.Pull) { p.Title, p.Body = title, body })
}

// Close closes a pull request without merging it.
func (s *Server) Close(t testing.TB, repo string, number int) {
	s.change(t, repo, number, func(p *testkit.Pull) { p.State = "closed" })
}

// Merge marks a pull request as merged. The base branch does not move.
func (s *Server) Merge(t testing.TB, repo string, number int) {
	s.change(t, repo, number, func(p *testkit.Pull) { p.State = "merged" })
}

// ForkPull proposes a fork's branch for main. The fork has the same owner, as
// an organisation's may, so the list's filter does not tell the two apart.
func (s *Server) ForkPull(_ testing.TB, repo, branch string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(repo, testkit.Pull{Head: branch, Base: "main", Title: "From a fork", Fork: true})
}

func (s *Server) change(t testing.TB, repo string, number int, edit func(*testkit.Pull)) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if number < 1 || number > len(s.pulls[repo]) {
		t.Fatalf("%s has no pull request #%d", repo, number)
	}
	edit(&s.pulls[repo][number-1])
}

func (s *Server) add(repo string, p testkit.Pull) testkit.Pull {
	p.Number, p.State = len(s.pulls[repo])+1, "open"
	p.URL = fmt.Sprintf("%s/%s/%s/pull/%d", s.URL, Owner, repo, p.Number)
	s.pulls[repo] = append(s.pulls[repo], p)
	s.followHeads(repo)
	return p
}

func (s api) getRepo(r request) reply {
	repo := wireRepo(r.repo)
	repo.AllowMergeCommit = new(true)
	repo.AllowSquashMerge = new(true)
	repo.AllowRebaseMerge = new(true)
	if parent, isFork := s.parents[r.repo]; isFork {
		repo.Parent = wireRepo(parent)
	}
	return reply{http.StatusOK, repo}
}

func (s api) listPulls(r request) reply {
	query := r.URL.Query()
	state, head, base := cmp.Or(query.Get("state"), "open"), query.Get("head"), query.Get("base")
	matches := []*github.PullRequest{}
	for _, p := range s.pulls[r.repo] {
		pr := wirePull(r.repo, p)
		if (state == "all" || state == pr.GetState()) && (head == "" || head == Owner+":"+p.Head) && (base == "" || base == p.Base) {
			matches = append(matches, pr)
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(matches)
	}
	return paged(r, matches)
}

// paged answers with the page of items that r asks for.
func paged[T any](r request, items []T) reply { return reply{http.StatusOK, pageOf(r, items)} }

func pageOf[T any](r request, items []T) []T {
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	items = items[min((page-1)*PageSize, len(items)):]
	if len(items) > PageSize {
		items = items[:PageSize]
		query.Set("page", strconv.Itoa(page+1))
		r.replyHeader.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return append([]T{}, items...)
}

// onPull finds the pull request that a path parameter names.
func (s api) onPull(parameter string, handle func(request, testkit.Pull) reply) func(request) reply {
	return func(r request) reply {
		number, _ := strconv.Atoi(r.PathValue(parameter))
		if number < 1 || number > len(s.pulls[r.repo]) {
			return refuse(http.StatusNotFound, "Not Found")
		}
		s.followHeads(r.repo)
		return handle(r, s.pulls[r.repo][number-1])
	}
}

// followHeads moves each open pull request's ref to its branch. Without the
// branch the ref stays, and a pull request of ForkPull has none.
func (s *Server) followHeads(repo string) {
	for _, p := range s.pulls[repo] {
		fork := s.of(repo, p.Number).fork
		switch {
		case p.State != "open":
		case fork != "":
			_, _ = s.runGit(repo, "fetch", s.repoDir(fork), "+refs/heads/"+p.Head+":"+headRef(p))
		case !p.Fork:
			_, _ = s.runGit(repo, "update-ref", headRef(p), "refs/heads/"+p.Head)
		}
	}
}

func headRef(p testkit.Pull) string { return fmt.Sprintf("refs/pull/%d/head", p.Number) }

func (s api) getPull(r request, p testkit.Pull) reply {
	pr := wirePull(r.repo, p)
	pr.Draft = new(s.of(r.repo, p.Number).draft)
	pr.MergeableState = new(s.mergeState(r.repo, p))
	for ref, side := range map[string]*github.PullRequestBranch{headRef(p): pr.Head, "refs/heads/" + p.Base: pr.Base} {
		if sha, err := s.runGit(r.repo, "rev-parse", "--verify", ref); err == nil {
			side.SHA = &sha
		}
	}
	return reply{http.StatusOK, pr}
}

func (s api) createPull(r request) reply {
	var p testkit.Pull
	if err := json.Unmarshal(r.body, &p); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if fault, bad := badText(p); bad {
		return invalid(fault)
	}
	var options struct {
		Draft    bool
		HeadRepo string `json:"head_repo"`
	}
	_ = json.Unmarshal(r.body, &options) // the description has checked it
	if options.HeadRepo != "" {
		p.Head, p.Fork = strings.CutPrefix(p.Head, Owner+":")
		if !p.Fork || s.parents[options.HeadRepo] != r.repo {
			return invalid(detail{Code: "invalid", Field: "head"})
		}
	}
	for _, branch := range []struct{ field, repo, name string }{{"base", r.repo, p.Base}, {"head", cmp.Or(options.HeadRepo, r.repo), p.Head}} {
		if _, err := s.runGit(branch.repo, "show-ref", "--verify", "refs/heads/"+branch.name); err != nil {
			return invalid(detail{Code: "invalid", Field: branch.field})
		}
	}
	if _, err := s.runGit(r.repo, "merge-base", "--is-ancestor", "refs/heads/"+p.Head, "refs/heads/"+p.Base); err == nil && !p.Fork {
		return invalid(detail{Code: "custom", Message: "No commits between " + p.Base + " and " + p.Head})
	}
	for _, other := range s.pulls[r.repo] {
		if other.State == "open" && other.Fork == p.Fork && other.Head == p.Head && other.Base == p.Base {
			return invalid(detail{Code: "custom", Message: "A pull request already exists for " + Owner + ":" + p.Head + "."})
		}
	}
	p = s.add(r.repo, p)
	s.of(r.repo, p.Number).draft = options.Draft
	s.of(r.repo, p.Number).fork = options.HeadRepo
	return reply{http.StatusCreated, wirePull(r.repo, p)}
}

func (s api) updatePull(r request) reply {
	number, _ := strconv.Atoi(r.PathValue("pull_number"))
	if number < 1 || number > len(s.pulls[r.repo]) {
		return refuse(http.StatusNotFound, "Not Found")
	}
	// The request's fields have the names of Pull's, and absent ones stay.
	p := s.pulls[r.repo][number-1]
	if err := json.Unmarshal(r.body, &p); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if fault, bad := badText(p); bad {
		return invalid(fault)
	}
	s.pulls[r.repo][number-1] = p
	return reply{http.StatusOK, wirePull(r.repo, p)}
}

func badText(p testkit.Pull) (detail, bool) {
	switch {
	case p.Title == "":
		return detail{Code: "missing_field", Field: "title"}, true
	case utf8.RuneCountInString(p.Title) > maxTitle:
		return detail{Code: "custom", Message: "title is too long"}, true
	case utf8.RuneCountInString(p.Body) > maxBody:
		return detail{Code: "custom", Message: "body is too long"}, true
	}
	return detail{}, false
}

func invalid(d detail) reply { return refuse(http.StatusUnprocessableEntity, "Validation Failed", d) }

func wireRepo(name string) *github.Repository {
	id := int64(crc32.ChecksumIEEE([]byte(name)))
	return &github.Repository{ID: &id, Name: &name, FullName: new(Owner + "/" + name), Owner: &github.User{Login: new(Owner)}}
}

func wirePull(repo string, p testkit.Pull) *github.PullRequest {
	pr := &github.PullRequest{
		Number: &p.Number, HTMLURL: &p.URL, State: &p.State, Title: &p.Title, Body: &p.Body,
		Head: &github.PullRequestBranch{Ref: &p.Head, Repo: wireRepo(repo)},
		Base: &github.PullRequestBranch{Ref: &p.Base, Repo: wireRepo(repo)},
	}
	if p.Fork {
		pr.Head.Repo = wireRepo(repo + "-fork")
	}
	if p.State == "merged" {
		pr.State, pr.MergedAt = new("closed"), &github.Timestamp{Time: time.Now()}
	}
	return pr
}
