// Package config reads and validates aes's settings.
//
// The types in this file are the schema. A field's yaml tag is its key, and a
// oneof tag lists the values that it takes. Every number and duration must be
// above zero.
package config

import (
	"strings"
	"time"
)

// Config holds every setting.
type Config struct {
	Agents   map[string]Agent `yaml:"agents"`   // by role, "default", "phases.NAME" or "reviewers.NAME"; read it through AgentFor
	Checks   []Check          `yaml:"checks"`   // nil: detect; empty: none
	Setup    string           `yaml:"setup"`    // shell command, run once in a new worktree
	Carry    []string         `yaml:"carry"`    // globs of ignored or untracked files to copy into it
	Workflow string           `yaml:"workflow"` // name of the phase list
	Skip     []string         `yaml:"skip"`     // optional phases to switch off
	Gates    []string         `yaml:"gates"`    // documents that a person must approve
	Tasks    Tasks            `yaml:"tasks"`
	Review   Review           `yaml:"review"`
	Context  Context          `yaml:"context"`
	Limits   Limits           `yaml:"limits"`
	Sandbox  Sandbox          `yaml:"sandbox"`
	Git      Git              `yaml:"git"`
	Forge    Forge            `yaml:"forge"`
	OpenSpec OpenSpec         `yaml:"openspec"`
	// Embeddings adds a model's ranking to code search.
	Embeddings Embeddings `yaml:"embeddings"`
	// MCP gives the agents that aes starts its query tools.
	MCP bool `yaml:"mcp"`
	// Framework says where specs live and how they are written. Empty is detected.
	Framework string `yaml:"framework"`
	// Language is what documents and findings are written in. Empty follows the spec.
	Language string `yaml:"language"`

	project *Config // the project's file alone
}

// Check is a shell command that must succeed before work is committed.
type Check struct {
	Name    string        `yaml:"name"`
	Run     string        `yaml:"run"`
	Timeout time.Duration `yaml:"timeout"` // 0: Limits.CheckTimeout
	// Paths are globs from the root. With any, the check runs only for work that touches one.
	Paths []string `yaml:"paths"`
	Dir   string   `yaml:"dir"` // where it runs, from the root
	// Skip marks a check whose paths the work in hand does not touch.
	Skip bool `yaml:"-"`
	// KnownFailing marks a check that fails on the base. Only new failures block.
	KnownFailing bool `yaml:"known_failing"`
	// Detected marks a check that aes chose. Such a check may find no tests.
	Detected bool `yaml:"-"`
}

// OpenSpec says what the openspec program does for a run.
type OpenSpec struct {
	Archive bool `yaml:"archive"` // archive the finished change on its branch
}

// Line returns the command as it would be typed at the root.
func (c Check) Line() string {
	if c.Dir == "" {
		return c.Run
	}
	dir := c.Dir
	if strings.ContainsAny(dir, " \t\n'\"\\$`&|;<>()[]{}*?#~") {
		dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	return "cd " + dir + " && " + c.Run
}

// Tasks says which tasks of a plan are built.
type Tasks struct {
	Optional bool `yaml:"optional"` // build the optional ones too
}

// Review names the reviewers, and what they must not see.
type Review struct {
	Task   []string `yaml:"task"`   // reviewers of each task group
	Branch []string `yaml:"branch"` // reviewers of the whole branch
	Hide   []string `yaml:"hide"`   // globs kept from reviewers

	Parallel  int     `yaml:"parallel"`  // calls at once
	Evaluator bool    `yaml:"evaluator"` // have blocking findings challenged
	Debate    bool    `yaml:"debate"`    // let a reviewer answer a refutation
	MinScore  float64 `yaml:"min_score"` // out of 10; 0 is no threshold
}

// Context holds the budget, in tokens, of each layer of a prompt that can be cut.
type Context struct {
	Spec    int `yaml:"spec"` // beyond the task's own requirements
	Rules   int `yaml:"rules"`
	Code    int `yaml:"code"`
	State   int `yaml:"state"`
	Memory  int `yaml:"memory"`
	Results int `yaml:"results"`
}

// Embeddings names an OpenAI-compatible endpoint. With no address, none is used.
type Embeddings struct {
	BaseURL string `yaml:"base_url"`
	Model   string `yaml:"model"`
	KeyEnv  string `yaml:"key_env"` // the variable that holds the API key
}

// Limits bounds a run.
type Limits struct {
	Attempts      int           `yaml:"attempts"`       // for each document or task group
	CallTimeout   time.Duration `yaml:"call_timeout"`   // one agent call
	IdleTimeout   time.Duration `yaml:"idle_timeout"`   // silence within a call
	CheckTimeout  time.Duration `yaml:"check_timeout"`  // a check without its own limit
	CommitTimeout time.Duration `yaml:"commit_timeout"` // a commit, with hooks and signing
	AgentTime     time.Duration `yaml:"agent_time"`     // all calls of a run
	Wait          time.Duration `yaml:"wait"`           // longest wait for a rate limit
	CostUSD       float64       `yaml:"cost_usd"`
	Calls         int           `yaml:"calls"`
	Steps         int           `yaml:"steps"` // requests to the model within one call of the built-in agent
	ParallelTasks int           `yaml:"parallel_tasks"`
}

// Sandbox confines agents.
type Sandbox struct {
	Mode     string   `yaml:"mode" oneof:"auto required off"`
	With     string   `yaml:"with" oneof:"bubblewrap landlock"` // empty is the first that works
	Writable []string `yaml:"writable"`                         // extra folders that agents may write
	Readable []string `yaml:"readable"`                         // credential files that are not hidden
	Env      []string `yaml:"env"`                              // credential variables that are passed on
	// Keys names the variables that hold the agents' API keys, whatever they are called.
	Keys []string `yaml:"-"`
}

// Git says where work starts and where it is pushed. Empty fields are detected.
type Git struct {
	Base   string `yaml:"base"`
	Remote string `yaml:"remote"`
	Branch string `yaml:"branch"` // a template with {spec}, and maybe {user}
}

// Forge says where pull requests are opened. Empty fields are detected.
type Forge struct {
	Kind string `yaml:"kind" oneof:"github gitea none"`
	URL  string `yaml:"url"`
}

// Default returns the settings that apply when nothing is configured.
func Default() *Config {
	return &Config{
		Agents:   map[string]Agent{},
		Workflow: "full",
		Review: Review{
			Task: []string{"rules"}, Branch: []string{"rules", "security", "performance", "style", "design", "root-cause", "ux"},
			Parallel: 8, Evaluator: true,
		},
		MCP:     true,
		Context: Context{Spec: 6000, Rules: 20000, Code: 4000, State: 500, Memory: 2000, Results: 10000},
		Limits: Limits{
			Attempts:      3,
			CallTimeout:   30 * time.Minute,
			IdleTimeout:   10 * time.Minute,
			CheckTimeout:  30 * time.Minute,
			CommitTimeout: 10 * time.Minute,
			AgentTime:     24 * time.Hour,
			Wait:          6 * time.Hour,
			CostUSD:       50,
			Calls:         1000,
			Steps:         200,
			ParallelTasks: 1,
		},
		Sandbox: Sandbox{Mode: "auto"},
	}
}
