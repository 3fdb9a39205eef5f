//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A user has a home and a checkout of their own. Of the real environment, their
// commands see only PATH.
type user struct {
	*testing.T
	program        string // aes
	home, checkout string
	env            []string
}

func newUser(t *testing.T, program, root string) *user {
	t.Helper()
	u := &user{T: t, program: program, home: filepath.Join(root, "home"), checkout: filepath.Join(root, "checkout")}
	temp := filepath.Join(root, "tmp")
	for _, dir := range []string{u.home, u.checkout, temp} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "TMPDIR=" + temp, "GIT_CONFIG_NOSYSTEM=1"}
	u.write(filepath.Join(u.home, ".gitconfig"),
		"[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n")
	return u
}

func (u *user) write(path, content string) {
	u.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		u.Fatal(err)
	}
}

type output struct{ stdout, stderr string }

// try runs a program in the checkout.
func (u *user) try(program string, args ...string) (output, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.checkout, u.env, &stdout, &stderr
	err := cmd.Run()
	return output{stdout.String(), stderr.String()}, err
}

func (u *user) must(program string, args ...string) output {
	u.Helper()
	out, err := u.try(program, args...)
	if err != nil {
		u.Fatalf("%s %s: %v\n%s%s", filepath.Base(program), strings.Join(args, " "), err, out.stderr, out.stdout)
	}
	return out
}

func (u *user) aes(args ...string) output {
	u.Helper()
	return u.must(u.program, args...)
}

func (u *user) git(args ...string) string {
	u.Helper()
	return strings.TrimSpace(u.must("git", args...).stdout)
}

// ask runs a command of aes with --json.
func ask[T any](u *user, args ...string) T {
	u.Helper()
	var result T
	out := u.aes(append(args, "--json")...)
	if err := json.Unmarshal([]byte(out.stdout), &result); err != nil {
		u.Fatalf("aes %s: %v\n%s", strings.Join(args, " "), err, out.stdout)
	}
	return result
}

// wantSections requires the parts of every pull request's text.
func wantSections(t *testing.T, text string) {
	t.Helper()
	for _, section := range []string{"Goal", "Changed Files", "Verification", "Evidence / Approval", "Remaining Gaps"} {
		if n := strings.Count(text, "## "+section+"\n"); n != 1 {
			t.Errorf("the section %q appears %d times in:\n%s", section, n, text)
		}
	}
}
