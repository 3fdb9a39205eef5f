//go:build real

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"aes/internal/run/journal"
)

// TestFullDisk fills a real file system at points all through a run, and requires
// that once there is room again the run ends as an undisturbed one does, with no
// attempt used up by the disk.
func TestFullDisk(t *testing.T) {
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
	clean.finish(base)
	want, records := clean.result(), ask[struct{ Events []journal.Record }](clean.user, "log", specName).Events

	var tried []journal.Type
	for i, record := range records {
		// One of each type in a task group, and the worktree's making.
		if slices.Contains(tried, record.Type) || record.Unit != "task 1" && record.Type != journal.Begin {
			continue
		}
		tried = append(tried, record.Type)
		t.Run(fmt.Sprintf("after %d %s", i+1, record.Type), func(t *testing.T) {
			t.Parallel()
			disk := t.TempDir()
			if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=8m"); err != nil {
				t.Fatalf("mounting a small file system needs root: %v", err)
			}
			t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
			site, filler := newCrashSite(t, self, template, disk), filepath.Join(disk, "filler")
			full := *site.user
			full.env = append(slices.Clone(site.env), fmt.Sprint(crashVariable, "=", 2*i+2), fillVariable+"="+filler)
			if out, err := full.try(self, "run", specName, "-m", idea); err == nil {
				t.Fatalf("the run ended well on a full disk:\n%s", out.stderr)
			}
			if err := os.Remove(filler); err != nil {
				t.Fatal(err)
			}
			site.finish(base)
			if log := site.aes("log", specName).stdout; strings.Contains(log, "attempt 3 of") || strings.Contains(log, "call failed") {
				t.Errorf("the full disk used up an attempt:\n%s", log)
			}
			if got := site.result(); got != want {
				t.Errorf("the branch holds\n%s\nwant\n%s", got, want)
			}
		})
	}
}
