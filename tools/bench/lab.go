package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/proc"
)

// lab is one case's world: a home, a repository and a scripted agent, under root.
type lab struct {
	ctx          context.Context
	binary, root string
}

func (l *lab) path(names ...string) string {
	return filepath.Join(append([]string{l.root}, names...)...)
}

// within returns another lab, in a folder of this one.
func (l *lab) within(name string) *lab { return &lab{l.ctx, l.binary, l.path(name)} }

// run runs a program in the repository, and returns its output and how long it
// took. Of the real environment, it sees only PATH.
func (l *lab) run(argv ...string) (string, time.Duration, error) {
	var stdout strings.Builder
	stderr := proc.NewClip(0, 2000)
	cmd := proc.Cmd{
		Argv: argv, Dir: l.path("repo"), Stdout: &stdout, Stderr: stderr, Trusted: true,
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.path("home"), "TMPDIR=" + l.path("tmp"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"},
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(cmd.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
			cmd.Unset = append(cmd.Unset, name)
		}
	}
	began := time.Now()
	if err := proc.Run(l.ctx, cmd); err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, stderr)
	}
	return stdout.String(), time.Since(began), nil
}

func (l *lab) shell(script string, args ...string) (string, time.Duration, error) {
	return l.run(append([]string{"sh", "-ec", script, "sh"}, args...)...)
}

// cost is what one command of aes took.
type cost struct {
	time    time.Duration
	peakKiB int // 0 where the system has no /proc
}

func (c cost) memory() string {
	if c.peakKiB == 0 {
		return "memory unknown"
	}
	return fmt.Sprintf("%d MiB", (c.peakKiB+512)/1024)
}

// aes runs a command of aes, and returns its output and its cost. The peak is
// read from /proc, since the one that wait reports includes git's and the agent's.
func (l *lab) aes(args ...string) (out string, c cost, err error) {
	pidFile := l.path("tmp", "pid")
	if err := os.RemoveAll(pidFile); err != nil {
		return "", c, err
	}
	done := make(chan struct{})
	peak := make(chan int)
	go func() { peak <- watchPeak(pidFile, done) }()
	out, c.time, err = l.shell(`echo $$ >"$1"; shift; exec "$@"`, append([]string{pidFile, l.binary}, args...)...)
	close(done)
	c.peakKiB = <-peak
	return out, c, err
}

func watchPeak(pidFile string, done <-chan struct{}) (kib int) {
	var pid []byte
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-done:
			return kib
		case <-tick:
		}
		if len(pid) == 0 {
			pid, _ = os.ReadFile(pidFile)
		}
		status, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/status")
		if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
			_, _ = fmt.Sscan(rest, &kib)
		}
	}
}

// call is one call that the agent received.
type call struct {
	phase string
	bytes int // of its prompt
	at    time.Time
}

// calls returns the agent's calls in the given phases, or in all, oldest first.
func (l *lab) calls(phases ...string) ([]call, error) {
	entries, err := os.ReadDir(l.path("agent", "calls"))
	if err != nil {
		return nil, err
	}
	var calls []call
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		phase, _, _ := strings.Cut(entry.Name(), ".")
		if len(phases) == 0 || slices.Contains(phases, phase) {
			calls = append(calls, call{phase, int(info.Size()), info.ModTime()})
		}
	}
	if len(calls) == 0 {
		return nil, fmt.Errorf("the agent was never called in the phases %q", phases)
	}
	slices.SortFunc(calls, func(a, b call) int { return a.at.Compare(b.at) })
	return calls, nil
}

func meanBytes(calls []call) int {
	total := 0
	for _, c := range calls {
		total += c.bytes
	}
	return total / len(calls)
}
