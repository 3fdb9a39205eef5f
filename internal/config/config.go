// Package config reads and validates aes's settings.
//
// The types in this file are the schema. A field's yaml tag is its key, and a
// oneof tag lists the values that it takes. Every number and duration must be
// above zero. The comment on a field's line is its entry in docs/configuration.md.
package config

import (
	"strings"
	"time"
)

// Config holds every setting. Agents is keyed by role, "default", "phases.NAME" or
// "reviewers.NAME"; read it through AgentFor. Nil Checks are detected.
type Config struct {
	Agents   map[string]Agent `yaml:"agents"`   // the [agent](#agents) of each role, phase or reviewer
	Checks   []Check          `yaml:"checks"`   // the [checks](checks.md), in order; detected if left out, and `[]` is none
	Setup    string           `yaml:"setup"`    // a shell command that installs what the checks need, in the [clean copy](checks.md#the-clean-copy) and the worktree; [detected](checks.md#detected-set-up-and-checks) if left out
	Carry    []string         `yaml:"carry"`    // globs of ignored or untracked files to copy into the worktree and the clean copy
	Workflow string           `yaml:"workflow"` // the [workflow](workflows.md) of a new run: `auto`, `full`, `quick`, `bugfix` or your own
	Skip     []string         `yaml:"skip"`     // optional phases to switch off: `validate-gap`, `validate-design`, `acceptance`
	Gates    []string         `yaml:"gates"`    // documents that you [approve](policy.md): `requirements`, `design`, `tasks`
	Tasks    Tasks            `yaml:"tasks"`
	Review   Review           `yaml:"review"`
	Context  Context          `yaml:"context"`
	Limits   Limits           `yaml:"limits"`
	Sandbox  Sandbox          `yaml:"sandbox"`
	Git      Git              `yaml:"git"`
	Forge    Forge            `yaml:"forge"`
	Follow   Follow           `yaml:"follow"`
	Backlog  Backlog          `yaml:"backlog"`
	OpenSpec OpenSpec         `yaml:"openspec"`
	Notify   Notify           `yaml:"notify"`
	// Embeddings adds a model's ranking to code search.
	Embeddings Embeddings `yaml:"embeddings"`
	MCP        bool       `yaml:"mcp"`       // give the agents that aes starts its [query tools](context.md#the-mcp-server)
	Framework  string     `yaml:"framework"` // the [spec framework](specs.md#spec-frameworks); detected if left out
	Packages   []string   `yaml:"packages"`  // folders that keep [specs of their own](configuration.md#monorepos), such as `apps/*`
	Language   string     `yaml:"language"`  // the language of documents and findings, such as `ja`; the spec's if left out

	// Gateways holds, for each provider, the trusted settings of the project that say where its model is.
	Gateways map[string]map[string]any `yaml:"-"`

	project *Config // the project's file alone
}

// Check is a shell command that must succeed before work is committed.
type Check struct {
	Name    string        `yaml:"name"`    // what reports call it
	Run     string        `yaml:"run"`     // the shell command
	Timeout time.Duration `yaml:"timeout"` // its time limit; `limits.check_timeout` if left out
	Paths   []string      `yaml:"paths"`   // globs; with any, it runs only for work that touches one
	Dir     string        `yaml:"dir"`     // where it runs, from the root
	// Skip marks a check whose paths the work in hand does not touch.
	Skip         bool `yaml:"-"`
	KnownFailing bool `yaml:"known_failing"` // it fails on the base, so only new failures block
	// Detected marks a check that aes chose. Such a check may find no tests.
	Detected bool `yaml:"-"`
	// Tests marks a detected check that runs tests.
	Tests bool `yaml:"-"`
	// Parts are the commands of a detected check that stops at its first failure. They can run in its place, in order.
	Parts []Check `yaml:"-"`
}

// Notify says who is told when a run ends or needs a person.
type Notify struct {
	Command []string `yaml:"command"` // a program and its arguments, given the status as JSON on stdin
	Webhook string   `yaml:"webhook"` // an address that the status is posted to
}

// OpenSpec says what the openspec program does for a run.
type OpenSpec struct {
	Archive bool `yaml:"archive"` // archive a finished change on its branch, before the pull request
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
	Optional bool `yaml:"optional"` // also build the tasks that a plan marks as optional
}

// Review names the reviewers, and what they must not see.
type Review struct {
	Task   []string `yaml:"task"`   // the reviewers of each task group: unset, aes chooses them; `[]` leaves it to the branch review
	Branch []string `yaml:"branch"` // the [reviewers](reviewers.md) of the whole branch, and of `aes review`: unset, aes chooses them
	Hide   []string `yaml:"hide"`   // globs of paths that reviewers do not see

	Parallel  int     `yaml:"parallel"`  // how many reviewers' calls run at once
	Evaluator bool    `yaml:"evaluator"` // have each blocking finding challenged
	Debate    bool    `yaml:"debate"`    // let a reviewer answer a refutation once
	MinScore  float64 `yaml:"min_score"` // block below this score, out of 10

	Probes string `yaml:"probes" oneof:"auto always never"` // run the evaluator's [probes](review.md#reproducing-findings): `auto` does so only in a sandbox, and on your own change
}

// TaskReviewers returns the names in review.task, or "auto" if it is unset.
func (r Review) TaskReviewers() []string { return orAuto(r.Task) }

// BranchReviewers returns the names in review.branch, or "auto" if it is unset.
func (r Review) BranchReviewers() []string { return orAuto(r.Branch) }

func orAuto(names []string) []string {
	if names == nil {
		return []string{"auto"}
	}
	return names
}

// Context holds the budget, in tokens, of each layer of a prompt that can be cut.
type Context struct {
	Spec    int `yaml:"spec"`    // tokens for the spec, beyond the task's own requirements: see [Context](context.md)
	Rules   int `yaml:"rules"`   // tokens for rules
	Code    int `yaml:"code"`    // tokens for code
	State   int `yaml:"state"`   // tokens for the state of the run
	Memory  int `yaml:"memory"`  // tokens for memory
	Results int `yaml:"results"` // tokens for results
}

// Embeddings names an OpenAI-compatible endpoint. With no address, none is used.
type Embeddings struct {
	BaseURL string `yaml:"base_url"` // an OpenAI-compatible endpoint for [code search](context.md#search); it is sent your code
	Model   string `yaml:"model"`    // the embedding model
	KeyEnv  string `yaml:"key_env"`  // the variable that holds the endpoint's key
}

// Limits bounds a run.
type Limits struct {
	Attempts      int           `yaml:"attempts"`       // tries at one document or task group
	CallTimeout   time.Duration `yaml:"call_timeout"`   // the time for one agent call
	IdleTimeout   time.Duration `yaml:"idle_timeout"`   // the longest stretch of a call without output
	CheckTimeout  time.Duration `yaml:"check_timeout"`  // the time for a check that has no `timeout` of its own
	CommitTimeout time.Duration `yaml:"commit_timeout"` // the time for one commit, with its hooks and signing
	AgentTime     time.Duration `yaml:"agent_time"`     // the time for all agent calls of a run
	Wait          time.Duration `yaml:"wait"`           // the longest wait for a rate limit
	CostUSD       float64       `yaml:"cost_usd"`       // the reported cost of a run, in dollars; the default leaves out what a [subscription](providers.md#subscriptions) covers
	Calls         int           `yaml:"calls"`          // the number of agent calls in a run
	Steps         int           `yaml:"steps"`          // requests to the model in one call of the built-in agent
	ParallelTasks int           `yaml:"parallel_tasks"` // independent task groups that are [made at once](running.md#parallel-tasks)

	costChosen bool // CostUSD is not the default
}

// Sandbox confines agents.
type Sandbox struct {
	Mode     string   `yaml:"mode" oneof:"auto required off"`   // whether agents run in the [sandbox](sandbox.md)
	With     string   `yaml:"with" oneof:"bubblewrap landlock"` // what confines them; the first that works if left out
	Writable []string `yaml:"writable"`                         // extra folders that agents may write
	Readable []string `yaml:"readable"`                         // files and folders of your home or checkout that agents and checks may read
	Env      []string `yaml:"env"`                              // credential variables that are passed on
	// Keys names the variables that hold the agents' API keys, whatever they are called.
	Keys []string `yaml:"-"`
}

// Git says where work starts and where it is pushed. Empty fields are detected.
type Git struct {
	Base   string `yaml:"base"`                        // the branch that work starts from and the pull request targets; detected if left out
	Remote string `yaml:"remote"`                      // the remote to push to; detected if left out
	Branch string `yaml:"branch"`                      // a new run's branch, with `{spec}` and maybe `{user}`; `aes/{spec}` if left out
	Spec   string `yaml:"spec" oneof:"auto keep omit"` // whether the finished branch [holds its spec](workflows.md#the-spec-in-the-pull-request); `auto` if left out

	CommitTemplate string `yaml:"commit_template"` // a [commit's first line and footers](commits.md#a-template), with `{subject}`; from the history if left out
}

// Forge says where pull requests are opened. Empty fields are detected.
type Forge struct {
	Kind string `yaml:"kind" oneof:"github gitlab gitea none"` // from the remote if left out; Forgejo is `gitea`
	URL  string `yaml:"url"`                                   // the forge's address, such as `https://git.example.com`; from the remote if left out

	Draft     bool     `yaml:"draft"`     // open the pull request as a draft
	Labels    []string `yaml:"labels"`    // the labels that it is opened with
	Reviewers []string `yaml:"reviewers"` // the logins of those who are asked to review it
	InFork    bool     `yaml:"in_fork"`   // open it inside a fork, and not [on its parent](forges.md#forks)
}

// Follow says how a pull request is driven to green.
type Follow struct {
	Checks      []string      `yaml:"checks"`                                   // names or globs of the forge's checks that [must pass](pull-requests.md#the-verdict); `[]` says that there is no CI
	Poll        time.Duration `yaml:"poll"`                                     // the time between two looks at the pull request
	StartWait   time.Duration `yaml:"start_wait"`                               // the longest wait for a check to appear
	Wait        time.Duration `yaml:"wait"`                                     // the longest wait for checks to end, or for a person's review
	MergeMethod string        `yaml:"merge_method" oneof:"merge squash rebase"` // how `--merge` merges; the first of these that the base allows if left out
	Bots        []string      `yaml:"bots"`                                     // the logins of the review bots whose [findings](pull-requests.md#review-bots) are fixed or answered
}

// Backlog says which issues `aes backlog` takes, and how many.
type Backlog struct {
	Label        string        `yaml:"label"`          // the label that hands an issue to aes
	Urgent       []string      `yaml:"urgent"`         // labels whose issues go first, the most urgent one first
	Parallel     int           `yaml:"parallel"`       // the most runs that one machine has at work at once
	MaxWaiting   int           `yaml:"max_waiting"`    // no new issue is taken while this many wait for a person
	DailyCostUSD float64       `yaml:"daily_cost_usd"` // the most that all of the backlog's runs may spend in a day, by UTC
	Poll         time.Duration `yaml:"poll"`           // the time between two looks at the issues
}

// Default returns the settings that apply when nothing is configured.
func Default() *Config {
	return &Config{
		Agents:   map[string]Agent{},
		Workflow: "auto",
		Review:   Review{Parallel: 8, Evaluator: true, Probes: "auto"},
		MCP:      true,
		Context:  Context{Spec: 6000, Rules: 20000, Code: 4000, State: 500, Memory: 2000, Results: 10000},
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
		Follow:  Follow{Poll: 30 * time.Second, StartWait: 10 * time.Minute, Wait: 2 * time.Hour},
		Backlog: Backlog{Label: "aes", Urgent: []string{"urgent"}, Parallel: 2, MaxWaiting: 5, DailyCostUSD: 100, Poll: time.Minute},
	}
}
