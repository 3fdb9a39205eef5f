//go:build !linux

package giteaserver

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }
