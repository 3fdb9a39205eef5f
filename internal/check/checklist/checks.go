package checklist

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/check"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/secret"
	"aes/internal/text"
)

func outcome(r check.Result) string { return r.Name + ": " + r.Outcome() }

func failed(r check.Result) bool { return !r.Passed() }

func (f Facts) commands() (State, string) {
	if len(f.Checks) == 0 {
		return Note, "the project has no checks"
	}
	commands := some(each(f.Checks, func(c config.Check) string { return c.Run }), "; ")
	i := slices.IndexFunc(f.Baseline, failed)
	if i >= 0 {
		return Note, "on the base, " + text.Line(outcome(f.Baseline[i]), 0) + "\n" + commands
	}
	return OK, commands
}

func (f Facts) proof() (State, string) {
	wanting := Note
	if f.Bugfix {
		wanting = Failed
	}
	p := f.Proof
	switch {
	case p != nil && p.Skipped != "":
		return Note, "not tried: " + text.Line(p.Skipped, 200)
	case p != nil && p.Failed:
		return OK, "the new tests fail on the code before the change: " + some(p.Tests, ", ")
	case p != nil && len(p.Tests) > 0:
		return wanting, "the new tests also pass on the code before the change: " + some(p.Tests, ", ")
	case f.Bugfix:
		return Failed, "a bug fix needs a test that fails without it"
	}
	return OK, "not required, and not tried"
}

func request(r policy.Request) string {
	if !slices.ContainsFunc(r.Files, func(name string) bool { return !strings.Contains(r.Change, name) }) {
		return r.Change
	}
	return r.Change + " (" + some(r.Files, ", ") + ")"
}

func (f Facts) boundary() (State, string) {
	var refused, asked []string
	for _, r := range f.Requests {
		if r.Effect == policy.Approve {
			asked = append(asked, request(r))
		} else if f.approvedBy(r) == "" {
			refused = append(refused, request(r))
		}
	}
	switch {
	case len(refused) > 0:
		return Failed, "the policy refuses: " + some(refused, "; ")
	case len(asked) > 0:
		return OK, "a person decides on: " + some(asked, "; ")
	case len(f.Requests) > 0:
		return OK, "a person allowed what the policy refuses"
	}
	return OK, "no entry of the policy matches"
}

// approvedBy says who allowed a request, or is empty.
func (f Facts) approvedBy(r policy.Request) string {
	who := f.Approved[r.Key]
	if who != "" {
		return "approved by " + who
	}
	if r.Granted != "" {
		return "granted in advance (" + r.Granted + ")"
	}
	return ""
}

func (f Facts) approval() (State, string) {
	var pending, given []string
	for _, r := range f.Requests {
		grant := f.approvedBy(r)
		if grant != "" {
			given = append(given, grant+": "+request(r))
		} else if r.Effect == policy.Approve {
			pending = append(pending, request(r))
		}
	}
	switch {
	case len(pending) > 0:
		return Note, "needed for: " + some(pending, "; ")
	case len(given) > 0:
		return OK, some(given, "\n")
	}
	return OK, "none needed"
}

// failures lists each failure with its class. A flaky, unrelated or environmental one stays a note even
// after the checks pass.
func (f Facts) failures() (State, string) {
	state := OK
	words := []string{}
	for _, r := range slices.Concat(f.Failures, f.Results) {
		if r.Passed() && !r.Flaky {
			continue
		}
		if r.Flaky || r.Class == check.UnrelatedFailure || r.Class == check.Environment {
			state = Note
		}
		if !slices.Contains(words, outcome(r)) {
			words = append(words, outcome(r))
		}
	}
	if len(words) == 0 {
		return OK, "none"
	}
	if slices.ContainsFunc(f.Results, failed) {
		return Failed, some(words, "; ")
	}
	return state, "earlier, " + some(words, "; ")
}

func (f Facts) verification() (State, string) {
	words := each(f.Results, outcome)
	state := OK
	if slices.ContainsFunc(f.Results, func(r check.Result) bool { return r.NoTests && !r.Skipped || r.Known || r.Flaky }) {
		state = Note
	}
	fallen := check.TestCountDrops(f.Baseline, f.Results)
	if len(fallen) > 0 {
		state = Note
		words = append(fallen, words...)
	}
	for _, planned := range f.Checks {
		command := secret.Redact(planned.Run) // as a result that was stored has it
		ran := func(r check.Result) bool {
			return r.Name == planned.Name && (r.Command == planned.Run || r.Command == command)
		}
		if !slices.ContainsFunc(f.Results, ran) {
			state = Failed
			words = append(words, planned.Name+": not run")
		}
	}
	if len(words) == 0 {
		return Note, "nothing ran"
	}
	if state == OK && !slices.ContainsFunc(f.Results, func(r check.Result) bool { return !r.Skipped }) {
		state = Note
	}
	if slices.ContainsFunc(f.Results, failed) {
		state = Failed
	}
	return state, text.Line(strings.Join(words, "; "), 0)
}

func (f Facts) evidence() (State, string) {
	if len(f.Results) == 0 {
		return Note, "there is none"
	}
	state := OK
	lines := []string{fmt.Sprintf("for tree %.12s", f.CheckedTree)}
	if f.CheckedTree != f.Tree {
		state = Failed
		lines[0] = fmt.Sprintf("the checks ran on tree %.12s, not on this one, %.12s", f.CheckedTree, f.Tree)
	}
	for _, r := range f.Results {
		if r.Skipped {
			continue
		}
		end := fmt.Sprint("exit code ", r.ExitCode)
		if r.TimedOut {
			end = "timed out"
		}
		lines = append(lines, "$ "+text.Line(r.Command, 200),
			fmt.Sprintf("  %s, %s, %s, log %s", end, r.Started.Format(time.RFC3339), r.Duration.Round(time.Millisecond), r.Log))
		if r.Flaky {
			lines = append(lines, "  the run that failed: "+r.FailedLog)
		}
	}
	return state, strings.Join(lines, "\n")
}
