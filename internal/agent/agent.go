// Package agent defines one call to a coding agent, whatever its vendor:
// the request, the result, the ways it fails, and how a typed answer is read.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"aes/internal/agent/permit"
	"aes/internal/config"
)

const (
	// MaxText is the most that a [Result] holds of a reply. The end is kept,
	// because that is where the answer is.
	MaxText = 1 << 20
	// MaxTranscript is the most raw output that one call copies to its transcript.
	MaxTranscript = 16 << 20
)

// An Agent carries out one request, starting from an empty context.
// Run is safe for concurrent use. It fails with an [*Error], or with the
// context's error when the caller cancelled it.
type Agent interface {
	Run(ctx context.Context, req Request) (Result, error)
}

// Func adapts a function to [Agent].
type Func func(ctx context.Context, req Request) (Result, error)

// Run calls f.
func (f Func) Run(ctx context.Context, req Request) (Result, error) { return f(ctx, req) }

// A Request is one piece of work for an agent.
type Request struct {
	// These say what the call is for. The command provider passes them on as AES_* variables.
	Role     string
	Phase    string
	SpecDir  string
	Reviewer string
	Tasks    []string

	// Provider, if set, replaces the provider that is configured for the role.
	Provider string
	// Model, if set, replaces the model that is configured for the role.
	Model string
	// Attempt is which attempt at its work the call belongs to, from 1. It selects
	// among the role's agents for later attempts. Zero counts as the first.
	Attempt int
	// Fallback is which of the agent's fallbacks serves the call, from 1. With 0 the agent itself does.
	Fallback int

	// Dir is the workspace. It need not be a git repository.
	Dir    string
	Prompt string
	// Write lets the agent edit files and run commands. Without it the agent only
	// reads. Neither way does it load the workspace's settings, hooks or MCP servers.
	Write bool
	// Gateway, if set, holds the project's trusted settings for reaching the model, as the CLI writes them.
	Gateway json.RawMessage
	// Env holds NAME=value entries for the commands that the agent runs.
	Env []string
	// Permits limit the commands and files of an agent whose tools aes runs or is asked about.
	Permits permit.Rules
	// QueryScope is what the agent's query tools show. With none, it has no such tools.
	QueryScope QueryScope
	// MCP, if set, is the command that serves those tools, under the name [ServerName].
	MCP []string
	// Checks, if set, runs the project's checks for the agent and returns their results as text.
	Checks func(context.Context) (string, error)
	// Schema, if set, is the JSON Schema of the answer.
	Schema json.RawMessage

	// Timeout limits the whole call. Zero is no limit.
	Timeout time.Duration
	// Idle limits a stretch without output. Zero is no limit.
	Idle time.Duration
	// BudgetUSD limits the call's cost, where the provider can. Zero is no limit.
	BudgetUSD float64
	// BilledOnly says that the budget does not count what a subscription covers.
	BilledOnly bool
	// Concurrent is how many calls, this one included, may run at once and so share a [SharedBudget].
	Concurrent int
	// Steps limits the built-in agent's requests to its model. Zero is no limit.
	Steps int

	// Transcript, if set, receives up to [MaxTranscript] bytes of raw output.
	Transcript io.Writer
	// OnToolCall, if set, is told of each tool call, where the provider reports them.
	OnToolCall func(action string)
}

// IsReview reports whether the call judges the work of an author. Such a call
// works in a copy of the tree, and takes no instructions from the files there.
func (r Request) IsReview() bool {
	return r.Role == "reviewer" || r.Role == "evaluator" || r.Role == "tester"
}

// ServerName is what agents call aes's MCP server.
const ServerName = "aes"

// A QueryScope is the code that an agent may ask about.
type QueryScope struct {
	// Repo is a working tree of the repository.
	Repo string
	// Tree, if set, is the git tree that a reviewer's workspace was copied from.
	Tree string
}

// A Result is what a call produced. Its usage is set even when the call failed.
type Result struct {
	// Text is the final reply. A structured answer arrives here as JSON.
	Text  string
	Usage Usage
}

// Usage is what a call consumed.
type Usage struct {
	// InputTokens includes cached tokens.
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// CacheReadTokens and CacheWriteTokens are the parts of the input that have prices of their own.
	CacheReadTokens  int64 `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
	// CostUSD is nil when the provider does not say.
	CostUSD *float64 `json:"cost_usd"`
	// EstimatedUSD is the part of the cost that a subscription covers: a list price, which nobody is billed.
	EstimatedUSD float64 `json:"estimated_usd,omitempty"`
}

// Add returns the sum of u and v. The cost is the sum of the known costs,
// and unknown only if both are.
func (u Usage) Add(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CacheReadTokens += v.CacheReadTokens
	u.CacheWriteTokens += v.CacheWriteTokens
	u.EstimatedUSD += v.EstimatedUSD
	if v.CostUSD != nil {
		cost := *v.CostUSD
		if u.CostUSD != nil {
			cost += *u.CostUSD
		}
		u.CostUSD = &cost
	}
	return u
}

// Priced returns u with the cost that the prices give it, unless it has one or there are none.
func (u Usage) Priced(p config.Prices) Usage {
	if u.CostUSD != nil || p == (config.Prices{}) {
		return u
	}
	uncached := u.InputTokens - u.CacheReadTokens - u.CacheWriteTokens
	cost := float64(uncached)*p.Input + float64(u.OutputTokens)*p.Output
	cost += float64(u.CacheReadTokens) * cmp.Or(p.CacheRead, p.Input)
	cost += float64(u.CacheWriteTokens) * cmp.Or(p.CacheWrite, p.Input)
	u.CostUSD = new(cost / 1e6)
	return u
}
