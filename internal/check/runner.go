// Package check runs a project's checks.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/project/detect"
	"aes/internal/sandbox"
	"aes/internal/secret"
)

// nonInteractiveEnv asks tools not to watch, prompt, page or colour.
var nonInteractiveEnv = []string{
	"CI=true", "NO_COLOR=1", "TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0",
	"PYTHONUNBUFFERED=1", // A time-out would lose buffered output.
	// Byte code would join the change. It is also taken as fresh after an edit
	// that keeps the file's size within the same second.
	"PYTHONDONTWRITEBYTECODE=1",
}

var forcedColour = []string{"FORCE_COLOR", "CLICOLOR_FORCE"}

// Runner runs checks through the shell. A check that fails, times out or cannot
// start is a Result; errors are for a cancelled context or an unwritable log.
type Runner struct {
	// Access says where they run: in Access.Workspace.
	Access  sandbox.Access
	Sandbox *sandbox.Sandbox // nil runs them unconfined

	Env   []string                  // added to the environment
	Unset []string                  // taken from the environment
	Log   func(check string) string // a fresh path for each run
	Watch Watch
	// NameTests asks go test and pytest to name every test in their output, for [Result.Cases].
	NameTests bool
}

// Watch follows commands as they run. Either function may be nil.
type Watch struct {
	// Start is called before a command starts. Its error stops the command from starting.
	Start func(config.Check) error
	// Line is given each line of the output, without secrets or terminal codes.
	Line func(string)
}

// BaseResult returns the result that a known-failing check is compared with. It is asked only once that check has failed.
type BaseResult func(config.Check) (Result, error)

// From returns the BaseResult that looks a check up in earlier results.
func From(results []Result) BaseResult {
	return func(check config.Check) (Result, error) {
		old, _ := Named(results, check.Name)
		return old, nil
	}
}

// Suite runs checks in order, up to the first that does not pass. A
// known-failing check passes if the base has all of its failures.
func (r Runner) Suite(ctx context.Context, checks []config.Check, base BaseResult) ([]Result, error) {
	results := []Result{}
	for _, check := range checks {
		result, err := r.Run(ctx, check, base)
		if err != nil {
			return results, err
		}
		results = append(results, result)
		if !result.Passed() {
			break
		}
	}
	return results, nil
}

// Baseline is Suite for the code before a change. A known-failing check may fail, if its failures
// can be read. So may a detected one, which is set aside if they cannot, and
// whose parts take its place if it has any: the first to fail would hide the others.
func (r Runner) Baseline(ctx context.Context, checks []config.Check) ([]Result, error) {
	results := []Result{}
	for _, check := range checks {
		check.KnownFailing = check.KnownFailing || check.Detected
		result, err := r.once(ctx, check)
		if err != nil {
			return results, err
		}
		if !result.Passed() && len(check.Parts) > 0 {
			parts, err := r.Baseline(ctx, check.Parts)
			results = append(results, parts...)
			if err != nil {
				return results, err
			}
			continue
		}
		if len(result.lines) > 0 {
			result.compareWithBase(result)
		}
		if check.Detected && !result.Passed() {
			result.SetAside = true
			result.WhyNotKnown = ""
		}
		results = append(results, result)
		if !result.Passed() {
			break
		}
	}
	return results, nil
}

// Run runs one check. With a nil base, no failure is excused.
func (r Runner) Run(ctx context.Context, check config.Check, base BaseResult) (Result, error) {
	result, err := r.once(ctx, check)
	if err != nil || len(result.lines) == 0 || base == nil {
		return result, err
	}
	old, err := base(check)
	result.compareWithBase(old)
	return result, err
}

func (r Runner) once(ctx context.Context, check config.Check) (Result, error) {
	if check.Skip {
		return Result{Name: check.Name, Command: check.Run, Dir: check.Dir, ExitCode: -1, NoTests: true, Skipped: true}, nil
	}
	if r.Watch.Start != nil {
		if err := r.Watch.Start(check); err != nil {
			return Result{}, err
		}
	}
	logPath := r.Log(check.Name)
	result := Result{Name: check.Name, Command: check.Run, Dir: check.Dir, ExitCode: -1, Log: logPath}
	log, err := createLog(logPath)
	if err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	reader := newOutputReader(r.Access.Workspace, check)
	excerpt := &excerpt{each: func(line string) {
		reader.read(line)
		if r.Watch.Line != nil && line != "" {
			r.Watch.Line(line)
		}
	}}
	out := secret.NewWriter(io.MultiWriter(excerpt, log))
	timeout := cmp.Or(check.Timeout, config.Default().Limits.CheckTimeout)

	began := time.Now()
	err = r.Start(ctx, proc.Cmd{
		Argv: proc.Shell(check.Run), Dir: filepath.Join(r.Access.Workspace, check.Dir), Stdout: out, Stderr: out, Timeout: timeout,
	})
	result.Started = began.UTC().Truncate(time.Second)
	result.Duration = time.Since(began)
	result.Seconds = result.Duration.Seconds()

	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case err == nil:
		result.ExitCode = 0
	case exited:
		result.ExitCode = exit.Code
	case errors.Is(err, proc.ErrTimeout):
		result.TimedOut = true
		_, _ = fmt.Fprintf(out, "\naes: the check was stopped at its time limit of %s\n", timeout)
	default:
		_, _ = fmt.Fprintf(out, "\naes: %v\n", err)
	}
	_ = out.Close() // the log reports its own failure
	result.Output = excerpt.String()
	cases := reader.count(&result, readJUnit(r.Access.Workspace, filepath.ToSlash(check.Dir), check.Run, began))
	result.NoTests = result.ExitCode == 0 && result.Tests != nil && *result.Tests == 0 || check.Detected && detect.FoundNoTests(result.Command, result.ExitCode, result.Output)
	if !result.Passed() {
		result.Class = reader.classify(result)
		result.Cause = result.cause()
		result.Withheld = r.Sandbox.Explain(result.Output)
		if check.KnownFailing && result.Class != Timeout && result.Class != Environment {
			reader.failures.record(&result)
			result.ranTests = reader.somePassed(result)
		}
	}

	if err := errors.Join(log.Close(), saveCases(logPath, cases)); err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	if err != nil && ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, nil
}

// Start runs any command as a check would run: confined, and told that nobody is at a terminal.
func (r Runner) Start(ctx context.Context, cmd proc.Cmd) error {
	cmd.Env = slices.Concat(nonInteractiveEnv, r.Env, cmd.Env)
	if r.NameTests {
		cmd.Env = append(cmd.Env, namingEnv()...)
	}
	cmd.Unset = slices.Concat(forcedColour, r.Unset, cmd.Unset)
	if r.Sandbox == nil {
		return proc.Run(ctx, cmd)
	}
	access := r.Access
	access.Write = true
	return r.Sandbox.Run(ctx, cmd, access)
}
