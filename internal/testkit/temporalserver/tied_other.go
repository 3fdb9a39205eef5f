//go:build !linux

package temporalserver

import "syscall"

// Tied does nothing here: only Linux ends a child with its parent.
func Tied() *syscall.SysProcAttr { return nil }
