package temporalserver

import "syscall"

// Tied keeps a server or a worker from outliving a test binary that was killed.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
