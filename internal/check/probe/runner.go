package probe

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/text"
)

// The variables that a probe's command is given.
const (
	// PortVariable holds a TCP port that is free on loopback.
	PortVariable = "PORT"
	// ScreenshotsVariable names a folder whose pictures are kept.
	ScreenshotsVariable = "AES_SCREENSHOTS"
)

// timeLimit ends a probe that hangs. It leaves room for a cold build.
const timeLimit = 10 * time.Minute

// The copies that a Runner keeps, inside the folder of the clean copy whose options it has.
const (
	probeCopy = "probes"
	agentCopy = "agent"
)

// Runner runs probes. It has two clean copies of its own: one for probes, and one that it lends to
// the agent that writes them. Neither is made before it is needed. It serves one caller at a time.
type Runner struct {
	opts   cleancopy.Options
	copies map[string]*cleancopy.Copy
}

// NewRunner returns a runner whose copies are set up as the one with the given options is. Close it after use.
func NewRunner(opts cleancopy.Options) *Runner {
	return &Runner{opts: opts, copies: map[string]*cleancopy.Copy{}}
}

// Close lets another process use the copies.
func (r *Runner) Close() {
	for _, opened := range r.copies {
		opened.Close()
	}
}

// setUp makes one of the copies hold a subject.
func (r *Runner) setUp(ctx context.Context, name string, s cleancopy.Subject) (check.Runner, *check.Result, error) {
	if r.copies[name] == nil {
		opts := r.opts
		opts.Name = filepath.Join(opts.Name, name)
		opened, err := cleancopy.Open(ctx, opts)
		if err != nil {
			return check.Runner{}, nil, err
		}
		r.copies[name] = opened
		// One stranger's change may leave nothing for the next.
		s.FromNothing = s.FromNothing || opts.Foreign
		s.NewCaches = s.NewCaches || opts.Foreign
	}
	return r.copies[name].SetUp(ctx, s)
}

// Run lays a probe's files over a subject's tree and runs its command there. Processes that it
// starts end with it. A probe that cannot run is a [Broken] result; an error is aes's own failure.
func (r *Runner) Run(ctx context.Context, s cleancopy.Subject, p Probe) (Result, error) {
	if invalid := Validate(p); invalid != nil {
		return Result{Outcome: Broken, Why: invalid.Error()}, nil //nolint:nilerr // the probe is at fault
	}
	s.Files = map[string][]byte{}
	for name, content := range p.Files {
		s.Files[cleanPath(name)] = []byte(content)
	}
	runner, failed, err := r.setUp(ctx, probeCopy, s)
	if err != nil {
		return Result{}, fmt.Errorf("prepare the copy for a probe: %w", err)
	}
	if failed != nil {
		return Result{Outcome: Broken, Why: setUpFailure(*failed), Output: failed.Output, Log: failed.Log}, nil
	}
	if err := makeScriptsExecutable(runner.Access.Workspace, p); err != nil {
		return Result{}, fmt.Errorf("prepare the copy for a probe: %w", err)
	}
	result, err := run(ctx, runner, p)
	if err != nil {
		return Result{}, fmt.Errorf("run a probe: %w", err)
	}
	return result, nil
}

func run(ctx context.Context, runner check.Runner, p Probe) (Result, error) {
	port, err := freePort()
	if err != nil {
		return Result{}, err
	}
	pictures, err := os.MkdirTemp("", "aes-screenshots-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = git.RemoveAll(pictures) }()
	folder, err := os.OpenRoot(pictures) // Later the path may be a link that the probe has put there.
	if err != nil {
		return Result{}, err
	}
	defer folder.Close()
	runner.Access.Scratch = pictures
	runner.Env = append(runner.Env, PortVariable+"="+port, ScreenshotsVariable+"="+pictures)
	ran, err := runner.Run(ctx, config.Check{Name: "probe", Run: p.Run, Timeout: timeLimit}, nil)
	if err != nil {
		return Result{}, err
	}
	result := Result{Outcome: Passes, Output: ran.Output, Log: ran.Log, Seconds: ran.Seconds}
	result.Screenshots, err = keepScreenshots(folder, strings.TrimSuffix(ran.Log, ".log"))
	if err != nil || ran.ExitCode == 0 {
		return result, err
	}
	log, err := os.Open(ran.Log)
	if err != nil {
		return Result{}, err
	}
	defer log.Close()
	if showsFault(p, log) {
		result.Outcome = ShowsFault
		return result, nil
	}
	result.Outcome = Broken
	result.Why = fmt.Sprintf("it failed without printing %q", text.Line(p.Shows, 80))
	if ran.TimedOut {
		result.Why = "it ran past its time limit"
	}
	return result, nil
}

// makeScriptsExecutable lets a probe start those of its files that begin with "#!".
func makeScriptsExecutable(dir string, p Probe) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range p.Files {
		if strings.HasPrefix(content, "#!") {
			_ = root.Chmod(filepath.FromSlash(name), 0o755) // without it the probe fails, and says why
		}
	}
	return nil
}

// freePort asks the system for a loopback port that nothing listens on.
func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

func setUpFailure(step check.Result) string { return "set-up failed: " + text.Line(step.Line(), 200) }

// Workspace is a set-up folder in which an agent may write and run.
type Workspace struct {
	Dir string
	// Env holds the variables for the agent's commands, as a probe gets them.
	Env []string
	// Failure says why set-up failed. The workspace is then of no use.
	Failure string
}

// Workspace returns a throw-away copy of a subject for the agent that writes probes. It has no
// git folder, so no history can be read from it, and no probe is ever run in it by aes.
func (r *Runner) Workspace(ctx context.Context, s cleancopy.Subject) (Workspace, error) {
	runner, failed, err := r.setUp(ctx, agentCopy, s)
	if err != nil {
		return Workspace{}, fmt.Errorf("prepare a throw-away copy: %w", err)
	}
	return workspaceOf(runner, failed)
}

// WorkspaceIn is Workspace in another's clean copy, which spares writing every file once more.
// If that copy would lose what was installed or built there, the runner's own is used after all.
func (r *Runner) WorkspaceIn(ctx context.Context, clean *cleancopy.Copy, s cleancopy.Subject) (Workspace, error) {
	spare, err := clean.HasNothingToKeep(ctx)
	if err != nil {
		return Workspace{}, err
	}
	if !spare {
		return r.Workspace(ctx, s)
	}
	runner, failed, err := clean.Lend(ctx, s)
	if err != nil {
		return Workspace{}, fmt.Errorf("prepare a throw-away copy: %w", err)
	}
	return workspaceOf(runner, failed)
}

func workspaceOf(runner check.Runner, failed *check.Result) (Workspace, error) {
	if failed != nil {
		return Workspace{Failure: setUpFailure(*failed)}, nil
	}
	dir := runner.Access.Workspace
	if err := git.RemoveAll(filepath.Join(dir, ".git")); err != nil {
		return Workspace{}, fmt.Errorf("prepare a throw-away copy: %w", err)
	}
	port, err := freePort()
	if err != nil {
		return Workspace{}, fmt.Errorf("find a free port: %w", err)
	}
	return Workspace{Dir: dir, Env: append(runner.Env, PortVariable+"="+port)}, nil
}
