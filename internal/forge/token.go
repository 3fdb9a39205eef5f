package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"aes/internal/proc"
	"aes/internal/secret"
)

const ghTimeout = 30 * time.Second

// token is a secret and where it came from, which errors name in its place.
type token struct {
	secret string
	source string
}

func giteaToken(host string) (token, error) {
	if t, ok := fromEnv("GITEA_TOKEN", "FORGEJO_TOKEN"); ok {
		return t, nil
	}
	return token{}, fmt.Errorf("%w for %s: set GITEA_TOKEN or FORGEJO_TOKEN to one with the scope write:repository", ErrNoToken, host)
}

// gitlabToken gives GITLAB_TOKEN only to the server that the environment names,
// since a remote or forge.url can name any.
func gitlabToken(to url.URL) (token, error) {
	issuer := cmp.Or(strings.TrimSpace(os.Getenv("GITLAB_HOST")), os.Getenv("CI_SERVER_URL"), gitlabCom)
	if !strings.Contains(issuer, "://") {
		issuer = "https://" + issuer
	}
	server := site(to.Scheme, to.Host, "")
	u, err := url.Parse(issuer)
	if err != nil || site(u.Scheme, u.Host, "") != server {
		return token{}, fmt.Errorf("%w for %s: set GITLAB_HOST to %s, and GITLAB_TOKEN to one of its tokens with the scope api", ErrNoToken, to.Host, &server)
	}
	if t, ok := fromEnv("GITLAB_TOKEN"); ok {
		return t, nil
	}
	return token{}, fmt.Errorf("%w for %s: set GITLAB_TOKEN to one with the scope api", ErrNoToken, to.Host)
}

// githubToken finds the token for the host that it will be sent to.
func githubToken(ctx context.Context, host string) (token, error) {
	names := githubVariables(host)
	if t, ok := fromEnv(names...); ok {
		return t, nil
	}
	secret := ghLogin(ctx, host)
	if secret != "" {
		return token{secret, "`gh auth token`"}, nil
	}
	if err := ctx.Err(); err != nil {
		return token{}, err
	}
	return token{}, fmt.Errorf("%w for %s: set %s, or run `gh auth login --hostname %s`", ErrNoToken, host, names[0], host)
}

// githubVariables lists the variables that may hold a token for host.
func githubVariables(host string) []string {
	names := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	if host == githubCom {
		names = []string{"GH_TOKEN"}
	}
	// In Actions, GITHUB_TOKEN comes from the server that runs the job.
	issuer := githubCom
	u, err := url.Parse(os.Getenv("GITHUB_SERVER_URL"))
	if err == nil && u.Host != "" {
		issuer = site(u.Scheme, u.Host, "").Host
	}
	if host == issuer {
		names = append(names, "GITHUB_TOKEN")
	}
	return names
}

// ghLogin returns the GitHub CLI's stored login for host, or "" if the CLI is
// missing or has none.
func ghLogin(ctx context.Context, host string) string {
	var out strings.Builder
	err := proc.Run(ctx, proc.Cmd{
		Argv: []string{"gh", "auth", "token", "--hostname", host},
		// gh would answer with these for some other hosts too, such as *.ghe.com.
		Unset:   []string{"GH_TOKEN", "GITHUB_TOKEN"},
		Stdout:  &out,
		Timeout: ghTimeout,
		Trusted: true,
	})
	if err != nil {
		return ""
	}
	login := strings.TrimSpace(out.String())
	secret.Add(login)
	return login
}

func fromEnv(names ...string) (token, bool) {
	for _, name := range names {
		secret := strings.TrimSpace(os.Getenv(name))
		if secret != "" {
			return token{secret, name}, true
		}
	}
	return token{}, false
}
