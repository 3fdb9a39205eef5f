package proc

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Shell returns the arguments that run script in the platform's shell.
func Shell(script string) []string {
	return []string{cmp.Or(os.Getenv("ComSpec"), "cmd.exe"), "/d", "/s", "/c", script}
}

// Sweep ends what a killed aes left running for an owner. On Windows that is
// nothing: the system ends a job when the last handle to it closes.
func Sweep(string) int { return 0 }

// tree is a job object, which holds a command and everything that it starts.
type tree struct{ job windows.Handle }

func start(cmd *exec.Cmd, _ string, _ []*os.File) (*tree, error) {
	// Suspended, the process cannot start another before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	script := cmd.Args[len(cmd.Args)-1]
	if slices.Equal(cmd.Args, Shell(script)) {
		// cmd.exe does not follow the quoting rules that os/exec applies.
		cmd.SysProcAttr.CmdLine = syscall.EscapeArg(cmd.Args[0]) + ` /d /s /c "` + script + `"`
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	if err = t.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = t.adopt(uint32(cmd.Process.Pid)); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *tree) limit(flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

// adopt puts a suspended process in the job and lets it run.
func (t *tree) adopt(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer closeHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer closeHandle(threads)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID == pid {
			return resume(entry.ThreadID)
		}
	}
	return errors.Join(errors.New("the new process has no thread"), err)
}

func resume(id uint32) error {
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, id)
	if err != nil {
		return err
	}
	defer closeHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

// end ends the job and waits for its processes, which hold their files till then.
func (t *tree) end(bool) {
	_ = windows.TerminateJobObject(t.job, 1)
	for deadline := time.Now().Add(5 * time.Second); t.active() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

func (t *tree) active() bool {
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                             [4]int64
		faults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return err == nil && info.active > 0
}

// release lets go of the job, and of the daemons that a trusted command left in it.
func (t *tree) release() {
	_ = t.limit(0)
	closeHandle(t.job)
}

func closeHandle(h windows.Handle) { _ = windows.CloseHandle(h) }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// unread follows a read deadline, which pipes on Windows do not have.
func unread(*os.File) []byte { return nil }

// Become fails, since a process on Windows cannot be replaced.
func Become([]string) error { return errors.ErrUnsupported }
