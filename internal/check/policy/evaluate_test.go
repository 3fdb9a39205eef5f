package policy

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"aes/internal/git"
)

// files maps paths to contents. In an edit, gone deletes; "link:" starts a symlink.
type files map[string]string

const gone = "\x00"

type lab struct {
	*testing.T
	repo *git.Repo
}

func newLab(t *testing.T) lab {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	if out, err := exec.Command("git", "init", "-q", dir).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return lab{t, repo}
}

// change commits base and the edit over it, with one git process.
func (l lab) change(base, edit files) Change {
	var in strings.Builder
	for i, set := range []files{base, edit} {
		fmt.Fprintf(&in, "commit refs/heads/x\nmark :%d\ncommitter a <a@example.com> 0 +0000\ndata 0\n", i+1)
		for name, content := range set {
			if target, link := strings.CutPrefix(content, "link:"); link {
				fmt.Fprintf(&in, "M 120000 inline %s\ndata %d\n%s\n", name, len(target), target)
			} else if id, sub := strings.CutPrefix(content, "submodule:"); sub {
				fmt.Fprintf(&in, "M 160000 %s %s\n", strings.Repeat(id, 40), name)
			} else if content == gone {
				fmt.Fprintf(&in, "D %s\n", name)
			} else {
				fmt.Fprintf(&in, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
			}
		}
		fmt.Fprintf(&in, "\nget-mark :%d\n", i+1)
	}
	cmd := exec.Command("git", "-C", l.repo.Dir, "fast-import", "--quiet", "--force")
	cmd.Stdin = strings.NewReader(in.String())
	out, err := cmd.Output()
	if err != nil {
		l.Fatal(err)
	}
	var trees []string
	for id := range strings.FieldsSeq(string(out)) {
		commit, err := l.repo.Commit(id)
		if err != nil {
			l.Fatal(err)
		}
		trees = append(trees, commit.Tree)
	}
	diff, err := l.repo.Diff(l.Context(), trees[0], trees[1])
	if err != nil {
		l.Fatal(err)
	}
	return Change{Repo: l.repo, Base: trees[0], Tree: trees[1], Diff: diff, SpecDir: "specs/a"}
}

func load(own string) (*Policy, error) {
	return Load(func(string) ([]byte, error) {
		if own == "" {
			return nil, fs.ErrNotExist
		}
		return []byte(own), nil
	})
}

func (l lab) screen(own string, c Change) []Request {
	p, err := load(own)
	if err != nil {
		l.Fatal(err)
	}
	requests, err := p.Evaluate(c)
	if err != nil {
		l.Fatal(err)
	}
	return requests
}

// expect compares the requests, each as "entry: change", with want.
func (l lab) expect(name, own string, c Change, want string) {
	l.Helper()
	var got []string
	for _, r := range l.screen(own, c) {
		got = append(got, r.Entry+": "+r.Change)
	}
	if got := strings.Join(got, "\n"); got != want {
		l.Errorf("%s:\n got %q\nwant %q", name, got, want)
	}
}

func many(n int, content string) files {
	set := files{}
	for i := range n {
		set[fmt.Sprint("f", i)] = content
	}
	return set
}

func TestScreen(t *testing.T) {
	l := newLab(t)
	const ci, test = ".github/workflows/ci.yml", "def test_a():\n    assert f() == 1\n"
	for _, c := range []struct {
		name       string
		base, edit files
		want       string
	}{
		{"new module", files{"a.py": ""}, files{"b.py": "def f(): pass\n", "test_b.py": test, "docs/migrations/b.md": "b", ".env.example": "A=\n"}, ""},
		{"greenfield", files{"README.md": "a"}, files{"package.json": `{"scripts": {"test": "tsc"}}`, "tsconfig.json": "{}", "go.mod": "module a\n", "a.ts": ""}, ""},
		{"letter case", nil, files{".GitHub/Workflows/a.yml": "a"}, "ci: adds .GitHub/Workflows/a.yml"},
		{"renamed away", files{ci: "a"}, files{ci: gone, "old.yml": "a"}, "ci: renames " + ci + " to old.yml"},
		{"folder as a link", nil, files{".aes": "link:elsewhere"}, "aes-files: adds .aes"},
		{"rules in any subfolder", nil, files{".kiro/steering/testdata/a.md": "a"}, "aes-files: adds .kiro/steering/testdata/a.md"},
		{"nested rules", nil, files{"a/AGENTS.md": "a"}, "aes-files: adds a/AGENTS.md"},
		{"spec", files{"specs/a/r.md": "SHALL"}, files{"specs/a/r.md": "MAY", "specs/a/notes.md": "n"}, "spec: edits specs/a/r.md"},
		{"tick", files{"specs/a/t.md": "- [ ] a"}, files{"specs/a/t.md": "- [x] a"}, ""},
		{"migration", nil, files{"app/migrations/0002.py": "a"}, "migrations: adds app/migrations/0002.py"},
		{"submodule", files{"lib": "submodule:1"}, files{"lib": "submodule:2"}, "dependencies: edits lib"},
		{"vendored", nil, files{"vendor/a/a.go": "package a", "app/vendor/page.tsx": ""}, "dependencies: adds vendor/a/a.go"},
		{"mass deletion", many(21, "a\n"), many(21, gone), "mass-deletion: deletes 21 files and a net 21 lines"},
		{"oversized", nil, many(151, "a\n"), "oversized-change: writes 151 files and 151 lines"},
		{"absolute link", nil, files{"a.py": "link:/home/a.py"}, "outside-links: a.py is a link to /home/a.py, outside the repository"},
		{"link upwards", nil, files{"d/a": "link:../../a"}, "outside-links: d/a is a link to ../../a, outside the repository"},
		{"link through a link", files{"d/top": "link:.."}, files{"a": "link:d/top/../x"}, "outside-links: a is a link to d/top/../x, outside the repository"},
		{"link inside", files{"b": "b"}, files{"d/a": "link:../b"}, ""},
		{"env file", nil, files{".env": "A=1\n"}, "secrets: adds .env, a file for keys or private settings"},
		{"example made real", files{".env.example": "A=1\n"}, files{".env.example": gone, ".env": "A=1\n"}, "secrets: adds .env, a file for keys or private settings"},
		{"deleted test", files{"test_a.py": test}, files{"test_a.py": gone}, "weakened-tests: test_a.py:1: test_a.py is deleted with its tests"},
	} {
		change := l.change(c.base, c.edit)
		change.Commands = []string{"npm test", "tsc"}
		l.expect(c.name, "", change, c.want)
	}
	l.expect("large file", "approve: [{name: large-files, megabytes: 1}]", l.change(nil, files{"a.bin": strings.Repeat("\x00", 3<<19)}), "large-files: a.bin is 1.5 MB")
	l.expect("fallen", "", Change{Repo: l.repo, TestCountDrops: []string{"no test ran"}}, "weakened-tests: no test ran")
}

func TestSecrets(t *testing.T) {
	token := "gh" + "p_" + "Zk3Qw9Lm2Xv7Tb4Nc8Rd1Hy6Fs0Ju5Pa3GeW"
	line := []byte("TOKEN = '" + token + "'\n")
	r, found := Secrets("a.py", nil, line)
	if !found || r.Effect != Fix || r.Alternative == "" || strings.Contains(fmt.Sprint(r, r.Finding()), token) {
		t.Errorf("a new secret gives %+v", r)
	}
	if _, found := Secrets("a.py", line, append([]byte("# moved\n"), line...)); found {
		t.Error("an old secret is reported")
	}
}

func TestKey(t *testing.T) {
	l := newLab(t)
	const ci, job = ".ci/run", "a\nb\nc\nd\ne\nf\n"
	edited := strings.Replace(job, "c\n", "c\nnew\n", 1)
	key := func(before, after string, others files) string {
		edit := files{ci: after}
		maps.Copy(edit, others)
		return l.screen("", l.change(files{ci: before}, edit))[0].Key
	}
	first := key(job+job, edited+job, nil)
	if key("later\n"+job+job, "later\n"+edited+job, files{"a.txt": "a"}) != first {
		t.Error("a later base or an unrelated file changes the key")
	}
	if slices.Contains([]string{key(job+job, edited+job+"more\n", nil), key(job+job, job+edited, nil)}, first) {
		t.Error("a further edit, or the same one elsewhere, keeps the key")
	}
}
