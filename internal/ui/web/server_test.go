package web

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review/eval"
	"aes/internal/run"
	"aes/internal/run/status"
	"aes/internal/spec"
)

const hostile = `</script><img src=x onerror=document.title='owned'>予約を取り消す`

// agentScript adds a dependency, which needs approval, and is hostile wherever it can be.
const agentScript = `cat >/dev/null
case $AES_ROLE in
implementer) cat hostile.txt | tee part.txt; echo left-pad==1.0 >requirements.txt ;;
reviewer) printf '{"findings": [{"title": "%s", "path": "part.txt", "line": 1, "quote": "img src=x"}]}' "$(cat hostile.txt)" ;;
*) echo '{"lessons": []}' ;;
esac`

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// serve returns a server for a new repository, and a function that runs its spec "f".
func serve(t *testing.T) (*Server, func(want status.State)) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	dir, state := t.TempDir(), t.TempDir()
	const settings = "agents: {default: {command: [sh, agent.sh]}}\nchecks: [{name: test, run: 'true'}]\nreview: {branch: [rules]}\nsandbox: {mode: 'off'}\n"
	for name, content := range map[string]string{
		".aes/config.yaml": settings, "agent.sh": agentScript, "hostile.txt": hostile + "\n",
		".kiro/specs/f/requirements.md": "# Requirements\n### Requirement 1: Part\n#### Acceptance Criteria\n1. The app shall have a part.\n",
		".kiro/specs/f/design.md":       "# Design\nA part is a file.\n",
		".kiro/specs/f/tasks.md":        "# Tasks\n- [ ] 1. " + hostile + "\n  - _Requirements: 1.1_\n",
	} {
		if err := project.Store(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := git.Init(t.Context(), dir, "Start", map[string]string{"user.name": "test", "user.email": "test@example.invalid", "commit.gpgSign": "false"}); err != nil {
		t.Fatal(err)
	}
	open := func() *project.Project {
		p := must(project.Open(t.Context(), dir))(t)
		p.StateDir = state
		t.Cleanup(p.Close)
		return p
	}
	s := must(Listen(t.Context(), open(), 0, "aes"))(t)
	t.Cleanup(func() { _ = s.listener.Close() })
	return s, func(want status.State) {
		t.Helper()
		cfg := must(config.Parse("config.yaml", []byte(settings)))(t)
		if got := must(run.Execute(t.Context(), open(), "f", cfg, run.Options{}))(t); got.State != want {
			t.Fatalf("the run is %s (%s), want %s", got.State, got.Reason, want)
		}
	}
}

func TestRequests(t *testing.T) {
	s, execute := serve(t)
	execute(status.NeedsApproval)
	key := must(s.status(t.Context(), "f"))(t).Requests[0].Key
	if err := KeepEval(s.project, eval.Result{Total: eval.Tally{Misses: eval.Rate{Count: 1, Of: 4}}}); err != nil {
		t.Fatal(err)
	}
	host := s.listener.Addr().String()
	for _, c := range []struct {
		name, path, body, header, value string
		code                            int
		want                            string
	}{
		{"list", "/api/runs", "", "Origin", "", 200, "needs-approval"},
		{"evals", "/api/evals", "", "", "", 200, `"misses":[1,4]`},
		{"page without the token", "/", "", "", "", 401, "default-src 'none'"},
		{"no token", "/api/runs", "", "Authorization", "", 401, "token"},
		{"wrong token", "/api/runs", "", "Authorization", "Bearer x", 401, "token"},
		{"other host", "/api/runs", "", "Host", "example.invalid", 403, "address"},
		{"other origin", "/api/runs", "", "Origin", "http://127.0.0.1:1", 403, "Only"},
		{"word with no origin", "/api/runs/f/answer", `{"text": "x"}`, "Origin", "", 403, "Only"},
		{"path as a name", "/api/runs/..%2Fruns%2Ff/view", "", "", "", 404, "no such run"},
		{"path as a call", "/api/runs/f/calls/..%2F1", "", "", "", 422, "number"},
		{"blank answer", "/api/runs/f/answer", `{"text": "　"}`, "", "", 422, "some text"},
		{"approval of nothing", "/api/runs/f/approve", `{}`, "", "", 422, "must name"},
		{"stale approval", "/api/runs/f/approve", `{"shown": ["old"]}`, "", "", 422, "other changes"},
		{"rejection", "/api/runs/f/reject", `{"text": "Do without", "shown": ["` + key + `"]}`, "", "", 200, "Rejected"},
		{"answer to another question", "/api/runs/f/answer", `{"text": "Yes", "shown": ["0123456789ab"]}`, "", "", 422, "replaced"},
		{"answer to no question", "/api/runs/f/answer", `{"text": "Yes"}`, "", "", 422, "must name"},
		{"note", "/api/runs/f/note", `{"text": "Keep it small"}`, "", "", 200, "Saved"},
		{"start with no token", "/api/runs/f/run", `{}`, "Authorization", "", 401, "token"},
		{"start from another origin", "/api/runs/f/run", `{}`, "Origin", "http://127.0.0.1:1", 403, "Only"},
		{"start under another host", "/api/runs/f/run", `{}`, "Host", "example.invalid", 403, "address"},
		{"stop of a stopped run", "/api/runs/f/stop", `{}`, "", "", 422, "not working"},
		{"dismissal that would file an issue", "/api/runs/f/dismiss", `{"finding": "F-00000000", "as": "issue"}`, "", "", 422, "wontfix or wrong"},
		{"unknown output", "/api/runs/f/outputs/..%2Fjournal.jsonl", "", "", "", 422, "no such check"},
		{"the rejection is kept", "/api/runs/f/view", "", "", "", 200, "Do without"},
		{"the note is kept", "/api/runs/f/view", "", "", "", 200, "Keep it small"},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host+c.path, strings.NewReader(c.body))
		if c.body != "" {
			r.Method = http.MethodPost
		}
		r.Header = http.Header{"Host": {host}, "Origin": {"http://" + host}, "Authorization": {"Bearer " + s.token}}
		r.Header.Set(c.header, c.value)
		r.Host = r.Header.Get("Host")
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)
		if w.Code != c.code || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: got %d %.200s, want %d with %q", c.name, w.Code, w.Body, c.code, c.want)
		}
	}
}

func TestDiffHidesEachLineOfAKey(t *testing.T) {
	s, _ := serve(t)
	_, private, _ := ed25519.GenerateKey(nil)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))(t)}))
	repo, source := s.project.Repo, "before\n"+key+"after\u202e\n"
	base := must(repo.WorkingTree(t.Context()))(t)
	if err := os.WriteFile(filepath.Join(repo.Dir, "notes.txt"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	diffs := must(repo.Diff(t.Context(), base, must(repo.WorkingTree(t.Context()))(t)))(t)
	rows, _ := lines(diffs[0].Hunks, redactor(source), maxFileLines)
	if rows[1].Text != "before" || rows[3].Text != "[redacted]" || rows[5].Text != "after<U+202E>" {
		t.Errorf("got %+v", rows)
	}
	if rows, cut := lines(diffs[0].Hunks, redactor(source), 3); len(rows) != 3 || !cut {
		t.Errorf("a limit of 3 gave %d lines, cut %v", len(rows), cut)
	}
}

func TestOnlyTheRunsOwnFilesAreRead(t *testing.T) {
	s, _ := serve(t)
	own := s.runs.Dir("f").File("checks", "1.log")
	if err := project.Store(own, []byte("ok"), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, readable := range map[string]bool{
		own: true,
		"/another/machine/.git/aes/runs/f/checks/1.log":      true,
		filepath.Join(s.project.Repo.Dir, "hostile.txt"):     false,
		string(s.runs.Dir("f")) + "/../../../../hostile.txt": false,
	} {
		if _, err := s.readKept("f", file); (err == nil) != readable {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestGraphLiftsDependenciesToGroups(t *testing.T) {
	plan := must(spec.ParseTasks("tasks.md", []byte("- [ ] 1. A\n  - [ ] 1.1 B\n- [ ] 2. C\n- [ ] 3. D\n  - _Depends: 1.1, 2_\n")))(t)
	if got := graph(plan)[2].Needs; !reflect.DeepEqual(got, []int{0, 1}) {
		t.Errorf("the third group needs %v", got)
	}
}
