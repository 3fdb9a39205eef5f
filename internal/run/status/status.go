package status

import (
	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/spec"
)

// Status is where a run stands, as `aes status` reports it.
type Status struct {
	Spec string `json:"spec"`
	Stop
	// QuestionKey identifies what the run waits for, so that an answer can be tied to it.
	QuestionKey string `json:"question_key"`
	ResumeInfo
	// Diff is the redacted change that Requests are about, for a run that is watched in a terminal.
	Diff string `json:"-"`
	// Escalation is Requests in the policy's own format.
	Escalation  []string `json:"-"`
	Branch      string   `json:"branch"`
	Base        string   `json:"base"`
	Worktree    string   `json:"worktree"`
	PullRequest string   `json:"pull_request"`
	// PullRequestFile holds the pull request's text, once there is one.
	PullRequestFile string    `json:"pull_request_file"`
	Readiness       Readiness `json:"readiness"`
	// Advice is what reviewers advised and still holds.
	Advice []Advice `json:"advice"`
	Spending
	Shares Shares `json:"spend"`
}

// Advice is a finding that does not block, with what its author said of it.
type Advice struct {
	finding.Finding
	// Response is "follow-up" or "declined" if the author left it, and else "".
	Response string `json:"response"`
	Reason   string `json:"reason"`
}

// ResumeInfo is what a person or an agent needs to pick a run up, beside its open
// questions and requests. It is computed: none of it is an agent's account.
type ResumeInfo struct {
	// Plan lists the accepted documents, from the top of the worktree.
	Plan     []string    `json:"plan"`
	Tasks    []spec.Task `json:"tasks"`
	Progress string      `json:"progress"`
	Evidence Evidence    `json:"evidence"`
}

// TasksDone counts the ticked tasks.
func (r ResumeInfo) TasksDone() int {
	n := 0
	for _, task := range r.Tasks {
		if task.Done {
			n++
		}
	}
	return n
}

// Evidence is the latest run of the checks.
type Evidence struct {
	Tree      string               `json:"tree"`
	Checks    []check.Result       `json:"checks"`
	Checklist *checklist.Checklist `json:"checklist"`
}

// Progress is how far a live run has come, as it takes a step.
type Progress struct {
	// Milestones are the workflow's main stages, of which the first Reached are finished.
	Milestones []string
	Reached    int
	TasksDone  int
	Tasks      int
	Doing      string
	Spending
}

// PullVerdict says whether a pull request can be merged, or why not.
type PullVerdict string

// The verdicts on a pull request. Only Ready and Merged are a pass.
const (
	Unknown      PullVerdict = "unknown" // the pushed commit has not been watched
	Pending      PullVerdict = "pending"
	Ready        PullVerdict = "ready"
	Merged       PullVerdict = "merged"
	Closed       PullVerdict = "closed"
	Conflict     PullVerdict = "conflict"
	FindingsOpen PullVerdict = "findings"
	ChecksFailed PullVerdict = "checks-failed"
	NoChecks     PullVerdict = "no-checks"
	ChecksLate   PullVerdict = "checks-late"
	ChecksStuck  PullVerdict = "checks-stuck"
	AwaitsReview PullVerdict = "awaits-review"
)

// Readiness is the verdict on a pull request, for the commit Head.
type Readiness struct {
	Verdict PullVerdict      `json:"verdict"`
	Reason  string           `json:"reason"`
	Head    string           `json:"head"`
	Checks  []journal.Status `json:"checks"`
}

// Trace follows a requirement to the work and the evidence for it.
type Trace struct {
	Requirement string   `json:"requirement"`
	Tasks       []string `json:"tasks"`
	Commits     []string `json:"commits"`
	Tests       []string `json:"tests"`
	Reviewers   []string `json:"reviewers"`
	// Scenarios are the tester's trials of its criteria, as they ran on the head of the branch.
	Scenarios []Scenario `json:"scenarios"`
}

// Cleaned says what `aes clean` did with one run.
type Cleaned struct {
	Spec    string `json:"spec"`
	Removed bool   `json:"removed"`
	Reason  string `json:"reason"`
	// Kept is the folder that holds the worktree's ignored files, if it had the only copy of any.
	Kept string `json:"kept"`
	// Ref holds all the work of a run that was abandoned.
	Ref string `json:"ref"`
}
