//go:build unix

package gemini_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/agent/cli/gemini"
)

func run(t *testing.T, settings, script string) (agent.Result, error) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("GEMINI_CLI_HOME", home)
	if err := os.Mkdir(filepath.Join(home, ".gemini"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"settings.json": settings, "oauth_creds.json": "made-up login", "GEMINI.md": "notes"} {
		if err := os.WriteFile(filepath.Join(home, ".gemini", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return gemini.Agent{Argv: []string{"sh", "-c", script, "gemini"}}.Run(t.Context(), agent.Request{Dir: t.TempDir()})
}

func TestStream(t *testing.T) {
	const success = `{"type":"result","status":"success"}`
	say := func(text string) string { return `{"type":"message","role":"assistant","content":"` + text + "\"}\n" }
	failure := func(text string) string {
		return `{"type":"result","status":"error","error":{"message":"` + text + `"}}`
	}
	for _, c := range []struct {
		name, events string
		exit         int
		want         agent.Kind
	}{
		{"narration", say("Looking.") + "{\"type\":\"tool_use\"}\n" + say("Do") + say("ne.") + success, 0, ""},
		{"no final event", say("Done."), 0, agent.Failed},
		{"stopped for looping", say("Again") + "{\"type\":\"error\",\"message\":\"Loop detected\"}\n" + success, 0, agent.Failed},
		{"403", failure("x"), 147, agent.Login},
		{"bad key as 400", failure("API key not valid."), 144, agent.Login},
		{"503", failure("x"), 247, agent.RateLimit},
		{"a signal is no status", say("Half"), 145, agent.Failed},
	} {
		t.Run(c.name, func(t *testing.T) {
			res, err := run(t, "{}", fmt.Sprintf("echo '{\"type\":\"init\"}\n%s'; exit %d", c.events, c.exit))
			if agent.KindOf(err) != c.want || err == nil && res.Text != "Done." {
				t.Errorf("got %q and the error %q (%v), want %q", res.Text, agent.KindOf(err), err, c.want)
			}
		})
	}
}

func TestReadOnlyHomeHoldsTheLoginAndNoPrograms(t *testing.T) {
	_, err := run(t, "\ufeff{\r\n// mine\r\n\"proxy\": \"http://localhost\", /* x */ \"mcpServers\": {}}", `cd "$GEMINI_CLI_HOME/.gemini"; cat *.json *.md >&2`)
	for text, want := range map[string]bool{"made-up login": true, "http://localhost": true, "mcpServers": false, "notes": false} {
		if strings.Contains(fmt.Sprint(err), text) != want {
			t.Errorf("%q should be there: %v; got %v", text, want, err)
		}
	}
}

func TestMalformedSettingsAreNamed(t *testing.T) {
	if _, err := run(t, "{", "true"); agent.KindOf(err) != agent.Unavailable || !strings.Contains(err.Error(), "settings.json") {
		t.Errorf("got %v", err)
	}
}
