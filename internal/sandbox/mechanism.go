package sandbox

import (
	"errors"
	"runtime"
	"strings"

	"aes/internal/config"
	"aes/internal/proc"
)

// The mechanisms. sandbox.with chooses between the first two.
const (
	bubblewrap = "bubblewrap"
	landlock   = "landlock"
	seatbelt   = "sandbox-exec"
)

// A choice is the mechanism in use. That is empty if the sandbox is off, or with the reason that none works.
type choice struct {
	mechanism string
	gaps      []string
	err       error
}

// choose returns the first mechanism that passes its test.
func choose(cfg config.Sandbox) choice {
	if cfg.Mode == "off" {
		return choice{}
	}
	candidates := map[string][]string{"linux": {bubblewrap, landlock}, "darwin": {seatbelt}}[runtime.GOOS]
	if candidates == nil {
		return choice{err: errors.New("aes has none for " + runtime.GOOS)}
	}
	var reasons []string
	for _, mechanism := range candidates {
		if cfg.With != "" && cfg.With != mechanism && mechanism != seatbelt {
			continue
		}
		gaps, err := selfTest(mechanism)
		if err == nil {
			return choice{mechanism: mechanism, gaps: gaps}
		}
		reasons = append(reasons, err.Error())
	}
	return choice{err: errors.New(strings.Join(reasons, "; "))}
}

// confined returns a command that runs c under a mechanism.
func confined(c proc.Cmd, mechanism string, v view, access Access) proc.Cmd {
	switch workspace := resolve(access.Workspace); mechanism {
	case bubblewrap:
		c.Argv = bubblewrapArgv(v, c.Argv)
		c.Wrapped = true
	case landlock:
		c.Argv = landlockArgv(v, workspace, c.Argv)
	default:
		c.Argv = seatbeltArgv(v, workspace, access.Needs.Keyring, c.Argv)
	}
	return c
}
