// Package proc starts other programs and makes sure that they end.
//
// It is the only package of aes that starts processes. A command runs without
// a terminal, so it cannot prompt, and when Run returns nothing that it
// started is still running.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

const (
	// finishGrace is how long a command may take to exit once its result is in.
	finishGrace = 2 * time.Second
	// flushGrace lets a filter such as tee pass on the last output of a
	// command that has exited. Only a command whose output is still open waits.
	flushGrace = 100 * time.Millisecond
	// idleRecheck separates the two looks that confirm a silence.
	idleRecheck = 100 * time.Millisecond
)

// The errors of a command that was ended at one of its limits.
var (
	ErrTimeout = errors.New("timed out")
	ErrIdle    = errors.New("printed nothing for too long")
)

// ExitError reports a command that ended by itself and failed.
type ExitError struct {
	Code int // after a signal, 128 plus its number, as in a shell
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// Cmd describes a command.
type Cmd struct {
	// Argv is the program and its arguments. A bare name is looked up on aes's
	// own PATH, and a relative path is relative to Dir.
	Argv []string
	Dir  string

	Env   []string // NAME=value entries, added over the inherited environment
	Unset []string // names removed from the inherited environment

	// Stdin is written to the command, whose input is then closed. Nil is empty.
	Stdin io.Reader
	// Stdout and Stderr receive the output, and nil discards it. They may be the
	// same writer. They are never written at once, nor after Run has returned.
	Stdout io.Writer
	Stderr io.Writer

	Timeout time.Duration // limit on the whole command; 0 is none
	Idle    time.Duration // limit on a stretch without output; 0 is none

	// Finished, once closed, says that the result is in. A command that does
	// not exit within a short grace is then ended, and Run returns nil.
	Finished <-chan struct{}

	// Trusted skips the search for leftovers when the command exits by itself,
	// so that git's daemons, such as gpg-agent and fsmonitor, survive.
	Trusted bool

	// Wrapped says that the program only waits for the real command, and kills it
	// by dying. It is spared SIGTERM, so that the command has time to clean up.
	Wrapped bool
}

// Run runs c, then ends whatever it left running.
//
// The error is an *ExitError, ErrTimeout, ErrIdle or ctx.Err() for a command
// that started. It wraps exec.ErrNotFound if the program does not exist. If
// the command succeeded but a writer failed, it wraps the writer's error.
func Run(ctx context.Context, c Cmd) error {
	if len(c.Argv) == 0 {
		return errors.New("no program to run")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Linux sends the parent-death signal when the starting thread ends, so no
	// other goroutine may take this thread and end it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	mark := newMark()
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...) //nolint:noctx // Cancelling must end the whole tree, not one process.
	if runtime.GOOS == "windows" && cmd.Err == nil && filepath.IsAbs(cmd.Path) {
		target := shimTarget(cmd.Path)
		if target != nil {
			cmd = exec.Command(target[0], slices.Concat(target[1:], c.Argv[1:])...) //nolint:noctx // As above.
		}
	}
	cmd.Dir = c.Dir
	cmd.Env = environ(cmd.Environ(), c, marks(ctx, mark, c.Trusted))

	streams, err := connect(cmd, c)
	if err != nil {
		return fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	tree, err := start(cmd, mark, streams.pipes())
	if err != nil {
		streams.close()
		return startError(c, err)
	}
	defer tree.release()
	streams.begin()

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	byItself, err := watch(ctx, c, exited, streams)
	if byItself {
		streams.awaitEOF(flushGrace)
	}
	if !byItself || !c.Trusted {
		tree.end(c.Wrapped)
	}
	werr := streams.finish()
	if err == nil && werr != nil {
		return fmt.Errorf("keep the output of %s: %w", c.Argv[0], werr)
	}
	return err
}

// watch waits until the command exits by itself or has to be ended, and
// returns Run's result.
func watch(ctx context.Context, c Cmd, exited <-chan error, s *streams) (byItself bool, err error) {
	timeout := after(c.Timeout)
	idle := after(c.Idle)
	finished := c.Finished
	var grace <-chan time.Time
	suspect := false
	for {
		select {
		case err := <-exited:
			return true, exitError(err)
		case <-ctx.Done():
			return false, ctx.Err()
		case <-finished:
			timeout = nil
			idle = nil
			finished = nil
			grace = time.After(finishGrace)
		case <-grace:
			return false, nil
		case <-timeout:
			return false, ErrTimeout
		case <-idle:
			left := c.Idle - s.silence()
			switch {
			case left > 0:
				idle = time.After(left)
				suspect = false
			case suspect:
				return false, ErrIdle
			default:
				// If aes itself was stopped, output may be waiting unread.
				idle = time.After(idleRecheck)
				suspect = true
			}
		}
	}
}

// after is time.After, except that it never fires for a limit that is not set.
func after(limit time.Duration) <-chan time.Time {
	if limit <= 0 {
		return nil
	}
	return time.After(limit)
}

func exitError(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Code: exitCode(exit.ProcessState)}
	}
	return err
}

// startError tells a missing folder from a missing program, which the
// operating system reports alike.
func startError(c Cmd, err error) error {
	if c.Dir != "" {
		if _, dirErr := os.Stat(c.Dir); dirErr != nil {
			return fmt.Errorf("start %s: working folder: %w", c.Argv[0], dirErr)
		}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("start %s: %w", c.Argv[0], exec.ErrNotFound)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return notFoundError(c.Argv[0])
	}
	return fmt.Errorf("start %s: %w", c.Argv[0], err)
}

// notFoundError is exec.ErrNotFound for a program named by its path, where
// that error's advice about PATH would mislead.
type notFoundError string

func (e notFoundError) Error() string {
	return "start " + string(e) + ": the program, or the interpreter on its first line, was not found"
}

func (notFoundError) Unwrap() error { return exec.ErrNotFound }
