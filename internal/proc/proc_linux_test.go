package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for aes in the tests that kill it.
func TestMain(m *testing.M) {
	owner := os.Getenv("PROC_TEST_OWNER")
	switch os.Getenv("PROC_TEST_MODE") {
	case "run":
		_ = Run(WithOwner(context.Background(), owner), Cmd{Argv: Shell(os.Args[1]), Trusted: os.Args[2] == "true"})
	case "sweep":
		os.Exit(Sweep(owner))
	default:
		m.Run()
	}
}

// escape starts a sleeper behind prefix, which notes its pid in file, and waits for that.
func escape(t *testing.T, prefix, file, redirect string) string {
	t.Helper()
	if _, err := exec.LookPath("setsid"); err != nil {
		if os.Getenv("AESTEST_REQUIRE") == "1" {
			t.Fatal("setsid is required")
		}
		t.Skip("needs setsid")
	}
	return prefix + ` /bin/sh -c 'echo $$ >` + file + `; exec sleep 600' ` + redirect + ` & until [ -s ` + file + ` ]; do sleep 0.01; done; `
}

const detached = ">/dev/null 2>&1"

// noted waits for a pid in file. The process is ended with the test.
func noted(t *testing.T, dir, file string) process {
	t.Helper()
	pid := 0
	poll(time.Minute, func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, file))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	if pid == 0 {
		t.Fatalf("no pid in %s", file)
	}
	p, _ := lookup(pid)
	t.Cleanup(func() {
		if p.alive() {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
	})
	return p
}

func TestOutcomes(t *testing.T) {
	done := make(chan struct{})
	close(done)
	for name, tt := range map[string]struct {
		script string
		cmd    Cmd
		out    string
		code   int
		err    error
	}{
		"streams keep their order":   {script: "echo a; echo b >&2; echo c", out: "a\nb\nc\n"},
		"exit code":                  {script: "exit 75", code: 75},
		"signal":                     {script: "kill -KILL $$", code: 137},
		"input is empty":             {script: "cat"},
		"input is closed":            {script: "cat", cmd: Cmd{Stdin: strings.NewReader("in")}, out: "in"},
		"input is not read":          {script: "true", cmd: Cmd{Stdin: bytes.NewReader(make([]byte, 1<<20))}},
		"own session":                {script: `set -- $(cat /proc/$$/stat); echo $(($1 - $6)) $7`, out: "0 0\n"},
		"time-out":                   {script: "sleep 600", cmd: Cmd{Timeout: 50 * time.Millisecond}, err: ErrTimeout},
		"silence":                    {script: "sleep 600", cmd: Cmd{Idle: 50 * time.Millisecond}, err: ErrIdle},
		"output is no silence":       {script: "for i in 1 2 3 4 5 6 7 8 9 0; do printf $i; sleep 0.3; done", cmd: Cmd{Idle: 2 * time.Second}, out: "1234567890"},
		"hang after the result":      {script: "echo result; sleep 600", cmd: Cmd{Finished: done, Timeout: time.Second}, out: "result\n"},
		"failure after the result":   {script: "exit 3", cmd: Cmd{Finished: done}, code: 3},
		"a stopped command is ended": {script: "kill -STOP $$", cmd: Cmd{Timeout: 200 * time.Millisecond}, err: ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			tt.cmd.Argv, tt.cmd.Stdout, tt.cmd.Stderr = Shell(tt.script), &out, &out
			err, code := Run(t.Context(), tt.cmd), 0
			if exit, ok := errors.AsType[*ExitError](err); ok {
				err, code = nil, exit.Code
			}
			if !errors.Is(err, tt.err) || code != tt.code || out.String() != tt.out {
				t.Errorf("got %v, code %d, %q; want %v, code %d, %q", err, code, &out, tt.err, tt.code, tt.out)
			}
		})
	}
}

func TestStartErrors(t *testing.T) {
	for _, program := range []string{"no-such-program", "./no-such-program"} {
		if err := Run(t.Context(), Cmd{Argv: []string{program}}); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("%s: %v", program, err)
		}
	}
	err := Run(t.Context(), Cmd{Argv: Shell("true"), Dir: filepath.Join(t.TempDir(), "gone")})
	if err == nil || errors.Is(err, exec.ErrNotFound) || !strings.Contains(err.Error(), "gone") {
		t.Errorf("missing folder: %v", err)
	}
}

func TestEnvironment(t *testing.T) {
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "KEPT", "DROPPED", "CHANGED", marksVar} {
		t.Setenv(name, "old")
	}
	var out bytes.Buffer
	err := Run(t.Context(), Cmd{
		Argv: Shell(`echo "$GIT_DIR|$GIT_INDEX_FILE|$KEPT|$DROPPED|$CHANGED|${` + marksVar + `%%,*}"`),
		Env:  []string{"GIT_INDEX_FILE=new", "CHANGED=new"}, Unset: []string{"DROPPED"}, Stdout: &out,
	})
	if want := "|new|old||new|old\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", &out, err, want)
	}
}

func TestFailingWriterDoesNotBlockTheCommand(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := Run(t.Context(), Cmd{Argv: Shell("head -c 1000000 /dev/zero"), Stdout: w}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestNothingOutlivesACommand(t *testing.T) {
	for name, tt := range map[string]struct {
		prefix, redirect string
		cancel           bool
	}{
		"child holds stdout":             {},
		"new session":                    {prefix: "setsid", redirect: detached},
		"empty environment":              {prefix: "env -i", redirect: detached},
		"both, holding stdout":           {prefix: "env -i setsid"},
		"both, with its parent, on stop": {prefix: "env -i setsid", redirect: detached, cancel: true},
		"deaf to SIGTERM":                {prefix: "trap '' TERM; setsid", redirect: detached, cancel: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, script := t.TempDir(), escape(t, tt.prefix, "pid", tt.redirect)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c := Cmd{Argv: Shell(script), Dir: dir}
			var want error
			if tt.cancel {
				c.Argv, c.Stdout, want = Shell(script+"echo ready; wait"), Lines(99, func([]byte) { cancel() }), context.Canceled
			}
			if err := Run(ctx, c); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			if noted(t, dir, "pid").alive() {
				t.Error("the child is still running")
			}
		})
	}
}

func TestChildThatIsStillStartingIsFound(t *testing.T) {
	escape(t, "", "", "") // skips without setsid
	for range 100 {
		dir := t.TempDir()
		if err := Run(t.Context(), Cmd{Argv: Shell("exec " + detached + "; setsid env env sleep 600 & echo $! >pid"), Dir: dir}); err != nil {
			t.Fatal(err)
		}
		if noted(t, dir, "pid").alive() {
			t.Fatal("the child is still running")
		}
	}
}

func TestStoppedCommandMayCleanUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out string
	_ = Run(ctx, Cmd{
		Argv:   Shell(`trap 'sleep 0.1 && echo cleaned; exit' TERM; echo ready; while :; do sleep 0.05; done`),
		Stdout: Lines(99, func(line []byte) { out = string(line); cancel() }),
	})
	if out != "cleaned" {
		t.Errorf("last line %q", out)
	}
}

func TestConcurrentCommandsLeaveEachOtherAlone(t *testing.T) {
	ctx := WithOwner(t.Context(), t.TempDir())
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			if err := Run(ctx, Cmd{Argv: Shell("sleep 600 & sleep 0." + strconv.Itoa(i%4) + " && kill $!")}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestTrustedDaemonSurvives(t *testing.T) {
	dir := t.TempDir()
	size := 0
	err := Run(WithOwner(t.Context(), dir), Cmd{
		Argv: Shell(escape(t, "setsid", "pid", "") + "seq 20000"), Dir: dir, Trusted: true,
		// A slow reader leaves output in the pipe when the command exits.
		Stdout: Lines(99, func([]byte) {
			if size++; size%4000 == 1 {
				time.Sleep(2 * flushGrace)
			}
		}),
	})
	if err != nil || size != 20000 {
		t.Errorf("got %v and %d lines", err, size)
	}
	if n := Sweep(dir); n != 0 || !noted(t, dir, "pid").alive() {
		t.Errorf("the daemon was ended; swept %d", n)
	}
}

func standIn(t *testing.T, mode, owner string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = owner
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PROC_TEST_MODE=" + mode, "PROC_TEST_OWNER=" + owner, marksVar + "=" + ownerMark(owner+"outer")}
	return cmd
}

func TestSweepAfterAKill(t *testing.T) {
	for name, tt := range map[string]struct{ prefix, trusted, suffix string }{
		"agent's daemon":        {"setsid", "false", ""},
		"git's hook":            {"", "true", ""},
		"swept by an outer aes": {"setsid", "false", "outer"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			aes := standIn(t, "run", dir, escape(t, tt.prefix, "left", detached)+"echo $$ >child; wait", tt.trusted)
			if err := aes.Start(); err != nil {
				t.Fatal(err)
			}
			child, left := noted(t, dir, "child"), noted(t, dir, "left")
			_ = aes.Process.Kill()
			_ = aes.Wait()
			if poll(time.Minute, func() bool { return !child.alive() }); child.alive() {
				t.Error("the direct child outlived its parent")
			}
			if n := Sweep(dir + "other"); n != 0 || !left.alive() {
				t.Errorf("another owner swept %d", n)
			}
			if n := Sweep(dir + tt.suffix); n != 1 || left.alive() {
				t.Errorf("swept %d, alive %v", n, left.alive())
			}
		})
	}
}

func TestSweepSparesItsOwnAncestors(t *testing.T) {
	dir := t.TempDir()
	aes := standIn(t, "sweep", dir)
	err := Run(WithOwner(t.Context(), dir), Cmd{Argv: []string{"/bin/sh", "-c", `"$0" && true`, aes.Path}, Env: aes.Env})
	if err != nil {
		t.Error(err)
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		if err := Run(b.Context(), Cmd{Argv: Shell("true")}); err != nil {
			b.Fatal(err)
		}
	}
}
