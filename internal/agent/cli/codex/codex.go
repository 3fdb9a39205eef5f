// Package codex drives the Codex CLI through the events of `codex exec --json`.
package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// Agent runs the Codex CLI. Codex reports no cost, so it has no budget.
type Agent launch.Program

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	flags := []string{
		"exec", "--json", "--ephemeral", "--skip-git-repo-check",
		"-c", `approval_policy="never"`,
		// Otherwise it retries a refused connection for ever. Features are set with
		// -c because --disable rejects a name that the installed version lacks.
		"-c", "features.unbounded_connection_retries=false",
	}
	flags = append(flags, untrustedFlags(req.Dir)...)
	flags = append(flags, windowsFlags(runtime.GOOS, userSettings())...)
	if req.Write {
		flags = append(flags, writeFlags(a.Sandbox)...)
	} else {
		flags = append(flags, readOnlyFlags(a.Sandbox)...)
	}
	if len(req.MCP) > 0 {
		// JSON strings and lists are TOML too. Without the approval mode, every call is refused.
		command, _ := json.Marshal(req.MCP[0])
		args, _ := json.Marshal(req.MCP[1:])
		flags = append(flags, "-c", fmt.Sprintf(`mcp_servers.%s={command=%s,args=%s,enabled=true,default_tools_approval_mode="approve"}`,
			agent.ServerName, command, args))
	}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}

	var schema *schemaNode
	var strict []byte
	if len(req.Schema) > 0 {
		var err error
		schema, strict, err = makeStrict(req.Schema)
		if err != nil {
			return agent.Result{}, fmt.Errorf("write the answer's schema: %w", err)
		}
	}
	h := home.New()
	if schema != nil {
		flags = append(flags, "--output-schema", h.Write("aes-schema.json", strict))
	}

	call := launch.Call{
		Name:    "codex",
		Argv:    slices.Concat(a.Argv, flags),
		SignIn:  "run `codex login`, or check the API key of its model provider and the account's credit",
		Program: launch.Program(a),
	}
	fillHome(h, &call, launch.Program(a).Denied(req), req.Write)
	call.Argv = append(call.Argv, a.Args...)
	res, err := call.RunWithHome(h, func() (agent.Result, error) { return call.Stream(ctx, req, stream{call}.read) })
	if err == nil && schema != nil {
		res.Text = schema.restoreText(res.Text)
	}
	return res, err
}
