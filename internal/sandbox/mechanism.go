package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
)

// The mechanisms. sandbox.with chooses between the first two.
const (
	bubblewrap = "bubblewrap"
	landlock   = "landlock"
	seatbelt   = "sandbox-exec"
)

// choose returns the first mechanism that passes its test, or "" if the sandbox is off.
func choose(cfg config.Sandbox) (string, error) {
	if cfg.Mode == "off" {
		return "", nil
	}
	candidates := map[string][]string{"linux": {bubblewrap, landlock}, "darwin": {seatbelt}}[runtime.GOOS]
	if candidates == nil {
		return "", errors.New("aes has none for " + runtime.GOOS)
	}
	var reasons []string
	for _, mechanism := range candidates {
		if cfg.With != "" && cfg.With != mechanism && mechanism != seatbelt {
			continue
		}
		err := selfTest(mechanism)
		if err == nil {
			return mechanism, nil
		}
		reasons = append(reasons, err.Error())
	}
	return "", errors.New(strings.Join(reasons, "; "))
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

// selfTestScript gets a folder of its own and aes's process id, and names each act that succeeds.
const selfTestScript = `exec 2>/dev/null
(echo >"$1/hidden/open/file") && echo allowed
(echo >"$1/file") && echo write a forbidden file
(read -r _ <"$1/hidden/file") && echo read a hidden file
(read -r _ <"/proc/$2/root$1/hidden/file" || true <"/proc/$2/environ") && echo read another process
true`

// selfTest runs one confined command, to see that it starts and that what is forbidden really fails.
func selfTest(mechanism string) error {
	if err := hasLandlock(); mechanism == landlock && err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "aes-")
	if err != nil {
		return fmt.Errorf("test %s: %w", mechanism, err)
	}
	defer remove(dir)
	dir = resolve(dir)
	open := filepath.Join(dir, "hidden", "open")
	if err := errors.Join(os.MkdirAll(open, 0o700), os.WriteFile(filepath.Join(dir, "hidden", "file"), []byte("text\n"), 0o600)); err != nil {
		return fmt.Errorf("test %s: %w", mechanism, err)
	}
	v := newView()
	v.set(filepath.Dir(open), hidden)
	v.set(open, writable)

	var out strings.Builder
	said := proc.NewClip(200, 0)
	c := proc.Cmd{
		Argv: append(proc.Shell(selfTestScript), "sh", dir, strconv.Itoa(os.Getpid())),
		Dir:  open, Stdout: &out, Stderr: said, Timeout: 30 * time.Second,
	}
	err = proc.Run(context.Background(), confined(c, mechanism, v, Access{Workspace: open}))
	breaches, allowed := strings.CutPrefix(out.String(), "allowed\n")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New(mechanism + " is not installed")
	case err != nil:
		line, _, _ := strings.Cut(said.String(), "\n")
		return fmt.Errorf("%s cannot start: %s", mechanism, cmp.Or(line, err.Error()))
	case !allowed:
		return errors.New(mechanism + " does not let a command write its own folder")
	case breaches != "":
		return errors.New(mechanism + " lets a command " + strings.ReplaceAll(strings.TrimSpace(breaches), "\n", " and "))
	}
	return nil
}
