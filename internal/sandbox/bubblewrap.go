package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"aes/internal/proc"
)

// probeBubblewrap starts it once, since containers and some distributions forbid its namespaces.
func probeBubblewrap() error { return tryBubblewrap(proc.Shell(":")) }

// nested is a command that makes a sandbox as an agent would.
func nested() []string {
	return append([]string{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--"}, proc.Shell(":")...)
}

func tryBubblewrap(argv []string) error {
	said := proc.NewClip(200, 0)
	err := proc.Run(context.Background(), proc.Cmd{
		Argv: bubblewrapArgv(plan{}, argv), Dir: "/", Stderr: said, Timeout: 30 * time.Second,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("bubblewrap is not installed")
	case err != nil:
		line, _, _ := strings.Cut(said.String(), "\n")
		return fmt.Errorf("bubblewrap cannot start: %s", cmp.Or(line, err.Error()))
	}
	return nil
}

// bubblewrapArgv shares the network and the process ids, so that proc finds and
// ends a confined tree as it does any other.
func bubblewrapArgv(p plan, argv []string) []string {
	type mount struct {
		path string
		args []string
	}
	var mounts []mount
	for _, path := range p.writable {
		mounts = append(mounts, mount{path, []string{"--dev-bind", path, path}})
	}
	covered := slices.Concat(p.writable, p.hidden, []string{"/dev"})
	for _, path := range p.readOnly {
		// All else is read-only already, and each mount takes time.
		if slices.ContainsFunc(covered, func(dir string) bool { return within(path, dir) }) {
			mounts = append(mounts, mount{path, []string{"--ro-bind", path, path}})
		}
	}
	for _, path := range p.hidden {
		if isDir(path) {
			mounts = append(mounts, mount{path, []string{"--perms", "0700", "--tmpfs", path}})
		} else {
			mounts = append(mounts, mount{path, []string{"--dev-bind", "/dev/null", path}})
		}
	}
	// A later mount covers an earlier one, so the deepest path decides.
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.path) - len(b.path) })

	args := []string{"bwrap", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add", "CAP_SETFCAP") // without it, root cannot nest a sandbox
	}
	for _, m := range mounts {
		args = append(args, m.args...)
	}
	return slices.Concat(args, []string{"--"}, argv)
}
