//go:build real

package demo

import (
	"go/format"
	"os"
	"os/exec"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// goTest runs the app's tests, and expects the named one to fail, or none.
func goTest(t *testing.T, failing string) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		testkit.Missing(t, "go")
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "./...")
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	if failing == "" && err != nil || failing != "" && !strings.Contains(string(out), "--- FAIL: "+failing) {
		t.Fatalf("go test, expecting the failure %q: %v\n%s", failing, err, out)
	}
	for path, content := range snapshot(t) {
		if strings.HasSuffix(path, ".go") {
			if formatted, _ := format.Source([]byte(content)); string(formatted) != content {
				t.Errorf("%s is not formatted", path)
			}
		}
	}
}

func TestStory(t *testing.T) {
	newApp(t)
	goTest(t, "")
	approved(t, "validate-prerequisites", "")
	readOnly(t, "planner", "validate-gap", "")
	for _, document := range []string{"requirements", "design", "tasks"} {
		call(t, "planner", "spec-"+document, "")
		if !strings.HasPrefix(snapshot(t)[specDir+"/"+document+".md"], "# ") {
			t.Fatalf("%s.md was not written", document)
		}
		approved(t, "validate-"+document, "")
	}
	plan := snapshot(t)[specDir+"/tasks.md"]

	call(t, "implementer", "spec-impl", "1")
	goTest(t, "TestRemoveFreesTheSlot")
	call(t, "implementer", "spec-impl", "1")
	goTest(t, "")
	approved(t, "validate-impl", "1")

	call(t, "implementer", "spec-impl", "2")
	goTest(t, "")
	v := reviewed(t, "validate-impl", "2")
	if len(v.Findings) != 1 || v.Satisfied {
		t.Fatalf("the draft's review: %+v", v)
	}
	f, draft := v.Findings[0], snapshot(t)
	if line := strings.Split(draft[f.Path], "\n")[f.Line-1]; strings.TrimSpace(line) != f.Quote || !f.Blocking || f.Trigger == "" || f.Consequence == "" {
		t.Errorf("the finding on %q is not complete: %+v", line, f)
	}
	if !strings.Contains(draft[".kiro/steering/api-rules.md"], "## "+f.Rule) {
		t.Errorf("the app has no rule %s", f.Rule)
	}

	call(t, "implementer", "spec-impl", "2")
	goTest(t, "")
	approved(t, "validate-impl", "2")
	approved(t, "review-branch", "")
	readOnly(t, "implementer", "spec-impl", "2")
	if snapshot(t)[specDir+"/tasks.md"] != plan {
		t.Error("the implementer edited tasks.md")
	}

	// The fault was real: the added test fails on the draft's handler.
	if err := os.WriteFile(f.Path, []byte(draft[f.Path]), 0o644); err != nil {
		t.Fatal(err)
	}
	goTest(t, "TestOnlyTheOwnerCancels")
}
