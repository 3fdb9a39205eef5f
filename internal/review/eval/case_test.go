package eval

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"aes/internal/git"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// change returns a repository whose files are edited, with its trees before and after.
func change(t *testing.T, before, after map[string]string) (repo *git.Repo, base, tree string) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := t.TempDir()
	write := func(files map[string]string) {
		for name, content := range files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
		}
	}
	write(before)
	must(t, git.Init(t.Context(), dir, "Start", map[string]string{
		"user.name": "test", "user.email": "test@example.invalid", "diff.noprefix": "true", "color.ui": "always", "apply.whitespace": "fix",
	}))
	repo, err := git.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(repo.Close)
	base, err = repo.WorkingTree(t.Context())
	must(t, err)
	write(after)
	tree, err = repo.WorkingTree(t.Context())
	must(t, err)
	return repo, base, tree
}

func TestSavedCaseGivesTheSameChangeBack(t *testing.T) {
	repo, base, tree := change(t, map[string]string{"a.txt": "one\r\ntwo\r\n"},
		map[string]string{"a.txt": "one\r\n2 \r\n", "予約 一覧.png": "\x89PNG\x00\x01", "old.txt": "\x89\xef\x8b\x63", Dir + "/.draft/case.yaml": "kind: bug\n"})
	c := Case{Name: "予約-1", Kind: "Bug", Path: `.\A.txt`}
	_, err := Save(t.Context(), repo, c, base, tree)
	must(t, err)
	if _, err := Save(t.Context(), repo, c, tree, base); err == nil || !strings.Contains(err.Error(), "exists already") {
		t.Errorf("saving twice: %v", err)
	}
	cases, err := Load(repo.Dir, nil)
	must(t, err)
	if len(cases) != 1 || cases[0].Path != "a.txt" || bytes.Contains(cases[0].patch, []byte(Dir)) {
		t.Fatalf("cases = %+v", cases)
	}
	want, err := repo.Trees().Prune(t.Context(), tree, Dir)
	must(t, err)
	for _, now := range []string{base, tree} {
		changes, err := Prepare(t.Context(), repo, now, cases)
		must(t, err)
		if changes[0].Base != base || changes[0].Tree != want {
			t.Errorf("on %s: %s to %s, want %s to %s", now, changes[0].Base, changes[0].Tree, base, want)
		}
	}
}

func TestPatchesAsPeopleSaveThem(t *testing.T) {
	repo, base, tree := change(t, map[string]string{"a.txt": "one\n\ntwo\n"}, map[string]string{"a.txt": "one\n\n二\n", "new.txt": "new\n"})
	patch, err := repo.Trees().Patch(t.Context(), base, tree)
	must(t, err)
	crlf := strings.ReplaceAll(string(patch), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)
	for name, saved := range map[string]string{
		"CRLF": crlf, "BOM and CRLF": "\uFEFF" + crlf, "UTF-16": utf16,
		"trimmed": strings.TrimSpace(strings.ReplaceAll(string(patch), " \n", "\n")),
	} {
		changes, err := Prepare(t.Context(), repo, base, []Case{{Kind: Unrelated, patch: []byte(saved)}})
		if err != nil || changes[0].Tree != tree {
			t.Errorf("%s: %+v, %v", name, changes, err)
		}
	}
}

func TestSaveRefuses(t *testing.T) {
	repo, base, tree := change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": "two\n"})
	for want, c := range map[string]Case{
		"cannot name a case": {Name: "../x", Kind: Unrelated},
		"named add":          {Name: "add", Kind: Unrelated},
		"needs a rule":       {Name: "x", Kind: Safe},
		"needs a path":       {Name: "x", Kind: Bug},
		"no file b.txt":      {Name: "x", Kind: Bug, Path: "b.txt"},
		"make it violation":  {Name: "x", Kind: "good"},
	} {
		if _, err := Save(t.Context(), repo, c, base, tree); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", c, err, want)
		}
	}
	if _, err := os.Stat(filepath.Join(repo.Dir, Dir)); err == nil {
		t.Error("a refused case left a folder")
	}
}

func TestCaseFileAsPeopleSaveIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(of ...string) string { return rapid.SampledFrom(of).Draw(t, "spelling") }
		colon := func() string { return pick(": ", ":\u3000", "：", "： ") }
		end, rule := pick("\n", "\r\n", "\u3000\n"), pick("API-1", "12", "規約1")
		source := pick("", "\uFEFF") + pick("kind", "Kind") + colon() + pick("safe", "SAFE", "ｓａｆｅ") + end + pick("rule", "RULE") + colon() + rule + end
		if c, err := parse([]byte(source)); err != nil || c.Kind != Safe || c.Rule != rule {
			t.Fatalf("%q: %+v, %v", source, c, err)
		}
	})
	for source, want := range map[string]string{
		"": "make it violation", "kind: bug\nfile: a": `unknown key "file"`, "- bug": "lines such as", "kind: bug\nKind: safe": "twice",
	} {
		if _, err := parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", source, err, want)
		}
	}
}
