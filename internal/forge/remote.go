package forge

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"aes/internal/forge/adapter"
	"aes/internal/forge/gitea"
	"aes/internal/forge/github"
	"aes/internal/forge/gitlab"
)

// remote is what a git remote's URL says about its forge. It holds no user
// name or password, and errors never quote the URL, so neither can leak.
type remote struct {
	site url.URL // the web root, such as https://example.com/git
	repo adapter.Repository
	// guessed is set when git does not use HTTP, so the site may not exist.
	guessed bool
	// path is all of the URL's path. On GitLab, what precedes the owner may be groups.
	path     []string
	overHTTP bool
	// sshHost is the host as ssh is given it, which may be an alias. It is "" for other protocols.
	sshHost string
}

// gitlabSites lists where a GitLab could be rooted, the usual place first.
func (r remote) gitlabSites() []url.URL {
	sites := []url.URL{site(r.site.Scheme, r.site.Host, "")}
	for n := 1; r.overHTTP && n <= min(len(r.path)-2, maxSubPath); n++ {
		sites = append(sites, site(r.site.Scheme, r.site.Host, strings.Join(r.path[:n], "/")))
	}
	return sites
}

// gitlabProject returns the repository, with all of its groups, on the GitLab at root.
func (r remote) gitlabProject(root url.URL) adapter.Repository {
	n := strings.Count(root.Path, "/")
	if r.overHTTP && n < len(r.path) && "/"+strings.Join(r.path[:n], "/") == root.Path {
		if repo, ok := adapter.RepositoryAt(r.path[n:]); ok {
			return repo
		}
	}
	repo, _ := adapter.RepositoryAt(r.path)
	return repo
}

var errBadRemote = errors.New("the remote's URL is not valid; check `git remote -v`, and percent-encode any password in it")

func parseRemote(raw string) (remote, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		host, path, ok := cutSCP(raw)
		if !ok {
			return remote{}, fmt.Errorf("%w: the remote is a local path", ErrNoForge)
		}
		raw = "ssh://" + host + "/" + path
	}
	scheme, _, _ := strings.Cut(strings.ToLower(raw), "://")
	if !slices.Contains([]string{"http", "https", "ssh", "git", "git+ssh", "ssh+git"}, scheme) {
		return remote{}, fmt.Errorf("%w: the remote uses neither HTTP nor SSH", ErrNoForge)
	}
	u, err := parseURL(raw)
	if err != nil {
		return remote{}, errBadRemote
	}

	segments := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	n := len(segments)
	if n < 2 || segments[n-1] == ".git" {
		return remote{}, fmt.Errorf("%w: the remote's path does not end in OWNER/REPOSITORY", ErrNoForge)
	}
	segments[n-1] = strings.TrimSuffix(segments[n-1], ".git")
	r := remote{repo: adapter.Repository{Owner: segments[n-2], Name: segments[n-1]}, path: segments, overHTTP: u.Scheme == "http" || u.Scheme == "https"}
	if r.overHTTP {
		r.site = site(u.Scheme, u.Host, strings.Join(segments[:n-2], "/"))
	} else {
		// The port and any leading folders belong to SSH, not to the web server.
		r.site = site("https", strings.TrimSuffix(u.Host, ":"+u.Port()), "")
		r.guessed = true
		if u.Scheme != "git" {
			r.sshHost = u.Hostname()
		}
	}
	return r, nil
}

// cutSCP splits git's [user@]host:path form. As in git, a slash before the
// colon or a drive letter makes a local path.
func cutSCP(raw string) (host, path string, ok bool) {
	host, path, ok = strings.Cut(raw, "]:")
	if ok {
		host += "]"
	} else {
		host, path, ok = strings.Cut(raw, ":")
	}
	return host, path, ok && len(host) > 1 && !strings.ContainsAny(host, `/\`)
}

// parseURL also refuses an "@" after the host. It comes from a password that
// is not encoded, part of which would then be taken for the host or the path.
func parseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("not a valid URL")
	}
	return u, nil
}

// parseAPIURL returns the site of a configured address, which may be the
// API's own or the site's.
func parseAPIURL(raw string) (url.URL, error) {
	u, err := parseURL(strings.TrimSpace(raw))
	if err != nil || u.User != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return url.URL{}, errors.New("forge.url must be an http or https address with no user name or password, such as https://example.com/api/v3")
	}
	path := strings.TrimRight(u.Path, "/")
	for _, api := range []string{github.APIPath, gitea.APIPath, gitlab.APIPath} {
		path = strings.TrimSuffix(path, api)
	}
	return site(u.Scheme, u.Host, path), nil
}

// site builds a web root in its one spelling, so that hosts can be compared.
func site(scheme, host, path string) url.URL {
	host = strings.ToLower(host)
	if scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	for _, prefix := range []string{"api.", "ssh.", "altssh.", "www."} {
		if rest, ok := strings.CutPrefix(host, prefix); ok && (github.Hosted(rest) || rest == gitlabCom) {
			host = rest
		}
	}
	if github.Hosted(host) || host == gitlabCom {
		return url.URL{Scheme: "https", Host: host}
	}
	path = strings.Trim(path, "/")
	if path != "" {
		path = "/" + path
	}
	return url.URL{Scheme: scheme, Host: host, Path: path}
}

const (
	githubCom = "github.com"
	gitlabCom = "gitlab.com"

	// maxSubPath is how many folders deep a GitLab is looked for.
	maxSubPath = 2
)

// SameRepository reports whether two remotes' addresses lead to one repository, over any protocol.
func SameRepository(a, b string) bool {
	first, firstErr := parseRemote(a)
	second, secondErr := parseRemote(b)
	if firstErr != nil || secondErr != nil {
		return a == b
	}
	return SameHost(a, b) && strings.EqualFold(first.repo.String(), second.repo.String())
}

// SameHost reports whether two remotes' addresses lead to one server.
func SameHost(a, b string) bool {
	first, firstErr := parseRemote(a)
	second, secondErr := parseRemote(b)
	return firstErr == nil && secondErr == nil && first.site.Hostname() == second.site.Hostname()
}
