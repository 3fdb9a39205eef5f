//go:build unix

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t, binary(t), t.TempDir())
	// With an empty cache, the app's tests would first compile the standard library.
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off", "GOTOOLCHAIN=local")

	out := u.aes("demo")
	for _, want := range []string{"a script, not a model", `"test" failed`, "Anyone can cancel anyone's booking"} {
		if !strings.Contains(out.stderr, want) {
			t.Errorf("the progress lacks %q:\n%s", want, out.stderr)
		}
	}
	wantSections(t, out.stdout)

	hint := regexp.MustCompile(`git -C (.+) log -p (\S+)`).FindStringSubmatch(out.stdout)
	if hint == nil {
		t.Fatalf("the demo does not say where the code is:\n%s", out.stdout)
	}
	u.checkout = hint[1]
	u.git("switch", "--detach", hint[2])
	if got := u.aes("memory", "list").stdout; !strings.Contains(got, "The store has two maps") {
		t.Errorf("the branch lacks the lesson:\n%s", got)
	}
	if got := u.must("go", "test", "-v", "-run", "TestOnlyTheOwnerCancels", "./web").stdout; !strings.Contains(got, "--- PASS: TestOnlyTheOwnerCancels") {
		t.Errorf("the branch lacks the fix for the reviewer's finding:\n%s", got)
	}
}
