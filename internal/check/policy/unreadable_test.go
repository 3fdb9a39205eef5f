package policy

import (
	"strings"
	"testing"

	"aes/internal/paths"
)

func TestWhatReviewersAreSparedIsJudged(t *testing.T) {
	l := newLab(t)
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
	for _, c := range []struct {
		name       string
		base, edit files
		want       string
	}{
		{"a picture", nil, files{"logo.png": "\x89PNG\x00"}, ""},
		{"a picture in LFS", nil, files{"logo.png": pointer}, ""},
		{"source with a NUL", nil, files{"a.js": "run() //\x00"}, "unreadable-code: no reviewer can read a.js"},
		{"source in LFS", nil, files{"a.py": pointer}, "unreadable-code: no reviewer can read a.py"},
		{"a program", nil, files{"tool": "\x7fELF\x00"}, "unreadable-code: no reviewer can read tool"},
		{"an encrypted file", nil, files{"site.conf": "\x00GITCRYPT\x00\xff\xfe"}, "unreadable-code: no reviewer can read site.conf"},
		{"a deleted library", files{"a.jar": "PK\x00"}, files{"a.jar": gone}, ""},
	} {
		l.expect(c.name, "", l.change(c.base, c.edit), c.want)
	}
	for name := range strings.FieldsSeq("flake.lock ios/Podfile.lock pubspec.lock mix.lock Package.resolved .terraform.lock.hcl") {
		l.expect(name, "", l.change(files{name: "acme\n"}, files{name: "stranger\n"}), "dependencies: edits "+name)
	}
	if paths.IsLockFile("testdata/yarn.lock") {
		t.Error("a fixture's lock file is spared reviewers, though the policy passes over it")
	}
}
