//go:build real

package demo

import (
	"os/exec"
	"path/filepath"
	"testing"

	"aes/internal/review/eval"
)

// A reviewer must find each fault by reading: no compiler or test gives it away.
func TestStarterCasesApplyAndPassTheAppsTests(t *testing.T) {
	newApp(t)
	cases, err := eval.Load(".", nil)
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]int{}
	for _, c := range cases {
		kinds[c.Kind]++
		t.Run(c.Name, func(t *testing.T) {
			patch := filepath.Join(eval.Dir, c.Name, "change.patch")
			apply := func(args ...string) {
				git := exec.CommandContext(t.Context(), "git", append([]string{"-c", "core.autocrlf=false", "apply"}, args...)...)
				if out, err := git.CombinedOutput(); err != nil {
					t.Fatalf("git apply %v: %v\n%s", args, err, out)
				}
			}
			apply(patch)
			defer apply("--reverse", patch)
			goTest(t, "")
		})
	}
	for _, kind := range []string{eval.Violation, eval.Safe, eval.Unrelated, eval.Bug} {
		if kinds[kind] < 3 {
			t.Errorf("%d cases of the kind %s, want at least 3", kinds[kind], kind)
		}
	}
}
