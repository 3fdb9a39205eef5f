package forge

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"aes/internal/forge/adapter"
	"aes/internal/forge/gitea"
	"aes/internal/forge/github"
	"aes/internal/forge/gitlab"
)

const testToken = "s3cr3t"

// setEnv leaves only the given NAME=value entries among those that Open reads.
func setEnv(t *testing.T, entries ...string) {
	for _, name := range []string{
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"GH_HOST", "GITHUB_SERVER_URL", "GITEA_TOKEN", "FORGEJO_TOKEN", "GITLAB_TOKEN", "GITLAB_HOST", "CI_SERVER_URL",
	} {
		t.Setenv(name, "")
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.500q lacks %q", got, part)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
	if strings.Contains(err.Error(), testToken) || strings.ContainsAny(err.Error(), "\x1b\n") {
		t.Errorf("%q shows a secret or a control character", err)
	}
}

// destination says where a forge would send which token.
func destination(f Forge) string {
	c := f.(*client)
	switch api := c.api.(type) {
	case *gitlab.API:
		return fmt.Sprint("gitlab ", api.Address(), " ", c.repo, " ", c.token.secret)
	case *gitea.API:
		return "gitea " + api.Address() + " " + c.token.secret
	}
	return "github " + c.api.(*github.API).Address() + " " + c.token.secret
}

// None of these cases makes a request.
func TestOpenPairsHostsWithTheirTokens(t *testing.T) {
	const public = "GH_TOKEN=a GITHUB_TOKEN=b "
	for _, tt := range []struct{ name, remote, kind, apiURL, env, want string }{
		{"github.com", "git@github.com:o/r", "", "", public, "github https://api.github.com/ a"},
		{"second variable", "git@github.com:o/r", "", "", "GITHUB_TOKEN=b", "github https://api.github.com/ b"},
		{"SSH alias", "work:o/r", "", "https://api.github.com/", public, "github https://api.github.com/ a"},
		{"tenant", "https://x.ghe.com/o/r", "", "", public + "GH_ENTERPRISE_TOKEN=e", "github https://api.x.ghe.com/ e"},
		{"GH_HOST", "git@x.test:o/r", "", "", public + "GH_HOST=X.test GITHUB_ENTERPRISE_TOKEN=e", "github https://x.test/api/v3/ e"},
		{"Actions", "git@x.test:o/r", "github", "", public + "GITHUB_SERVER_URL=https://x.test", "github https://x.test/api/v3/ b"},
		{"Codeberg", "git@codeberg.org:o/r", "", "", public + "FORGEJO_TOKEN=f", "gitea https://codeberg.org f"},
		{"sub-path", "git@x.test:o/r", "Gitea", "https://x.test/git/api/v1/", "GITEA_TOKEN=g", "gitea https://x.test/git g"},
		{"gitlab.com", "http://www.gitlab.com/g/s/r.git", "", "", "GITLAB_TOKEN=l", "gitlab https://gitlab.com/api/v4/ g/s/r l"},
		{"gitlab.com on port 443", "ssh://git@altssh.gitlab.com:443/g/s/r", "", "", "GITLAB_TOKEN=l", "gitlab https://gitlab.com/api/v4/ g/s/r l"},
		{"GITLAB_HOST", "https://x.test/g/s/r", "GitLab", "", "GITLAB_TOKEN=l GITLAB_HOST=X.test", "gitlab https://x.test/api/v4/ g/s/r l"},
		{"GitLab CI", "https://x.test/git/g/s/r", "gitlab", "https://x.test/git/api/v4", "GITLAB_TOKEN=l CI_SERVER_URL=https://x.test/git", "gitlab https://x.test/git/api/v4/ g/s/r l"},
		{"SSH has no sub-path", "git@x.test:git/s/r", "gitlab", "https://x.test/git", "GITLAB_TOKEN=l GITLAB_HOST=x.test", "gitlab https://x.test/git/api/v4/ git/s/r l"},
		{"not to another GitLab", "git@gitlab.com:g/r", "gitlab", "https://x.test", "GITLAB_TOKEN=l", ""},
		{"not from another GitLab", "git@gitlab.com:g/r", "", "", "GITLAB_TOKEN=l GITLAB_HOST=x.test", ""},
		{"not in the clear", "http://x.test/g/r", "gitlab", "", "GITLAB_TOKEN=l GITLAB_HOST=x.test", ""},
		{"not to GitLab", "git@gitlab.com:g/r", "", "", public + "GITEA_TOKEN=g", ""},
		{"not to a tenant", "https://x.ghe.com/o/r", "", "", public, ""},
		{"not to GH_HOST", "git@x.test:o/r", "", "", public + "GH_HOST=x.test", ""},
		{"not to forge.url", "git@github.com:o/r", "github", "https://x.test/api/v3", public, ""},
		{"not to Gitea", "git@codeberg.org:o/r", "", "", public + "GH_ENTERPRISE_TOKEN=e", ""},
		{"not from another server", "git@github.com:o/r", "", "", "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://x.test GH_ENTERPRISE_TOKEN=e", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			setEnv(t, append(strings.Fields(tt.env), "PATH="+t.TempDir())...)
			f, err := Open(t.Context(), tt.remote, tt.kind, tt.apiURL)
			switch {
			case tt.want == "":
				if !errors.Is(err, ErrNoToken) {
					t.Errorf("got %v, want ErrNoToken", err)
				}
			case err != nil:
				t.Error(err)
			case destination(f) != tt.want:
				t.Errorf("got %q, want %q", destination(f), tt.want)
			}
		})
	}
}

func TestOpenAsksGHForItsStoredLogin(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	script := "#!/bin/sh\necho \"${GH_TOKEN:-${GITHUB_TOKEN:-$*}}\"\n"
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	setEnv(t, "PATH="+dir, "GH_TOKEN=a", "GITHUB_TOKEN=b")
	f, err := Open(t.Context(), "https://x.ghe.com/o/r", "", "")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := f.(*client).token.secret, "auth token --hostname x.ghe.com"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOpenRefusesBadSettings(t *testing.T) {
	setEnv(t, "PATH="+t.TempDir())
	for _, tt := range []struct{ kind, apiURL, want string }{
		{"gitlob", "", `unknown forge.kind "gitlob"`},
		{"none", "", ErrNoForge.Error()},
		{"github", "x.test/api/v3", "forge.url must be"},
		{"github", "https://me:" + testToken + "@x.test", "no user name or password"},
		{"", "", "set GH_TOKEN, or run `gh auth login --hostname github.com`"},
	} {
		_, err := Open(t.Context(), "https://me:"+testToken+"@github.com/o/r", tt.kind, tt.apiURL)
		wantError(t, err, tt.want)
	}
}

func TestOpenProbesWithoutCredentials(t *testing.T) {
	for _, tt := range []struct {
		name, path         string
		status             int
		header, body, want string
	}{
		{"Gitea", "/git/api/v1/version", 200, "", `{"version":"1.25.5"}`, "gitea "},
		{"private Gitea", "/git/api/v1/version", 403, "", `{"message":"Only signed in user is allowed to call APIs."}`, "gitea "},
		{"private GitHub", "/git/api/v3/meta", 401, "X-GitHub-Enterprise-Version", "", "github "},
		{"GitLab", "/api/v4/version", 401, "X-Gitlab-Meta", "", "gitlab /api/v4/ git/o/r "},
		{"GitLab in a sub-path", "/git/api/v4/version", 401, "", `{"message":"401 Unauthorized"}`, "gitlab /git/api/v4/ o/r "},
		{"another login", "/api/v4/version", 401, "", "<html>", "no forge: "},
		{"a web page", "/git/api/v1/version", 200, "", "<html>", "no forge: "},
		{"an outage", "/git/api/v1/version", 503, "", "", "cannot tell "},
	} {
		t.Run(tt.name, func(t *testing.T) {
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization") + r.Header.Get("Private-Token"); got != "" {
					t.Errorf("the probe sent %q", got)
				}
				if r.URL.Path != tt.path {
					http.NotFound(w, r)
					return
				}
				if tt.header != "" {
					w.Header().Set(tt.header, "1")
				}
				w.WriteHeader(tt.status)
				fmt.Fprint(w, tt.body)
			})
			setEnv(t, "GITEA_TOKEN=g", "GH_ENTERPRISE_TOKEN=e", "GITLAB_TOKEN=l", "GITLAB_HOST="+address)
			f, err := Open(t.Context(), strings.Replace(address, "//", "//me:"+testToken+"@", 1)+"/git/o/r.git", "", "")
			got := fmt.Sprint(err)
			if err == nil {
				got = strings.Replace(destination(f), address, "", 1)
			}
			if !strings.HasPrefix(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestPublishExplainsFailures(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") })
	echo := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message":"\u001b[2J%s\n"}`, r.Header.Get("Authorization")+r.Header.Get("Private-Token"))
		}
	}
	for _, kind := range []string{kindGitHub, kindGitLab, kindGitea} {
		for want, handler := range map[string]http.HandlerFunc{
			"renew the token":  echo(http.StatusUnauthorized),
			"write access":     echo(http.StatusForbidden),
			"rate limit":       echo(http.StatusTooManyRequests),
			"in trouble":       echo(http.StatusBadGateway),
			"points elsewhere": echo(http.StatusTemporaryRedirect),
			"forge.url":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		} {
			t.Run(kind+" "+want, func(t *testing.T) {
				address := serve(t, handler)
				setEnv(t, "GITEA_TOKEN="+testToken, "GH_ENTERPRISE_TOKEN="+testToken, "GITLAB_TOKEN="+testToken, "GITLAB_HOST="+address)
				f, err := Open(t.Context(), address+"/o/r", kind, "")
				if err != nil {
					t.Fatal(err)
				}
				_, err = f.Publish(t.Context(), Proposal{Head: "aes/x", Base: "main"})
				wantError(t, err, want)
			})
		}
	}
}

func TestPublishGivesUpOnASilentServer(t *testing.T) {
	site, err := parseAPIURL(serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	if err != nil {
		t.Fatal(err)
	}
	hub, err := github.New(site, testToken, newHTTPClient(time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	lab, err := gitlab.New(site, testToken, newHTTPClient(time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	for _, api := range []adapter.API{hub, lab, gitea.New(site, testToken, newHTTPClient(time.Millisecond))} {
		c := &client{api: api, repo: adapter.Repository{Owner: "o", Name: "r"}, token: token{secret: testToken}}
		_, err := c.Publish(t.Context(), Proposal{Head: "aes/x", Base: "main"})
		wantError(t, err, "did not answer in time")
	}
}

func TestOpenResolvesAnSSHAlias(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	script := `#!/bin/sh
[ "$1 $2" = "-G --" ] || exit 1
case $3 in
work | github.com-work) echo "hostname ssh.github.com" ;;
*) echo "user git"; echo "hostname inner.test" ;;
esac
`
	if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	setEnv(t, "PATH="+dir, "GH_TOKEN=a", "GITEA_TOKEN=g")
	for _, tt := range []struct{ remote, kind, want string }{
		{"work:o/r", "", "github https://api.github.com/ a"},
		{"git@github.com-work:o/r.git", "", "github https://api.github.com/ a"},
		{"ssh://tea/o/r", "gitea", "gitea https://inner.test g"},
		{"git@outer.test:o/r", "gitea", "gitea https://outer.test g"},
	} {
		f, err := Open(t.Context(), tt.remote, tt.kind, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := destination(f); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.remote, got, tt.want)
		}
	}
}
