// Package opencode drives OpenCode through the events of `opencode run --format json`.
package opencode

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// Agent runs the OpenCode CLI.
type Agent launch.Program

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	settings, err := inlineSettings(req, launch.Program(a).Denied(req))
	if err != nil {
		return agent.Result{}, &agent.Error{
			Kind:    agent.Unavailable,
			Message: fmt.Sprintf("cannot add to %s: %v", inlineVariable, err),
			Remedy:  "make it a plain JSON object, or move it to a file and name that in OPENCODE_CONFIG",
		}
	}
	dir, err := filepath.Abs(req.Dir)
	if err != nil {
		return agent.Result{}, fmt.Errorf("find the workspace: %w", err)
	}
	// It trusts PWD over its working directory.
	env := []string{"PWD=" + dir, inlineVariable + "=" + settings, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_PROJECT_CONFIG=1"}
	// A title saves a model request. The log is the only sign of a request that it retries.
	flags := []string{"run", "--format", "json", "--title", "aes", "--print-logs", "--log-level", "ERROR"}
	if req.Write {
		flags = append(flags, "--auto")
	} else {
		flags = append(flags, "--pure", "--agent", readOnlyAgent)
		env = append(env, "OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1")
	}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}
	h := home.New()
	fillHome(h, launch.CacheGroup(req))
	s := stream{budget: req.BudgetUSD, call: launch.Call{
		Name:    "opencode",
		Argv:    slices.Concat(a.Argv, flags, a.Args),
		Env:     env,
		SignIn:  "run `opencode auth login`, or check the API key of its model provider, and name its variable in sandbox.env",
		Program: launch.Program(a),
	}}
	s.call.Log = s.readLog
	s.call.OnExit = s.exit

	req.Prompt = launch.PromptWithSchema(req)
	return s.call.RunWithHome(h, func() (agent.Result, error) { return s.call.Stream(ctx, req, s.read) })
}
