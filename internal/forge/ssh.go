package forge

import (
	"context"
	"strings"
	"time"

	"aes/internal/proc"
)

const sshTimeout = 10 * time.Second

// webHost returns the host of an SSH remote's forge. The name in the remote may be an alias
// from the user's SSH config, which `ssh -G` resolves without connecting. A name with a dot is
// kept unless it leads to a well-known forge, since its SSH server often has a name of its own.
func webHost(ctx context.Context, host, alias string) string {
	if knownKind(host) != "" || strings.HasPrefix(alias, "-") {
		return host
	}
	var out strings.Builder
	err := proc.Run(ctx, proc.Cmd{Argv: []string{"ssh", "-G", "--", alias}, Stdout: &out, Timeout: sshTimeout, Trusted: true})
	if err != nil {
		return host
	}
	for line := range strings.Lines(out.String()) {
		name, found := strings.CutPrefix(strings.TrimSpace(line), "hostname ")
		resolved := site("https", name, "").Host
		if found && !strings.Contains(name, ":") && (knownKind(resolved) != "" || !strings.Contains(host, ".")) {
			return resolved
		}
	}
	return host
}
