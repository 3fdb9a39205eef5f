//go:build unix

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aes/internal/testkit"
)

// worktree adds and opens a worktree at the fixture's head.
func (f fixture) worktree() (*Worktree, fixture) {
	f.t.Helper()
	f.run("branch", "work")
	dir := filepath.Join(f.t.TempDir(), "work")
	gitDir, err := f.Worktrees().Add(f.t.Context(), dir, "work")
	f.must(err)
	w, err := f.Worktrees().OpenNew(f.t.Context(), dir, gitDir, "work")
	f.must(err)
	f.t.Cleanup(w.Close)
	return w, fixture{w.Repo, f.t}
}

func (f fixture) holds(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(filepath.Join(f.Dir, name)); string(got) != want {
		f.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (f fixture) lacks(name string) {
	f.t.Helper()
	if _, err := os.Lstat(filepath.Join(f.Dir, name)); !os.IsNotExist(err) {
		f.t.Errorf("%s exists (%v)", name, err)
	}
}

func TestWorktreeOfSparseCheckoutIsWhole(t *testing.T) {
	for _, patterns := range []string{"--cone in", "--cone --sparse-index in", "--no-cone /in/"} {
		t.Run(patterns, func(t *testing.T) {
			f := newFixture(t)
			f.write("in/a", "a")
			f.write("out/deep/b", "b")
			f.commit()
			f.run(append([]string{"sparse-checkout", "set"}, strings.Fields(patterns)...)...)
			w, work := f.worktree()
			work.holds("out/deep/b", "b")
			work.write("new/c", "c")
			tree, err := w.Snapshot(t.Context())
			f.must(err)
			if got := f.run("ls-tree", "-r", "--name-only", tree); got != "in/a\nnew/c\nout/deep/b" {
				t.Errorf("the snapshot holds %q", got)
			}
			f.lacks("out")
			omitted, err := f.Omitted(t.Context())
			if f.must(err); !omitted.Has("out/deep/b") || omitted.Has("in/a") {
				t.Errorf("omitted: %v", omitted)
			}
			f.write("new/c", "c")
			if own, err := f.WorkingTree(t.Context()); own != tree {
				t.Errorf("the checkout's tree is %s (%v), want %s", own, err, tree)
			}
		})
	}
}

func TestWorktreeAppliesFilters(t *testing.T) {
	for filter, tool := range map[string]struct{ program, setup, stored string }{
		"lfs":       {"git-lfs", "lfs install --local --skip-repo", "version https://git-lfs"},
		"git-crypt": {"git-crypt", "crypt init", "\x00GITCRYPT"},
	} {
		t.Run(filter, func(t *testing.T) {
			if _, err := exec.LookPath(tool.program); err != nil {
				testkit.Missing(t, tool.program)
			}
			f := newFixture(t)
			f.run(strings.Fields(tool.setup)...)
			f.write(".gitattributes", "*.dat filter="+filter+"\n")
			f.write("old.dat", "old")
			f.commit()
			w, work := f.worktree()
			work.holds("old.dat", "old")
			work.write("new.dat", "new")
			tree, err := w.Snapshot(t.Context())
			f.must(err)
			if data, err := f.Tree(tree).Read("new.dat"); !strings.HasPrefix(string(data), tool.stored) {
				t.Errorf("new.dat is stored as %q (%v)", data, err)
			}
			f.must(f.Worktrees().Remove(t.Context(), w.Dir))
			f.must(os.Remove(filepath.Join(f.Dir, "old.dat")))
			f.run("checkout", "old.dat") // the checkout keeps its keys and objects
			f.holds("old.dat", "old")
		})
	}
}

// rerunAsNobody runs the calling test in a process to which permissions apply.
func rerunAsNobody(t *testing.T) {
	t.Helper()
	const nobody = 65534
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Skip("needs Linux, or a user who is not root")
	}
	defer self.Close()
	cmd := exec.CommandContext(t.Context(), "/proc/self/fd/3", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"PATH=" + os.Getenv("PATH")}, []*os.File{self}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil {
		t.Skipf("cannot become another user: %v", err)
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestLockedFilesStopNothing(t *testing.T) {
	if os.Geteuid() == 0 {
		rerunAsNobody(t)
		return
	}
	f := newFixture(t)
	f.write("kept/a", "a")
	f.commit()
	w, work := f.worktree()
	ctx, base := t.Context(), f.run("rev-parse", "HEAD^{tree}")
	leaveLocked := func() {
		for _, name := range []string{"kept/a", "unreadable", "closed/b", "readonly/c"} {
			work.write(name, "changed")
		}
		for name, mode := range map[string]os.FileMode{"kept": 0o500, "unreadable": 0, "closed": 0, "readonly": 0o500} {
			f.must(os.Chmod(filepath.Join(w.Dir, name), mode))
		}
	}
	for _, undo := range []func() error{
		func() error { return w.Restore(ctx, base) },
		func() error {
			return w.RestorePaths(ctx, base, []string{"kept/a", "unreadable", "closed/b", "readonly/c"})
		},
	} {
		leaveLocked()
		tree, err := w.Snapshot(ctx)
		f.must(err)
		if got := f.run("ls-tree", "-r", "--name-only", tree); got != "closed/b\nkept/a\nreadonly/c\nunreadable" {
			t.Errorf("the snapshot holds %q", got)
		}
		f.must(os.Chmod(filepath.Join(w.Dir, "readonly"), 0o500))
		f.must(undo())
		work.holds("kept/a", "a")
		work.lacks("readonly")
	}
	leaveLocked()
	f.must(f.Worktrees().Remove(ctx, w.Dir))
	work.lacks(".")
}

func TestSnapshotsSeeEveryEditUnderIgnoreStat(t *testing.T) {
	f := newFixture(t)
	f.write("old", "first")
	f.commit()
	f.run("config", "core.ignoreStat", "true")
	w, work := f.worktree()
	for _, content := range []string{"second", "the third"} {
		work.write("old", content)
		work.write("new", content)
		tree, err := w.Snapshot(t.Context())
		f.must(err)
		for _, name := range []string{"old", "new"} {
			if got, _ := f.Tree(tree).Read(name); string(got) != content {
				t.Errorf("the snapshot's %s holds %q, want %q", name, got, content)
			}
		}
	}
}
