// Package probe settles an agent's claim about code by running the small test that the agent wrote for it.
//
// A probe runs confined, in a clean copy of its own. It passes, shows the fault, or is broken and proves nothing.
package probe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// Probe is files to lay over a tree, a command to run there, and the text that shows the fault.
type Probe = finding.Probe

// Outcome is what a probe's run proves.
type Outcome string

// The outcomes.
const (
	Passes     Outcome = "passes"      // it exited with 0
	ShowsFault Outcome = "shows-fault" // it failed, and printed the text that it names
	Broken     Outcome = "broken"      // it could not run, or failed in another way
)

// Result is one run of a probe.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Why says what is wrong with a broken probe.
	Why string `json:"why,omitempty"`
	// Output is the start and the end of what it printed, without secrets or terminal codes.
	Output string `json:"output,omitempty"`
	// Log is the file that holds all of the output.
	Log string `json:"log,omitempty"`
	// Screenshots are the paths of the pictures that it saved, beside Log.
	Screenshots []string `json:"screenshots,omitempty"`
	Seconds     float64  `json:"seconds,omitempty"`
}

// The most that one probe may hold.
const (
	maxFiles = 20
	maxBytes = 128 << 10
)

// Validate returns why a probe cannot be run, or nil.
func Validate(p Probe) error {
	size := len(p.Run) + len(p.Shows)
	names := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		if !isPlainPath(cleanPath(name)) {
			return fmt.Errorf("its file %.80q is not a plain path inside the repository", name)
		}
		size += len(name) + len(p.Files[name])
		names[cleanPath(name)] = true
	}
	for name := range names {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if names[dir] {
				return fmt.Errorf("it has %.80q both as a file and as a folder", dir)
			}
		}
	}
	switch {
	case strings.TrimSpace(p.Run) == "" || strings.ContainsRune(p.Run, 0):
		return errors.New("it has no command to run")
	case strings.TrimSpace(p.Shows) == "":
		return errors.New("it does not say which text shows the fault")
	case len(p.Files) > maxFiles || size > maxBytes:
		return fmt.Errorf("it is over %d files or %d KB", maxFiles, maxBytes>>10)
	}
	return nil
}

// Admit is [Validate] for a probe that an agent has just written for a tree. It also refuses
// one that replaces anything there but a test, since that would try other code than the tree's.
func Admit(p Probe, tree git.Tree) error {
	if err := Validate(p); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		old, found := replaced(tree, cleanPath(name))
		if found && !paths.IsTest(old) {
			return fmt.Errorf("it replaces %.80q, which is part of the code to try", old)
		}
	}
	return nil
}

// replaced returns what a new file takes the place of: the entry at its path, or a file where it needs a folder.
func replaced(tree git.Tree, name string) (string, bool) {
	for at := name; at != "."; at = path.Dir(at) {
		if _, err := tree.Find(at); err == nil {
			files, folders, _ := tree.Dir(at) // only a folder has any
			return at, at == name || len(files)+len(folders) == 0
		}
	}
	return "", false
}

func cleanPath(name string) string { return strings.TrimPrefix(name, "./") }

// isPlainPath reports whether a path stays in the repository and out of git's own folder, on every system.
func isPlainPath(name string) bool {
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `\:`) || text.Line(name, 0) != name {
		return false
	}
	return !slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
		return strings.TrimRight(part, ". ") == ".git" || part == "git~1"
	})
}

// maxOutputLine is the longest line of output that is searched, in bytes.
const maxOutputLine = 1 << 20

// showsFault reports whether a failed probe's output holds its text. A line that only quotes
// the probe's own source does not count: tracebacks and compilers print those for any mistake.
func showsFault(p Probe, output io.Reader) bool {
	want := oneSpace(p.Shows)
	var quoted []string
	for _, source := range append(slices.Collect(maps.Values(p.Files)), p.Run) {
		for line := range strings.Lines(source) {
			line = oneSpace(line)
			if strings.Contains(line, want) && line != want && strings.ContainsAny(line, "\"'`") {
				quoted = append(quoted, line)
			}
		}
	}
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxOutputLine)
	recent := "" // the end of the output so far, since the text may span lines
	for lines.Scan() {
		line := oneSpace(text.Terminal(lines.Text()))
		if line == "" || slices.ContainsFunc(quoted, func(source string) bool { return strings.Contains(line, source) }) {
			continue
		}
		recent = recent[max(0, len(recent)-len(want)):] + " " + line
		if strings.Contains(recent, want) {
			return true
		}
	}
	return false
}

// oneSpace trims a text, and turns each run of white space in it into one space.
func oneSpace(s string) string { return strings.Join(strings.Fields(s), " ") }

// Refusal returns why an agent's probes may not run, or "". mode is the setting review.probes,
// confined says that a sandbox works, and foreign that the change is someone else's.
func Refusal(mode string, confined, foreign bool) string {
	switch {
	case mode == "always":
		return ""
	case mode == "never":
		return "review.probes is never"
	case foreign:
		return "the change is someone else's, and review.probes is not always"
	case !confined:
		return "there is no sandbox, and review.probes is not always"
	}
	return ""
}
