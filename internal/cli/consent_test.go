//go:build real

package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestTerminalAsksOnceWithoutSandbox verifies three times where bubblewrap is broken: after a no, after a yes, and unasked.
func TestTerminalAsksOnceWithoutSandbox(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"bin/bwrap":             "#!/bin/sh\nexit 1\n",
		"repo/.aes/config.yaml": "checks: [{name: test, run: 'true'}]\nsandbox: {with: bubblewrap}\n",
		"session.sh": `cd repo; git init -qb main; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm start; echo new >a.txt
for n in 1 2 3; do aes verify >/dev/null; echo "exit $n: $?"; done; read -r _`,
	} {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-f", os.DevNull, "-S", filepath.Join(dir, "socket")}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + dir + "/bin:" + os.Getenv("PATH"), "SHELL=/bin/sh"}
		out, _ := cmd.CombinedOutput() // a failure shows in the screen's place
		return string(out)
	}
	await := func(words string, count int) string {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			if screen := tmux("capture-pane", "-p", "-J", "-S", "-"); strings.Count(screen, words) >= count {
				return screen
			} else if time.Now().After(deadline) {
				t.Fatalf("no %q in:\n%s", words, screen)
			}
		}
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh session.sh")
	defer tmux("kill-server")
	await("[y/N]", 1)
	tmux("send-keys", "Enter")
	await("[y/N]", 2)
	tmux("send-keys", "y", "Enter")
	if screen := await("exit 3", 1); !strings.Contains(screen, "exit 1: 2") || !strings.Contains(screen, "exit 2: 0") || !strings.Contains(screen, "exit 3: 0") {
		t.Errorf("the screen shows:\n%s", screen)
	}
}
