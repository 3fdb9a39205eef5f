package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"project": command("TASKS", project),
	"config":  command("KEY VALUE", setConfig),
	"exits":   command("CODE PROGRAM ...", exits),
	"json":    command("FIELD PATTERN", matchJSON),
	"capture": command("VARIABLE FIELD", capture),
	"calls":   command("COUNT PATTERN", calls),
	"await":   command("FILE", await),
	"signal":  command("SIGNAL NAME", signal),
	"ended":   command("NAME", ended),
	"append":  command("FILE LINE", appendLine),
	"utf8":    command("FILE", validUTF8),
}

// command checks a command's arguments against its usage.
func command(usage string, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		fixed, open := strings.CutSuffix(usage, " ...")
		if want := len(strings.Fields(fixed)); negated || len(args) < want || len(args) > want && !open {
			ts.Fatalf("takes %s, and no !", usage)
		}
		do(ts, args)
	}
}

// project commits a repository in $WORK/repo and enters it. Its check fails while
// a file named broken exists, and its spec "f" has that many tasks; with 0 there
// is no spec. A script's own files under repo/ take the place of the fixture's.
// It skips the tester, whom a script brings back with `config skip []`.
func project(ts *testscript.TestScript, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	files := map[string]string{
		"app.txt":  "the first line\nthe second line\n",
		"check.sh": "if [ -e broken ]; then cat broken; exit 1; fi\n",
		".aes/config.yaml": fmt.Sprintf("agents: {default: {command: [sh, %q]}}\nchecks: [{name: test, run: sh check.sh}]\nreview: {branch: [rules]}\nskip: [acceptance]\nsandbox: {writable: [%q]}\n",
			ts.Getenv("AGENT"), ts.Getenv("LOG")),
	}
	if count > 0 {
		requirements, tasks := "# Requirements\n", "# Tasks\n\n"
		for i := 1; i <= count; i++ {
			requirements += fmt.Sprintf("\n### Requirement %d: Part %[1]d\n\n#### Acceptance Criteria\n\n1. The app shall have part %[1]d.\n", i)
			tasks += fmt.Sprintf("- [ ] %d. Build part %[1]d\n  - _Requirements: %[1]d.1_\n", i)
		}
		files[".kiro/specs/f/requirements.md"], files[".kiro/specs/f/tasks.md"] = requirements, tasks
		files[".kiro/specs/f/design.md"] = "# Design\n\nEach part is a file.\n"
	}
	repo := filepath.Join(ts.Getenv("WORK"), "repo")
	for name, content := range files {
		name = filepath.Join(repo, name)
		if _, err := os.Stat(name); err != nil {
			ts.Check(os.MkdirAll(filepath.Dir(name), 0o777))
			ts.Check(os.WriteFile(name, []byte(content), 0o666))
		}
	}
	ts.Check(ts.Chdir(repo))
	ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -qm Start"))
}

// setConfig sets a top-level key of the checkout's config, or removes it if the value is empty.
func setConfig(ts *testscript.TestScript, args []string) {
	const name = ".aes/config.yaml"
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(ts.ReadFile(name))), func(line string) bool { return strings.HasPrefix(line, args[0]+":") })
	if args[1] != "" {
		lines = append(lines, args[0]+": "+args[1]+"\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(strings.Join(lines, "")), 0o666))
}

func appendLine(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+args[1]+"\n"), 0o666))
}

func validUTF8(ts *testscript.TestScript, args []string) {
	if !utf8.ValidString(ts.ReadFile(args[0])) {
		ts.Fatalf("%s is not valid UTF-8", args[0])
	}
}

// exits runs a program, which must end with the given code.
func exits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// field returns a field, such as tasks.0.id, of the JSON on the last stdout: a
// string as it is, and anything else as JSON.
func field(ts *testscript.TestScript, path string) string {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else if json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			ts.Fatalf("stdout has no JSON field %s", path)
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // only a string has quotes to take off
	return text
}

// matchJSON requires a regular expression to match the whole of a field.
func matchJSON(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?s)^(?:" + args[1] + ")$")
	ts.Check(err)
	if got := field(ts, args[0]); !pattern.MatchString(got) {
		ts.Fatalf("%s is %q, want %q", args[0], got, args[1])
	}
}

// capture puts a JSON field in a variable.
func capture(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], field(ts, args[1])) }

// calls counts the agent's calls so far whose "role phase tasks" matches a regular expression.
func calls(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)^.*(?:" + args[1] + ").*$")
	ts.Check(err)
	log, _ := os.ReadFile(filepath.Join(ts.Getenv("LOG"), "calls")) // no file, no calls
	if got := len(pattern.FindAll(log, -1)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("%d such calls, want %s, in:\n%s", got, args[0], log)
	}
}

// await waits for a file to have content.
func await(ts *testscript.TestScript, args []string) {
	eventually(ts, args[0]+" was never written", func() bool {
		info, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil && info.Size() > 0
	})
}

// pid returns the process id that a script wrote to $LOG/<name>.pid.
func pid(ts *testscript.TestScript, name string) string {
	return strings.TrimSpace(ts.ReadFile(filepath.Join(ts.Getenv("LOG"), name+".pid")))
}

// signal sends a signal, such as HUP, to the process in $LOG/<name>.pid.
func signal(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("sh", "-c", "kill -s "+args[0]+" "+pid(ts, args[1])))
}

// ended waits for the end of the process in $LOG/<name>.pid. A container may
// have nothing that reaps orphans, so a zombie counts as ended.
func ended(ts *testscript.TestScript, args []string) {
	id := pid(ts, args[0])
	eventually(ts, args[0]+" is still running", func() bool {
		stat, _ := os.ReadFile("/proc/" + id + "/stat")
		return strings.Contains(string(stat), ") Z ") || ts.Exec("sh", "-c", "kill -0 "+id+" 2>/dev/null") != nil
	})
}

func eventually(ts *testscript.TestScript, failure string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s", failure)
		}
	}
}
