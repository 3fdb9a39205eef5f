package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/agent/permit"
	"aes/internal/proc"
	"aes/internal/sandbox"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	maxOutput = 32 << 10 // what a tool aims to stay under
	maxResult = 48 << 10 // where the registry cuts one that does not
	maxFile   = 16 << 20
	maxAudit  = 2 << 10
)

// Env is where tools work, and what they may do there.
type Env struct {
	Dir string
	// Vars holds NAME=value entries for the shell.
	Vars []string
	// Write adds the tools that change files and run commands.
	Write   bool
	Sandbox *sandbox.Sandbox
	Permits permit.Rules
	// Checks, if set, runs the project's checks and returns their results as text.
	Checks func(context.Context) (string, error)
	// Audit, if set, receives one JSON line for each call.
	Audit io.Writer
}

// A Registry holds the tools of one agent call. It is safe for concurrent use.
type Registry struct {
	env   Env
	root  *os.Root
	tools []Tool

	editing  sync.Mutex
	auditing sync.Mutex
}

// Open returns the tools that env allows, followed by extra. Close it after use.
func Open(env Env, extra ...Tool) (*Registry, error) {
	dir, err := filepath.Abs(env.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the workspace: %w", err)
	}
	env.Dir = dir
	r := &Registry{env: env}
	r.tools = []Tool{
		New("read", "Read a text file, with line numbers. Long files come in parts.", r.read),
		New("list", "List the files in a folder and below it, without those that git ignores.", r.list),
		New("search", "Find the lines that match a regular expression, in the files that git does not ignore.", r.search),
	}
	if env.Write {
		r.tools = append(r.tools,
			New("write", "Create a file, with its folders, or replace the whole of one.", r.write),
			New("edit", "Replace text that occurs exactly once in a file. Line endings and the encoding are kept.", r.edit))
		r.tools = append(r.tools, r.commandTools()...)
	}
	if r.hasGit() {
		r.tools = append(r.tools, r.gitTools()...)
	}
	for _, t := range extra {
		if r.find(t.Name) >= 0 {
			return nil, fmt.Errorf("two tools are named %q", t.Name)
		}
		r.tools = append(r.tools, t)
	}
	r.root, err = os.OpenRoot(env.Dir)
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	return r, nil
}

// RegistryOf returns a registry of the given tools and no others. It needs no closing.
func RegistryOf(tools ...Tool) *Registry { return &Registry{tools: tools} }

// Close closes the workspace's folder.
func (r *Registry) Close() { _ = r.root.Close() }

// Tools returns the tools, always in the same order.
func (r *Registry) Tools() []Tool { return slices.Clone(r.tools) }

func (r *Registry) find(name string) int {
	return slices.IndexFunc(r.tools, func(t Tool) bool { return t.Name == name })
}

// Call runs a tool. Whatever goes wrong is in the result, worded for the model.
func (r *Registry) Call(ctx context.Context, name string, input json.RawMessage) Result {
	began := time.Now()
	out, err := r.run(ctx, name, input)
	result := Result{Text: redactAndClip(out, maxResult)}
	if err != nil {
		result.Err = new(classify(err))
		result.Err.Message = redactAndClip(result.Err.Message, 4<<10)
		result.Text = strings.TrimSpace(result.Err.Error() + "\n" + result.Text)
	} else if strings.TrimSpace(out) == "" {
		result.Text = "(no output)"
	}
	r.audit(began, name, input, result)
	return result
}

func (r *Registry) run(ctx context.Context, name string, input json.RawMessage) (string, error) {
	i := r.find(name)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case i < 0 && !r.env.Write && slices.Contains([]string{"write", "edit", "shell", "checks"}, name):
		return "", refused(fmt.Errorf("this call is read-only, so it has no %s tool. Answer from what you can read", name))
	case i < 0:
		var names []string
		for _, t := range r.tools {
			names = append(names, t.Name)
		}
		return "", invalid("there is no tool named %.60q. Use one of: %s", name, strings.Join(names, ", "))
	case len(input) > maxFile:
		return "", invalid("the input is over %d MB. Send less at once", maxFile>>20)
	}
	t := r.tools[i]
	limited := ctx
	if t.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, t.timeout)
		defer cancel()
	}
	out, err := t.run(limited, input)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%s timed out after %s. Ask for less at once", name, t.timeout)
	}
	return out, err
}

// redactAndClip redacts output and cuts it to a limit, in that order, since half a secret is not recognised.
func redactAndClip(s string, limit int) string {
	s = secret.Redact(text.Valid(clip(s, 8*limit)))
	if len(s) > limit {
		return clip(s, limit) + "\n[The middle was cut. Ask for less at once to see it.]"
	}
	return s
}

func clip(s string, limit int) string {
	c := proc.NewClip(limit/2, limit/2)
	_, _ = io.WriteString(c, s)
	return c.String()
}

// An auditEntry is one line of the audit log.
type auditEntry struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"time"`
	Tool    string    `json:"tool"`
	Input   string    `json:"input"`
	Outcome string    `json:"outcome"`
	Error   string    `json:"error,omitempty"`
	Bytes   int       `json:"bytes"`
	Seconds float64   `json:"seconds"`
}

func (r *Registry) audit(began time.Time, name string, input json.RawMessage, result Result) {
	if r.env.Audit == nil {
		return
	}
	entry := auditEntry{
		Type:    "tool",
		Time:    began.UTC(),
		Tool:    text.Line(name, 100),
		Input:   auditInput(input),
		Outcome: "ok",
		Bytes:   len(result.Text),
		Seconds: time.Since(began).Round(time.Millisecond).Seconds(),
	}
	if result.Err != nil {
		entry.Outcome = string(result.Err.Kind)
		entry.Error = text.Line(result.Err.Message, 500)
	}
	r.auditing.Lock()
	defer r.auditing.Unlock()
	_ = json.NewEncoder(r.env.Audit).Encode(entry) // the tool has run, so a lost log line must not fail it
}

// auditInput bounds each value by itself, so that a file's content does not crowd
// out its path, and redacts it unescaped, as the secret rules expect it.
func auditInput(input json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil {
		return redactAndClip(string(input), maxAudit)
	}
	for key, raw := range fields {
		value := ""
		if json.Unmarshal(raw, &value) == nil {
			fields[key] = must(json.Marshal(redactAndClip(value, maxAudit)))
		}
	}
	return redactAndClip(string(must(json.Marshal(fields))), 4*maxAudit)
}
