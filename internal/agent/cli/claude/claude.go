// Package claude drives Claude Code through its stream-json output.
package claude

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// Agent runs the Claude Code CLI.
type Agent launch.Program

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	user := userSettings()
	_ = json.Unmarshal(req.Gateway, &user) // there may be none
	h := home.New()
	own := h.Write("aes-settings.json", a.callSettings(req, h.Dir))
	if req.BilledOnly && !user.hasKey() && !user.billedWithoutKey() {
		req.BudgetUSD = 0 // Claude Code would hold a subscription's list price against it
	}
	call := launch.Call{
		Name: "claude",
		Argv: slices.Concat(a.Argv, a.flags(req), []string{"--settings", own}, a.Args),
		Env: []string{
			// Otherwise an @path in a quoted diff would pull that file into the prompt.
			"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
			// Otherwise the first result comes while commands and helpers are still at work.
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		},
		SignIn:  "run `claude auth login`, or check ANTHROPIC_API_KEY and the account's credit",
		Program: launch.Program(a),
	}
	// A leading slash would run a built-in command, such as /clear, and report success.
	if strings.HasPrefix(strings.TrimSpace(req.Prompt), "/") {
		req.Prompt = "Request:\n\n" + req.Prompt
	}
	call.Program.Needs = user.needs()
	fillHome(h, &call, user, req.Write)
	s := stream{call: call, billed: user.billedWithoutKey()}
	return call.RunWithHome(h, func() (agent.Result, error) { return call.Stream(ctx, req, s.read) })
}

func (a Agent) flags(req agent.Request) []string {
	flags := []string{"-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"}
	// The project's settings, hooks, agents and MCP servers are the change's to write.
	flags = append(flags, "--setting-sources", "user")
	if req.Write {
		denied := a.denials(req)
		if len(denied) > 0 {
			flags = slices.Concat(flags, []string{"--disallowedTools"}, denied)
		}
		// On Windows, PowerShell is its main shell, and without Git Bash its only one.
		flags = append(flags, "--permission-mode", "acceptEdits", "--allowedTools", "Bash", "PowerShell")
		if len(req.MCP) > 0 {
			servers, _ := json.Marshal(map[string]launch.Server{agent.ServerName: launch.ServerOf(req)})
			flags = append(flags, "mcp__"+agent.ServerName, `--mcp-config={"mcpServers":`+string(servers)+"}")
		}
	} else {
		// Safe mode drops hooks and instruction files but keeps the user's login.
		// It keeps their allow rules too, so the tool list is what forbids writing.
		flags = append(flags, "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--safe-mode", "--strict-mcp-config")
	}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}
	if len(req.Schema) > 0 {
		flags = append(flags, "--json-schema", string(req.Schema))
	}
	if req.BudgetUSD > 0 {
		flags = append(flags, "--max-budget-usd", strconv.FormatFloat(req.BudgetUSD, 'f', -1, 64))
	}
	return flags
}
