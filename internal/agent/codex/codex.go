// Package codex drives the Codex CLI through the events of `codex exec --json`.
package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/launch"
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
	if req.Write {
		flags = append(flags, writeFlags(a.Sandbox)...)
	} else {
		flags = append(flags, readOnlyFlags(req.Dir, a.Sandbox)...)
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

	var schema *node
	if len(req.Schema) > 0 {
		scratch, err := os.MkdirTemp("", "aes-codex-")
		if err != nil {
			return agent.Result{}, fmt.Errorf("make a folder for the answer's schema: %w", err)
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		file := filepath.Join(scratch, "schema.json")
		if schema, err = writeStrict(file, req.Schema); err != nil {
			return agent.Result{}, fmt.Errorf("write the answer's schema: %w", err)
		}
		flags = append(flags, "--output-schema", file)
	}

	s := stream{launch.Call{
		Name:   "codex",
		Argv:   slices.Concat(a.Argv, flags, a.Args),
		SignIn: "run `codex login`, or check the API key of its model provider and the account's credit",
		Of:     launch.Program(a),
	}}
	res, err := s.call.Stream(ctx, req, s.read)
	if err == nil && schema != nil {
		res.Text = schema.restoreText(res.Text)
	}
	return res, err
}
