// Package fix has an implementer act on the findings of a review of a person's own change.
//
// The implementer works in a copy. Its edits reach the person's working tree only
// after they pass the checks, the policy, the probes and another review.
package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"aes/internal/agent"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review"
	"aes/internal/text"
)

// Phase names the implementer's calls, and their prompt.
const Phase = "review-fix"

// Input is a review that has been made, with all that it takes to act on it.
type Input struct {
	Config *config.Config
	Engine *review.Engine
	// Request is the review of the working tree. Its agent also serves the implementer.
	Request review.Request
	// Report is the outcome of Request.
	Report review.Report
	// Copy says how the copies are made in which the project's code runs.
	Copy cleancopy.Options
	// Subject is the person's tree, as those copies hold it.
	Subject cleancopy.Subject
	// Branch is the branch that was checked out when the review began.
	Branch string
	// Tell is given a line of progress before each step.
	Tell func(string)
}

// version is a tree with its review.
type version struct {
	tree   string
	report review.Report
	// changedTests names the edited tests that no longer pass as the person had them.
	changedTests []string
}

// fixer is one use of [Run].
type fixer struct {
	Input
	repo *git.Repo
	// gate and workspace are nil until there is something to fix.
	gate      *gate
	workspace *cleancopy.Copy

	// passed is the last version that passed, and at first the person's own.
	passed version
	// refused is the tree of the last attempt of a pass that failed, or "".
	refused string
	// given holds the findings that were for the implementer to act on.
	given []finding.Finding
	// answers holds what the implementer said of each finding, by id.
	answers map[string]answer
	// probed holds the reproduced findings, whose probes every later version must pass.
	probed []finding.Finding

	mu     sync.Mutex // guards the spending in result, since reviewers run side by side
	result review.Fixes
}

// Run acts on the blocking findings and then on the advice, and puts what passed into the working
// tree. It returns the review of what the working tree then holds, with its Fixes set. A pass that
// fails is no error: Fixes says why it failed.
func Run(ctx context.Context, in Input) (review.Report, error) {
	f := &fixer{Input: in, repo: in.Copy.Project.Repo, passed: version{tree: in.Request.Tree, report: in.Report}, answers: map[string]answer{}}
	f.result = review.Fixes{Files: []string{}, Notes: []string{}}
	f.Request.Agent = f.counted(in.Request.Agent)
	defer f.close()
	for _, outcome := range in.Report.Reviewers {
		f.recordUsage(outcome.Calls, outcome.Usage)
	}
	if err := f.mendBlockers(ctx); err != nil {
		f.note("The blocking findings were not fixed: %v.", err)
	} else if err := f.actOnAdvice(ctx); err != nil {
		f.note("The advice was not applied: %v.", err)
	}
	err := f.deliver(ctx)
	final := in.Report
	if f.result.Applied {
		final = f.passed.report
	}
	f.result.Findings = outcomes(f.given, f.answers, final.Findings, f.result.Applied)
	final.Fixes = &f.result
	return final, err
}

// mendBlockers repeats attempts until one passes. The error says why none did.
func (f *fixer) mendBlockers(ctx context.Context) error {
	blockers := finding.Blockers(f.passed.report.Findings)
	if len(blockers) == 0 {
		return nil
	}
	f.given = blockers
	if choice := slices.IndexFunc(blockers, needsChoice); choice >= 0 {
		return fmt.Errorf("the possible fixes of %s differ in what users get, so the choice is yours", blockers[choice].ID)
	}
	return f.pass(ctx, task{blockers: blockers}, max(f.Config.Limits.Attempts, 1))
}

// actOnAdvice makes one attempt at the advice that is more than information.
func (f *fixer) actOnAdvice(ctx context.Context) error {
	advice := adviceToGive(f.passed.report.Findings)
	if len(advice) == 0 {
		return nil
	}
	f.given = append(f.given, advice...)
	return f.pass(ctx, task{advice: advice}, 1)
}

// adviceToGive returns the advice that is a warning or worse, that nobody has set aside and that needs no person's choice.
func adviceToGive(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(finding.Advice(findings), func(piece finding.Finding) bool {
		return piece.Dismissed != "" || piece.Refuted() || piece.Severity == finding.Info || needsChoice(piece)
	})
}

func needsChoice(f finding.Finding) bool { return len(f.Options) > 1 }

// pass gives a task to the implementer until an attempt passes. The error says why none did.
func (f *fixer) pass(ctx context.Context, t task, attempts int) error {
	if err := f.open(ctx); err != nil {
		return err
	}
	t.tree = f.passed.tree
	reviewed := f.passed
	for t.attempt = 1; t.attempt <= attempts; t.attempt++ {
		f.Tell(fmt.Sprintf("Fixing %s, attempt %d of %d", t, t.attempt, attempts))
		tree, err := f.write(ctx, t)
		switch {
		case agent.AtFault(err):
			t.faults = append(t.faults, finding.Fault("aes", "the agent's call failed: "+text.Line(err.Error(), 300), ""))
			continue
		case err != nil:
			return err
		case tree == t.tree && len(t.blockers) == 0:
			return nil
		case tree == t.tree && slices.ContainsFunc(t.blockers, func(b finding.Finding) bool { return f.answers[b.ID].leaves() }):
			return errors.New("the implementer declined or left at least one of them")
		case tree == f.passed.tree:
			t.tree = tree
			t.faults = []finding.Finding{finding.Fault("aes", "the implementer changed nothing", "")}
			continue
		case tree == t.tree: // it would be refused as before
			continue
		}
		f.refused = tree
		t.tree, t.faults, err = f.judge(ctx, tree, &reviewed)
		if err != nil {
			return err
		}
		if len(t.faults) == 0 {
			f.passed = reviewed
			f.refused = ""
			return nil
		}
	}
	return fmt.Errorf("after %s, %s", text.Count(attempts, "attempt"), describe(t.faults))
}

// describe names the first fault of an attempt, and counts the rest.
func describe(faults []finding.Finding) string {
	said := "this was still wrong: " + text.Line(faults[0].Title, 300)
	if len(faults) > 1 {
		said += fmt.Sprintf(" (and %d more)", len(faults)-1)
	}
	return said
}

// open makes the copies, and learns which checks fail before any fix.
func (f *fixer) open(ctx context.Context) (err error) {
	if f.gate != nil {
		return nil
	}
	f.Tell("Running the checks before any fix")
	f.gate, err = openGate(ctx, f.Copy, f.Subject, f.Request.Base)
	if err != nil {
		return err
	}
	for _, gap := range f.gate.gaps() {
		f.note("%s", gap)
	}
	return f.openWorkspace(ctx)
}

func (f *fixer) close() {
	if f.gate != nil {
		f.gate.clean.Close()
	}
	if f.workspace != nil {
		f.workspace.Close()
	}
}

// counted returns an agent whose calls and cost are added to the result.
func (f *fixer) counted(inner agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		result, err := inner.Run(ctx, req)
		f.recordUsage(1, result.Usage)
		return result, err
	})
}

func (f *fixer) recordUsage(calls int, usage agent.Usage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.result.Calls += calls
	f.result.Usage = f.result.Add(usage)
	if usage.CostUSD == nil {
		f.result.Unpriced += calls
	}
}

// note adds a sentence to the result, unless it is there already.
func (f *fixer) note(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	if !slices.Contains(f.result.Notes, sentence) {
		f.result.Notes = append(f.result.Notes, sentence)
	}
}
