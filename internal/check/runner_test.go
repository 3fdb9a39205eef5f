//go:build unix

package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"aes/internal/config"
	"aes/internal/project/detect"
	"aes/internal/sandbox"
)

type files = map[string]string

type listing files

func (l listing) Paths() []string { return slices.Sorted(maps.Keys(l)) }

func (l listing) Read(name string) ([]byte, error) { return []byte(l[name]), nil }

func tree(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runner(t *testing.T, dir string) Runner {
	return Runner{Access: sandbox.Access{Workspace: dir}, Log: func(string) string { return filepath.Join(t.TempDir(), "logs", "check.log") }}
}

func run(t *testing.T, dir string, check config.Check) Result {
	t.Helper()
	r, err := runner(t, dir).Run(t.Context(), check, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestDetectedChecksWithRealTools(t *testing.T) {
	const mod, pyTest = "module x\n", "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.fail()\n"
	for name, tt := range map[string]struct {
		program string
		files   files
		pass    bool
	}{
		"go, no packages":     {"go", files{"go.mod": mod}, true},
		"go, broken module":   {"go", files{"go.mod": "broken"}, false},
		"python, no tests":    {"python3", files{"setup.py": ""}, true},
		"python, nested test": {"python3", files{"tests/unit/a_test.py": pyTest}, false},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(tt.program); err != nil {
				if os.Getenv("AESTEST_REQUIRE") == "1" {
					t.Fatal(err)
				}
				t.Skip("needs " + tt.program)
			}
			dir := tree(t, tt.files)
			checks := detect.Find(listing(tt.files), config.Default()).Checks
			if len(checks) == 0 {
				t.Fatal("no checks")
			}
			for _, c := range checks {
				if r := run(t, dir, c); r.Passed() != tt.pass {
					t.Errorf("%+v", r)
				}
			}
		})
	}
}

func TestRun(t *testing.T) {
	for _, tt := range []struct {
		check  config.Check
		code   int
		pass   bool
		output string
	}{
		{config.Check{Run: "echo $CI; cat"}, 0, true, "true\n"},
		{config.Check{Run: `printf '\033[31m失敗\033[0m\033]0;title\a \377\r\n1%%\r99%%\n' >&2; exit 2`}, 2, false, "失敗 \uFFFD\n99%\n"},
		{config.Check{Run: "sleep 600", Timeout: time.Millisecond}, -1, false, "\naes: the check was stopped at its time limit of 1ms\n"},
		{config.Check{Run: "exit 5 # -m pytest", Detected: true}, 5, true, ""},
		{config.Check{Run: "exit 5 # -m pytest"}, 5, false, ""},
		{config.Check{Run: "exit 1 # -m pytest", Detected: true}, 1, false, ""},
	} {
		if r := run(t, t.TempDir(), tt.check); r.ExitCode != tt.code || r.Passed() != tt.pass || r.Output != tt.output || r.TimedOut != (tt.code < 0) {
			t.Errorf("%+v", r)
		}
	}
}

func TestRunErrors(t *testing.T) {
	dir, check := tree(t, files{"file": ""}), config.Check{Run: "true"}
	unwritable := Runner{Access: sandbox.Access{Workspace: dir}, Log: func(string) string { return filepath.Join(dir, "file", "log") }}
	if _, err := unwritable.Run(t.Context(), check, nil); err == nil {
		t.Error("an unwritable log is no error")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := runner(t, dir).Run(ctx, check, nil); !errors.Is(err, context.Canceled) || r.Passed() {
		t.Errorf("cancelled: %+v, %v", r, err)
	}
	if r := run(t, filepath.Join(dir, "gone"), check); r.Passed() || !strings.Contains(r.Output, "gone") {
		t.Errorf("missing folder: %+v", r)
	}
}

func TestLongOutputKeepsItsEndsAndFailures(t *testing.T) {
	r := run(t, t.TempDir(), config.Check{
		Run: `echo first; seq 9999; echo '--- FAIL: TestMiddle'; head -c 12000000 /dev/zero | tr '\0' x; echo; seq 9999; echo last`,
	})
	if !strings.HasPrefix(r.Output, "first\n") || !strings.HasSuffix(r.Output, "last\n") || !strings.Contains(r.Output, "TestMiddle") {
		t.Errorf("output: %s", r.Output)
	}
	log, err := os.ReadFile(r.Log)
	if text := string(log); err != nil || len(log) > logHead+logTail+50 || !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n") {
		t.Errorf("log of %d bytes, %v", len(log), err)
	}
}

func TestExcerptIsBounded(t *testing.T) {
	for _, line := range []string{"FAIL x", "FAIL " + strings.Repeat("予約", 900), strings.Repeat("a\xff", 999), ""} {
		for _, count := range []int{1, 5, 2285, 2286, 20_000} {
			e := &excerpt{}
			for range min(count, 1<<20/(len(line)+1)) {
				_, _ = fmt.Fprintln(e, line)
			}
			got := e.String()
			if len(got) > maxExcerpt || !utf8.ValidString(got) || len(line) < 10 && count*(len(line)+1) <= maxExcerpt && e.cut > 0 {
				t.Errorf("%d × %.10q: %d bytes, %d lines cut", count, line, len(got), e.cut)
			}
		}
	}
}
