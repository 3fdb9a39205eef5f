package acp

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
	"aes/internal/sandbox"
)

// A vendor is what sets one ACP program apart.
type vendor struct {
	name   string
	args   []string
	env    []string
	signIn string
	// login is the method that must be called before a session, if any.
	login string
	// editsWithoutAsking says that refusing its requests does not keep it from writing.
	editsWithoutAsking bool
	// fillHome, if set, fills a call's home and returns the variables that lead there.
	fillHome func(*home.Home) []string
}

// New returns the agent for a command that starts an ACP server.
func New(p launch.Program) agent.Agent {
	return Agent{p, vendor{name: "the ACP agent", signIn: "sign in with the agent's own command, or name its key in sandbox.env"}}
}

// Cursor returns the agent for the Cursor CLI.
func Cursor(p launch.Program) agent.Agent {
	return Agent{p, vendor{
		name: "cursor", args: []string{"acp"}, env: []string{"NO_OPEN_BROWSER=1"},
		signIn: "run `cursor-agent login`, or set CURSOR_API_KEY",
		login:  "cursor_login", editsWithoutAsking: true, fillHome: fillCursorHome,
	}}
}

// CursorNeeds returns what the Cursor CLI must have inside a sandbox.
func CursorNeeds() sandbox.Needs {
	return sandbox.Needs{Env: []string{"CURSOR_*"}, Logins: []string{
		"~/.cursor/rules", "~/.cursor/skills", "~/.cursor/agents", "~/.cursor/hooks", "~/.cursor/hooks.json", "~/.cursor/mcp.json",
	}}
}

func fillCursorHome(h *home.Home) []string {
	h.Copy(home.Config().UserDir("cursor"), "", "cli-config.json")
	h.Copy(userDir("CURSOR_CONFIG_DIR", ".cursor"), "", "cli-config.json")
	h.Login(home.Config().UserDir("cursor/auth.json"), filepath.Join(h.Redirect(home.Config(), "cursor"), "auth.json"))
	if runtime.GOOS == "darwin" && os.Getenv("CURSOR_API_KEY") == "" {
		h.Keyring()
	}
	return []string{"CURSOR_CONFIG_DIR=" + h.Dir, "CURSOR_DATA_DIR=" + h.Dir}
}

// userDir returns the folder that a variable names, or else the usual one in the user's home.
func userDir(variable, usual string) string {
	user, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(user, usual))
}

// Kiro returns the agent for the Kiro CLI.
func Kiro(p launch.Program) agent.Agent {
	return Agent{p, vendor{
		name: "kiro", args: []string{"acp"}, fillHome: fillKiroHome,
		signIn: "run `kiro-cli login`, or set KIRO_API_KEY; the V3 engine also needs `args: [--agent-engine=v3, --auth-method=cli]`",
	}}
}

// KiroNeeds returns what the Kiro CLI must have inside a sandbox.
func KiroNeeds() sandbox.Needs {
	const macLogin = "~/Library/Application Support/kiro-cli/data.sqlite3" // no variable moves it
	return sandbox.Needs{Env: []string{"KIRO_*"}, StateFiles: []string{macLogin, macLogin + "-journal", macLogin + "-wal", macLogin + "-shm"}}
}

func fillKiroHome(h *home.Home) []string {
	own := userDir("KIRO_HOME", ".kiro")
	h.Copy(own, "kiro", "settings/*")
	h.Link(own, "kiro", "agents", "steering", "skills", "hooks", "prompts")
	h.Login(home.Data().UserDir("kiro-cli/data.sqlite3"), filepath.Join(h.Redirect(home.Data(), "kiro-cli"), "data.sqlite3"))
	if runtime.GOOS == "darwin" && os.Getenv("KIRO_API_KEY") == "" {
		h.Keyring()
	}
	return []string{"KIRO_HOME=" + h.Path("kiro")}
}
