// Package gemini drives the Gemini CLI through its stream-json output.
package gemini

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/launch"
	"aes/internal/sandbox"
)

// Agent runs the Gemini CLI.
type Agent launch.Program

// Needs returns what the Gemini CLI must have inside a sandbox. That includes
// Google Cloud's credentials only if the model is reached through it.
func Needs() sandbox.Needs {
	needs := sandbox.Needs{Env: []string{"GEMINI_*", "GOOGLE_API_KEY"}, State: []string{userDir()}}
	settings, _ := userSettings() // a call reports the error
	login := settings.section("security").section("auth")["selectedType"]
	if login == "vertex-ai" || os.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true" {
		needs.Env = append(needs.Env, "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN")
		needs.Logins = []string{"~/.config/gcloud"}
	}
	return needs
}

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	call := launch.Call{
		Name:   "gemini",
		SignIn: "run `gemini` and sign in, or check GEMINI_API_KEY",
		Of:     launch.Program(a),
	}
	home, err := os.MkdirTemp("", "aes-gemini-")
	if err == nil {
		defer os.RemoveAll(home) //nolint:errcheck // It is a temporary folder.
		err = furnish(home, req)
	}
	if err != nil {
		return agent.Result{}, &agent.Error{Kind: agent.Unavailable, Message: "cannot prepare gemini's settings: " + err.Error()}
	}

	flags := []string{"--output-format", "stream-json"}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}
	trusted := "false" // which keeps out the project's settings, hooks and GEMINI.md
	if req.Write {
		trusted, flags = "true", append(flags, "--approval-mode", "yolo")
	} else {
		// Plan mode would not do: the model can leave it.
		flags = append(flags, "--approval-mode", "default", "--policy", filepath.Join(home, policyFile),
			"--allowed-mcp-server-names", "none", "--extensions", "none")
	}
	call.Argv, call.Scratch = slices.Concat(a.Argv, flags, a.Args), home
	call.Env = append(storedLogin(), "GEMINI_CLI_HOME="+home, "GEMINI_CLI_TRUST_WORKSPACE="+trusted, "NO_BROWSER=true")
	req.Prompt = "/" + commandName(home) + "\n" + launch.PlainPrompt(req)
	s := &stream{call: call}
	call.OnExit = s.exited
	return call.Stream(ctx, req, s.read)
}
