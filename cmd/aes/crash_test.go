//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"aes/internal/run/journal"
)

// TestCrashAtEveryAppend kills aes before and after each record of a run, and
// requires that running it again ends where an undisturbed run does. Without
// AESTEST_LONG it takes the last record of each type, and kills after it only
// if it opens an act: after any other, the run stands between two steps.
func TestCrashAtEveryAppend(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	template := t.TempDir()
	u := newUser(t, self, template)
	u.startProject(scriptedAgent(t) + "review: {branch: [rules]}\n" + "forge: {kind: github}\n")
	u.git("clone", "--bare", "--template=", ".", filepath.Join(template, "app.git"))
	base := u.git("rev-parse", "main")

	clean := newCrashSite(t, self, template, t.TempDir())
	_, count, _ := strings.Cut(clean.finish(base).stderr, failpointReport)
	clean.wantMistakesCaught()
	records := ask[struct{ Events []journal.Record }](clean.user, "log", specName).Events
	failpoints, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || failpoints != 2*len(records) {
		t.Fatalf("the run passed %q failpoints, want two for each of its %d records", count, len(records))
	}
	for _, kind := range []journal.Type{journal.Probed, journal.Tested, journal.Replayed, journal.Ruled} {
		if !slices.ContainsFunc(records, func(r journal.Record) bool { return r.Type == kind }) {
			t.Errorf("the run has no %s record to crash at", kind)
		}
	}
	want := clean.result()
	if t.Failed() {
		return
	}

	for i := range failpoints {
		recurs := slices.ContainsFunc(records[i/2+1:], func(r journal.Record) bool { return r.Type == records[i/2].Type })
		betweenSteps := i%2 == 1 && !strings.HasSuffix(string(records[i/2].Type), "start")
		if (recurs || betweenSteps) && os.Getenv("AESTEST_LONG") == "" {
			continue
		}
		t.Run(fmt.Sprintf("%s %d %s", []string{"before", "after"}[i%2], i/2+1, records[i/2].Type), func(t *testing.T) {
			t.Parallel()
			site := newCrashSite(t, self, template, t.TempDir())
			site.crashAt(i+1, "run", specName, "-m", idea)
			site.finish(base)
			if got := site.result(); got != want {
				t.Errorf("the branch holds\n%s\nwant\n%s", got, want)
			}
		})
	}
}

// A crashSite is a copy of a project, with a forge of its own.
type crashSite struct {
	*user
	forge *fakeForge
}

func newCrashSite(t *testing.T, program, template, root string) crashSite {
	t.Helper()
	if err := os.CopyFS(root, os.DirFS(template)); err != nil {
		t.Fatal(err)
	}
	s := crashSite{newUser(t, program, root), startFakeForge(t, root)}
	s.env = append(s.env, "GH_ENTERPRISE_TOKEN=dummy", crashVariable+"=0")
	s.git("remote", "add", "origin", s.forge.remote)
	return s
}

// crashAt runs a command of aes, and requires that it is killed at the failpoint.
func (u *user) crashAt(failpoint int, args ...string) {
	u.Helper()
	doomed := *u
	doomed.env = slices.Clone(u.env)
	doomed.env = append(doomed.env, fmt.Sprint(crashVariable, "=", failpoint))
	out, err := doomed.try(u.program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
			return
		}
	}
	u.Fatalf("aes should have been killed, but ended with: %v\n%s", err, out.stderr)
}

func (s crashSite) finish(base string) output {
	s.Helper()
	out := s.aes("run", specName, "-m", idea)
	s.wantBuilt()
	s.wantPublished(base, s.forge.list())
	return out
}

// result describes the branch's commits and its final tree. spec.json holds the
// time of day, so its text stands in for its hash, with the times left out.
func (s crashSite) result() string {
	s.Helper()
	files := regexp.MustCompile(`\w+(\t.*/spec\.json)`).ReplaceAllString(s.git("ls-tree", "-r", branch), "$1")
	meta := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`).ReplaceAllString(s.git("show", branch+":"+specDir+"/spec.json"), "TIME")
	return strings.Join([]string{s.git("log", "--format=%s", "--name-status", "main.."+branch), files, meta}, "\n")
}
