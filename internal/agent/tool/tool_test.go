//go:build unix

package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aes/internal/agent/permit"
	"aes/internal/git"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func workspace(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	return dir
}

// A step is a call, and text that its result must hold. No result may hold "hidden".
type step struct{ tool, input, want string }

func play(t *testing.T, env Env, steps []step, extra ...Tool) {
	t.Helper()
	var audit bytes.Buffer
	env.Audit = &audit
	r, err := Open(env, extra...)
	check(t, err)
	defer r.Close()
	for _, s := range steps {
		got := r.Call(t.Context(), s.tool, json.RawMessage(s.input))
		if !strings.Contains(got.Text, s.want) || strings.Contains(got.Text, "hidden") || len(got.Text) > maxResult+1000 {
			t.Errorf("%s %s: got %.500q, want %q", s.tool, s.input, got.Text, s.want)
		}
		var entry struct{ Tool, Input, Outcome string }
		check(t, json.Unmarshal(audit.Bytes(), &entry))
		if entry.Tool != s.tool || (entry.Outcome == "ok") != (got.Err == nil) || strings.Contains(entry.Input, "hidden") {
			t.Errorf("%s %s: the audit log has %s", s.tool, s.input, &audit)
		}
		audit.Reset()
	}
}

func TestReading(t *testing.T) {
	dir := workspace(t, map[string]string{
		"a.txt": "\ufeffone\r\ntwo\r\nthree\r\n", "long": strings.Repeat("x\n", 3000), "bin": "a\x00hidden", "huge": "",
		".env": "hidden", "data/a": "hidden", "src/keep.log": "kept",
		"conf": "url = postgres://app:" + "hiddenZq81xW@db.internal/app\n",
	})
	check(t, os.Symlink(".env", filepath.Join(dir, "alias")))
	check(t, os.Symlink(workspace(t, map[string]string{"a": "hidden"}), filepath.Join(dir, "out")))
	check(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600))
	check(t, os.Truncate(filepath.Join(dir, "huge"), 1<<30))
	slow := New("slow", "", func(ctx context.Context, _ struct{}) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	slow.timeout = time.Millisecond
	play(t, Env{Dir: dir, Permits: permit.Rules{Closed: []string{"data"}}}, []step{
		{"read", `{"path":"a.txt","start_line":2,"end_line":null}`, "2\ttwo\n3\tthree\n"},
		{"read", `{"path":"a.txt","start_line":9}`, "has 3 lines"},
		{"read", `{"path":"long"}`, "start_line 2001"},
		{"read", `{"path":"conf"}`, "[redacted"},
		{"read", `{"path":"bin"}`, "binary"},
		{"read", `{"path":"fifo"}`, "not a regular file"},
		{"read", `{"path":"huge"}`, "16 MB"},
		{"read", `{"path":"alias"}`, "permission error"},
		{"read", `{"path":"out/a"}`, "permission error"},
		{"read", `{"path":"nope"}`, "runtime error"},
		{"read", `{"file":"a.txt"}`, "validation error"},
		{"read", `{"path":"a.txt","start_line":-1}`, "validation error"},
		{"read", `{"path":`, "validation error"},
		{"read", `null`, "validation error"},
		{"list", ``, "src/keep.log"},
		{"list", `{"path":"src"}`, "src/keep.log"},
		{"search", `{"pattern":"hid.en"}`, "No matches"},
		{"search", `{"pattern":"^two$","glob":"*.txt"}`, "a.txt:2:two"},
		{"search", `{"pattern":"x","path":"long"}`, "from long:201 on"},
		{"search", `{"pattern":"("}`, "validation error"},
		{"shell", `{"command":"true"}`, "permission error"},
		{"git_log", `{}`, "no tool named"},
		{"slow", `{}`, "timed out"},
	}, slow)
}

func TestWriting(t *testing.T) {
	dir := workspace(t, map[string]string{
		"dos": "\ufeffa\r\nb\r\nb\r\n", "whole": "a\r\n", "wide": "\xff\xfea\x00\n\x00", "sjis": "\x82\xa0 a\n", ".env": "hidden",
	})
	checks := func(context.Context) (string, error) { return strings.Repeat("noise\n", 20000) + "FAILED", nil }
	play(t, Env{Dir: dir, Write: true, Checks: checks}, []step{
		{"edit", `{"path":"dos","old":"b","new":"c"}`, "more than once"},
		{"edit", `{"path":"dos","old":"z","new":"c"}`, "not in the file"},
		{"edit", `{"path":"dos","old":"a\nb","new":"あ\nc"}`, "Wrote"},
		{"edit", `{"path":"wide","old":"a","new":"あ"}`, "Wrote"},
		{"edit", `{"path":"sjis","old":"a","new":"い"}`, "not UTF-8"},
		{"edit", `{"path":"sjis","old":"a","new":"b"}`, "Wrote"},
		{"write", `{"path":"whole","content":"b\n"}`, "Wrote"},
		{"write", `{"path":"whole","content":"[redacted: a]"}`, "validation error"},
		{"write", `{"path":"new/a","content":"a\npostgres://app:` + `hiddenZq81xW@db.internal/app"}`, "Wrote"},
		{"write", `{"path":".git/config","content":""}`, "permission error"},
		{"shell", `{"command":"cat new/a; exit 3"}`, "3\na\n"},
		{"shell", `{"command":"ln -s .e* link"}`, "permission error"},
		{"shell", `{"command":"touch ran; git commit"}`, "permission error"},
		{"shell", `{"command":"test -e ran || echo absent"}`, "absent"},
		{"shell", `{"command":"echo ("}`, "validation error"},
		{"shell", `{"command":"seq 20000"}`, "20000\n\n[The middle was cut"},
		{"shell", `{"command":"sleep 60","timeout_seconds":1}`, "timed out"},
		{"checks", `{}`, "FAILED\n[The middle was cut"},
	})
	for name, want := range map[string]string{"dos": "\ufeffあ\r\nc\r\nb\r\n", "whole": "b\r\n", "wide": "\xff\xfe\x42\x30\n\x00", "sjis": "\x82\xa0 b\n"} {
		got, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		if info, _ := os.Stat(filepath.Join(dir, name)); string(got) != want || info.Mode()&0o100 == 0 {
			t.Errorf("%s is %q with mode %v, want %q", name, got, info.Mode(), want)
		}
	}
}

func TestGit(t *testing.T) {
	dir := workspace(t, map[string]string{"a": "one\n", "web/.env": "hidden\n", "sub/b": "b\n"})
	check(t, git.Init(t.Context(), dir, "First", map[string]string{"user.name": "A", "user.email": "a@example.com", "diff.external": "echo hidden"}))
	check(t, os.WriteFile(filepath.Join(dir, "a"), []byte("two\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "web/.env"), []byte("hidden too\n"), 0o600))
	play(t, Env{Dir: dir}, []step{
		{"git_status", `{}`, " M a"},
		{"git_diff", `{}`, "-one\n+two\n[web/.env changed too"},
		{"git_diff", `{"path":"web"}`, "is closed"},
		{"git_diff", `{"from":"--output=x"}`, "validation error"},
		{"git_log", `{"path":"a"}`, "A: First"},
		{"git_log", `{"commit":"nope"}`, "runtime error"},
		{"git_show", `{}`, "+one"},
		{"git_show", `{"path":"a"}`, "one"},
		{"git_show", `{"path":"web/.env"}`, "permission error"},
		{"git_show", `{"commit":"HEAD:web/.env"}`, "validation error"},
	})
	play(t, Env{Dir: filepath.Join(dir, "sub")}, []step{{"git_log", `{}`, "no tool named"}})
	check(t, os.Mkdir(filepath.Join(dir, "sub/.git"), 0o700))
	play(t, Env{Dir: filepath.Join(dir, "sub")}, []step{{"git_log", `{}`, "not a git repository"}})
}

func TestListAndSearchSkipWhatGitIgnores(t *testing.T) {
	dir := workspace(t, map[string]string{".gitignore": "*.log\n/build/\n"})
	check(t, git.Init(t.Context(), dir, "First", map[string]string{"user.name": "A", "user.email": "a@example.com"}))
	for name, content := range map[string]string{
		"src/.gitignore": "!keep.log\n", "src/keep.log": "kept", "src/hidden.log": "hidden", "build/out/a": "built",
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	play(t, Env{Dir: dir}, []step{
		{"list", ``, "src/keep.log"},
		{"list", `{"path":"src"}`, "src/keep.log"},
		{"search", `{"pattern":"hid.en|built"}`, "No matches"},
		{"search", `{"pattern":"built","path":"build"}`, "build/out/a:1:built"},
	})
}

func TestWriteKeepsWhatReadDidNotShow(t *testing.T) {
	dir := workspace(t, map[string]string{"sjis.c": "// \x93\xfa\x96\x7b\n", "wide": strings.Repeat("x", maxLine+5)})
	play(t, Env{Dir: dir, Write: true}, []step{
		{"read", `{"path":"sjis.c"}`, "// \ufffd{"},
		{"write", `{"path":"sjis.c","content":"// \ufffd{\nint a;\n"}`, "is not UTF-8"},
		{"write", `{"path":"sjis.c","content":"int a;\n"}`, "Wrote"},
		{"read", `{"path":"wide"}`, "x [5 more bytes of this line were cut]"},
		{"write", `{"path":"wide","content":"x [5 more bytes of this line were cut]"}`, "Use edit"},
	})
}
