package proc

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stateZombie is SZOMB in sys/proc.h.
const stateZombie = 5

func sysProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// processes lists the live processes, except aes itself.
func processes() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var found []process
	for i := range infos {
		if p, ok := describe(&infos[i]); ok && p.pid != os.Getpid() {
			found = append(found, p)
		}
	}
	return found
}

// processesSince lists at least the processes that began at the given time or later.
func processesSince(_ int, began time.Time) []process {
	earliest := uint64(began.Add(-time.Minute).UnixNano()) // The clock may have been set back.
	return slices.DeleteFunc(processes(), func(p process) bool { return p.started < earliest })
}

func lookup(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) (process, bool) {
	p := process{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), started: uint64(info.Proc.P_starttime.Nano())}
	p.session, _ = unix.Getsid(p.pid)
	return p, p.pid > 0 && info.Proc.P_stat != stateZombie
}

// marksOf returns the marks in p's environment, where macOS reveals it.
func marksOf(p process) []string {
	block, _ := unix.SysctlRaw("kern.procargs2", p.pid)
	return parseMarks(block)
}

// writesTo is always false: only libproc shows another process's descriptors.
func writesTo(process, []*os.File) bool { return false }
