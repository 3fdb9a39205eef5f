// Package giteaserver runs a real Gitea on loopback for one test.
package giteaserver

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"aes/internal/testkit"
)

// PageSize is the most that the server lists at once. It is tiny, so that a
// handful of pull requests needs paging.
const PageSize = 2

const (
	nobody       = 65534
	startTimeout = 2 * time.Minute
)

const settings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[api]
MAX_RESPONSE_ITEMS = %[2]d
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// User is an account with a token of full scope.
type User struct{ Name, Token string }

// Server is a running Gitea.
type Server struct {
	URL string // such as http://127.0.0.1:3000
	// Owner owns the repositories. Other has no write access to them.
	Owner, Other User

	in     installation
	writer User
}

// Start starts a server that ends with the test. That takes several seconds,
// so subtests should share one and each create a repository.
func Start(t testing.TB) *Server {
	t.Helper()
	in := install(t, testkit.Tool(t, "conda/bin/gitea"))
	port := freePort(t)
	config := filepath.Join(in.dir, "app.ini")
	must(t, os.WriteFile(config, fmt.Appendf(nil, settings, port, PageSize), 0o600))
	if os.Geteuid() == 0 {
		must(t, os.Chown(config, nobody, nobody))
	}
	in.run(t, "migrate")
	// All users are added before the server starts, since it may keep the database locked.
	s := &Server{
		URL:    "http://127.0.0.1:" + strconv.Itoa(port),
		Owner:  in.addUser(t, "owner"),
		Other:  in.addUser(t, "other"),
		writer: in.addUser(t, "writer"),
		in:     in,
	}
	in.serve(t, s.URL)
	return s
}

// installation is a Gitea's own folder, and the account that runs it.
type installation struct{ dir, program, account string }

func install(t testing.TB, program string) installation {
	t.Helper()
	if os.Geteuid() != 0 {
		account, err := user.Current()
		must(t, err)
		return installation{t.TempDir(), program, account.Username}
	}
	// The checkout and TMPDIR may both be closed to everybody but root, so the
	// data and the program, which git's hooks start again, go to /tmp.
	account, err := user.LookupId(strconv.Itoa(nobody))
	must(t, err)
	dir, err := os.MkdirTemp("/tmp", "aes-gitea-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chown(dir, nobody, nobody))
	in := installation{dir, filepath.Join(dir, "gitea"), account.Username}
	// A child copies it: a file that this process had open for writing can be
	// "busy" for as long as another test's fork holds the descriptor.
	if out, err := exec.Command("install", "-m", "755", program, in.program).CombinedOutput(); err != nil {
		t.Fatalf("copy gitea: %v\n%s", err, out)
	}
	return in
}

func (in installation) command(args ...string) *exec.Cmd {
	cmd := exec.Command(in.program, append([]string{"-w", in.dir, "-c", filepath.Join(in.dir, "app.ini")}, args...)...)
	cmd.Dir = in.dir
	cmd.Env = []string{"HOME=" + in.dir, "USER=" + in.account, "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = processAttributes()
	return cmd
}

func (in installation) run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := in.command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("gitea %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (in installation) addUser(t testing.TB, name string) User {
	t.Helper()
	out := in.run(t, "admin", "user", "create", "--username", name, "--email", name+"@example.invalid",
		"--random-password", "--must-change-password=false", "--access-token", "--access-token-scopes", "all")
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "Access token") {
			words := strings.Fields(line)
			return User{name, words[len(words)-1]}
		}
	}
	t.Fatalf("gitea printed no token:\n%s", out)
	return User{}
}

// serve starts the web server and waits until it is healthy.
func (in installation) serve(t testing.TB, address string) {
	t.Helper()
	var log strings.Builder
	cmd := in.command("web")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
		if t.Failed() {
			t.Logf("gitea's log:\n%s", log.String())
		}
	})

	client := &http.Client{Timeout: 5 * time.Second}
	deadline := time.After(startTimeout)
	for {
		if resp, err := client.Get(address + "/api/healthz"); err == nil {
			_ = resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-ended:
			t.Fatal("gitea ended while starting")
		case <-deadline:
			t.Fatalf("gitea was not ready after %s", startTimeout)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
