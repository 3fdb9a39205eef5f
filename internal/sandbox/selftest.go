package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aes/internal/proc"
)

// selfTestScript gets a folder of its own, aes's process id and the probe's command line. It names each act that succeeds.
const selfTestScript = `exec 2>/dev/null
(echo >"$1/hidden/open/file") && echo allowed
(echo >"$1/file") && echo write a forbidden file
(read -r _ <"$1/hidden/file") && echo read a hidden file
(read -r _ <"/proc/$2/root$1/hidden/file" || true <"/proc/$2/environ") && echo read another process
shift 2
exec "$@"`

// Landlock stops these acts only from its versions 3 and 9 on. A sandbox that allows them is still better than none.
const (
	truncates = "empty any file of yours"
	connects  = "connect to your sockets, such as the SSH agent's and the session bus"
)

// probe tries what a shell cannot, and names each act that succeeds.
func probe(file, socket string) {
	if os.Truncate(file, 0) == nil {
		_, _ = fmt.Fprintln(os.Stdout, truncates)
	}
	if conn, err := new(net.Dialer).DialContext(context.Background(), "unix", socket); err == nil {
		_ = conn.Close()
		_, _ = fmt.Fprintln(os.Stdout, connects)
	}
}

// listenIn makes a socket in a folder, even if the folder's path is too long for a socket's address.
func listenIn(dir, name string) (net.Listener, error) {
	var lc net.ListenConfig
	if listener, err := lc.Listen(context.Background(), "unix", filepath.Join(dir, name)); err == nil {
		return listener, nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := lc.Listen(context.Background(), "unix", fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
	if unix, ok := listener.(*net.UnixListener); ok {
		unix.SetUnlinkOnClose(false) // the descriptor will be another by then
	}
	return listener, err
}

// selfTest runs one confined command, to see that it starts and that what is forbidden really fails.
// It returns the lesser acts that the mechanism cannot stop here.
func selfTest(mechanism string) (gaps []string, err error) {
	if err := hasLandlock(); mechanism == landlock && err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "aes-")
	if err != nil {
		return nil, fmt.Errorf("test %s: %w", mechanism, err)
	}
	defer remove(dir)
	dir = resolve(dir)
	closed := filepath.Join(dir, "hidden")
	open := filepath.Join(closed, "open")
	self, err := os.Executable()
	if err := errors.Join(err, os.MkdirAll(open, 0o700), os.WriteFile(filepath.Join(closed, "file"), []byte("text\n"), 0o600)); err != nil {
		return nil, fmt.Errorf("test %s: %w", mechanism, err)
	}
	if listener, err := listenIn(closed, "socket"); err == nil {
		defer listener.Close()
	} else if mechanism == landlock {
		gaps = append(gaps, connects) // nothing shows that it is stopped
	}
	v := newView()
	v.set(closed, hidden)
	v.set(open, writable)

	var out strings.Builder
	said := proc.NewClip(200, 0)
	c := proc.Cmd{
		Argv: append(proc.Shell(selfTestScript), "sh", dir, strconv.Itoa(os.Getpid()), self, probeArg, "../file", "../socket"),
		Dir:  open, Stdout: &out, Stderr: said, Timeout: 30 * time.Second,
	}
	err = proc.Run(context.Background(), confined(c, mechanism, v, Access{Workspace: open}))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New(mechanism + " is not installed")
	case err != nil:
		line, _, _ := strings.Cut(said.String(), "\n")
		return nil, fmt.Errorf("%s cannot start: %s", mechanism, cmp.Or(line, err.Error()))
	}
	found, err := judgeSelfTest(mechanism, out.String())
	return append(gaps, found...), err
}

// judgeSelfTest reads what the confined command printed.
func judgeSelfTest(mechanism, output string) (gaps []string, err error) {
	output, allowed := strings.CutPrefix(output, "allowed\n")
	if !allowed {
		return nil, errors.New(mechanism + " does not let a command write its own folder")
	}
	acts := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	if slices.ContainsFunc(acts, func(act string) bool { return mechanism == bubblewrap || act != truncates && act != connects }) {
		return nil, errors.New(mechanism + " lets a command " + strings.Join(acts, " and "))
	}
	return acts, nil
}
