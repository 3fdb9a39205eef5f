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

// chosenMechanism names the sandbox mechanism in use. The name is empty if the sandbox is off or if none
// works.
type chosenMechanism struct {
	mechanism string
	gaps      []string
	err       error
}

// choose returns the first mechanism that passes its test.
func choose(cfg config.Sandbox) chosenMechanism {
	if cfg.Mode == "off" {
		return chosenMechanism{}
	}
	candidates := map[string][]string{"linux": {bubblewrap, landlock}, "darwin": {seatbelt}}[runtime.GOOS]
	if candidates == nil {
		return chosenMechanism{err: errors.New("aes has none for " + runtime.GOOS)}
	}
	var reasons []string
	for _, mechanism := range candidates {
		if cfg.With != "" && cfg.With != mechanism && mechanism != seatbelt {
			continue
		}
		gaps, err := selfTest(mechanism)
		if err == nil {
			return chosenMechanism{mechanism: mechanism, gaps: gaps}
		}
		reasons = append(reasons, err.Error())
	}
	return chosenMechanism{err: errors.New(strings.Join(reasons, "; "))}
}

// confined returns a command that runs c under a mechanism.
func confined(c proc.Cmd, mechanism string, v view, access Access) proc.Cmd {
	workspace := resolve(access.Workspace)
	switch mechanism {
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
