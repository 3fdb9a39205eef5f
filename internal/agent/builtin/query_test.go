package builtin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/agent/builtin"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/testkit/modelserver"
)

func TestCallsTheCodeQueries(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "book.go"), []byte("package book\n\nfunc Cancel() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := git.Init(t.Context(), dir, "first", map[string]string{"user.name": "test", "user.email": "test@example.invalid"}); err != nil {
		t.Fatal(err)
	}
	server := modelserver.Start(t, modelserver.Steps(modelserver.Call("code_map", map[string]string{}), modelserver.Text("Done.")))
	a, err := builtin.Vendors()[0].New(config.Agent{Model: "scripted", BaseURL: server.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := a.Run(t.Context(), agent.Request{Dir: dir, Prompt: "Look.", QueryScope: agent.QueryScope{Repo: dir}}); err != nil {
		t.Fatal(err)
	}
	if got := server.Requests()[1].ToolResults; len(got) != 1 || !strings.Contains(got[0], "func Cancel()") {
		t.Errorf("the tool gave %q", got)
	}
}
