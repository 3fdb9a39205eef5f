//go:build unix

package tui

import (
	"os"

	"golang.org/x/sys/unix"
)

// foreground is false for a background job, which reading the terminal would suspend.
func foreground(tty *os.File) bool {
	owner, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && owner == own
}
