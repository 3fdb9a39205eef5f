//go:build unix

package proc

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

const (
	// termGrace is how long processes get to clean up after SIGTERM.
	termGrace = 3 * time.Second
	// killLimit bounds the wait for processes that even SIGKILL does not end,
	// such as those stuck on a lost network drive.
	killLimit = 5 * time.Second
)

// Shell returns the arguments that run script in the platform's shell.
func Shell(script string) []string { return []string{"/bin/sh", "-c", script} }

// Become replaces this process with the program at argv[0]. It returns only if that failed.
func Become(argv []string) error { return syscall.Exec(argv[0], argv, os.Environ()) }

// process is a live process.
type process struct {
	pid     int
	parent  int
	session int
	started uint64 // in the platform's own unit; tells a reused pid apart
}

func (p process) is(q process) bool { return p.pid == q.pid && p.started == q.started }

func (p process) alive() bool {
	now, ok := lookup(p.pid)
	return ok && now.is(p)
}

// tree is a command and everything that it started.
type tree struct {
	root  int
	began time.Time
	mark  string
	pipes []*os.File
}

func start(cmd *exec.Cmd, mark string, pipes []*os.File) (*tree, error) {
	cmd.SysProcAttr = sysProcAttr()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &tree{root: cmd.Process.Pid, began: began, mark: mark, pipes: pipes}, nil
}

// end ends the tree. No one sign finds all of it: setsid leaves the session,
// env -i drops the mark and an orphan has lost its parent, so any sign counts.
func (t *tree) end(wrapped bool) {
	if _, ok := lookup(os.Getpid()); !ok {
		// With no process table, as in a bare chroot, only the group is in reach.
		_ = syscall.Kill(-t.root, syscall.SIGKILL)
		return
	}
	spared := 0
	if wrapped {
		spared = t.root
	}
	terminate(func() []process { return processesSince(t.root, t.began) }, spared, func(p process) bool {
		return p.session == t.root || slices.Contains(marksOf(p), t.mark) || writesTo(p, t.pipes)
	})
}

func (*tree) release() {}

// Sweep ends what a killed aes left running for the owner id, waits until it
// is gone, and returns the number of processes. It touches only processes with
// that owner's mark and their descendants. The caller must be the only live
// user of id.
func Sweep(id string) int {
	owner := ownerMark(id)
	var ancestors []process
	for p, ok := lookup(os.Getpid()); ok && !slices.ContainsFunc(ancestors, p.is); p, ok = lookup(p.parent) {
		ancestors = append(ancestors, p)
	}
	others := func() []process {
		return slices.DeleteFunc(processes(), func(p process) bool { return slices.ContainsFunc(ancestors, p.is) })
	}
	return terminate(others, 0, func(p process) bool {
		marks := marksOf(p)
		if slices.Contains(marks, owner+trustedSuffix) {
			// A daemon leads its own session and may stay. A hook that outlived
			// git is in a session whose leader has gone.
			_, daemon := lookup(p.session)
			return !daemon
		}
		return slices.Contains(marks, owner)
	})
}

// terminate ends the listed processes that match, with their descendants, and
// returns their number. Those found first get SIGTERM and time to clean up;
// whatever is left after that gets SIGKILL. The pid spared gets only the latter.
func terminate(list func() []process, spared int, match func(process) bool) int {
	var known []process
	find := func() []process {
		// A process stays known once its parent, the only sign of it, has died.
		found := withDescendants(list(), func(p process) bool {
			return slices.ContainsFunc(known, p.is) || match(p)
		})
		for _, p := range found {
			if !slices.ContainsFunc(known, p.is) {
				known = append(known, p)
			}
		}
		return found
	}
	if len(find()) == 0 {
		return 0
	}
	signal(slices.DeleteFunc(slices.Clone(known), func(p process) bool { return p.pid == spared }), syscall.SIGTERM)
	signal(known, syscall.SIGCONT) // A stopped process handles no signal.
	poll(termGrace, func() bool { return !slices.ContainsFunc(known, process.alive) })
	poll(killLimit, func() bool {
		left := find()
		signal(left, syscall.SIGKILL)
		return len(left) == 0
	})
	return len(known)
}

// withDescendants returns the processes that match, then their descendants.
func withDescendants(all []process, match func(process) bool) []process {
	var found []process
	children := map[int][]process{}
	for _, p := range all {
		if match(p) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

func signal(to []process, sig syscall.Signal) {
	for _, p := range to {
		_ = syscall.Kill(p.pid, sig) // It may have gone already.
	}
}

// poll calls done at growing intervals until it is true or limit has passed.
func poll(limit time.Duration, done func() bool) {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
	}
}

// parseMarks finds the marks in a block of NUL-terminated variables.
func parseMarks(env []byte) []string {
	for entry := range bytes.SplitSeq(env, []byte{0}) {
		if value, ok := bytes.CutPrefix(entry, []byte(marksVar+"=")); ok {
			return splitMarks(string(value))
		}
	}
	return nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// unread returns what pipe holds now. It does not wait, because os.Pipe puts
// our end in non-blocking mode.
func unread(pipe *os.File) []byte {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return nil
	}
	var buf []byte
	_ = conn.Control(func(fd uintptr) { // A closed pipe holds nothing.
		var probe [1]byte
		if n, _ := syscall.Read(int(fd), probe[:]); n <= 0 {
			return
		}
		buf = make([]byte, 1<<20) // the most that a pipe can be made to hold
		buf[0] = probe[0]
		n, _ := syscall.Read(int(fd), buf[1:])
		buf = buf[:1+max(n, 0)]
	})
	return buf
}
