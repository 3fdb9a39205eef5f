package demo

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

const specDir = ".kiro/specs/" + Spec

func newApp(t *testing.T) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "app")
	if err := Create(dir, []string{"aes", "demo-agent"}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func try(env map[string]string) (string, error) {
	var out strings.Builder
	err := Agent(func(key string) string { return env[key] }, strings.NewReader("a prompt"), &out)
	return out.String(), err
}

func call(t *testing.T, role, phase, tasks string) string {
	t.Helper()
	reply, err := try(map[string]string{"AES_ROLE": role, "AES_PHASE": phase, "AES_TASKS": tasks, "AES_SPEC_DIR": specDir})
	if err != nil || strings.TrimSpace(reply) == "" {
		t.Fatalf("%s in %s: reply %q, error %v", role, phase, reply, err)
	}
	return reply
}

// readOnly makes a call that must change no file.
func readOnly(t *testing.T, role, phase, tasks string) string {
	t.Helper()
	before := snapshot(t)
	reply := call(t, role, phase, tasks)
	if !reflect.DeepEqual(before, snapshot(t)) {
		t.Errorf("%s in %s changed files", role, phase)
	}
	return reply
}

func reviewed(t *testing.T, phase, tasks string) verdict {
	t.Helper()
	var v verdict
	if err := json.Unmarshal([]byte(readOnly(t, "reviewer", phase, tasks)), &v); err != nil || v.Findings == nil {
		t.Fatalf("%s: verdict %+v, error %v", phase, v, err)
	}
	return v
}

func approved(t *testing.T, phase, tasks string) {
	t.Helper()
	if v := reviewed(t, phase, tasks); len(v.Findings) > 0 || v.Satisfied != (tasks != "") {
		t.Fatalf("%s: %+v", phase, v)
	}
}

func snapshot(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path], err = read(".", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestEveryRequirementHasATask(t *testing.T) {
	newApp(t)
	call(t, "planner", "spec-requirements", "")
	call(t, "planner", "spec-tasks", "")
	files := snapshot(t)
	var written []string
	for i, section := range strings.Split(files[specDir+"/requirements.md"], "### Requirement ")[1:] {
		for _, m := range regexp.MustCompile(`(?m)^(\d+)\. `).FindAllStringSubmatch(section, -1) {
			written = append(written, strconv.Itoa(i+1)+"."+m[1])
		}
	}
	cited := regexp.MustCompile(`\d+\.\d+`).FindAllString(files[specDir+"/tasks.md"], -1)
	if len(written) == 0 || !slices.Equal(written, cited) {
		t.Errorf("requirements %v, cited %v", written, cited)
	}
}

func TestInterruptedStepIsFinished(t *testing.T) {
	draft, err := load("task2-draft")
	if err != nil {
		t.Fatal(err)
	}
	var want map[string]string
	for played := range draft.edits {
		newApp(t)
		if err := (step{edits: draft.edits[:played]}).apply("."); err != nil {
			t.Fatal(err)
		}
		call(t, "implementer", "spec-impl", "2")
		if want == nil {
			want = snapshot(t)
		} else if !reflect.DeepEqual(snapshot(t), want) {
			t.Errorf("resuming after %d edits gives other files", played)
		}
	}
}

func TestOtherRolesHaveNothingToSay(t *testing.T) {
	newApp(t)
	for role, want := range map[string]string{"evaluator": `{"verdicts": []}`, "learner": `{"lessons": []}`} {
		if got := readOnly(t, role, "validate-impl", "2"); strings.TrimSpace(got) != want {
			t.Errorf("%s said %q", role, got)
		}
	}
}

func TestAgentRefusesOtherWork(t *testing.T) {
	newApp(t)
	for want, env := range map[string]map[string]string{
		"no role":       {},
		"no task":       {"AES_ROLE": "implementer", "AES_TASKS": "3"},
		"only the spec": {"AES_ROLE": "planner", "AES_PHASE": "spec-design", "AES_SPEC_DIR": ".kiro/specs/login"},
		"no document":   {"AES_ROLE": "planner", "AES_PHASE": "spec-research", "AES_SPEC_DIR": specDir},
	} {
		if _, err := try(env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: error %v, want %q", env, err, want)
		}
	}
	t.Chdir(t.TempDir())
	if _, err := try(map[string]string{"AES_ROLE": "implementer", "AES_TASKS": "1"}); err == nil || len(snapshot(t)) > 0 {
		t.Errorf("outside the app: error %v, files %v", err, snapshot(t))
	}
}

func TestCreate(t *testing.T) {
	dir, argv := t.TempDir(), []string{`C:\Program Files\予約 & "co" #1\aes.exe`, "demo-agent"}
	if err := Create(dir, argv); err != nil {
		t.Fatal(err)
	}
	content, err := read(dir, ".aes/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var config struct {
		Agents map[string]struct {
			Provider string
			Command  []string
		}
	}
	if err := yaml.Unmarshal([]byte(content), &config); err != nil {
		t.Fatal(err)
	}
	for _, role := range []string{"planner", "implementer", "reviewer", "evaluator", "tester", "learner"} {
		if got := config.Agents[role]; got.Provider != "command" || !slices.Equal(got.Command, argv) {
			t.Errorf("%s = %+v", role, got)
		}
	}
	if err := Create(dir, argv); err == nil {
		t.Error("Create wrote into a folder with files in it")
	}
}

func TestAnUnknownChangeRequestIsAskedAbout(t *testing.T) {
	newApp(t)
	before := snapshot(t)
	reply, err := answer(func(key string) string { return map[string]string{"AES_ROLE": "implementer"}[key] }, "Rules\n## The request\nPaint it blue")
	if err != nil || !json.Valid([]byte(reply)) || !strings.Contains(reply, changeRequest) || !reflect.DeepEqual(before, snapshot(t)) {
		t.Errorf("reply %q, error %v", reply, err)
	}
}
