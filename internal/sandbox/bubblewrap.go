package sandbox

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"aes/internal/proc"
)

// bubblewrapNests reports whether a confined command can make a sandbox, as an agent would.
func bubblewrapNests() bool {
	inner := append([]string{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--"}, proc.Shell(":")...)
	return proc.Run(context.Background(), proc.Cmd{Argv: bubblewrapArgv(newView(), inner), Dir: "/", Timeout: 30 * time.Second}) == nil
}

// bubblewrapArgv shares the network and the process ids, so that proc finds and ends a confined
// tree as it does any other. A user namespace of its own keeps it out of other processes' /proc.
func bubblewrapArgv(v view, argv []string) []string {
	args := []string{"bwrap", "--die-with-parent", "--unshare-user-try", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add", "CAP_SETFCAP") // without it, root cannot nest a sandbox
	}
	var seal []string
	for _, r := range v.ordered() { // a later mount covers an earlier one
		switch {
		case r.level == writable:
			args = append(args, "--dev-bind", r.path, r.path)
		case r.level == readable:
			args = append(args, "--ro-bind-try", r.path, r.path)
		case r.from != "":
			args = append(args, "--ro-bind", r.from, r.path)
		case r.private:
			args = append(args, "--perms", "0700", "--tmpfs", r.path)
		case isDir(r.path):
			args = append(args, "--tmpfs", r.path)
			seal = append(seal, "--remount-ro", r.path)
		case exists(r.path):
			args = append(args, "--dev-bind", "/dev/null", r.path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(v.links)) {
		if v.hides(path) {
			args = append(args, "--symlink", v.links[path], path)
		}
	}
	return slices.Concat(args, seal, []string{"--"}, argv)
}
