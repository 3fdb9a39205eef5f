// Package copilot drives the GitHub Copilot CLI through its JSON output.
package copilot

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// Agent runs the Copilot CLI. Copilot reports no cost in money, so it has no budget.
type Agent launch.Program

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	h := home.New()
	usageFile := h.Path("aes-usage.json")
	call := launch.Call{
		Name:    "copilot",
		Argv:    slices.Concat(a.Argv, a.flags(req), []string{"--usage-output-file", usageFile}, a.Args),
		Env:     fillHome(h, req),
		SignIn:  "run `copilot login` or set COPILOT_GITHUB_TOKEN (aes keeps GH_TOKEN to itself), or check COPILOT_PROVIDER_API_KEY",
		Program: launch.Program(a),
	}
	s := stream{call: call}
	req.Prompt = launch.PromptWithSchema(req)
	return call.RunWithHome(h, func() (agent.Result, error) {
		res, err := call.Stream(ctx, req, s.read)
		res.Usage = readUsage(usageFile)
		return res, err
	})
}

func (a Agent) flags(req agent.Request) []string {
	// The built-in MCP server would act on GitHub in the user's name.
	flags := []string{"--output-format", "json", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"}
	readers := "view,grep,glob,rg"
	if len(req.MCP) > 0 {
		server, _ := json.Marshal(struct {
			launch.Server
			Type  string   `json:"type"`
			Tools []string `json:"tools"`
		}{launch.ServerOf(req), "local", []string{"*"}})
		flags = append(flags, "--additional-mcp-config", fmt.Sprintf(`{"mcpServers":{%q:%s}}`, agent.ServerName, server), "--allow-tool="+agent.ServerName)
		readers += "," + agent.ServerName
	}
	switch {
	case !req.Write:
		flags = append(flags, "--available-tools="+readers, "--deny-tool=write", "--deny-tool=shell",
			"--no-custom-instructions", "--disallow-temp-dir")
	case a.Sandbox.Confines():
		// Its own checks refuse any command that names a build cache or an address.
		flags = append(flags, "--allow-all-tools", "--allow-all-paths", "--allow-all-urls")
	default:
		flags = append(flags, "--allow-all-tools")
	}
	for _, prefix := range launch.Program(a).Denied(req) {
		flags = append(flags, "--deny-tool=shell("+prefix+":*)")
	}
	if a.Model != "" {
		flags = append(flags, "--model", a.Model)
	}
	return flags
}

// readUsage reads the file that Copilot writes as it exits. A killed call has none.
func readUsage(name string) agent.Usage {
	var file struct {
		ModelMetrics map[string]struct {
			Usage struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64 }
		}
	}
	data, _ := os.ReadFile(name)
	_ = json.Unmarshal(data, &file)
	var total agent.Usage
	for _, model := range file.ModelMetrics {
		u := model.Usage
		total = total.Add(agent.Usage{
			InputTokens: u.InputTokens, OutputTokens: u.OutputTokens,
			CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens,
		})
	}
	return total
}
