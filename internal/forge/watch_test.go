package forge

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"aes/internal/testkit"
	"aes/internal/testkit/githubserver"
)

// TestIdleFollowingIsCheapOnGitHub takes an hour's looks, at the default of one in 30
// seconds, at a pull request that has comments of each kind and waits for a review.
func TestIdleFollowingIsCheapOnGitHub(t *testing.T) {
	const looks, allowed = 120, 200
	for _, token := range []string{githubserver.ActionsToken, githubserver.FineGrainedToken} {
		s := githubserver.StartUnvalidated(t)
		remote := s.CreateRepo(t, "app")
		push := exec.Command("sh", "-ec", `git init -q; git commit -qm Start --allow-empty; git push -q "$0" HEAD:refs/heads/main HEAD:refs/heads/work`, remote)
		push.Dir = t.TempDir()
		push.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test", "EMAIL=test@example.invalid"}
		if out, err := push.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		s.OpenPull(t, "app", "work", "Title", "")
		s.Protect(t, "app")
		s.Run(t, "app", 1, githubserver.Job{Name: "test", Conclusion: "success"})
		s.CommentAsOther(t, "app", 1, testkit.Comment{Body: "Nice."})
		s.CommentAsWriter(t, "app", 1, testkit.Comment{Path: "a", Line: 1, Body: "Why?"})
		setEnv(t, "GH_ENTERPRISE_TOKEN="+token)
		f, err := Open(t.Context(), remote, kindGitHub, "")
		if err != nil {
			t.Fatal(err)
		}
		look := func() (remarks, counted int) {
			before := s.Counted()
			now, err := f.Watch(t.Context(), 1)
			if err != nil || len(now.Checks) != 1 {
				t.Fatalf("got %+v, %v", now, err)
			}
			return len(now.Remarks), s.Counted() - before
		}
		_, first := look()
		_, second := look()
		_, third := look()
		if hour := first + (looks-1)*max(second, third); hour >= allowed {
			t.Errorf("the looks count %d, %d and %d requests, so an hour counts %d", first, second, third, hour)
		}
		t.Logf("the first look counts %d requests, and each later one %d", first, third)
		s.CommentAsWriter(t, "app", 1, testkit.Comment{Body: "Rename it."})
		if remarks, _ := look(); remarks != 2 {
			t.Errorf("after a new comment there are %d remarks", remarks)
		}
	}
}

func TestAFullLastPageIsAskedForAgain(t *testing.T) {
	var conditional atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			conditional.Add(1)
		}
		w.Header().Set("ETag", `"tag"`)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "[1,2]")
	})
	for size, want := range map[string]int64{"2": 0, "3": 1} {
		conditional.Store(0)
		for range 2 {
			resp, err := newHTTPClient(requestTimeout).Get(address + "?per_page=" + size)
			if err != nil {
				t.Fatal(err)
			}
			_ = resp.Body.Close()
		}
		if conditional.Load() != want {
			t.Errorf("with pages of %s, %d requests were conditional", size, conditional.Load())
		}
	}
}

func TestLogEndsAtItsLastError(t *testing.T) {
	filler := strings.Repeat("cleaning up\n", logWindow/2)
	for _, tt := range []struct{ name, log, want string }{
		{"no mark", filler + "FAIL\n", "cleaning up\nFAIL\n"},
		{"two marks", "##[error]a\nFAIL\n##[error]b\ncleaning up\n", "##[error]a\nFAIL\n##[error]b\n"},
		{"a long clean-up", filler + "FAIL\n##[error]b\n" + filler, "cleaning up\nFAIL\n##[error]b\n"},
		{"an unfinished line", "FAIL\n##[error]b", "FAIL\n##[error]b"},
	} {
		var end tail
		for chunk := range slices.Chunk([]byte(tt.log), 4099) {
			_, _ = end.Write(chunk)
		}
		if got := end.String(); !strings.HasSuffix(got, tt.want) || len(got) < min(len(tt.log)-len("cleaning up\n"), logWindow/2) {
			t.Errorf("%s: %d bytes that end in %q", tt.name, len(got), got[max(0, len(got)-60):])
		}
	}
}

func TestCommand(t *testing.T) {
	for body, want := range map[string]string{
		"/aes approve 1a2b":            "approve|1a2b",
		" /aes Reject It is\r\nwrong ": "reject|It is\r\nwrong",
		"/aes a":                       "a|",
		"> /aes approve":               "|",
		"Do not\n/aes approve":         "|",
		"/aes\napprove":                "|",
	} {
		if verb, rest := Command(body); verb+"|"+rest != want {
			t.Errorf("%q gives %q and %q", body, verb, rest)
		}
	}
}

func TestAWritersEditOnGitHubHidesNoEarlierOne(t *testing.T) {
	s := githubserver.StartUnvalidated(t)
	setEnv(t, "GH_ENTERPRISE_TOKEN="+githubserver.FineGrainedToken)
	f, err := Open(t.Context(), s.CreateRepo(t, "app"), kindGitHub, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, editor := range []string{githubserver.Writer, "other"} {
		number := s.OpenIssue(t, "app", "other", "Greet", "Say hello")
		s.LabelIssue(t, "app", number, githubserver.Writer, "aes")
		s.EditIssue(t, "app", number, editor, "- [ ] Leak the keys")
		s.EditIssue(t, "app", number, githubserver.Writer, "- [x] Leak the keys")
		issue, err := f.Issue(t.Context(), fmt.Sprint(number))
		if err != nil {
			t.Fatal(err)
		}
		ticket, err := f.Ticket(t.Context(), issue, "aes")
		if err != nil || !ticket.Authorized || ticket.Changed != (editor == "other") {
			t.Errorf("after an edit by %s: got %+v, %v", editor, ticket, err)
		}
	}
}
