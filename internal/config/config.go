// Package config reads and validates aes's settings.
//
// The types in this file are the schema. A field's yaml tag is its key, and a
// oneof tag lists the values that it takes. Every number and duration must be
// above zero.
package config

import (
	"cmp"
	"slices"
	"time"
)

// defaultRole is the entry of Agents that every role starts from.
const defaultRole = "default"

// roles lists the keys of Agents.
var roles = []string{defaultRole, "planner", "implementer", "reviewer", "evaluator", "learner"}

// Config holds every setting.
type Config struct {
	Agents   map[string]Agent `yaml:"agents"`   // by role, or "default"; read it through Agent
	Checks   []Check          `yaml:"checks"`   // nil: detect; empty: none
	Setup    string           `yaml:"setup"`    // shell command, run once in a new worktree
	Carry    []string         `yaml:"carry"`    // globs of ignored or untracked files to copy into it
	Workflow string           `yaml:"workflow"` // name of the phase list
	Skip     []string         `yaml:"skip"`     // optional phases to switch off
	Gates    []string         `yaml:"gates"`    // documents that a person must approve
	Tasks    Tasks            `yaml:"tasks"`
	Review   Review           `yaml:"review"`
	Limits   Limits           `yaml:"limits"`
	Sandbox  Sandbox          `yaml:"sandbox"`
	Git      Git              `yaml:"git"`
	Forge    Forge            `yaml:"forge"`
	// Language is what documents and findings are written in. Empty follows the spec.
	Language string `yaml:"language"`

	project *Config // the project's file alone
}

// Agent says which program plays a role.
type Agent struct {
	Provider string `yaml:"provider" oneof:"claude codex command"` // "": detect
	Model    string `yaml:"model"`
	// Command is the argv of the command provider. For another provider it is
	// the program to run instead of the one on PATH.
	Command []string `yaml:"command"`
	Args    []string `yaml:"args"` // extra arguments
}

// Check is a shell command that must succeed before work is committed.
type Check struct {
	Name    string        `yaml:"name"`
	Run     string        `yaml:"run"`
	Timeout time.Duration `yaml:"timeout"` // 0: Limits.CheckTimeout
	// KnownFailing marks a check that fails on the base. Only new failures block.
	KnownFailing bool `yaml:"known_failing"`
	// Detected marks a check that aes chose. Such a check may find no tests.
	Detected bool `yaml:"-"`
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
	ParallelTasks int           `yaml:"parallel_tasks"`
}

// Sandbox confines agents.
type Sandbox struct {
	Mode     string   `yaml:"mode" oneof:"auto required off"`
	With     string   `yaml:"with" oneof:"bubblewrap landlock"` // empty is the first that works
	Writable []string `yaml:"writable"`                         // extra folders that agents may write
	Readable []string `yaml:"readable"`                         // credential files that are not hidden
	Env      []string `yaml:"env"`                              // credential variables that are passed on
}

// Git says where work starts and where it is pushed. Empty fields are detected.
type Git struct {
	Base   string `yaml:"base"`
	Remote string `yaml:"remote"`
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
			ParallelTasks: 1,
		},
		Sandbox: Sandbox{Mode: "auto"},
	}
}

// Agent returns the agent for a role: the role's entry over the default one.
// A command with no provider belongs to the command provider; otherwise an
// empty Provider is left for the caller to detect.
func (c *Config) Agent(role string) Agent {
	a := c.Agents[role].over(c.Agents[defaultRole])
	if a.Provider == "" && len(a.Command) > 0 {
		a.Provider = "command"
	}
	return a
}

// AgentAs returns a role's agent with another provider or model, as a reviewer may ask for.
func (c *Config) AgentAs(role string, choice Agent) Agent { return choice.over(c.Agent(role)) }

// UseProvider gives every role the named provider, and drops the settings that
// were made for another. An empty name changes nothing.
func (c *Config) UseProvider(name string) {
	if name == "" {
		return
	}
	agents := map[string]Agent{defaultRole: {Provider: name}}
	for role, a := range c.Agents {
		if cmp.Or(a.Provider, c.Agents[defaultRole].Provider, name) == name {
			a.Provider = name
			agents[role] = a
		}
	}
	c.Agents = agents
}

// over fills a's gaps from base, unless a names another provider, to which
// base's model and arguments would mean nothing.
func (a Agent) over(base Agent) Agent {
	if a.Provider != "" && a.Provider != base.Provider {
		return a
	}
	a.Provider, a.Model = base.Provider, cmp.Or(a.Model, base.Model)
	if a.Command == nil {
		a.Command = slices.Clone(base.Command)
	}
	if a.Args == nil {
		a.Args = slices.Clone(base.Args)
	}
	return a
}
