//go:build real

package forge

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"aes/internal/forge/adapter"
	"aes/internal/testkit"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/githubserver"
)

// server is what the contract needs of a forge under test.
type server interface {
	Env() []string
	CreateRepo(t testing.TB, repo string) string
	Pulls(t testing.TB, repo string) []testkit.Pull
	Edit(t testing.TB, repo string, number int, title, body string)
	Close(t testing.TB, repo string, number int)
	Merge(t testing.TB, repo string, number int)
	ForkPull(t testing.TB, repo, branch string)
	Fork(t testing.TB, repo string) (remote string, env []string)
	OpenPull(t testing.TB, repo, head, title, body string) int
	Comments(t testing.TB, repo string, number int) []testkit.Comment
	CommentAsOther(t testing.TB, repo string, number int, c testkit.Comment)
	Issues(t testing.TB, repo string) []testkit.Issue
}

func TestRealGitea(t *testing.T) {
	s := giteaserver.Start(t)
	contract(t, s)
	t.Run("reviews", func(t *testing.T) {
		reviewContract(t, s)
		giteaDrafts(t, s)
	})
	t.Run("following", func(t *testing.T) {
		followContract(t, s)
		namedRules(t, s)
		giteaFollowing(t, s)
	})
	t.Run("threads", func(t *testing.T) { threadContract(t, s) })
	t.Run("issues", func(t *testing.T) { issueContract(t, s) })
}

func TestRealGitHubStandIn(t *testing.T) {
	s := githubserver.Start(t)
	contract(t, s)
	t.Run("reviews", func(t *testing.T) {
		reviewContract(t, s)
		githubRefusals(t, s)
	})
	t.Run("following", func(t *testing.T) {
		followContract(t, s)
		namedRules(t, s)
		githubFollowing(t, s)
		queueContract(t, s)
	})
	t.Run("threads", func(t *testing.T) {
		threadContract(t, s)
		resolvingContract(t, s)
	})
	t.Run("issues", func(t *testing.T) { issueContract(t, s) })
}

const branch = "aes/予約-cancel"

func contract(t *testing.T, s server) {
	repos := 0
	run := func(name string, test func(*testing.T, *fixture)) {
		repos++
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, s, fmt.Sprint("repo", repos))) })
	}

	run("opens once and then updates", func(t *testing.T, f *fixture) {
		f.push(branch)
		first, second := f.publish(branch, "first"), f.publish(branch, "second")
		got := f.pulls(1)[0]
		want := testkit.Pull{Number: 1, URL: got.URL, State: StateOpen, Head: branch, Base: "main", Title: "Cancel", Body: block("second")}
		if got != want || !reflect.DeepEqual(first, second) || !reflect.DeepEqual(first, Pull{Number: 1, URL: got.URL, State: StateOpen}) {
			t.Errorf("published %+v and %+v\n got %+v\nwant %+v", first, second, got, want)
		}
	})
	run("replaces only its own title", func(t *testing.T, f *fixture) {
		f.push(branch)
		f.publish(branch, "first")
		for _, c := range []struct{ earlier, title, want string }{{"Cancel", "Cancel and move", "Cancel and move"}, {"move", "Other", "Cancel and move"}} {
			_, err := f.open("").Publish(t.Context(), Proposal{Head: branch, Base: "main", EarlierTitle: c.earlier, Title: c.title, Body: "first"})
			if got := f.pulls(1)[0].Title; err != nil || got != c.want {
				t.Errorf("after %q, the title is %q (%v), want %q", c.earlier, got, err, c.want)
			}
		}
	})
	run("keeps what a person wrote", func(t *testing.T, f *fixture) {
		f.push(branch)
		f.publish(branch, "first")
		s.Edit(t, f.repo, 1, "Mine", "Above\r\n"+strings.ReplaceAll(block("first"), "\n", "\r\n")+"\r\nBelow")
		f.publish(branch, "second")
		if got := f.pulls(1)[0]; got.Title != "Mine" || got.Body != "Above\r\n"+block("second")+"\r\nBelow" {
			t.Errorf("got %+v", got)
		}
	})
	for state, end := range map[string]func(testing.TB, string, int){StateClosed: s.Close, StateMerged: s.Merge} {
		run("returns a "+state+" one untouched", func(t *testing.T, f *fixture) {
			f.push(branch)
			f.publish(branch, "first")
			end(t, f.repo, 1)
			f.git("push", f.remote, ":refs/heads/"+branch)
			if got := f.publish(branch, "second"); got.Number != 1 || got.State != state || f.pulls(1)[0].Body != block("first") {
				t.Errorf("got %+v of %+v", got, f.pulls(1))
			}
		})
	}
	run("leaves a fork's branch of the same name alone", func(t *testing.T, f *fixture) {
		s.ForkPull(t, f.repo, branch)
		f.push(branch)
		got := f.publish(branch, "ours")
		if pulls := f.pulls(2); got.Number != 2 || !pulls[0].Fork || pulls[0].Body != "" || pulls[1].Fork {
			t.Errorf("got %+v of %+v", got, pulls)
		}
	})
	run("opens a fork's pull request on its parent, once", func(t *testing.T, f *fixture) {
		if itself, err := f.open("").Fork(t.Context()); itself.Parent != "" || err != nil {
			t.Errorf("got %+v, %v", itself, err)
		}
		remote, env := s.Fork(t, f.repo)
		setEnv(t, env...)
		f.remote = remote
		f.push(branch)
		fork, err := f.open("").Fork(t.Context())
		check(t, err)
		f.remote = fork.ParentURL
		f.git("fetch", f.remote, "main")
		for _, body := range []string{"first", "second"} {
			_, err := f.open("").Publish(t.Context(), Proposal{From: fork.Name, Head: branch, Base: "main", Title: "Cancel", Body: body})
			check(t, err)
		}
		now, err := f.open("").Watch(t.Context(), 1)
		check(t, err)
		if got := f.pulls(1)[0]; !got.Fork || got.Head != branch || got.Body != block("second") || now.HeadSHA != f.git("rev-parse", "HEAD") {
			t.Errorf("got %+v at %s", got, now.HeadSHA)
		}
	})
	run("finds the open one behind pages of newer ones", func(t *testing.T, f *fixture) {
		f.push(branch)
		f.publish(branch, "first")
		// The same head, so that a filter on it leaves more than a page too.
		c := f.open("").(*client)
		located, err := c.api.Locate(t.Context(), c.repo)
		check(t, err)
		for _, base := range []string{"a", "b", "c"} {
			f.push(base)
			pull, err := c.api.CreatePull(t.Context(), located, located, Proposal{Head: branch, Base: base, Title: "Closed"})
			if err != nil {
				t.Fatal(err)
			}
			s.Close(t, f.repo, pull.Number)
			f.publish(base, "another branch")
		}
		if got := f.publish(branch, "second"); got.Number != 1 || f.pulls(7)[0].Body != block("second") {
			t.Errorf("got %+v of %+v", got, f.pulls(7))
		}
	})
	run("survives a lost reply", func(t *testing.T, f *fixture) {
		f.push(branch)
		proxy, lost := loseCreations(t, f.remote)
		got, err := f.open(proxy).Publish(t.Context(), Proposal{Head: branch, Base: "main", Title: "Cancel", Body: "text"})
		if err != nil || got.Number != f.pulls(1)[0].Number || len(lost) != 1 {
			t.Errorf("got %+v, %v after %d lost replies", got, err, len(lost))
		}
	})
	run("stores a long Japanese text intact, within the size limits", func(t *testing.T, f *fixture) {
		f.push(branch)
		for _, line := range []string{"とても長い行です。\n", "更新🙂 <é>🎉\n"} {
			body := "Goal\n" + strings.Repeat(line, 20000) + "Gaps"
			if _, err := f.open("").Publish(t.Context(), Proposal{Head: branch, Base: "main", Title: strings.Repeat("題\n", 300), Body: body}); err != nil {
				t.Fatal(err)
			}
			got := f.pulls(1)[0]
			// Gitea cuts a title further, by its width on screen.
			if length(got.Body) > adapter.MaxBody || strings.ReplaceAll(got.Title, "題 ", "") != "…" {
				t.Errorf("%d characters under the title %q", length(got.Body), got.Title)
			}
			if rest := strings.ReplaceAll(got.Body, line, ""); rest != block("Goal\n"+cutNotice+"Gaps") {
				t.Errorf("besides whole lines, the description holds %.500q", rest)
			}
		}
	})
	run("names the remedy", func(t *testing.T, f *fixture) {
		p := Proposal{Head: branch, Base: "main", Title: "Cancel", Body: "text"}
		_, err := f.open("").Publish(t.Context(), p)
		wantError(t, err, "both branches are pushed")

		f.remote = strings.Replace(f.remote, f.repo, "absent", 1)
		_, err = f.open("").Publish(t.Context(), p)
		wantError(t, err, "owner/absent", "can see the repository")

		variable, _, _ := strings.Cut(s.Env()[0], "=")
		t.Setenv(variable, testToken)
		_, err = f.open("").Publish(t.Context(), p)
		wantError(t, err, "renew the token from "+variable)
		f.pulls(0)
	})
}

// fixture is a repository on the server whose main branch has one commit.
type fixture struct {
	t                 *testing.T
	server            server
	repo, remote, dir string
}

func newFixture(t *testing.T, s server, repo string) *fixture {
	f := &fixture{t, s, repo, s.CreateRepo(t, repo), t.TempDir()}
	setEnv(t, s.Env()...)
	f.git("init", "--initial-branch=main")
	f.git("commit", "--allow-empty", "-m", "Start")
	f.git("push", f.remote, "main")
	return f
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir = f.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

// push pushes a new branch that is one commit ahead of main.
func (f *fixture) push(name string) {
	f.t.Helper()
	f.git("switch", "-c", name, "main")
	if err := os.WriteFile(filepath.Join(f.dir, filepath.Base(name)), []byte(name), 0o600); err != nil {
		f.t.Fatal(err)
	}
	f.git("add", ".")
	f.git("commit", "-m", name)
	f.git("push", f.remote, name)
}

// open leaves the kind to detection.
func (f *fixture) open(apiURL string) Forge {
	f.t.Helper()
	f.t.Setenv("GITLAB_HOST", cmp.Or(apiURL, f.remote))
	forge, err := Open(f.t.Context(), f.remote, "", apiURL)
	if err != nil {
		f.t.Fatal(err)
	}
	return forge
}

func (f *fixture) publish(head, body string) Pull {
	f.t.Helper()
	pull, err := f.open("").Publish(f.t.Context(), Proposal{Head: head, Base: "main", Title: "Cancel", Body: body})
	if err != nil {
		f.t.Fatal(err)
	}
	return pull
}

// pulls returns the server's pull requests, of which there must be want.
func (f *fixture) pulls(want int) []testkit.Pull {
	f.t.Helper()
	pulls := f.server.Pulls(f.t, f.repo)
	if len(pulls) != want {
		f.t.Fatalf("got %d pull requests, want %d: %+v", len(pulls), want, pulls)
	}
	return pulls
}

// loseCreations starts a proxy that delivers each POST and then hangs up.
func loseCreations(t *testing.T, remote string) (address string, lost chan struct{}) {
	u, err := url.Parse(remote)
	if err != nil {
		t.Fatal(err)
	}
	lost = make(chan struct{}, 10)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: u.Scheme, Host: u.Host})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			forward.ServeHTTP(w, r)
			return
		}
		forward.ServeHTTP(httptest.NewRecorder(), r)
		lost <- struct{}{}
		panic(http.ErrAbortHandler)
	}), lost
}
