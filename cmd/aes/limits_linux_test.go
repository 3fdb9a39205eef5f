package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// aliasBomb is a few hundred bytes of YAML whose last key stands for 9^12 values.
func aliasBomb(indent string) string {
	var bomb strings.Builder
	bomb.WriteString(indent + "k0: &k0 [a]\n")
	for i := 1; i <= 12; i++ {
		fmt.Fprintf(&bomb, "%sk%d: &k%d [%s]\n", indent, i, i, strings.Repeat(fmt.Sprintf("*k%d, ", i-1), 9))
	}
	return bomb.String()
}

// mergeBomb is an aliasBomb made only of what a list of named things allows.
func mergeBomb(list, first string) string {
	var bomb strings.Builder
	bomb.WriteString(list + ":\n  - <<: [&k0 " + first)
	for i := 1; i <= 12; i++ {
		fmt.Fprintf(&bomb, ", &k%d {<<: [%s]}", i, strings.Repeat(fmt.Sprintf("*k%d, ", i-1), 9))
	}
	return bomb.String() + "]\n"
}

// capped runs aes with 1 GiB of memory and 20 seconds of processor time.
func (u *user) capped(args string) (string, error) {
	out, err := u.try("sh", "-c", `ulimit -d 1048576 && ulimit -t 20 && exec "$0" `+args, u.program)
	return out.stdout + out.stderr, err
}

func TestLimits(t *testing.T) {
	const (
		run      = "run " + specName + " --dry-run"
		review   = "review messages --reviewers x"
		config   = ".aes/config.yaml"
		policy   = ".aes/policy.yaml"
		workflow = ".aes/workflows/full.yaml"
		kiro     = ".kiro/agents/x.md"
		openSpec = "openspec/config.yaml"
		evalCase = ".aes/evals/x/case.yaml"
		tasks    = specDir + "/tasks.md"
		// Stand-ins for what has no content to write.
		pipe, endless, huge = "<pipe>", "<endless>", "<huge>"
	)
	repeat := strings.Repeat
	deep := repeat("{"+repeat("k", 30)+": ", 2400) + "a" + repeat("}", 2400)

	type files map[string]string
	type limit struct {
		name, args string
		files      files
		want       string
		goesOn     bool // a warning, or within the limit
	}
	doubling, crowd := files{}, files{"big.md": repeat("word ", 24_000)}
	for i := range 40 {
		doubling[fmt.Sprintf("p%d.md", i)] = repeat(fmt.Sprintf("@p%d.md\n", i+1), 9)
		for j := range 10 {
			crowd[fmt.Sprintf(".claude/rules/r%d-%d.md", i, j)] = "@/big.md\n"
		}
	}
	doubling["CLAUDE.md"] = "@p0.md\n"
	limits := []limit{
		{"aliases in the config", run, files{config: mergeBomb("checks", "{run: a}")}, "aliases expand", false},
		{"aliases in the policy", run, files{policy: mergeBomb("approve", "{name: a}")}, "aliases expand", false},
		{"aliases in a workflow", run, files{workflow: mergeBomb("phases", "{name: a}")}, "aliases expand", false},
		{"aliases in a case", "eval", files{evalCase: aliasBomb("")}, "aliases expand", false},
		{"aliases in a Kiro agent", review, files{kiro: "---\nresources:\n" + aliasBomb("  ") + "---\nLook.\n"}, "aliases expand", false},
		{"aliases in a reviewer", review, files{".aes/reviewers/x.md": "---\n" + aliasBomb("") + "---\nLook.\n"}, "k0", false},
		{"aliases in a rule", "rules", files{"AGENTS.md": "---\n" + aliasBomb("") + "---\nBe plain.\n"}, "AGENTS.md", true},
		{"aliases in OpenSpec's config", "rules", files{openSpec: aliasBomb("") + "context: *k12\n"}, "aliases expand", true},
		{"an alias of itself", review, files{kiro: "---\nresources: &a [*a]\n---\nLook.\n"}, "no anchor", false},
		{"nesting in the config", run, files{config: "checks: " + deep}, "64 levels", false},
		{"nesting in a case", "eval", files{evalCase: repeat("- ", 9000)}, "64 levels", false},
		{"nesting in a Kiro agent", review, files{kiro: "---\nresources: " + deep + "\n---\nLook.\n"}, "64 levels", false},
		{"nesting in JSON", review, files{".kiro/agents/x.json": `{"resources":` + repeat("[", 100_000)}, "max depth", false},
		{"nesting in OpenSpec's config", "rules", files{openSpec: "rules: " + deep}, "64 levels", true},
		{"nesting in a task list", "tasks " + tasks, files{tasks: repeat("- ", 500_000) + "[ ] 1. Deep\n"}, "Deep", true},
		{"tokens in the config", run, files{config: repeat("[", 1<<20)}, "YAML tokens", false},
		{"a rule that includes itself", "rules", files{"CLAUDE.md": "Be plain.\n@CLAUDE.md\n@a.md\n", "a.md": "@a.md\n@CLAUDE.md\n"}, "CLAUDE.md", true},
		{"a prompt that includes itself", "context " + specName + " 1", files{tasks: "- [ ] 1. Do it\n", ".aes/prompts/implement.md": repeat("word ", 4000) + `{{template "implement" .}}`}, "includes itself", false},
		{"includes that multiply", "rules", doubling, "5 deep", true},
		{"includes of many lines", "rules", files{"CLAUDE.md": repeat("@a.md:9-1\n", 12_000), "a.md": repeat("\n", 4<<20)}, "32 MB", true},
		{"includes from many rules", "rules", crowd, "32 MB", true},
		{"too many tasks", "tasks " + tasks, files{tasks: repeat("- [ ] Do it\n", 5001)}, "5000", false},
		{"a huge task list", "tasks " + tasks, files{tasks: huge}, "2 MiB", false},
		{"a huge document", run, files{specDir + "/design.md": huge}, "10 MB", false},
		{"a document of many lines", run, files{specDir + "/requirements.md": repeat("-\n", 5<<20)}, "200000 lines", false},
		{"a huge rule", "rules", files{"AGENTS.md": huge}, "32 MB", true},
		{"a huge reviewer", review, files{".aes/reviewers/x.md": repeat("a", 129<<10)}, "128 KB", false},
	}
	if os.Getenv("AESTEST_LONG") == "1" {
		change := files{}
		for i := range 10 {
			change[fmt.Sprintf("messages/%d.txt", i)] = repeat(fmt.Sprintf("line of the file %d\n", i), 370_000)
		}
		const reviewed = "review messages --reviewers rules"
		agent := func(script string) files {
			return files{config: agentConfig(t, "command", "sh", "-c", script), "AGENTS.md": "Be plain.\n"}
		}
		limits = append(limits,
			limit{"a huge change", "review --base main", change, "64 MB", false},
			limit{"a huge reply", reviewed, agent("head -c 1200000000 /dev/zero"), "JSON", false},
			limit{"a nested reply", reviewed, agent(`yes '{"a":' | head -n 2000000`), "JSON", false},
			limit{"many empty sections", "memory list", files{".kiro/steering/coding_rules.md": repeat("# a\n", 1<<20)}, "Nothing is remembered", true},
		)
	}
	for _, file := range []struct {
		name, args string
		goesOn     bool
	}{
		{config, run, false},
		{policy, run, false},
		{workflow, run, false},
		{".aes/prompts/implement.md", run, false},
		{evalCase, "eval", false},
		{".kiro/steering/coding_rules.md", "memory list", true},
	} {
		for _, kind := range []string{pipe, endless, huge} {
			limits = append(limits, limit{kind + " " + file.name, file.args, files{file.name: kind}, filepath.Base(file.name), file.goesOn})
		}
	}

	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			u := newUser(t, testProgram(t), t.TempDir())
			u.env = append(u.env, crashVariable+"=0")
			u.startProject(scriptedAgent(t))
			u.write(filepath.Join(u.checkout, specDir, "requirements.md"), idea)
			for name, content := range l.files {
				name = filepath.Join(u.checkout, name)
				u.write(name, content)
				var err error
				switch content {
				case pipe:
					_ = os.Remove(name)
					err = syscall.Mkfifo(name, 0o600)
				case endless:
					_ = os.Remove(name)
					err = os.Symlink("/dev/zero", name)
				case huge:
					err = os.Truncate(name, 2<<30) // sparse
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			out, err := u.capped(l.args)
			// The runtime also exits 2 when memory runs out, but says much more.
			if (err == nil) != l.goesOn || !strings.Contains(out, l.want) || strings.Contains(out, "goroutine ") {
				t.Errorf("aes %s: %v, want %q in:\n%.800s", l.args, err, l.want, out)
			}
		})
	}
}
