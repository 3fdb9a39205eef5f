package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"aes/internal/forge/adapter"
	"aes/internal/forge/gitea"
	"aes/internal/forge/github"
	"aes/internal/forge/gitlab"
)

const (
	kindGitHub = "github"
	kindGitea  = "gitea"
	kindGitLab = "gitlab"
	kindNone   = "none"

	probeTimeout = 10 * time.Second
)

// Open returns the forge of a git remote. kind is "github", "gitlab", "gitea" (also
// for Forgejo), "none", or empty to detect it. apiURL, if set, replaces the address
// derived from the remote. The error wraps [ErrNoForge] or [ErrNoToken] where
// one of those is missing. No token is sent until the forge is used.
func Open(ctx context.Context, remoteURL, kind, apiURL string) (Forge, error) {
	kind = strings.ToLower(strings.TrimSpace(kind))
	switch kind {
	case "", kindGitHub, kindGitLab, kindGitea:
	case kindNone:
		return nil, fmt.Errorf("%w: forge.kind is none", ErrNoForge)
	default:
		return nil, fmt.Errorf("unknown forge.kind %q; use github, gitlab, gitea (also for Forgejo) or none", kind)
	}
	r, err := parseRemote(remoteURL)
	if err != nil {
		return nil, err
	}
	if r.sshHost != "" && apiURL == "" {
		r.site.Host = webHost(ctx, r.site.Host, r.sshHost)
	}
	roots := r.gitlabSites()
	if apiURL != "" {
		r.site, err = parseAPIURL(apiURL)
		if err != nil {
			return nil, err
		}
		r.guessed = false
		roots = []url.URL{r.site}
	}
	root := roots[0]
	if kind == "" {
		kind, root, err = detect(ctx, r, roots)
		if err != nil {
			return nil, err
		}
	}

	c := &client{repo: r.repo, host: r.site.Host, remoteURL: strings.TrimSpace(remoteURL)}
	switch kind {
	case kindGitLab:
		c.repo = r.gitlabProject(root)
		c.token, err = gitlabToken(root)
	case kindGitea:
		c.token, err = giteaToken(c.host)
	default:
		c.token, err = githubToken(ctx, c.host)
	}
	if err != nil {
		return nil, err
	}
	httpClient := newHTTPClient(requestTimeout)
	switch kind {
	case kindGitLab:
		c.api, err = gitlab.New(root, c.token.secret, httpClient)
	case kindGitea:
		c.api = gitea.New(r.site, c.token.secret, httpClient)
	default:
		c.api, err = github.New(r.site, c.token.secret, httpClient)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for %s: %w", c.host, err)
	}
	return c, nil
}

// Guess names a remote's forge without the network: its kind if the host is
// well known, or else the host. It is "" for a local path.
func Guess(remoteURL string) string {
	r, err := parseRemote(remoteURL)
	if err != nil {
		return ""
	}
	return cmp.Or(knownKind(r.site.Host), r.site.Host)
}

func knownKind(host string) string {
	switch {
	case github.Hosted(host), strings.EqualFold(host, os.Getenv("GH_HOST")):
		return kindGitHub
	case host == gitlabCom:
		return kindGitLab
	case host == "codeberg.org":
		return kindGitea
	}
	return ""
}

// detect knows some hosts by name, and asks any other what it is. For a
// GitLab it also says which of roots is the right one.
func detect(ctx context.Context, r remote, roots []url.URL) (string, url.URL, error) {
	host := r.site.Host
	known := knownKind(host)
	if known != "" {
		return known, roots[0], nil
	}
	kind, err := probe(ctx, r.site)
	for i := 0; kind == "" && err == nil && i < len(roots); i++ {
		var found bool
		found, err = isGitLab(ctx, roots[i])
		if found {
			return kindGitLab, roots[i], nil
		}
	}
	switch {
	case kind != "":
		return kind, r.site, nil
	case ctx.Err() != nil:
		return "", r.site, ctx.Err()
	case err != nil && !r.guessed:
		// An outage must not pass for "there is no forge".
		return "", r.site, fmt.Errorf("cannot tell which forge %s is: %w; run again when it can be reached, or set forge.kind", host, err)
	}
	return "", r.site, fmt.Errorf("%w: %s did not answer as GitHub, GitLab or Gitea; if it is one, set forge.kind and forge.url", ErrNoForge, host)
}

// probe sends no token, so it must also recognise a server that wants a login
// for everything. It returns "" for any other server.
func probe(ctx context.Context, site url.URL) (string, error) {
	version, err := get(ctx, site.String()+gitea.APIPath+"/version")
	if err != nil {
		return "", err
	}
	if version.status == http.StatusOK && version.Version != "" ||
		version.status == http.StatusForbidden && strings.Contains(version.Message, "signed in user") {
		return kindGitea, nil
	}
	meta, err := get(ctx, site.String()+github.APIPath+"/meta")
	switch {
	case err != nil:
		return "", err
	case meta.header.Get("X-GitHub-Enterprise-Version") != "", meta.header.Get("X-GitHub-Request-Id") != "":
		return kindGitHub, nil
	case adapter.Temporary(version.status):
		return "", fmt.Errorf("it answered with status %d", version.status)
	}
	return "", nil
}

// isGitLab knows one by how it refuses to tell a stranger its version.
func isGitLab(ctx context.Context, root url.URL) (bool, error) {
	version, err := get(ctx, root.String()+gitlab.APIPath+"/version")
	if err == nil && adapter.Temporary(version.status) {
		err = fmt.Errorf("it answered with status %d", version.status)
	}
	return version.status == http.StatusUnauthorized && (version.header.Get("X-Gitlab-Meta") != "" || version.Message == "401 Unauthorized"), err
}

type probeReply struct {
	status  int
	header  http.Header
	Version string `json:"version"`
	Message string `json:"message"`
}

func get(ctx context.Context, address string) (probeReply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return probeReply{}, err
	}
	resp, err := newHTTPClient(probeTimeout).Do(req)
	if err != nil {
		return probeReply{}, err
	}
	defer resp.Body.Close()
	reply := probeReply{status: resp.StatusCode, header: resp.Header}
	// Any other body leaves the fields empty, which is an answer too.
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&reply)
	return reply, nil
}
