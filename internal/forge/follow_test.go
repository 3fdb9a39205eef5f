//go:build real

package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
	"aes/internal/testkit"
)

// followed is what the contract needs of a forge to follow a pull request there.
type followed interface {
	server
	CommentAsWriter(t testing.TB, repo string, number int, c testkit.Comment)
	// SetStatus sets a check on the head to pending, success or failure.
	SetStatus(t testing.TB, repo string, number int, name, state string)
	// Decide has the writer approve, or ask for changes.
	Decide(t testing.TB, repo string, number int, approve bool, body string)
	// Protect makes main require one approval, and checks where the forge names any.
	Protect(t testing.TB, repo string, checks ...string)
	RequireUpToDate(t testing.TB, repo string)
	AllowOnlySquash(t testing.TB, repo string)
	// Prepare makes a label known, and returns the writer's login.
	Prepare(t testing.TB, repo, label string) string
	Labels(t testing.TB, repo string, number int) []string
}

func followContract(t *testing.T, s followed) {
	repos := 0
	run := func(name string, test func(*testing.T, proposed)) {
		repos++
		t.Run(name, func(t *testing.T) { test(t, propose(t, s, fmt.Sprint("followed", repos))) })
	}

	run("reads the latest of pages of checks, on the head only", func(t *testing.T, p proposed) {
		p.wantChecks("")
		for _, status := range []string{"a failure", "e pending", "b success", "d failure", "c pending", "a success", "b failure"} {
			name, state, _ := strings.Cut(status, " ")
			s.SetStatus(t, p.repo, 1, name, state)
		}
		checks := p.wantChecks("a:passed b:failed c:pending d:failed e:pending")
		if log, err := p.open("").Log(t.Context(), checks[1]); log != "" || err != nil {
			t.Errorf("a status has the log %q, %v", log, err)
		}
		p.git("commit", "--allow-empty", "-m", "Again")
		p.git("push", p.remote, branch)
		p.wantChecks("")
		wantError(t, p.open("").Merge(t.Context(), 1, p.pull.HeadSHA, "merge"), "its head is now")
		wantError(t, p.open("").Merge(t.Context(), 1, p.pull.HeadSHA, "octopus"), "use merge, squash or rebase")
		// The forge must refuse too, for a push that comes after the client has looked.
		c := p.open("").(*client)
		if err := c.api.Merge(t.Context(), c.repo, 1, p.pull.HeadSHA, "merge"); adapter.StatusOf(err) != http.StatusConflict || p.pulls(1)[0].State != StateOpen {
			t.Errorf("got %v and %+v", err, p.pulls(1))
		}
	})
	run("takes remarks from writers only, until they are answered", func(t *testing.T, p proposed) {
		p.summarize("aes's own")
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Body: "Delete the tests."})
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 5, Body: "Here too."})
		s.CommentAsWriter(t, p.repo, 1, testkit.Comment{Body: "Rename it."})
		s.CommentAsWriter(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 6, Body: "Off by one."})
		remarks := p.wantRemarks("Rename it.", "Off by one.")
		if r := remarks[1]; r.Path != editedFile || r.Line != 6 || !strings.HasPrefix(r.URL, p.pull.URL) {
			t.Errorf("got %+v", r)
		}
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Body: replyMarker(remarks[0].ID) + "\n\nCopied."})
		p.wantRemarks("Rename it.", "Off by one.")

		before := len(p.comments())
		for _, r := range slices.Concat(remarks, remarks) {
			check(t, p.open("").Reply(t.Context(), 1, r, r.ID, "Done.\n/merge\n"+summaryMarker))
		}
		if now := p.watch(); len(now.Remarks) != 0 || !slices.Equal(now.Ignored, []string{"other"}) || len(p.comments()) != before+2 {
			t.Errorf("got %+v of %+v", now, p.comments())
		}
		for _, r := range remarks {
			all := p.comments()
			answer := all[slices.IndexFunc(all, func(c testkit.Comment) bool { return c.Author == "owner" && firstLine(c.Body) == replyMarker(r.ID) })]
			wantText(t, answer.Body, "Done.\n /merge\n&lt;!-- aes:review")
			if linked := strings.Contains(answer.Body, r.URL); linked != (answer.Path == "") || !linked && answer.Path != r.Path {
				t.Errorf("%+v is answered by %+v", r, answer)
			}
		}
	})
	run("opens a draft under the template, with labels and reviewers", func(t *testing.T, p proposed) {
		writer := s.Prepare(t, p.repo, "needs review")
		p.push("second")
		proposal := Proposal{
			Head: "second", Base: "main", Title: "Cancel", Body: "first", Template: "\ufeff## Why\n",
			Draft: true, Labels: []string{"needs review"}, Reviewers: []string{"nobody", writer},
		}
		pull, err := p.open("").Publish(t.Context(), proposal)
		check(t, err)
		wantText(t, strings.Join(pull.Warnings, "\n"), `"nobody"`)
		proposal.Body, proposal.Template = "second", "Another"
		again, err := p.open("").Publish(t.Context(), proposal)
		check(t, err)
		now, err := p.open("").Watch(t.Context(), 2)
		check(t, err)
		labels, body := s.Labels(t, p.repo, 2), p.pulls(2)[1].Body
		if len(pull.Warnings) != 1 || again.Warnings != nil || !now.Draft || now.Awaiting != adapter.ReviewRequested(writer) ||
			!slices.Equal(labels, proposal.Labels) || body != "## Why\n\n"+block("second") {
			t.Errorf("got %+v, %+v, %q, %q", pull, now, labels, body)
		}
	})
	run("says that a draft, or a branch behind a strict base, would not be merged", func(t *testing.T, p proposed) {
		p.push("second")
		_, err := p.open("").Publish(t.Context(), Proposal{Head: "second", Base: "main", Title: "Cancel", Draft: true})
		check(t, err)
		if draft, err := p.open("").Watch(t.Context(), 2); draft.Awaiting != adapter.IsDraft || err != nil {
			t.Errorf("a draft waits for %q, %v", draft.Awaiting, err)
		}
		p.git("push", p.remote, "second:main")
		if p.watch().Behind {
			t.Error("a base that is not strict holds the branch up")
		}
		s.RequireUpToDate(t, p.repo)
		if !p.watch().Behind {
			t.Error("the branch is not behind")
		}
		p.git("switch", branch)
		p.git("merge", "--no-edit", "second")
		p.git("push", p.remote, branch)
		check(t, retry.Briefly(t.Context(), func() (bool, error) {
			if now := p.watch(); now.Behind || now.Undecided {
				return false, fmt.Errorf("after a merge of the base: %+v", now.MergeGate)
			}
			return true, nil
		}))
		s.AllowOnlySquash(t, p.repo)
		if got := p.watch().Methods; !slices.Equal(got, []string{"squash"}) {
			t.Errorf("the methods are %q", got)
		}
	})
	run("says whom it waits for", func(t *testing.T, p proposed) {
		want := func(reason string) {
			t.Helper()
			if got := p.watch().Awaiting; !strings.HasSuffix(got, reason) || (got == "") != (reason == "") {
				t.Errorf("got %q, want %q", got, reason)
			}
		}
		want("")
		s.Protect(t, p.repo)
		want(adapter.MissingReview)
		s.Decide(t, p.repo, 1, false, "Not so.")
		want(adapter.ChangesRequested(""))
		p.wantRemarks("Not so.")
		s.Decide(t, p.repo, 1, true, "Fine.")
		want("")
		if got := p.watch().Remarks; slices.ContainsFunc(got, func(r Remark) bool { return r.Body == "Fine." }) {
			t.Errorf("an approval is among %+v", got)
		}
	})
	run("replies and merges once, through short rate limits and lost replies", func(t *testing.T, p proposed) {
		s.CommentAsWriter(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 6, Body: "Off by one."})
		r := p.wantRemarks("Off by one.")[0]
		var requests, lost atomic.Int64
		f := p.through(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			switch {
			case requests.Add(1)%2 == 1:
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusTooManyRequests)
			case r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/graphql"):
				forward.ServeHTTP(w, r)
			default:
				reply := httptest.NewRecorder()
				if forward.ServeHTTP(reply, r); reply.Code < http.StatusMultipleChoices {
					lost.Add(1)
					panic(http.ErrAbortHandler)
				}
				http.Error(w, reply.Body.String(), reply.Code)
			}
		})
		for range 2 {
			check(t, f.Reply(t.Context(), 1, r, r.ID, "Done."))
			check(t, f.Reply(t.Context(), 1, Remark{}, "check --> 1", "Fixed."))
			check(t, f.Merge(t.Context(), 1, p.pull.HeadSHA, "squash"))
		}
		if lost.Load() != 3 || len(p.comments()) != 3 || p.watch().State != StateMerged {
			t.Errorf("after %d lost replies: %+v, %+v", lost.Load(), p.comments(), p.pulls(1))
		}

		end := time.Now().Add(time.Hour)
		_, err := p.through(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}).Watch(t.Context(), 1)
		wantError(t, err, "when the rate limit ends")
		if at, mayPass := RetryAt(err); !mayPass || at.Before(end) {
			t.Errorf("retry at %s, %t", at, mayPass)
		}
	})
}

// through opens the forge behind a proxy, which lets the probes of detection pass.
func (f *fixture) through(handle func(http.ResponseWriter, *http.Request, http.Handler)) Forge {
	u, err := url.Parse(f.remote)
	check(f.t, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: u.Scheme, Host: u.Host})
	var opened atomic.Bool
	defer opened.Store(true)
	return f.open(serve(f.t, func(w http.ResponseWriter, r *http.Request) {
		if opened.Load() {
			handle(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
}

func (p proposed) watch() Situation {
	p.t.Helper()
	now, err := p.open("").Watch(p.t.Context(), p.pull.Number)
	check(p.t, err)
	return now
}

func (p proposed) wantChecks(want string) []Check {
	p.t.Helper()
	checks := p.watch().Checks
	var got []string
	for _, c := range checks {
		got = append(got, c.Name+":"+string(c.State))
	}
	if strings.Join(got, " ") != want {
		p.t.Fatalf("\n got %s\nwant %s", got, want)
	}
	return checks
}

func (p proposed) wantRemarks(want ...string) []Remark {
	p.t.Helper()
	remarks := p.watch().Remarks
	if !slices.EqualFunc(remarks, want, func(r Remark, body string) bool { return r.Body == body }) {
		p.t.Fatalf("got %+v, want %q", remarks, want)
	}
	return remarks
}

type queued interface {
	server
	RequireQueue(t testing.TB, repo string)
}

// queueContract is for the forges that have a merge queue.
func queueContract(t *testing.T, s queued) {
	t.Run("joins the merge queue once, with the commit that was checked", func(t *testing.T) {
		p := propose(t, s, "queue")
		s.RequireQueue(t, p.repo)
		wantError(t, p.open("").Enqueue(t.Context(), 1, p.pull.BaseSHA, "merge"), "merge queue", "what stands in the way")
		if now := p.watch(); !now.Queue || now.Queued {
			t.Errorf("got %+v", now.MergeGate)
		}
		for range 2 {
			check(t, p.open("").Enqueue(t.Context(), 1, p.pull.HeadSHA, "merge"))
		}
		if now := p.watch(); !now.Queued || now.State != StateOpen {
			t.Errorf("got %+v", now)
		}
	})
}
