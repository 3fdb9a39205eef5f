// Package gemini drives the Gemini CLI through its stream-json output.
package gemini

import (
	"context"
	"os"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
	"aes/internal/sandbox"
)

// Agent runs the Gemini CLI.
type Agent launch.Program

// Needs returns what the Gemini CLI must have inside a sandbox, besides the home of its call. That includes
// Google Cloud's credentials only if the model is reached through it.
func Needs() sandbox.Needs {
	needs := sandbox.Needs{Env: []string{"GEMINI_*", "GOOGLE_API_KEY"}}
	settings, _ := userSettings() // a call reports the error
	login := settings.section("security").section("auth")["selectedType"]
	if login == "vertex-ai" || os.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true" {
		needs.Env = append(needs.Env, "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN")
		needs.Logins = []string{"~/.config/gcloud"}
		file := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
		if file != "" {
			needs.Logins = append(needs.Logins, file)
		}
	}
	return needs
}

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	call := launch.Call{
		Name:    "gemini",
		SignIn:  "run `gemini` and sign in, or check GEMINI_API_KEY",
		Program: launch.Program(a),
	}
	user, err := userSettings()
	if err != nil {
		return agent.Result{}, &agent.Error{Kind: agent.Unavailable, Message: "cannot prepare gemini's settings: " + err.Error()}
	}
	h := home.New()
	fillHome(h, user, req)

	flags := []string{"--output-format", "stream-json"}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}
	trusted := "false" // which keeps out the project's settings, hooks and GEMINI.md
	if req.Write {
		// It approves no tool and starts no server in an untrusted folder, so the router sets the project's settings aside.
		trusted = "true"
		flags = append(flags, "--approval-mode", "yolo")
		h.Write(".gemini/policies/aes-denials.toml", denials(launch.Program(a).Denied(req)))
	} else {
		// Plan mode would not do: the model can leave it.
		flags = append(flags, "--approval-mode", "default", "--policy", h.Write("read-only.toml", []byte(readOnlyPolicy)),
			"--allowed-mcp-server-names", "none", "--extensions", "none")
	}
	call.Argv = slices.Concat(a.Argv, flags, a.Args)
	call.Env = append(storedLogin(), "GEMINI_CLI_HOME="+h.Dir, "GEMINI_CLI_TRUST_WORKSPACE="+trusted, "NO_BROWSER=true")
	req.Prompt = "/" + commandName(h.Dir) + "\n" + launch.PromptWithSchema(req)
	s := &stream{call: call}
	call.OnExit = s.exited
	return call.RunWithHome(h, func() (agent.Result, error) { return call.Stream(ctx, req, s.read) })
}
