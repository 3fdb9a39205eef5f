//go:build real && unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"aes/internal/cli/demo"
	"aes/internal/run/journal"
)

var update = flag.Bool("update", false, "rewrite testdata/prompts from the demo's run")

func TestDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t, binary(t), t.TempDir())
	u.shareGoCaches()

	out := u.aes("demo")
	for _, want := range []string{"a script, not a model", `"test" failed`, "Anyone can cancel anyone's booking", "the fix passes 1 of 1 probe", "passed 6 of 6 scenarios"} {
		if !strings.Contains(out.stderr, want) {
			t.Errorf("the progress lacks %q:\n%s", want, out.stderr)
		}
	}
	wantSections(t, out.stdout)
	for _, want := range []string{`DELETE /api/bookings/1 as "bob": 403`, "No scenario tries these criteria: 2.5"} {
		if !strings.Contains(out.stdout, want) {
			t.Errorf("the pull request lacks %q:\n%s", want, out.stdout)
		}
	}

	hint := regexp.MustCompile(`git -C (.+) log -p (\S+)`).FindStringSubmatch(out.stdout)
	if hint == nil {
		t.Fatalf("the demo does not say where the code is:\n%s", out.stdout)
	}
	u.checkout = hint[1]
	wantGolden(t, filepath.Join("testdata", "prompts"), sentPrompts(t, filepath.Join(u.checkout, ".git", "aes", "runs", demo.Spec)))
	u.git("switch", "--detach", hint[2])
	if got := u.aes("memory", "list").stdout; !strings.Contains(got, "The store has two maps") {
		t.Errorf("the branch lacks the lesson:\n%s", got)
	}
	if got := u.must("go", "test", "-v", "-run", "TestOnlyTheOwnerCancels", "./web").stdout; !strings.Contains(got, "--- PASS: TestOnlyTheOwnerCancels") {
		t.Errorf("the branch lacks the fix for the reviewer's finding:\n%s", got)
	}
}

// volatile is what differs between runs: a log's path, a finding's or a commit's id, and the times of go test.
var volatile = map[string]*regexp.Regexp{
	"is in LOG.": regexp.MustCompile(`(?m)is in .*\.log\.$`),
	"F-ID":       regexp.MustCompile(`F-[0-9a-f]{8}`),
	"TIME":       regexp.MustCompile(`\b\d+\.\d+s\b|\(cached\)`),
	"COMMIT ":    regexp.MustCompile(`(?m)^[0-9a-f]{8} `),
}

// sentPrompts returns a run's prompts by file name. Reviewers that work side by
// side start in any order, so they share a number.
func sentPrompts(t *testing.T, dir string) map[string]string {
	t.Helper()
	records, err := journal.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	prompts := map[string]string{}
	step, last := 0, ""
	for _, r := range records {
		if r.Type != journal.CallStart {
			continue
		}
		name := r.Phase + "-" + r.Call.Role
		if name != last || r.Call.Reviewer == "" {
			step++
		}
		if last = name; r.Call.Reviewer != "" {
			name = r.Phase + "-" + r.Call.Reviewer
		}
		data, err := os.ReadFile(filepath.Join(dir, "calls", fmt.Sprintf("%04d.prompt.md", r.Call.N)))
		if err != nil {
			t.Fatal(err)
		}
		for mark, pattern := range volatile {
			data = pattern.ReplaceAllLiteral(data, []byte(mark))
		}
		prompts[fmt.Sprintf("%02d-%s.txt", step, name)] = string(data)
	}
	return prompts
}

// wantGolden requires dir to hold these files and no others.
func wantGolden(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	const hint = "if that is meant, run: .ci/isolated go test ./cmd/aes -run TestDemo -update"
	if *update {
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			t.Fatal(err)
		}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if _, sent := files[entry.Name()]; !sent {
			t.Errorf("%s was not sent; %s", entry.Name(), hint)
		}
	}
	for name, got := range files {
		want, _ := os.ReadFile(filepath.Join(dir, name)) // a new prompt differs from none
		if got != string(want) {
			t.Errorf("%s has changed; %s\n%s", name, hint, diff.Diff("golden", want, "sent", []byte(got)))
		}
	}
}

// shareGoCaches spares the user's Go commands a download, and the compiling of the standard library.
func (u *user) shareGoCaches() {
	u.Helper()
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.CommandContext(u.Context(), "go", "env", name).Output()
		if err != nil {
			u.Fatal(err)
		}
		u.env = append(u.env, name+"="+strings.TrimSpace(string(value)))
	}
	u.env = append(u.env, "GOPROXY=off", "GOTOOLCHAIN=local")
}
