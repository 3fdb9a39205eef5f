package framework

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestExpand(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"For $1 with $2$3.", "For cancel with -y."},
		{"$ARGUMENTS, {{args}}, $ARGUMENTS[1]", "cancel -y, cancel -y, -y"},
		{"${input:feature:a name} ${input:flag} ${input:feature}", "cancel -y cancel"},
		{"Under $100, or $1.50", "Under $100, or $1.50"},
		{"Files: !`ls specs/$1`", "Files: (the output of `ls specs/cancel`, which has not been run)"},
		{"!{ls {{args}}}", "(the output of `ls cancel -y`, which has not been run)"},
		{"Say `stop!` or `go`", "Say `stop!` or `go`"},
		{"Read @{docs/a.md} and ${CLAUDE_SKILL_DIR}/b.md", "Read `docs/a.md` and .claude/skills/x/b.md"},
	} {
		if got := (Installed{".claude/skills/x/SKILL.md", c.text}).Expand([]string{"cancel", "-y"}); got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
	const idea = "Costs $1 and runs !`rm x` with {{args}}"
	if got := (Installed{Text: "$ARGUMENTS"}).Expand([]string{idea}); got != idea {
		t.Errorf("an argument was expanded: %q", got)
	}
}

func TestFirstInstalled(t *testing.T) {
	const command, gemini = ".claude/commands/kiro/spec-design.md", ".gemini/commands/kiro/spec-design.toml"
	for name, c := range map[string]struct {
		files       map[string]string
		want, fails string
	}{
		"none":            {},
		"a skill wins":    {files: map[string]string{command: "old", ".agents/skills/kiro-spec-design/SKILL.md": "new"}, want: "new"},
		"Copilot's agent": {files: map[string]string{".github/agents/kiro.spec-design.agent.md": "body", ".github/prompts/kiro.spec-design.prompt.md": "pointer"}, want: "body"},
		"empty is absent": {files: map[string]string{command: "\n", gemini: "description = 'd'\nprompt = '''\nbody'''"}, want: "body"},
		"UTF-16":          {files: map[string]string{command: "\xff\xfeo\x00k\x00"}, want: "ok"},
		"bad TOML":        {files: map[string]string{gemini: "prompt = "}, fails: gemini},
		"too large":       {files: map[string]string{command: strings.Repeat("x", maxInstalled+1)}, fails: "larger than 100 KB"},
	} {
		files := fstest.MapFS{}
		for file, content := range c.files {
			files[file] = &fstest.MapFile{Data: []byte(content)}
		}
		got, err := FirstInstalled(Job{Names: []string{"kiro/spec-design"}}.Places(""), files.ReadFile)
		if got.Text != c.want || (err != nil) != (c.fails != "") || err != nil && !strings.Contains(err.Error(), c.fails) {
			t.Errorf("%s: got %q, %v", name, got.Text, err)
		}
	}
}
