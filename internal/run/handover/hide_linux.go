package handover

import "golang.org/x/sys/unix"

// hideMemory closes this process to the user's others, since /proc keeps showing
// the environment that it started with.
func hideMemory() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
