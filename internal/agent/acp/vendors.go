package acp

import (
	"aes/internal/agent"
	"aes/internal/agent/launch"
	"aes/internal/sandbox"
)

// A vendor is what sets one ACP program apart.
type vendor struct {
	name      string
	args, env []string
	signIn    string
	// login is the method that must be called before a session, if any.
	login string
	// editsUnasked says that refusing its requests does not keep it from writing.
	editsUnasked bool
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
		login:  "cursor_login", editsUnasked: true,
	}}
}

// CursorNeeds returns what the Cursor CLI must have inside a sandbox.
func CursorNeeds() sandbox.Needs {
	return sandbox.Needs{Env: []string{"CURSOR_*"}, State: []string{"~/.cursor", "~/.config/cursor"}}
}

// Kiro returns the agent for the Kiro CLI.
func Kiro(p launch.Program) agent.Agent {
	return Agent{p, vendor{
		name: "kiro", args: []string{"acp"},
		signIn: "run `kiro-cli login`, or set KIRO_API_KEY; the V3 engine also needs `args: [--agent-engine=v3, --auth-method=cli]`",
	}}
}

// KiroNeeds returns what the Kiro CLI must have inside a sandbox.
func KiroNeeds() sandbox.Needs {
	return sandbox.Needs{Env: []string{"KIRO_*"}, State: []string{"~/.kiro", "~/.local/share/kiro-cli"}}
}
