//go:build real

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestTerminal sits at a run in tmux, 80 columns wide.
func TestTerminal(t *testing.T) {
	dir := t.TempDir()
	title := strings.Repeat("会議室の予約を取り消す", 5)
	for name, content := range map[string]string{
		"repo/.aes/config.yaml":              fmt.Sprintf("agents: {default: {command: [sh, %s/agent.sh]}}\nchecks: [{name: test, run: 'true'}]\nreview: {branch: [rules]}\n", dir),
		"repo/.kiro/specs/f/requirements.md": "# Requirements\n### Requirement 1: Cancel\n#### Acceptance Criteria\n1. The app shall cancel.\n",
		"repo/.kiro/specs/f/design.md":       "# Design\nOne file.\n",
		"repo/.kiro/specs/f/tasks.md":        "- [ ] 1. " + title + "\n  - _Requirements: 1.1_\n- [ ] 2. " + title + "\n  - _Requirements: 1.1_\n",
		"agent.sh": `prompt=$(cat)
case $AES_ROLE:$AES_TASKS:$prompt in
implementer:2:*) sleep 60 ;;
implementer:*履歴は残す*) mkdir -p .github/workflows; echo 'name: 検査' >.github/workflows/ci.yml ;;
implementer:*) echo '{"stop": {"reason": "決められません", "questions": ["履歴も消しますか？"]}}' ;;
*) echo '{"findings": [], "lessons": []}' ;;
esac`,
		"session.sh": `cd repo; git init -qb main; git config user.name test; git config user.email test@example.invalid
git add .; git commit -qm start
before=$(stty -g); aes run f; code=$?
[ "$before" = "$(stty -g)" ] && echo "restored, exit $code"
read -r _`,
	} {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	tmux := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "socket")}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "SHELL=/bin/sh"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v: %s", args, err, out)
		}
		return string(out)
	}
	await := func(words string) string {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			if screen := tmux("capture-pane", "-p", "-S", "-"); strings.Contains(screen, words) {
				return screen
			} else if time.Now().After(deadline) {
				t.Fatalf("no %q in:\n%s", words, screen)
			}
		}
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh session.sh")
	defer tmux("kill-server")

	await("? 履歴も消しますか？")
	await("Answer:")
	tmux("send-keys", "履歴は残す", "Enter")
	await("+name: 検査")
	await("Approve (y)")
	tmux("send-keys", "y", "Enter")
	await("1 of 2 tasks")
	screen := await("task 2: 会議室")
	t.Log(screen)
	// -J joins the lines that the terminal had to wrap.
	if joined := tmux("capture-pane", "-p", "-J", "-S", "-"); strings.Count(joined, "\n") != strings.Count(screen, "\n") {
		t.Errorf("a line overflows:\n%s", joined)
	}
	tmux("resize-window", "-x", "40")
	await("● build (4 of 7)")
	tmux("send-keys", "C-c")
	screen = await("restored, exit 2")
	if !strings.Contains(screen, "stopped by Ctrl-C") || tmux("display", "-p", "#{cursor_flag}") != "1\n" {
		t.Errorf("no clean stop:\n%s", screen)
	}
	for _, stale := range []string{"Enter confirms", "Enter sends", "Ctrl-C stops", "agent calls, cost unknown\n✓"} {
		if strings.Contains(screen, stale) {
			t.Errorf("%q was left behind:\n%s", stale, screen)
		}
	}
}
