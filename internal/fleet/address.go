package fleet

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Address is where a repository is, or a prefix of such places.
type Address struct {
	given        string
	scheme, user string
	place        string // the host and the path, in one spelling
}

// These never quote the address, which may hold a password.
var (
	errAddress = errors.New("give the repository as an https or ssh URL, or as an absolute path, with no `..`, `%`, `?` or `#` in it")
	errLogin   = errors.New("the repository's URL holds a login, which Temporal would store: give it without, since workers use their own")
)

// ParseAddress reads a URL, git's user@host:path, or an absolute path.
func ParseAddress(given string) (Address, error) {
	given = strings.TrimSpace(given)
	raw := given
	if filepath.IsAbs(raw) {
		raw = "file:///" + filepath.ToSlash(raw)
	} else if host, path, ok := strings.Cut(raw, ":"); ok && !strings.HasPrefix(path, "//") {
		raw = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(raw)
	if err != nil {
		return Address{}, errAddress
	}
	local := u.Scheme == "file"
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" || !local && strings.Contains(u.Path, "@") {
		return Address{}, errLogin
	}
	parts := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	port, known := map[string]string{"https": ":443", "http": ":80", "ssh": ":22", "file": ""}[u.Scheme]
	// What a server might read as another path would get around --allow.
	if !known || local != (u.Host == "") || strings.HasPrefix(given, "-") || strings.ContainsAny(raw, `%?#\`) ||
		strings.ContainsFunc(raw, unicode.IsControl) || slices.Contains(parts, "..") || slices.Contains(parts, ".") {
		return Address{}, errAddress
	}
	place := strings.Join(append([]string{strings.TrimSuffix(u.Host, port)}, parts...), "/")
	if !local {
		place = strings.TrimSuffix(strings.ToLower(place), ".git")
	}
	return Address{given, u.Scheme, u.User.Username(), place}, nil
}

func (a Address) String() string { return a.given }

// covers reports whether repo is a or lies under it.
func (a Address) covers(repo Address) bool {
	return a.scheme == repo.scheme && a.user == repo.user && strings.HasPrefix(repo.place+"/", a.place+"/")
}

// workflowID is the same however the repository is reached. No spec's name holds a colon.
func (a Address) workflowID(spec string) string { return "aes:" + a.place + ":" + spec }
