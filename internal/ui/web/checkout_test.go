//go:build real

package web_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aes/internal/cli"
	"aes/internal/run/status"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"aes": func() {
		app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		os.Exit(app.Main(os.Args[1:]))
	}})
}

// checkout is a repository in which the real aes runs the agent of testdata/agent.sh.
type checkout struct {
	dir   string
	notes string // where the agent keeps its prompts
	env   []string
}

const settings = `agents: {default: {provider: command, command: [env, %q, sh, %q]}}
setup: "true"
checks: [{name: test, run: sh check.sh}]
review: {task: [rules], branch: [rules], probes: always}
sandbox: {mode: "off"}
`

func newCheckout(t *testing.T, moreSettings string, files map[string]string) *checkout {
	t.Helper()
	home := t.TempDir()
	c := &checkout{dir: t.TempDir(), notes: t.TempDir()}
	c.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	agent, err := filepath.Abs("testdata/agent.sh")
	check(t, err)
	write(t, filepath.Join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.invalid\n[maintenance]\nauto = false\n")
	write(t, filepath.Join(c.dir, ".aes/config.yaml"), fmt.Sprintf(settings, "NOTES="+c.notes, agent)+moreSettings)
	write(t, filepath.Join(c.dir, "check.sh"), read(t, "testdata/check.sh"))
	for name, content := range files {
		write(t, filepath.Join(c.dir, name), content)
	}
	c.git(t, "init", "-b", "main")
	c.git(t, "add", ".")
	c.git(t, "commit", "-m", "Start")
	return c
}

func (c *checkout) command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = c.dir
	cmd.Env = c.env
	return cmd
}

func (c *checkout) git(t *testing.T, args ...string) {
	t.Helper()
	out, err := c.command(t, "git", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// aes runs a command that must exit with a code, and returns its output.
func (c *checkout) aes(t *testing.T, code int, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := c.command(t, "aes", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		t.Errorf("aes %v: %v, want exit %d\n%s%s", args, err, code, &stderr, out)
	}
	return string(out)
}

func (c *checkout) status(t *testing.T, name string) status.Status {
	t.Helper()
	var st status.Status
	check(t, json.Unmarshal([]byte(c.aes(t, 0, "status", name, "--json")), &st))
	return st
}

// serve starts `aes serve`, and returns its address and a function that ends it.
func (c *checkout) serve(t *testing.T, args ...string) (string, func()) {
	t.Helper()
	cmd := c.command(t, "aes", append([]string{"serve"}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(address), stop
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, file, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(file), 0o700))
	check(t, os.WriteFile(file, []byte(content), 0o600))
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	check(t, err)
	return string(data)
}
