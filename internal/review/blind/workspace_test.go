package blind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"aes/internal/git"
	"aes/internal/testkit"
)

// committed makes a repository of a folder, and returns it with its tree.
func committed(t *testing.T, dir string) (*git.Repo, string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		testkit.Missing(t, "git")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	if err := git.Init(t.Context(), dir, "start", map[string]string{"user.name": "test", "user.email": "test@example.com", "core.excludesFile": os.DevNull}); err != nil {
		t.Fatal(err)
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	head, err := repo.Commit("HEAD")
	if err != nil {
		t.Fatal(err)
	}
	return repo, head.Tree
}

func TestAWorkspaceFollowsAnyTrees(t *testing.T) {
	project := t.TempDir()
	for _, content := range []string{"", "long", "x"} {
		if err := os.WriteFile(filepath.Join(project, "f"+content), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	repo, tree := committed(t, project)
	blobs, _ := repo.Tree(tree).Files()
	w := &workspace{dir: filepath.Join(t.TempDir(), Shared)}
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"a", "a.b", "a/b", "a/b/c", "a/d", "e", "f/g"}
	held := map[string]git.Entry{}
	var last []git.Entry
	for step := range 300 {
		name, blob := names[random.IntN(len(names))], blobs[random.IntN(len(blobs))]
		maps.DeleteFunc(held, func(old string, _ git.Entry) bool {
			return strings.HasPrefix(old+"/", name+"/") || strings.HasPrefix(name, old+"/")
		})
		switch random.IntN(10) {
		case 0:
			_ = os.RemoveAll(w.dir)
		case 1:
		case 3:
			if os.WriteFile(filepath.Join(w.dir, "stray"), nil, 0o600) == nil {
				_ = os.Chtimes(w.dir, time.Time{}, time.Unix(int64(step), 0)) // the clock may not have ticked
			}
		case 4:
			half := []git.Entry{{Path: "e", Mode: blob.Mode, ID: blob.ID}, {Path: "z", Mode: blob.Mode, ID: strings.Repeat("0", len(blob.ID))}}
			if w.sync(t.Context(), repo, half, nil) == nil {
				t.Fatal("a missing blob was copied")
			}
		case 2:
			blob.Mode = git.ModeExecutable
			fallthrough
		default:
			held[name] = blob
		}
		var files []git.Entry
		want, got := map[string]string{}, map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(held)) {
			file := held[name]
			want[name] = fmt.Sprint(file.Path[1:], file.Mode == git.ModeExecutable && runtime.GOOS != "windows")
			file.Path = name
			files = append(files, file)
		}
		if random.IntN(2) == 0 {
			w.prefill(t.Context(), repo, last)
		}
		last = files
		err := errors.Join(w.sync(t.Context(), repo, files, nil), fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				data, _ := os.ReadFile(filepath.Join(w.dir, name))
				info, _ := entry.Info()
				got[name] = fmt.Sprint(string(data), info.Mode()&0o100 != 0)
			} else if inside, _ := os.ReadDir(filepath.Join(w.dir, name)); name != "." && len(inside) == 0 {
				got[name] = "an empty folder"
			}
			return err
		}))
		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("after step %d the workspace holds %q, want %q: %v", step, got, want, err)
		}
	}
}

func TestBlindWorkspace(t *testing.T) {
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	write := func(dir, name, content string) error {
		name = filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666))
	}
	project, dir := t.TempDir(), filepath.Join(t.TempDir(), Shared)
	want := map[string]string{"a.go": "aaa", "b.go": "b", "c.go": "c", "src/予約.go": "d", "notes.go": "e"}
	for name, content := range want {
		must(write(project, name, content))
	}
	for _, name := range []string{"notes/deep/why.md", "src/plan.log", ".aes/evals/case"} {
		must(write(project, name, "hidden"))
	}
	if os.Symlink("notes", filepath.Join(project, "link")) == nil { // Windows may allow none
		want["link"] = "notes"
	}
	repo, tree := committed(t, project)

	// A new set of copies each time, as after a restart.
	check := func(when string, hide ...string) {
		t.Helper()
		copies := &Copies{repo: repo, dir: filepath.Dir(dir), lock: flock.New(dir + ".lock"), workspaces: map[string]*workspace{}}
		defer copies.Close()
		_, err := copies.Tree(t.Context(), tree, append(hide, "./notes/", "**/*.log"))
		got := map[string]string{}
		must(err, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == "." || name == "src" {
				return err
			}
			got[name] = "not a plain file"
			if entry.Type().IsRegular() {
				data, err := os.ReadFile(filepath.Join(dir, name))
				got[name] = string(data)
				return err
			}
			return nil
		}))
		if !maps.Equal(got, want) {
			t.Errorf("%s the workspace holds %q, want %q", when, got, want)
		}
	}
	check("at first")
	must(
		write(dir, "a.go", "bbb"), os.Chtimes(filepath.Join(dir, "a.go"), time.Time{}, time.Now().Add(time.Minute)),
		os.Remove(filepath.Join(dir, "b.go")),
		os.Remove(filepath.Join(dir, "c.go")), write(dir, "c.go/inside", ""),
		os.RemoveAll(filepath.Join(dir, "src")), write(dir, "src", "a file"),
		write(dir, "notes/mine", ""), write(dir, ".git/HEAD", ""),
	)
	check("after meddling")
	delete(want, "a.go")
	check("with more hidden", "a.go")
}

func TestAPrefilledCopyHoldsOnlyWhatIsAskedNext(t *testing.T) {
	project := t.TempDir()
	for _, name := range []string{"a", "key", "notes"} {
		if err := os.WriteFile(filepath.Join(project, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	repo, tree := committed(t, project)
	key, _ := repo.Tree(tree).Find("key")
	copies := &Copies{repo: repo, dir: t.TempDir(), lock: flock.New(filepath.Join(t.TempDir(), "lock")), workspaces: map[string]*workspace{}}
	defer copies.Close()
	contents := Contents{Tree: tree, Hidden: func(name string) bool { return name == "notes" }, Redacted: map[string]string{key.ID: "none"}}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, step := range []struct {
		name    string
		prefill context.Context
	}{{"a cancelled prefill", cancelled}, {"a prefill", t.Context()}, {"no prefill", nil}} {
		if step.prefill != nil {
			copies.Prefill(step.prefill, tree, nil)
		}
		dir, err := copies.Hold(t.Context(), Shared, contents)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			got[entry.Name()] = string(data)
		}
		if want := map[string]string{"a": "a", "key": "none"}; !maps.Equal(got, want) {
			t.Errorf("after %s the copy holds %q, want %q", step.name, got, want)
		}
		for _, name := range []string{"a", "planted"} { // as a reviewer might
			if err := os.WriteFile(filepath.Join(dir, name), []byte("meddled"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestEarlierVersionsAreAsBlindAsTheTree(t *testing.T) {
	project := t.TempDir()
	if err := os.Mkdir(filepath.Join(project, BeforeDir), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "key", "notes", BeforeDir + "planted"} {
		if err := os.WriteFile(filepath.Join(project, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	repo, tree := committed(t, project)
	files, _ := repo.Tree(tree).Files()
	key, _ := repo.Tree(tree).Find("key")
	contents := Contents{Tree: tree, Before: files, Hidden: func(name string) bool { return name == "notes" }, Redacted: map[string]string{key.ID: "none"}}
	written, err := contents.WriteTree(t.Context(), repo)
	if err != nil {
		t.Fatal(err)
	}
	files, _ = repo.Tree(written).Files()
	got := map[string]string{}
	for _, file := range files {
		got[file.Path] = FileText(repo.Tree(written), file.Path)
	}
	want := map[string]string{"a": "a", "key": "none", BeforeDir + "a": "a", BeforeDir + "key": "none"}
	if !maps.Equal(got, want) {
		t.Errorf("the tree holds %q, want %q", got, want)
	}
}
