//go:build unix

package probe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/project"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRunner returns a runner for a real repository that holds app.txt, app_test.go and src/lib.txt, with its tree.
func newRunner(t *testing.T, setup string) (*Runner, cleancopy.Subject) {
	t.Helper()
	for name, value := range map[string]string{"HOME": t.TempDir(), "XDG_STATE_HOME": t.TempDir(), "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		t.Setenv(name, value)
	}
	start := exec.Command("sh", "-c", "git init -q && mkdir src && echo one | tee app.txt app_test.go src/lib.txt && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm Start")
	start.Dir = t.TempDir()
	must(t, start.Run())
	p, err := project.Open(t.Context(), start.Dir)
	must(t, err)
	t.Cleanup(p.Close)
	head, err := p.Repo.Commit("HEAD")
	must(t, err)
	cfg := config.Default()
	cfg.Setup = setup
	logs := t.TempDir()
	count := 0
	runner := NewRunner(cleancopy.Options{Project: p, Name: "f", Planner: cleancopy.NewPlanner(p.Repo, cfg), Log: func(string) string {
		count++
		return filepath.Join(logs, fmt.Sprint(count, ".log"))
	}})
	t.Cleanup(runner.Close)
	return runner, cleancopy.Subject{Tree: head.Tree}
}

func TestRunTellsTheFaultFromOtherFailures(t *testing.T) {
	runner, subject := newRunner(t, "echo ready >installed")
	script := map[string]string{"./t/probe.sh": "#!/bin/sh\ngrep -q two app.txt || { echo 'NOT TWO'; exit 1; }\n"}
	for _, tc := range []struct {
		probe Probe
		want  Outcome
	}{
		{Probe{Files: script, Run: "t/probe.sh", Shows: "NOT TWO"}, ShowsFault},
		{Probe{Files: script, Run: "t/probe.sh", Shows: "OTHER"}, Broken},
		{Probe{Run: "echo two >app.txt; echo NOT TWO", Shows: "NOT TWO"}, Passes},
		{Probe{Run: "grep one app.txt && grep ready installed && test ! -e t", Shows: "x"}, Passes},
		{Probe{Files: map[string]string{"../out": ""}, Run: "true", Shows: "x"}, Broken},
	} {
		got, err := runner.Run(t.Context(), subject, tc.probe)
		if err != nil || got.Outcome != tc.want || (got.Why != "") != (tc.want == Broken) {
			t.Errorf("%+v gave %+v, %v", tc.probe, got, err)
		}
	}
	tree := runner.opts.Project.Repo.Tree(subject.Tree)
	for name, admitted := range map[string]bool{"app.txt": false, "./app.txt": false, "app.txt/a_test.go": false, "app_test.go": true, "new.txt": true, "src/new/a.txt": true} {
		err := Admit(Probe{Files: map[string]string{name: ""}, Run: "true", Shows: "x"}, tree)
		if (err == nil) != admitted {
			t.Errorf("a probe with the file %s: %v", name, err)
		}
	}
}

func TestRunGivesAPortKeepsPicturesAndEndsServers(t *testing.T) {
	runner, subject := newRunner(t, "")
	command := `sleep 600 & echo $PORT $!; cd "$AES_SCREENSHOTS"; printf '\211PNG\r\n\032\n' >page.png; ln -s page.png link.png; echo '<svg>' >text.png`
	got, err := runner.Run(t.Context(), subject, Probe{Run: command, Shows: "x"})
	must(t, err)
	port, server, _ := strings.Cut(strings.TrimSpace(got.Output), " ")
	number, _ := strconv.Atoi(port)
	if got.Outcome != Passes || number < 1024 || len(got.Screenshots) != 1 {
		t.Fatalf("got %+v", got)
	}
	_, err = os.Stat(got.Screenshots[0])
	must(t, err)
	state, _ := exec.Command("ps", "-o", "stat=", "-p", server).Output()
	if len(state) > 0 && state[0] != 'Z' {
		t.Errorf("the server is still in the state %s", state)
	}
}

func TestRunKeepsNoPictureFromAnotherFolder(t *testing.T) {
	runner, subject := newRunner(t, "")
	private := t.TempDir()
	must(t, os.WriteFile(filepath.Join(private, "photo.png"), []byte("\x89PNG\r\n\x1a\n"), 0o600))
	command := fmt.Sprintf(`rmdir "$AES_SCREENSHOTS" && ln -s %q "$AES_SCREENSHOTS"`, private)
	got, err := runner.Run(t.Context(), subject, Probe{Run: command, Shows: "x"})
	if err != nil || got.Outcome != Passes || len(got.Screenshots) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWorkspaceIsApartFromTheProbesCopy(t *testing.T) {
	runner, subject := newRunner(t, "echo ready >installed")
	workspace, err := runner.Workspace(t.Context(), subject)
	must(t, err)
	if _, err := os.Stat(filepath.Join(workspace.Dir, ".git")); err == nil {
		t.Error("the workspace has a git folder")
	}
	must(t, os.Remove(filepath.Join(workspace.Dir, "installed")))
	got, err := runner.Run(t.Context(), subject, Probe{Run: "grep ready installed", Shows: "x"})
	if err != nil || got.Outcome != Passes {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFailedSetUpProvesNothing(t *testing.T) {
	runner, subject := newRunner(t, "echo FAULT; false")
	got, err := runner.Run(t.Context(), subject, Probe{Run: "true", Shows: "FAULT"})
	if err != nil || got.Outcome != Broken || !strings.HasPrefix(got.Why, "set-up failed") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestValidate(t *testing.T) {
	for _, name := range []string{"", ".", "/etc/x", "../x", "a/../x", "a//b", ".git/config", "a/.GIT./x", `a\b`, "c:x", "a\nb", "ok/inside"} {
		if Validate(Probe{Files: map[string]string{name: "", "ok": ""}, Run: "true", Shows: "x"}) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
	for _, p := range []Probe{{Shows: "x"}, {Run: "true", Shows: " "}, {Run: strings.Repeat("x", maxBytes), Shows: "x"}} {
		if Validate(p) == nil {
			t.Errorf("%.60v is accepted", p)
		}
	}
	must(t, Validate(Probe{Files: map[string]string{"./試験/a b.py": ""}, Run: "true", Shows: "x"}))
}

func TestShowsFault(t *testing.T) {
	p := Probe{Files: map[string]string{"p.py": "    assert f() == 1, 'NOT A NUMBER'\n"}, Shows: "NOT A NUMBER"}
	for output, want := range map[string]bool{
		"AssertionError: NOT A NUMBER":                                        true,
		"\x1b[31mNOT\x1b[0m  A\r\nNUMBER":                                     true,
		">  assert f() == 1, 'NOT A NUMBER'\nE  NameError: f":                 false,
		">  assert f() == 1, 'NOT A NUMBER'\nE  AssertionError: NOT A NUMBER": true,
		"not a number": false,
	} {
		if showsFault(p, strings.NewReader(output)) != want {
			t.Errorf("%q: want %t", output, want)
		}
	}
}

func TestRefusal(t *testing.T) {
	for _, tc := range []struct {
		mode                    string
		confined, foreign, runs bool
	}{
		{"auto", true, false, true},
		{"auto", false, false, false},
		{"auto", true, true, false},
		{"always", false, true, true},
		{"never", true, false, false},
	} {
		if (Refusal(tc.mode, tc.confined, tc.foreign) == "") != tc.runs {
			t.Errorf("%+v", tc)
		}
	}
}
