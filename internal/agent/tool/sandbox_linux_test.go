package tool

import (
	"path/filepath"
	"testing"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/sandbox"
	"aes/internal/testkit"
)

func TestInASandboxedWorktree(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	dir, work := workspace(t, map[string]string{"a": "one\n"}), filepath.Join(t.TempDir(), "work")
	check(t, git.Init(t.Context(), dir, "First", map[string]string{"user.name": "A", "user.email": "a@example.com"}))
	check(t, proc.Run(t.Context(), proc.Cmd{Argv: []string{"git", "worktree", "add", work}, Dir: dir}))
	p, err := project.Open(t.Context(), dir)
	check(t, err)
	defer p.Close()
	box := sandbox.New(config.Sandbox{Mode: "required", With: "bubblewrap"}, p)
	if _, err := box.Notices(t.Context()); err != nil {
		testkit.Missing(t, "bubblewrap")
	}
	play(t, Env{Dir: work, Write: true, Sandbox: box}, []step{
		{"shell", `{"command":"echo two >a"}`, "(no output)"},
		{"shell", `{"command":"echo two >` + dir + `/a"}`, "runtime error"},
		{"git_status", `{}`, " M a"},
		{"git_diff", `{}`, "-one\n+two"},
	})
}
