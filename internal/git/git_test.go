package git

import (
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// fixture is a real repository with one empty commit, out of reach of the user's settings.
type fixture struct {
	*Repo
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		testkit.Missing(t, "git")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	f := fixture{&Repo{Dir: t.TempDir()}, t}
	f.run("init", "--initial-branch=main")
	f.run("config", "user.name", "test")
	f.run("config", "user.email", "test@example.com")
	f.commit()
	repo, err := Open(t.Context(), f.Dir)
	f.must(err)
	t.Cleanup(repo.Close)
	return fixture{repo, t}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) run(args ...string) string {
	f.t.Helper()
	out, err := command{dir: f.Dir}.text(f.t.Context(), args...)
	f.must(err)
	return out
}

func (f fixture) write(name, content string) {
	f.t.Helper()
	name = filepath.Join(f.Dir, name)
	f.must(os.MkdirAll(filepath.Dir(name), 0o777))
	f.must(os.WriteFile(name, []byte(content), 0o666))
}

func (f fixture) commit() string {
	f.t.Helper()
	f.run("add", "--all")
	f.run("commit", "--allow-empty", "--message=change")
	return f.run("rev-parse", "HEAD")
}

func TestContains(t *testing.T) {
	f := newFixture(t)
	start := f.run("rev-parse", "HEAD")
	f.run("switch", "--create", "work")
	f.write("a", "one\n")
	first := f.commit()
	f.write("b", "two\n")
	work := f.commit()
	f.write("c", "late\n")
	late := f.commit()
	f.run("switch", "--detach", start)
	f.write("a", "other\n")
	conflicting := f.commit()
	f.run("switch", "main")
	f.run("merge", "--squash", work)
	f.write("d", "unrelated\n")
	squashed := f.commit()
	for name, tc := range map[string]struct {
		tip, commit string
		want        bool
	}{
		"merged": {work, first, true}, "not merged": {start, work, false}, "conflicting": {conflicting, work, false},
		"squashed": {squashed, work, true}, "work after the squash": {squashed, late, false},
	} {
		if got, err := f.Merges().Contains(t.Context(), tc.tip, tc.commit); got != tc.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestSnapshotHoldsTheFilesOfNestedRepositories(t *testing.T) {
	for name, committed := range map[string]bool{"with commits": true, "without commits": false} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			f.write(".gitignore", "*.log\n")
			f.commit()
			f.run("branch", "work")
			dir := filepath.Join(t.TempDir(), "work")
			gitDir, err := f.Worktrees().Add(ctx, dir, "work")
			f.must(err)
			w, err := f.Worktrees().Open(ctx, dir, gitDir, "work", []string{"my [1].env"})
			f.must(err)
			defer w.Close()
			f.must(w.Write(ctx, "spec.log", []byte("ignored, but written by aes")))
			in := fixture{w.Repo, t}
			for _, name := range []string{"app/a", "app/lib/b", "debug.log", "my [1].env", "node_modules/x"} {
				in.write(name, name)
			}
			want := ".gitignore app/a app/lib/b spec.log"
			if os.Symlink(f.Dir, filepath.Join(dir, "to-checkout")) == nil { // Windows may allow none
				want += " to-checkout"
			}
			for _, nested := range []string{"app/lib", "app"} {
				in.run("init", nested)
				if committed {
					in.run("-C", nested, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=start")
				}
			}
			tree, err := w.Snapshot(ctx)
			f.must(err)
			list, err := f.Tree(tree).List()
			f.must(err)
			if got := strings.Join(list.Paths(), " "); got != want {
				t.Errorf("the snapshot holds %q, want %q", got, want)
			}
			if kept, _ := filepath.Glob(filepath.Join(gitDir, "nested-*", "HEAD")); len(kept) != 2 {
				t.Errorf("%d of 2 nested histories were kept", len(kept))
			}
			if staged := in.run("diff", "--cached", "--name-only"); staged != "" {
				t.Errorf("the real index gained %q", staged)
			}
		})
	}
}

// A snapshot's tree is reused only while git has seen nothing change.
func TestSnapshotSeesEveryKindOfChange(t *testing.T) {
	f := newFixture(t)
	index, err := f.NewIndex(t.Context(), nil)
	f.must(err)
	defer index.Close()
	name, last := filepath.Join(f.Dir, "a"), ""
	for _, step := range []struct {
		what    string
		do      func() error
		changes bool
	}{
		{"a new file", func() error { return os.WriteFile(name, []byte("1"), 0o644) }, true},
		{"the same content", func() error { return os.WriteFile(name, []byte("1"), 0o644) }, false},
		{"other content of that size", func() error { return os.WriteFile(name, []byte("2"), 0o644) }, true},
		{"a rename", func() error { return os.Rename(name, name+"b") }, true},
		{"the index alone", func() error {
			return errors.Join(os.Remove(name+"b"), index.git().run(t.Context(), "update-index", "--remove", "ab"))
		}, true},
		{"nothing", func() error { return nil }, false},
	} {
		f.must(step.do())
		tree, err := index.Snapshot(t.Context())
		f.must(err)
		if (tree != last) != step.changes {
			t.Errorf("after %s, the tree went from %s to %s", step.what, last, tree)
		}
		last = tree
	}
}

func TestCopyEachPassesNoHalfFileForWhole(t *testing.T) {
	f := newFixture(t)
	content := make([]byte, 1<<20)
	_, _ = rand.Read(content)
	f.write("a", string(content))
	id := f.run("hash-object", "-w", "a")
	object := filepath.Join(f.CommonDir, "objects", id[:2], id[2:])
	f.must(errors.Join(os.Chmod(object, 0o600), os.Truncate(object, 1<<19))) // git dies halfway through it
	err := f.Objects().CopyEach([]Entry{{ID: id}}, func(_ Entry, body io.Reader) error {
		n, err := io.Copy(io.Discard, body)
		if err == nil {
			t.Errorf("%d of %d bytes were read as the whole file", n, len(content))
		}
		return err
	})
	if err == nil {
		t.Error("no error")
	}
}
