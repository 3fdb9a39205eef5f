// Package command makes an agent of any program: the prompt is its stdin, the
// answer is its stdout, and AES_* variables carry the rest.
package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
	"aes/internal/proc"
)

const (
	exitTryLater = 75 // EX_TEMPFAIL
	maxUsageFile = 64 << 10
)

// Agent runs a program of the user's. Only the sandbox can keep it from writing,
// and nothing holds it to a budget.
type Agent launch.Program

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	scratch, err := os.MkdirTemp("", "aes-agent-")
	if err != nil {
		return agent.Result{}, fmt.Errorf("make a folder for the agent's files: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	usageFile := filepath.Join(scratch, "usage.json")
	schemaFile := ""
	if len(req.Schema) > 0 {
		schemaFile = filepath.Join(scratch, "schema.json")
		if err := os.WriteFile(schemaFile, req.Schema, 0o600); err != nil {
			return agent.Result{}, fmt.Errorf("write the answer's schema: %w", err)
		}
	}

	var server []byte
	if len(req.MCP) > 0 {
		server, _ = json.Marshal(req.MCP)
	}

	call := launch.Call{
		Name: filepath.Base(a.Argv[0]),
		Argv: slices.Concat(a.Argv, a.Args),
		// Empty values are set too, so that none is inherited from an outer aes.
		Env: []string{
			"AES_ROLE=" + req.Role,
			"AES_PHASE=" + req.Phase,
			"AES_SPEC_DIR=" + req.SpecDir,
			"AES_TASKS=" + strings.Join(req.Tasks, ","),
			"AES_REVIEWER=" + req.Reviewer,
			"AES_SCHEMA=" + schemaFile,
			"AES_USAGE=" + usageFile,
			"AES_MODEL=" + a.Model,
			"AES_MCP_COMMAND=" + string(server),
		},
		SignIn:  "sign in to the agent that it runs, or set its API key and name that in sandbox.env",
		Program: launch.Program(a),
		Scratch: scratch,
	}
	stdout := proc.NewClip(0, agent.MaxText)
	exit := call.Run(ctx, req, stdout, nil)
	res := agent.Result{Text: stdout.String(), Usage: readUsage(usageFile)}

	failed, _ := errors.AsType[*proc.ExitError](exit.Err)
	switch {
	case ctx.Err() != nil:
		return res, ctx.Err()
	case failed != nil && failed.Code == exitTryLater:
		return res, call.Error(agent.RateLimit, "it asks to be tried later (exit 75) "+exit.Stderr+" "+res.Text)
	case exit.Err != nil:
		return res, call.Failure(req, exit, res.Text)
	}
	reply := res.Text
	if strings.TrimSpace(reply) == "" {
		reply = exit.Stderr
	}
	notice := call.Notice(reply)
	if notice != nil {
		return res, notice
	}
	return res, nil
}

// readUsage reads what the program reported. Usage that is missing, malformed
// or negative is unknown.
func readUsage(path string) agent.Usage {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return agent.Usage{}
	}
	file, err := os.Open(path)
	if err != nil {
		return agent.Usage{}
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxUsageFile))
	// Scripts write counts such as 1200.0, which must not cost us the price.
	var report struct {
		Input  float64  `json:"input_tokens"`
		Output float64  `json:"output_tokens"`
		Cost   *float64 `json:"cost_usd"`
	}
	if err != nil || json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &report) != nil {
		return agent.Usage{}
	}
	if report.Cost != nil && *report.Cost < 0 {
		report.Cost = nil
	}
	return agent.Usage{InputTokens: max(int64(report.Input), 0), OutputTokens: max(int64(report.Output), 0), CostUSD: report.Cost}
}
