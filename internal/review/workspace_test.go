package review

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/testkit"
)

func TestBlindWorkspace(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		testkit.Missing(t, "git")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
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
	project, dir := t.TempDir(), filepath.Join(t.TempDir(), sharedView)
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
	must(git.Init(t.Context(), project, "start", map[string]string{"user.name": "test", "user.email": "test@example.com", "core.excludesFile": os.DevNull}))
	repo, err := git.Open(t.Context(), project)
	must(err)
	defer repo.Close()
	head, err := repo.Commit("HEAD")
	must(err)

	// A new engine each time, as after a restart.
	check := func(when string, hide ...string) {
		t.Helper()
		engine := &Engine{repo: repo, cfg: &config.Config{Review: config.Review{Hide: append(hide, "./notes/", "**/*.log")}}, dir: filepath.Dir(dir)}
		defer engine.Close()
		_, err := engine.Workspace(head.Tree)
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
