package web

import (
	"context"
	"errors"
	"strings"
	"sync"

	"aes/internal/proc"
)

// exitCannotRun is the exit code by which aes says that it could not do its job.
const exitCannotRun = 2

// starter goes on with runs by starting `aes run`, with no terminal. That command alone decides
// whether the config is trusted and the sandbox works, and the page has no way to answer for it.
type starter struct {
	program string
	dir     string
	ctx     context.Context // ends with the server
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	starts map[string]start
}

// start is what became of starting a run from the page.
type start struct {
	// Alive is set until the process ends.
	Alive bool `json:"alive"`
	// Failure is the error that it printed, if it could not do its job.
	Failure string `json:"failure"`

	stamp string // the run's, when the process ended
}

func newStarter(ctx context.Context, program, dir string) *starter {
	ctx, cancel := context.WithCancel(ctx)
	return &starter{program: program, dir: dir, ctx: ctx, cancel: cancel, starts: map[string]start{}}
}

// run starts aes with some arguments for a run, and returns at once. stamp returns the run's stamp.
func (s *starter) run(name string, args []string, stamp func() string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.starts[name].Alive {
		return errors.New("the run has been started already")
	}
	s.starts[name] = start{Alive: true}
	s.running.Go(func() {
		failure := s.execute(args)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.starts[name] = start{Failure: failure, stamp: stamp()}
	})
	return nil
}

// execute returns why aes could not do its job, or "" if the run came to a stop that its status tells.
func (s *starter) execute(args []string) string {
	stderr := proc.NewClip(0, 8<<10)
	err := proc.Run(s.ctx, proc.Cmd{Argv: append([]string{s.program}, args...), Dir: s.dir, Stderr: stderr, Trusted: true})
	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case err == nil, exited && exit.Code != exitCannotRun:
		return ""
	case !exited:
		return err.Error()
	}
	printed := "\n" + stderr.String()
	at := strings.LastIndex(printed, "\naes: ")
	if at < 0 || strings.HasPrefix(printed[at:], "\naes: warning:") { // a run that was stopped prints only its progress
		return ""
	}
	return strings.TrimSpace(printed[at:])
}

// last returns a run's latest start, unless the run has moved on from it.
func (s *starter) last(name, stamp string) start {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.starts[name]
	if !latest.Alive && latest.stamp != stamp {
		return start{}
	}
	return latest
}

// close interrupts the runs, and waits until they have ended.
func (s *starter) close() {
	s.cancel()
	s.running.Wait()
}
