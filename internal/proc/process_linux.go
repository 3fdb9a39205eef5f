package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Positions in /proc/PID/stat, counted from the field after the name.
const (
	statState     = 0
	statParent    = 1
	statSession   = 3
	statFlags     = 6
	statThreads   = 17
	statStarted   = 19
	statStartCode = 23

	flagKernelThread = 0x200000
)

func sysProcAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

func processes() []process { return scan(func(int) bool { return true }) }

// processesSince lists at least the processes that began with root or later.
// Pids are handed out in a circle, and a short command has had no time to go
// round it, so only the few pids after root need a look.
func processesSince(root int, began time.Time) []process {
	if time.Since(began) < time.Second && lastPid() >= root {
		found := scan(func(pid int) bool { return pid >= root })
		if lastPid() >= root {
			return found
		}
	}
	return processes()
}

// lastPid returns the pid that was handed out last, or 0.
func lastPid() int {
	data, _ := os.ReadFile("/proc/loadavg")
	data = bytes.TrimSpace(data)
	pid, _ := strconv.Atoi(string(data[bytes.LastIndexByte(data, ' ')+1:]))
	return pid
}

// scan lists the wanted processes, except aes itself. One that ends during the
// scan may have forked first, as a daemon does, so /proc is then listed again.
func scan(want func(pid int) bool) []process {
	var found []process
	seen := map[int]bool{os.Getpid(): true}
	for pass, again := 0, true; again && pass < 5; pass++ {
		again = false
		for _, name := range procNames() {
			pid, err := strconv.Atoi(name)
			if err != nil || seen[pid] || !want(pid) {
				continue
			}
			seen[pid] = true
			if p, ok := lookup(pid); ok {
				found = append(found, p)
			} else {
				again = true
			}
		}
	}
	return found
}

func procNames() []string {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer closeAll(dir)
	names, _ := dir.Readdirnames(-1)
	return names
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// stat returns the fields of a live user process, or nil.
func stat(pid int) []string {
	data, _ := os.ReadFile(procPath(pid, "stat"))
	// The name may itself hold spaces and parentheses.
	f := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(f) <= statStartCode {
		return nil
	}
	flags, _ := strconv.ParseUint(f[statFlags], 10, 64)
	dead := f[statState] == "X" || f[statState] == "Z" && f[statThreads] == "1"
	if dead || flags&flagKernelThread != 0 {
		return nil
	}
	return f
}

func lookup(pid int) (process, bool) {
	f := stat(pid)
	if f == nil {
		return process{}, false
	}
	p := process{pid: pid}
	p.parent, _ = strconv.Atoi(f[statParent])
	p.session, _ = strconv.Atoi(f[statSession])
	p.started, _ = strconv.ParseUint(f[statStarted], 10, 64)
	return p, true
}

// marksOf returns the marks in p's environment. That reads as empty or cut
// short in the middle of an exec, which is just where a leftover is when its
// parent has started it and exited, so a miss counts only between two execs.
func marksOf(p process) (marks []string) {
	before := ""
	poll(100*time.Millisecond, func() bool {
		for range 2 {
			env, err := os.ReadFile(procPath(p.pid, "environ"))
			marks = parseMarks(env)
			if err != nil || marks != nil {
				return true
			}
			f := stat(p.pid)
			if f == nil || f[statStartCode] == before && before != "0" {
				return true
			}
			before = f[statStartCode]
		}
		return false
	})
	return marks
}

// writesTo reports whether p's stdout or stderr is one of pipes. It compares
// link texts, since following a stranger's descriptor could hang on a drive.
func writesTo(p process, pipes []*os.File) bool {
	stdout, _ := os.Readlink(procPath(p.pid, "fd/1"))
	stderr, _ := os.Readlink(procPath(p.pid, "fd/2"))
	return slices.ContainsFunc(pipes, func(pipe *os.File) bool {
		info, err := pipe.Stat()
		if err != nil {
			return false
		}
		st, ok := info.Sys().(*syscall.Stat_t)
		if !ok {
			return false
		}
		name := "pipe:[" + strconv.FormatUint(st.Ino, 10) + "]"
		return name == stdout || name == stderr
	})
}
