package forge

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseRemote(t *testing.T) {
	for raw, want := range map[string]string{
		"https://github.com/o/r":                      "https://github.com o/r",
		"HTTPS://WWW.GitHub.com:443/o/r.git/\r\n":     "https://github.com o/r",
		"http://github.com/o/r":                       "https://github.com o/r",
		"git@github.com:o/r.js.git":                   "https://github.com o/r.js",
		"ssh://git@ssh.github.com:443/o/r.git":        "https://github.com o/r",
		"corp@corp.ghe.com:o/r.git":                   "https://corp.ghe.com o/r",
		"https://github.com.example.com/o/r":          "https://github.com.example.com o/r",
		"https://github.com@example.com/o/r":          "https://example.com o/r",
		"https://me:p%40ss@example.com:8443/a/b/o/r":  "https://example.com:8443/a/b o/r",
		"https://me@example.org:pass@example.com/o/r": "https://example.com o/r",
		"http://127.0.0.1:3000/o/r.git":               "http://127.0.0.1:3000 o/r",
		"ssh://git@example.com:2222/o/r.git":          "https://example.com o/r",
		"git+ssh://git@[::1]:2222/o/r":                "https://[::1] o/r",
		"git@[::1]:o/r":                               "https://[::1] o/r",
		"example.com:/o/r":                            "https://example.com o/r",
		"git://example.com/o/r":                       "https://example.com o/r",
	} {
		r, err := parseRemote(raw)
		if got := r.site.String() + " " + r.repo.String(); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestRemotesWithoutAForge(t *testing.T) {
	for _, raw := range []string{
		"", "/srv/o/r.git", "../o/r", "./a:b/c", `C:\o\r`, "C:/o/r", `\\server\o\r`, "file:///o/r",
		"codecommit::region://r", "https://example.com/r.git", "example.com:r.git",
	} {
		if _, err := parseRemote(raw); !errors.Is(err, ErrNoForge) {
			t.Errorf("%q: got %v, want ErrNoForge", raw, err)
		}
	}
}

func TestNoPartOfAPasswordIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := strings.Join(rapid.SliceOf(rapid.SampledFrom(
			[]string{testToken, "31337", "/", "@", ":", "#", "?", "%", " ", "]"})).Draw(t, "password"), "")
		raw := fmt.Sprintf(rapid.SampledFrom([]string{
			"https://me:%s@example.com/o/r", "ssh://me:%s@example.com/o/r", "me:%s@example.com:o/r",
		}).Draw(t, "form"), password)
		r, err := parseRemote(raw)
		if got := fmt.Sprint(r.site.String(), r.repo, err); strings.Contains(got, testToken) || strings.Contains(got, "31337") {
			t.Fatalf("%q gave %q", raw, got)
		}
	})
}
