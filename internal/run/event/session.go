package event

import (
	"time"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// SessionStarted says that `aes run` began.
type SessionStarted struct {
	Spec *journal.Spec
}

// Scaffolded says that files were written to the checkout, to ask for a description.
type Scaffolded struct {
	Phase string
	Paths []string
}

// Described holds the idea in a person's words.
type Described struct {
	Text   string
	Issue  int  // the forge's issue that it came from, or 0
	Closes bool // the pull request closes that issue
	By     string
}

// BranchBegun says that the branch and its base were chosen.
type BranchBegun struct {
	Branch     *journal.Branch
	Head       string
	BaseCommit string
}

// WorktreePlaced says that the worktree is about to be made or, once it has a git folder, that it exists.
type WorktreePlaced struct {
	Worktree *journal.Location
}

// SetupStarted says that the worktree, which holds Tree, is about to be set up.
type SetupStarted struct {
	Tree string
}

// SetupFinished says that the worktree can build.
type SetupFinished struct {
	Time      time.Time
	Digest    string
	Excluded  []string `record:"Paths"` // what stays out of commits although git does not ignore it
	Installed []string // all that set-up left
}

// GitSettingsRead holds digests of git's settings and hooks as the user left them.
type GitSettingsRead struct {
	Digests map[string]string `record:"Files"`
}

// GitSettingsChanged says that git's settings changed while an agent's code ran.
type GitSettingsChanged struct {
	Names []string `record:"Paths"`
}

// SpecImported says that the checkout's spec files joined the run.
type SpecImported struct {
	Digests  map[string]string `record:"Files"` // by file; "" for one that was withdrawn
	FromBase []string          `record:"Paths"` // those that the base had
}

// CallStarted says that an agent is about to be called.
type CallStarted struct {
	Phase string
	Unit  string
	Call  *journal.Call
}

// CallEnded holds a call's usage.
type CallEnded struct {
	Phase   string
	Unit    string
	Call    *journal.Call
	Seconds float64
	Error   string `record:"Text"`
}

// RateLimited says that a call waits for its provider.
type RateLimited struct {
	Phase   string
	Unit    string
	Seconds float64
}

// CommandStarted says that a step of set-up, a check or a hook is about to run.
type CommandStarted struct {
	Unit    string
	Name    string `record:"Title"`
	Command string `record:"Text"`
}

// Noted is something that the user should know.
type Noted struct {
	Phase string
	Text  string
}

// Stopped says why `aes run` ended.
type Stopped struct {
	Phase     string
	Unit      string
	State     status.State
	Reason    string `record:"Text"`
	Next      string
	Questions []string
	Findings  []finding.Finding
	Requests  []policy.Request
}

func (SessionStarted) recordType() journal.Type     { return journal.Start }
func (Scaffolded) recordType() journal.Type         { return journal.Scaffold }
func (Described) recordType() journal.Type          { return journal.Description }
func (BranchBegun) recordType() journal.Type        { return journal.Begin }
func (WorktreePlaced) recordType() journal.Type     { return journal.Worktree }
func (SetupStarted) recordType() journal.Type       { return journal.SetupStart }
func (SetupFinished) recordType() journal.Type      { return journal.Setup }
func (GitSettingsRead) recordType() journal.Type    { return journal.Settings }
func (GitSettingsChanged) recordType() journal.Type { return journal.Tampered }
func (SpecImported) recordType() journal.Type       { return journal.Import }
func (CallStarted) recordType() journal.Type        { return journal.CallStart }
func (CallEnded) recordType() journal.Type          { return journal.CallEnd }
func (RateLimited) recordType() journal.Type        { return journal.Wait }
func (CommandStarted) recordType() journal.Type     { return journal.Running }
func (Noted) recordType() journal.Type              { return journal.Note }
func (Stopped) recordType() journal.Type            { return journal.Stop }
