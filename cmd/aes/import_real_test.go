//go:build real && unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aes/internal/review"
	"aes/internal/review/scanner"
	"aes/internal/testkit"
	"aes/internal/testkit/giteaserver"
)

// TestRealScannerOnGitea follows a finding of golangci-lint through a pull request until it is closed.
func TestRealScannerOnGitea(t *testing.T) {
	gitea, linter := giteaserver.Start(t), testkit.Tool(t, "conda/bin/golangci-lint")
	u := newUser(t, binary(t), t.TempDir())
	u.env = slices.Concat(u.env, gitea.Env(), []string{"GOCACHE=" + os.Getenv("GOCACHE")})
	const old = "package app\n\nfunc save() error { return nil }\n\nfunc Old() { save() }\n"
	u.write(filepath.Join(u.checkout, "go.mod"), "module app\n\ngo 1.22\n")
	u.write(filepath.Join(u.checkout, "app.go"), old)
	u.startProject("")
	u.git("remote", "add", "origin", gitea.CreateRepo(t, "scan"))
	u.git("push", "origin", "main")
	u.git("switch", "-c", "new")
	push := func(code string) {
		u.write(filepath.Join(u.checkout, "app.go"), old+code)
		u.git("commit", "-am", "Add New")
		u.git("push", "origin", "HEAD")
	}
	scan := func(want review.Verdict) (r review.Report) {
		log := filepath.Join(u.home, "lint.sarif")
		u.must(linter, "run", "--allow-parallel-runners", "--enable-only=errcheck", "--issues-exit-code=0", "--output.sarif.path="+log)
		out, err := u.try(u.program, "review", "--pr", "1", "--post", "--import", log, "--reviewers", "none", "--json")
		if json.Unmarshal([]byte(out.stdout), &r) != nil || r.Verdict != want || (err == nil) != (want == review.Pass) {
			t.Fatalf("want %s, got %v\n%s%s", want, err, out.stderr, out.stdout)
		}
		return r
	}

	push("\nfunc New() { save() }\n")
	number := gitea.OpenPull(t, "scan", "new", "Add New", "")
	first := scan(review.Block)
	if f := first.Findings; len(f) != 2 || f[0].Quote != "func New() { save() }" || f[0].Rule != "errcheck" || f[1].Demoted != scanner.Untouched {
		t.Fatalf("want the new call to block and the old one as advice, got %+v", f)
	}
	if inline := wantPosted(t, gitea.Comments(t, "scan", number), first); inline.Line != 7 || !strings.Contains(inline.Body, "golangci-lint") {
		t.Errorf("the inline comment is not the linter's on line 7: %+v", inline)
	}

	push("\nfunc New() error { return save() }\n")
	if closed := scan(review.Pass).Closed; len(closed) != 1 || closed[0].ID != first.Findings[0].ID {
		t.Errorf("want %s closed, got %+v", first.Findings[0].ID, closed)
	}
	if comments := gitea.Comments(t, "scan", number); !slices.ContainsFunc(comments, func(c testkit.Comment) bool { return strings.Contains(c.Body, "1 closed finding") }) {
		t.Errorf("the summary does not say what is closed: %+v", comments)
	}
}
