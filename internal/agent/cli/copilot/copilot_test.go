//go:build unix

package copilot_test

import (
	"os"
	"path/filepath"
	"testing"

	"aes/internal/agent"
	"aes/internal/agent/cli/copilot"
)

const (
	answer = `echo '{"type":"assistant.message","data":{"content":"Done."}}';`
	result = `echo '{"type":"result","exitCode":0}';`
)

func TestExitZeroIsNotSuccess(t *testing.T) {
	for script, want := range map[string]agent.Kind{
		answer + result: "",
		answer:          agent.Failed,
		result:          agent.Failed,
		answer + `echo '{"type":"abort","data":{}}';` + result: agent.Failed,
	} {
		_, err := copilot.Agent{Argv: []string{"sh", "-c", script}}.Run(t.Context(), agent.Request{Dir: t.TempDir()})
		if agent.KindOf(err) != want {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}

func TestReadOnlyKeepsTheLoginAndNoTrust(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("COPILOT_HOME", home)
	settings := "// Managed automatically.\r\n{\"trustedFolders\": [\"/\"],\r\n\"lastLoggedInUser\": {\"login\": \"x\"}}"
	if err := os.WriteFile(filepath.Join(home, "config.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	a := copilot.Agent{Argv: []string{"sh", "-c", `cp "$COPILOT_HOME/config.json" seen;` + answer + result}}
	_, err := a.Run(t.Context(), agent.Request{Dir: dir})
	if seen, _ := os.ReadFile(filepath.Join(dir, "seen")); err != nil || string(seen) != `{"lastLoggedInUser":{"login":"x"}}` {
		t.Errorf("it saw %s (%v)", seen, err)
	}
}
