//go:build real

package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"aes/internal/forge/adapter"
	"aes/internal/testkit"
	"aes/internal/testkit/gitlabserver"
)

func TestRealGitLabStandIn(t *testing.T) {
	s := gitlabserver.Start(t)
	contract(t, s)
	t.Run("reviews", func(t *testing.T) { reviewContract(t, s) })
	t.Run("following", func(t *testing.T) { queueContract(t, s) })
	t.Run("threads", func(t *testing.T) {
		threadContract(t, followedGitLab{s})
		resolvingContract(t, s)
	})
	t.Run("issues", func(t *testing.T) { issueContract(t, s) })
}

func TestRealGitLabPeculiarities(t *testing.T) {
	s := gitlabserver.Start(t)
	repos := 0
	run := func(name string, test func(*testing.T, proposed)) {
		repos++
		t.Run(name, func(t *testing.T) { test(t, propose(t, s, fmt.Sprint("repo", repos))) })
	}
	type job = gitlabserver.Job
	watch := func(p proposed) Situation {
		p.t.Helper()
		now, err := p.open("").Watch(p.t.Context(), 1)
		check(p.t, err)
		return now
	}
	wantChecks := func(p proposed, want string) []Check {
		p.t.Helper()
		checks := watch(p).Checks
		var got []string
		for _, c := range checks {
			got = append(got, c.Name+":"+string(c.State))
		}
		if strings.Join(got, " ") != want {
			p.t.Fatalf("\n got %s\nwant %s", got, want)
		}
		return checks
	}
	pushAgain := func(p proposed) {
		p.git("commit", "-m", "Again", "--allow-empty")
		p.git("push", p.remote, branch)
	}

	run("reads every state of a job", func(t *testing.T, p proposed) {
		s.Run(t, p.repo, 1,
			job{Name: "broken", Status: "failed", Log: "2025-01-02T03:04:05.678Z 00O section_start:1:step[collapsed=true]\r\x1b[0Kgo test\n2025-01-02T03:04:06.678Z 01E FAIL\n"},
			job{Name: "canceled", Status: "canceled"},
			job{Name: "external", Status: "failed", External: true, Description: "2 tests fail", URL: "https://ci.example/1"},
			job{Name: "gate", Status: "manual"},
			job{Name: "later", Status: "created"},
			job{Name: "optional", Status: "manual", AllowFailure: true},
			job{Name: "retried", Status: "failed"},
			job{Name: "retried", Status: "success"},
			job{Name: "tolerated", Status: "failed", AllowFailure: true},
		)
		checks := wantChecks(p, "broken:failed canceled:failed external:failed gate:pending later:pending optional:skipped retried:passed tolerated:skipped")
		if want := (Check{Name: "external", State: CheckFailed, Summary: "2 tests fail", URL: "https://ci.example/1"}); checks[2] != want {
			t.Errorf("got %+v", checks[2])
		}
		if log, err := p.open("").Log(t.Context(), checks[0]); log != "go test\nFAIL\n" || err != nil {
			t.Errorf("got %q, %v", log, err)
		}
		pushAgain(p)
		wantChecks(p, "")
	})
	run("counts a merged-results pipeline only for its own head", func(t *testing.T, p proposed) {
		s.Run(t, p.repo, 1, job{Name: "test", Status: "success"}, job{Name: "scan", Status: "success", External: true})
		s.RunOnMergedResult(t, p.repo, 1, job{Name: "test", Status: "failed"})
		wantChecks(p, "scan:passed test:failed")
		pushAgain(p)
		wantChecks(p, "")
	})
	run("shows a pipeline that could not start", func(t *testing.T, p proposed) {
		s.FailToStart(t, p.repo, 1, "jobs:test config contains unknown keys")
		wantText(t, wantChecks(p, "pipeline:failed")[0].Summary, "unknown keys")
	})
	run("takes remarks from Developers of a parent group, and none from the system", func(t *testing.T, p proposed) {
		for _, author := range []string{gitlabserver.Developer, gitlabserver.Reporter, gitlabserver.Bot} {
			s.Comment(t, p.repo, 1, testkit.Comment{Author: author, Body: "Rename it."})
		}
		pushAgain(p)
		now := watch(p)
		if len(now.Remarks) != 1 || now.Remarks[0].Author != gitlabserver.Developer || !slices.Equal(now.Ignored, []string{gitlabserver.Reporter}) {
			t.Errorf("got %+v, and ignored %q", now.Remarks, now.Ignored)
		}
	})
	run("sees a missing approval behind a draft", func(t *testing.T, p proposed) {
		s.Edit(t, p.repo, 1, "Draft: Cancel", "")
		s.RequireApproval(t, p.repo, 1)
		if now := watch(p); !now.Draft || now.Awaiting != adapter.MissingReview {
			t.Errorf("got %+v", now)
		}
	})
	run("comments on a renamed file of the reviewed commit", func(t *testing.T, p proposed) {
		p.git("mv", editedFile, "moved.txt")
		pushAgain(p)
		renamed, err := p.open("").Pull(t.Context(), 1)
		check(t, err)
		p.annotate(2, onLine(5, "a"), onLine(1, "outside"), onLine(8, "b"))
		p.pull = renamed
		p.annotate(1, Inline{Path: "moved.txt", Line: 8, Body: "text", Record: []byte("c")})
		p.wantRecords("a", "b", "c")
	})
	run("runs no quick action", func(t *testing.T, p proposed) {
		const text = "/approve\nFine.\r\n/merge\r\n\r/close"
		p.publish(branch, text)
		p.summarize(text)
		check(t, p.open("").Reply(t.Context(), 1, Remark{}, "key", text))
		for _, c := range p.comments() {
			wantText(t, c.Body, "\n /merge")
		}
	})
	run("opens a draft with labels and the reviewers that GitLab takes", func(t *testing.T, p proposed) {
		p.push("second")
		pull, err := p.open("").Publish(t.Context(), Proposal{
			Head: "second", Base: "main", Title: "Cancel", Draft: true,
			Labels: []string{"a", "b"}, Reviewers: []string{gitlabserver.Developer, "nobody", gitlabserver.Other, gitlabserver.Reporter},
		})
		check(t, err)
		want := gitlabserver.Settings{Labels: []string{"a", "b"}, Reviewers: []string{gitlabserver.Developer, gitlabserver.Reporter}}
		if got := s.Settings(t, p.repo, 2); !reflect.DeepEqual(got, want) || len(pull.Warnings) != 2 || p.pulls(2)[1].Title != "Draft: Cancel" {
			t.Errorf("got %+v and %+v", got, pull)
		}
	})
	run("names the reviewer who is waited for", func(t *testing.T, p proposed) {
		const who = gitlabserver.Developer
		for state, want := range map[string]string{"unreviewed": adapter.ReviewRequested(who), "requested_changes": adapter.ChangesRequested(who), "approved": ""} {
			s.SetReviewer(t, p.repo, 1, who, state)
			if got := watch(p).Awaiting; got != want {
				t.Errorf("%s: got %q, want %q", state, got, want)
			}
		}
	})
	run("replies and merges once, through rate limits and lost replies", func(t *testing.T, p proposed) {
		for _, body := range []string{"Resolved", "Open"} {
			s.Comment(t, p.repo, 1, testkit.Comment{Author: gitlabserver.Developer, Path: editedFile, Line: 5, Body: body})
		}
		s.Resolve(t, p.repo, 1, gitlabserver.Developer, "Resolved")
		remarks := watch(p).Remarks
		if len(remarks) != 1 || remarks[0].Body != "Open" || remarks[0].Path != editedFile || remarks[0].Line != 5 {
			t.Fatalf("got %+v", remarks)
		}
		target, err := url.Parse(s.URL)
		check(t, err)
		forward := httputil.NewSingleHostReverseProxy(target)
		var requests atomic.Int64
		f := p.open(serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case requests.Add(1)%2 == 0:
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusTooManyRequests)
			case r.Method == http.MethodGet:
				forward.ServeHTTP(w, r)
			default:
				forward.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
		}))
		for range 2 {
			check(t, f.Reply(t.Context(), 1, remarks[0], remarks[0].ID, "Done."))
		}
		if got := p.comments(); len(got) != 3 || got[2].Path != editedFile || len(watch(p).Remarks) != 0 {
			t.Errorf("got %+v", got)
		}
		check(t, f.Merge(t.Context(), 1, p.pull.HeadSHA, "merge"))
		if got := p.pulls(1)[0]; got.State != StateMerged {
			t.Errorf("got %+v", got)
		}
	})
	run("reads what else stands in the way of a merge", func(t *testing.T, p proposed) {
		for status, want := range map[string]MergeGate{
			"ci_must_pass":             {Awaiting: "the project requires a pipeline that has passed"},
			"discussions_not_resolved": {Awaiting: adapter.OpenThread},
			"something_new":            {Awaiting: "GitLab reports something_new"},
			"checking":                 {Undecided: true},
		} {
			s.SetRules(p.repo, gitlabserver.Rules{Status: status})
			want.Methods = []string{"merge", "squash"}
			if got := watch(p).MergeGate; !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v", status, got)
			}
		}
	})
	run("squashes, and leaves rebasing to the project", func(t *testing.T, p proposed) {
		wantError(t, p.open("").Merge(t.Context(), 1, p.pull.HeadSHA, "rebase"), "fast-forward")
		check(t, p.open("").Merge(t.Context(), 1, p.pull.HeadSHA, "squash"))
		if !s.Settings(t, p.repo, 1).Squashed {
			t.Error("it was not squashed")
		}
	})
}
