// Package verify runs a project's checks.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aes/internal/config"
	"aes/internal/detect"
	"aes/internal/proc"
	"aes/internal/sandbox"
	"aes/internal/secret"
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

// maxRerun is the longest run that is repeated to see whether it is flaky.
const maxRerun = 3 * time.Minute

// Checks returns the checks for the tree in dir, each with its time limit: the
// configured ones, or else those detected now.
func Checks(c *config.Config, dir string) []config.Check {
	return detect.Find(folder(dir), c).Checks
}

// folder is the files under a path.
type folder string

func (f folder) Paths() []string {
	var paths []string
	_ = fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			paths = append(paths, name)
		case slices.Contains([]string{".git", "node_modules", ".venv"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	slices.Sort(paths)
	return paths
}

func (f folder) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(string(f), name)) }

// Runner runs checks through the shell. A check that fails, times out or cannot
// start is a Result; errors are for a cancelled context or an unwritable log.
type Runner struct {
	Dir     string
	Sandbox *sandbox.Sandbox          // nil runs them unconfined
	Log     func(check string) string // a fresh path for each run
}

// Run runs a check, and once more if it failed in a way that may be flaky.
func (r Runner) Run(ctx context.Context, check config.Check) (Result, error) {
	return r.run(ctx, check, func(config.Check, Result) (Result, error) { return Result{}, nil })
}

// Baseline is Suite for the code before a change: a known-failing check may
// fail, if its failures can be read.
func (r Runner) Baseline(ctx context.Context, checks []config.Check) ([]Result, error) {
	return r.each(ctx, checks, func(_ config.Check, own Result) (Result, error) { return own, nil })
}

// Suite runs checks in order, up to the first that does not pass. A
// known-failing check passes if base has all of its failures.
func (r Runner) Suite(ctx context.Context, checks []config.Check, base []Result) ([]Result, error) {
	return r.SuiteAgainst(ctx, checks, func(check config.Check) (Result, error) {
		old, _ := named(base, check.Name)
		return old, nil
	})
}

// Once runs a check that is expected to fail, and so is not given a second try.
func (r Runner) Once(ctx context.Context, check config.Check, base []Result) (Result, error) {
	result, err := r.once(ctx, check)
	if err == nil && len(result.lines) > 0 {
		old, _ := named(base, check.Name)
		result.excuse(old)
	}
	return result, err
}

// SuiteAgainst is Suite without a baseline at hand: it asks for the base's
// result only when a known-failing check has failed.
func (r Runner) SuiteAgainst(ctx context.Context, checks []config.Check, base func(config.Check) (Result, error)) ([]Result, error) {
	return r.each(ctx, checks, func(check config.Check, _ Result) (Result, error) { return base(check) })
}

// baseline returns the result that a known-failing check's own is compared with.
type baseline func(check config.Check, own Result) (Result, error)

func (r Runner) each(ctx context.Context, checks []config.Check, base baseline) ([]Result, error) {
	results := []Result{}
	for _, check := range checks {
		result, err := r.run(ctx, check, base)
		if err != nil {
			return results, err
		}
		if results = append(results, result); !result.Passed() {
			break
		}
	}
	return results, nil
}

func (r Runner) run(ctx context.Context, check config.Check, base baseline) (Result, error) {
	try := func() (Result, error) {
		result, err := r.once(ctx, check)
		if err != nil || len(result.lines) == 0 {
			return result, err
		}
		old, err := base(check, result)
		result.excuse(old)
		return result, err
	}
	first, err := try()
	if err != nil || first.Class != Test && first.Class != Unknown || first.Duration > maxRerun {
		return first, err
	}
	second, err := try()
	if err != nil || !second.Passed() || second.NoTests {
		return first, err
	}
	second.Flaky, second.FailedLog = true, first.Log
	return second, nil
}

func (r Runner) once(ctx context.Context, check config.Check) (Result, error) {
	if check.Skip {
		return Result{Name: check.Name, Command: check.Run, ExitCode: -1, NoTests: true, Skipped: true}, nil
	}
	logPath := r.Log(check.Name)
	result := Result{Name: check.Name, Command: check.Run, ExitCode: -1, Log: logPath}
	log, err := createLog(logPath)
	if err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	reader := newReader(r.Dir, check.KnownFailing)
	excerpt := &excerpt{each: reader.read}
	out := secret.NewWriter(io.MultiWriter(excerpt, log))
	timeout := cmp.Or(check.Timeout, config.Default().Limits.CheckTimeout)

	began := time.Now()
	err = r.start(ctx, proc.Cmd{
		Argv: proc.Shell(check.Run), Dir: filepath.Join(r.Dir, check.Dir), Env: unattended, Unset: forcedColour,
		Stdout: out, Stderr: out, Timeout: timeout,
	})
	result.Started, result.Duration = began.UTC().Truncate(time.Second), time.Since(began)
	result.Seconds = result.Duration.Seconds()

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
	_ = out.Close() // the log reports its own failure
	result.Output = excerpt.String()
	result.Tests, result.Packages = reader.tally.total()
	result.NoTests = result.ExitCode == 0 && result.Tests != nil && *result.Tests == 0 || check.Detected && detect.FoundNoTests(result.Command, result.ExitCode, result.Output)
	if !result.Passed() {
		result.Class = reader.classify(result)
		if check.KnownFailing && result.Class != Timeout && result.Class != Environment {
			reader.failures.record(&result)
		}
	}

	if err := log.Close(); err != nil {
		return result, fmt.Errorf("write the log of check %q: %w", check.Name, err)
	}
	if err != nil && ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, nil
}

func (r Runner) start(ctx context.Context, cmd proc.Cmd) error {
	if r.Sandbox == nil {
		return proc.Run(ctx, cmd)
	}
	return r.Sandbox.Run(ctx, cmd, sandbox.Access{Workspace: r.Dir, Write: true})
}
