package review

import (
	"context"

	"aes/internal/agent"
	"aes/internal/agent/permit"
	"aes/internal/agent/prompt"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/index"
	"aes/internal/review/scanner"
)

// Request is a change to review, with all that the review needs from its caller.
type Request struct {
	// Agent makes the calls.
	Agent agent.Agent
	// Index, if set, finds the callers and the tests of what is changed.
	Index *index.Index
	// Permits limit the reviewers' tools.
	Permits permit.Rules
	// Phase, SpecDir and Tasks are passed on with each call.
	Phase   string
	SpecDir string
	Tasks   []string

	// Base is the tree before the change.
	Base string
	// Tree is the tree after the change.
	Tree string
	// Whole, if set, names the files and folders of Tree to review in full.
	Whole []string
	// Skip, if set, says which changed paths are no part of the work under review.
	Skip func(path string) bool
	// ReviewNewGenerated has generated files read too, since an agent may have written them by hand.
	ReviewNewGenerated bool
	// Always asks the panel even when there is nothing to read, since only a
	// reviewer can say that a task needed no change.
	Always bool

	Standards
	// Brief says what the change is for. Its CheckResults, if set, are shown to every reviewer.
	// With a Target, the change is a document of a spec and no code.
	Brief prompt.Data
	// RunChecks, if set, runs the project's checks on Tree for the reviewers that ask for
	// them, and words the results. It is not called when the brief has results.
	RunChecks func(context.Context) (string, error)
	// Probes says how the evaluator's probes are run.
	Probes Probes

	// Earlier is the last review of the same work on the same Base, if there was one.
	Earlier Round
	// AlreadyRead names the reviewers that have read exactly this change, and blocked nothing. They are not called.
	AlreadyRead []string
	// Advice is the advice that is open from earlier reviews. Reviewers are told not to repeat it, and to say what no
	// longer holds. The report has the rest among its findings, under the same ids, and the others' ids in Outdated.
	Advice []finding.Finding

	// AskSize asks how large the work is, for [Report.Size].
	AskSize bool
	// PullRequest, if set, asks one reviewer for a title and a summary, for [Report.PullRequest].
	PullRequest *prompt.PullRequest

	// Scans are scanners' results on Tree.
	Scans []scanner.Scan
	// Work names the reviews among which scanners' findings are tracked until they close.
	Work string

	// Dismissals are those that maintainers gave on the pull request. Each lasts while its finding's quote is in the file.
	Dismissals []Resolution

	// Fresh reuses no stored answer.
	Fresh bool
	// Trial is Fresh, and also ignores dismissals and stores nothing.
	Trial bool
}

// Probes says how the evaluator's probes are run. With the zero value it only reads.
type Probes struct {
	Runner *probe.Runner
	// Subject describes the change to the runner. The review sets its Tree.
	Subject cleancopy.Subject
	// Refusal, if set, says why nothing may be run: see [probe.Refusal].
	Refusal string
}

// Round is an earlier review of the same work.
type Round struct {
	Tree string `json:"tree"`
	// Findings were to be mended. Each counts as mended unless a reviewer reports it again.
	Findings []finding.Finding `json:"findings"`
	// Reviewers names those who read Tree: see [Report.Readers]. They now read only what is new.
	Reviewers []string `json:"reviewers,omitempty"`
}
