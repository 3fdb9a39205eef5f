// Package verify finds a project's checks and runs them.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
)

// unattended asks tools not to watch, prompt, page or colour.
var unattended = []string{
	"CI=true", "NO_COLOR=1", "TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0",
	"PYTHONUNBUFFERED=1", // A time-out would lose buffered output.
	// Byte code would join the change. It is also taken as fresh after an edit
	// that keeps the file's size within the same second.
	"PYTHONDONTWRITEBYTECODE=1",
}

var forcedColour = []string{"FORCE_COLOR", "CLICOLOR_FORCE"}

// Result is the outcome of one check.
type Result struct {
	Name     string        `json:"name"`
	Command  string        `json:"command"`
	ExitCode int           `json:"exit_code"` // -1 if it timed out or could not start
	TimedOut bool          `json:"timed_out"`
	NoTests  bool          `json:"no_tests,omitempty"` // a detected check failed only for lack of anything to run
	Duration time.Duration `json:"duration"`
	Log      string        `json:"log"` // path of the full output
	// Output is the start and the end of the output, with the lines between them
	// that name failures: at most 16 KB of UTF-8 without terminal controls.
	Output string `json:"output"`
}

// Passed reports whether the check finished and found nothing wrong.
func (r Result) Passed() bool { return !r.TimedOut && (r.ExitCode == 0 || r.NoTests) }

// Checks returns the checks for the tree in dir, each with its time limit: the
// configured ones, or else those detected now.
func Checks(c *config.Config, dir string) []config.Check {
	checks := slices.Clone(c.Checks)
	if checks == nil {
		checks = Detect(dir)
	}
	for i := range checks {
		checks[i].Timeout = cmp.Or(checks[i].Timeout, c.Limits.CheckTimeout)
	}
	return checks
}

// Run runs a check in dir through the shell, and writes its output to logPath.
// A check that fails, times out or cannot start is a Result; the error is for
// a cancelled context or a log that cannot be written.
func Run(ctx context.Context, dir string, check config.Check, logPath string) (Result, error) {
	result := Result{Name: check.Name, Command: check.Run, ExitCode: -1, Log: logPath}
	log, err := createLog(logPath)
	if err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	excerpt := &excerpt{}
	out := io.MultiWriter(excerpt, log)
	timeout := cmp.Or(check.Timeout, config.Default().Limits.CheckTimeout)

	began := time.Now()
	err = proc.Run(ctx, proc.Cmd{
		Argv: proc.Shell(check.Run), Dir: dir, Env: unattended, Unset: forcedColour,
		Stdout: out, Stderr: out, Timeout: timeout,
	})
	result.Duration = time.Since(began)

	switch exit, exited := errors.AsType[*proc.ExitError](err); {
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
	result.Output = excerpt.String()
	result.NoTests = check.Detected && foundNoTests(result)

	if err := log.Close(); err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	if err != nil && ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, nil
}

// foundNoTests recognises the runners that fail when they have nothing to run.
// It goes by their exit code or closing line, which a failing test cannot
// produce by printing the same words.
func foundNoTests(r Result) bool {
	output := strings.TrimSpace(r.Output)
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	switch {
	case r.Command == goVet || r.Command == goTest:
		return r.ExitCode == 1 && (lastLine == "no packages to vet" || lastLine == "no packages to test")
	case strings.HasSuffix(r.Command, " -m pytest"):
		return r.ExitCode == 5
	case strings.Contains(r.Command, " -m unittest "):
		return r.ExitCode == 5 && lastLine == "NO TESTS RAN"
	}
	return false
}
