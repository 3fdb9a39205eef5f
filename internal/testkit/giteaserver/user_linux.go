package giteaserver

import (
	"os"
	"syscall"
)

// processAttributes drops root, which Gitea refuses to run as, and makes sure
// that the server does not outlive a test binary that was killed.
func processAttributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}
