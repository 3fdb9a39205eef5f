//go:build real && unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/run/status"
	"aes/internal/testkit"
)

// frameworkUser has a project whose scripted agent writes the named story, and
// installs a framework in it without committing that.
func frameworkUser(t *testing.T, story, config, installer string, args ...string) *user {
	t.Helper()
	program := testkit.Tool(t, "npm/node_modules/.bin/"+installer)
	u := newUser(t, binary(t), t.TempDir())
	bin := filepath.Join(u.home, "bin") // not the installer's own folder, which holds agents too
	if err := os.Mkdir(bin, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(program, filepath.Join(bin, installer)); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "PATH="+bin+":"+os.Getenv("PATH"), "OPENSPEC_TELEMETRY=0")
	u.startProject(agentConfig(t, "command", "sh", storyFile(t, story)) + config)
	u.must(program, args...)
	return u
}

// wantPrompts requires that each text was in the prompt of some call.
func (u *user) wantPrompts(texts ...string) {
	u.Helper()
	files, _ := filepath.Glob(filepath.Join(u.checkout, ".git", "aes", "*", specName, "calls", "*.prompt.md"))
	prompts := u.must("cat", append(files, os.DevNull)...).stdout
	for _, text := range texts {
		if !strings.Contains(prompts, text) {
			u.Errorf("none of the %d prompts holds %q", len(files), text)
		}
	}
}

func TestRealCCSDD(t *testing.T) {
	t.Parallel()
	for mode, c := range map[string]struct {
		lent    string
		prompts []string
	}{
		"claude": {".kiro/settings/rules/ears-format.md", []string{
			"complete requirements for feature **greetings**", "design document for feature **greetings**", `(-y == "-y")`,
			"implementation tasks for feature **greetings** based", "If `2` provided", ".kiro/settings/rules/gap-analysis.md:\n",
		}},
		"claude-skills": {".claude/skills/kiro-spec-design/rules/design-principles.md", []string{
			"# kiro-spec-requirements Skill", "# kiro-spec-design Skill", "# kiro-spec-tasks Skill", "greetings -y",
			".claude/skills/kiro-validate-gap/rules/gap-analysis.md:\n",
		}},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			u := frameworkUser(t, "agent.sh", "", "cc-sdd", "--"+mode, "--yes")
			st := ask[status.Status](u, "run", specName, "-m", idea)
			u.wantBuilt()
			u.wantPrompts(c.prompts...)
			if _, err := os.Stat(filepath.Join(st.Worktree, c.lent)); err != nil {
				t.Errorf("the command cannot reach its rules: %v", err)
			}
			if stray := u.git("diff", "--name-only", "main", branch, "--", ":!messages", ":!"+specDir); stray != "" {
				t.Errorf("installed files were committed:\n%s", stray)
			}
		})
	}
}

func TestRealOpenSpec(t *testing.T) {
	t.Parallel()
	u := frameworkUser(t, "openspec.sh", "openspec: {archive: true}\n", "openspec", "init", "--tools", "claude")
	u.write(filepath.Join(u.checkout, "openspec", "config.yaml"), "schema: spec-driven\ncontext: The desk is open at night\nrules:\n  tasks: [Name the file]\n")
	if out, _ := u.try(u.program, "run", specName, "-m", idea, "--until", "review-branch"); !strings.Contains(out.stdout, "finished review-branch") {
		t.Fatal(out.stderr, out.stdout)
	}
	u.wantPrompts("Propose a new change", "Create the proposal document", "The desk is open at night", "Name the file",
		`openspec validate --strict: Task "2.1" is under group 1`)
	built := ask[status.Status](u, "status", specName)
	u.must("sh", "-c", `cd "$0" && openspec validate greetings --strict --no-interactive`, built.Worktree)

	built = ask[status.Status](u, "run", specName)
	head := u.git("rev-parse", branch)
	files := u.git("ls-tree", "-r", "--name-only", head, "openspec")
	if !strings.Contains(files, "-greetings/tasks.md") || !strings.Contains(files, "openspec/specs/desk/spec.md") ||
		strings.Contains(files, "changes/greetings") || strings.Contains(files, "config.yaml") {
		t.Errorf("after the archive the branch holds:\n%s", files)
	}
	for _, command := range []string{"status", "run"} {
		if s := ask[status.Status](u, command, specName); s.State != status.Done || s.Calls != built.Calls || u.git("rev-parse", branch) != head {
			t.Errorf("after the archive, %s says %s with %d calls, want done with %d and no new commit", command, s.State, s.Calls, built.Calls)
		}
	}
}

func TestRealOpenSpecInAPackage(t *testing.T) {
	t.Parallel()
	u := frameworkUser(t, "openspec.sh", "openspec: {archive: true}\npackages: [desk]\n", "openspec", "init", "desk", "--tools", "claude")
	u.must("sh", "-c", `cd desk && exec "$0" run "$1" -m "$2"`, u.program, specName, idea)
	u.wantPrompts("Its paths start at the folder desk.", "Create the proposal document", `openspec validate --strict: Task "2.1" is under group 1`)
	if files := u.git("ls-tree", "-r", "--name-only", branch); !strings.Contains(files, "desk/openspec/specs/desk/spec.md") ||
		strings.Contains(files, "changes/greetings") || strings.Contains(files, "\nopenspec/") {
		t.Errorf("after the archive the branch holds:\n%s", files)
	}
}
