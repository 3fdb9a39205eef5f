//go:build real && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// An exchange is one command of a page, and the output that the page shows for it.
type exchange struct{ command, shown string }

const exitCodeCommand = "echo $?"

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

// exchanges returns the commands in a page's console blocks.
func exchanges(t *testing.T, page string) []exchange {
	t.Helper()
	var all []exchange
	for _, block := range consoleBlock.FindAllStringSubmatch(readPage(t, page), -1) {
		if !strings.HasPrefix(block[1], "$ ") {
			t.Fatalf("a console block of %s does not begin with a command:\n%s", page, block[1])
		}
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				all = append(all, exchange{command: strings.TrimSpace(command)})
			} else {
				all[len(all)-1].shown += line
			}
		}
	}
	if len(all) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	return all
}

// varying is what differs between readers: a time of day, a duration, an id and the path to a home folder.
var varying = regexp.MustCompile(`\b\d\d:\d\d:\d\d\b|\b(\d+m)?\d+(\.\d+)?m?s\b|\b[0-9a-f]{6,8}\b|/\S*/home\b|/home/you\b`)

// shows reports whether a page's output is the real one. A line "..." stands for any number of lines.
func shows(shown, got string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(varying.ReplaceAllString(shown, "~")) {
		if line == "...\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(varying.ReplaceAllString(got, "~"))
}

func TestShows(t *testing.T) {
	for _, c := range []struct {
		shown, got string
		want       bool
	}{
		{"06:00:00 committed 36a2d93f in 2.6s\n", "23:59:01 committed 0badf00d in 1m3s\n", true},
		{"in /home/you/rooms\n", "in /tmp/x/home/rooms\n", true},
		{"in /home/you/rooms\n", "in /tmp/x/home/halls\n", false},
		{"a\n...\nd\n", "a\nb\nc\nd\n", true},
		{"a\nd\n", "a\nb\nd\n", false},
		{"...\nb\n...\na\n...\n", "a\nb\n", false},
		{"20 agent calls\n", "21 agent calls\n", false},
		{"", "a warning\n", false},
	} {
		if got := shows(c.shown, c.got); got != c.want {
			t.Errorf("shows(%q, %q) = %v", c.shown, c.got, got)
		}
	}
}

// TestTutorial types the tutorial into one shell. A command must succeed unless the page goes on to show its exit code.
func TestTutorial(t *testing.T) {
	t.Parallel()
	steps := exchanges(t, "tutorial.md")
	if !slices.Equal(steps, exchanges(t, "tutorial.ja.md")) {
		t.Error("the console blocks of tutorial.ja.md differ from those of tutorial.md")
	}
	if _, err := exec.LookPath("bwrap"); err != nil && runtime.GOOS == "linux" {
		testkit.Missing(t, "bwrap")
	}
	u := newUser(t, binary(t), t.TempDir())
	u.checkout = u.home
	u.shareGoCaches()
	u.env = append(u.env, "PATH="+filepath.Dir(u.program)+":"+os.Getenv("PATH"))

	const separator = "\n-- exit code "
	var script strings.Builder
	script.WriteString("exec 2>&1\n")
	for _, step := range steps {
		fmt.Fprintf(&script, "%s\ncode=$?; printf '%s%%d\\n' $code; (exit $code)\n", step.command, separator)
	}
	out, _ := u.try("sh", "-c", script.String()) // each command's exit code is in the output
	rest := out.stdout
	for i, step := range steps {
		var got, code string
		got, rest, _ = strings.Cut(rest, separator)
		code, rest, _ = strings.Cut(rest, "\n")
		codeIsShown := i+1 < len(steps) && steps[i+1].command == exitCodeCommand
		if code != "0" && !codeIsShown {
			t.Fatalf("$ %s\nended with the exit code %q:\n%s", step.command, code, got)
		}
		if !shows(step.shown, got) {
			t.Errorf("$ %s\nThe tutorial shows:\n%s\nIt printed:\n%s", step.command, step.shown, got)
		}
	}
}
