//go:build real

package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
	"aes/internal/testkit"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/githubserver"
)

const (
	editedFile  = "予約 list.txt"
	deletedFile = "deleted.txt"
)

// proposed is a pull request that deletes one file. In another, of 40 lines, it
// inserts two after line 4 and deletes line 30.
type proposed struct {
	*fixture
	pull Change
}

func propose(t *testing.T, s server, repo string) proposed {
	f := newFixture(t, s, repo)
	commit := func(name string, lines []string) {
		check(t, os.WriteFile(filepath.Join(f.dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
		f.git("add", ".")
		f.git("commit", "-m", "Change")
	}
	var lines []string
	for i := range 40 {
		lines = append(lines, fmt.Sprint("line ", i+1))
	}
	commit(deletedFile, []string{"one", "two"})
	commit(editedFile, lines)
	f.git("switch", "-c", branch)
	f.git("rm", deletedFile)
	commit(editedFile, slices.Insert(slices.Delete(lines, 29, 30), 4, "new 1", "new 2"))
	f.git("push", f.remote, "main", branch)
	pull, err := f.open("").Pull(t.Context(), s.OpenPull(t, repo, branch, "Cancel", "Trust me"))
	check(t, err)
	return proposed{f, pull}
}

func (p proposed) comments() []testkit.Comment { return p.server.Comments(p.t, p.repo, p.pull.Number) }

func (p proposed) summarize(text string) string {
	p.t.Helper()
	url, err := p.open("").Summarize(p.t.Context(), p.pull.Number, text)
	check(p.t, err)
	return url
}

func (p proposed) annotate(want int, comments ...Inline) {
	p.t.Helper()
	if got, err := p.open("").Annotate(p.t.Context(), p.pull, comments); got != want || err != nil {
		p.t.Fatalf("posted %d comments, want %d: %v", got, want, err)
	}
}

func (p proposed) wantRecords(want ...string) {
	p.t.Helper()
	threads, err := p.open("").Threads(p.t.Context(), p.pull.Number)
	var got []string
	for _, thread := range threads {
		if thread.Own {
			got = append(got, string(thread.Record))
		}
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		p.t.Errorf("got records %.100q, %v; want %.100q", got, err, want)
	}
}

func onLine(line int, record string) Inline {
	return Inline{Path: editedFile, Line: line, Body: "text", Record: []byte(record)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reviewContract(t *testing.T, s server) {
	repos := 0
	run := func(name string, test func(*testing.T, proposed)) {
		repos++
		t.Run(name, func(t *testing.T) { test(t, propose(t, s, fmt.Sprint("reviewed", repos))) })
	}

	run("names both commits and serves the head", func(t *testing.T, p proposed) {
		want := Change{
			Pull: Pull{Number: 1, URL: p.pulls(1)[0].URL, State: StateOpen},
			Base: "main", BaseSHA: p.git("rev-parse", "main"), HeadSHA: p.git("rev-parse", "HEAD"), HeadRef: p.pull.HeadRef,
		}
		p.git("fetch", p.remote, p.pull.HeadRef)
		if fetched := p.git("rev-parse", "FETCH_HEAD"); !reflect.DeepEqual(p.pull, want) || fetched != want.HeadSHA {
			t.Errorf("fetched %s\n got %+v\nwant %+v", fetched, p.pull, want)
		}
		_, err := p.open("").Pull(t.Context(), 99)
		wantError(t, err, "#99", "check that it exists")
	})
	run("keeps one summary behind pages of copies", func(t *testing.T, p proposed) {
		copied := summaryMarker + "\n\nmine"
		for range 3 {
			s.CommentAsOther(t, p.repo, 1, testkit.Comment{Body: copied})
		}
		first, second := p.summarize("first"), p.summarize("second")
		other := testkit.Comment{Author: "other", Body: copied}
		want := []testkit.Comment{other, other, other, {Author: "owner", Body: summaryMarker + "\n\nsecond"}}
		if got := p.comments(); !slices.Equal(got, want) || first != second || !strings.HasPrefix(first, p.pull.URL+"#") {
			t.Errorf("got %+v at %s and %s", got, first, second)
		}
	})
	run("lands on the right lines", func(t *testing.T, p proposed) {
		comments := []Inline{
			{Path: editedFile, Line: 6, Body: "added", Record: []byte("a")},
			{Path: editedFile, Line: 30, Old: true, Body: "deleted", Record: []byte("b")},
			{Path: editedFile, Line: 33, Body: "context", Record: []byte("c")},
			{Path: deletedFile, Line: 2, Old: true, Body: "gone", Record: []byte("d --> @other")},
		}
		p.annotate(4, comments...)
		var want []testkit.Comment
		for i, side := range []string{testkit.NewSide, testkit.OldSide, testkit.NewSide, testkit.OldSide} {
			c := comments[i]
			want = append(want, testkit.Comment{
				Author: "owner", Path: c.Path, Line: c.Line, Side: side, Commit: p.pull.HeadSHA, Body: recordLine(c.Record) + "\n\n" + c.Body,
			})
		}
		if got := p.comments(); !reflect.DeepEqual(got, want) {
			t.Errorf("\n got %+v\nwant %+v", got, want)
		}
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 5, Body: recordLine([]byte("copied"))})
		p.annotate(1, onLine(5, "e"))
		p.wantRecords("a", "b", "c", "d --> @other", "e")
	})
	run("fits long Japanese texts", func(t *testing.T, p proposed) {
		const line = "とても長い行です。🙂\n"
		text, record := "Top\n"+strings.Repeat(line, 20000)+"End", strings.Repeat("r", MaxRecord)
		p.summarize(text)
		p.annotate(1, Inline{Path: editedFile, Line: 5, Body: text, Record: []byte(record)})
		_, err := p.open("").FileIssue(t.Context(), "題\n名", text)
		check(t, err)
		comments := p.comments()
		for _, body := range []string{comments[0].Body, comments[1].Body, s.Issues(t, p.repo)[0].Body} {
			if length(body) > adapter.MaxBody || !strings.HasSuffix(strings.ReplaceAll(body, line, ""), "Top\n"+reviewCutNotice+"End") {
				t.Errorf("got %d characters: %.200q", length(body), body)
			}
		}
		p.wantRecords(record)
	})
	run("reads an issue", func(t *testing.T, p proposed) {
		f := p.open("")
		url, err := f.FileIssue(t.Context(), "題", "It breaks.")
		check(t, err)
		number := url[strings.LastIndexByte(url, '/')+1:]
		for _, ref := range []string{number, "#" + number, url, url + "/#issuecomment-1"} {
			if issue, err := f.Issue(t.Context(), ref); err != nil || issue.Title != "題" || !strings.Contains(issue.Body, "It breaks.") {
				t.Errorf("%s: %+v, %v", ref, issue, err)
			}
		}
		elsewhere := strings.Replace(url, p.repo, p.repo+"-fork", 1)
		refusals := map[string]string{"#999": "issue #999", "#0": "start at 1", elsewhere: "not an issue of"}
		if number != "1" { // GitLab numbers issues apart from merge requests
			refusals["#1"] = "is a pull request"
		}
		for ref, want := range refusals {
			if _, err := f.Issue(t.Context(), ref); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", ref, err)
			}
		}
	})
	run("survives lost replies", func(t *testing.T, p proposed) {
		proxy, lost := loseCreations(t, p.remote)
		f := p.open(proxy)
		summary, err := f.Summarize(t.Context(), 1, "text")
		check(t, err)
		posted, err := f.Annotate(t.Context(), p.pull, []Inline{onLine(5, "a"), onLine(6, "b")})
		check(t, err)
		url, err := f.FileIssue(t.Context(), "Later", "text")
		check(t, err)
		issues := s.Issues(t, p.repo)
		if len(lost) < 3 || summary == "" || posted != 2 || len(p.comments()) != 3 ||
			!slices.Equal(issues, []testkit.Issue{{URL: url, Title: "Later", Body: "text"}}) {
			t.Errorf("after %d lost replies: %q, %d, %+v, %+v", len(lost), summary, posted, p.comments(), issues)
		}
	})
}

func githubRefusals(t *testing.T, s *githubserver.Server) {
	t.Run("a comment outside the diff loses no other", func(t *testing.T) {
		p := propose(t, s, "outside")
		p.annotate(3, onLine(2, "a"), onLine(1, "above"), onLine(9, "b"), onLine(10, "below"), onLine(5, "c"),
			Inline{Path: "absent", Line: 1, Body: "text"})
		p.wantRecords("a", "b", "c")
	})
	t.Run("each bot keeps its own comments", func(t *testing.T) {
		p := propose(t, s, "bots")
		for i, token := range []string{githubserver.Token, githubserver.ActionsToken, githubserver.AppToken} {
			t.Setenv("GH_ENTERPRISE_TOKEN", token)
			who := []string{"owner", "actions", "app"}[i]
			p.summarize("first")
			p.summarize(who + " " + token)
			p.annotate(1, onLine(5, who))
			p.wantRecords(who)
		}
		if got := p.comments(); len(got) != 6 || !strings.HasSuffix(got[1].Body, "actions [redacted: environment]") {
			t.Errorf("got %+v", got)
		}
	})
}

func giteaDrafts(t *testing.T, s *giteaserver.Server) {
	draft := func(p proposed, body string) {
		_, _, err := s.Client(p.t, s.Owner).CreatePullReview(s.Owner.Name, p.repo, 1, gitea.CreatePullReviewOptions{
			State: gitea.ReviewStatePending, Body: adapter.ReviewBody,
			Comments: []gitea.CreatePullReviewComment{{Path: editedFile, NewLineNum: 5, Body: body}},
		})
		check(p.t, err)
	}
	t.Run("a person's draft stays unpublished", func(t *testing.T) {
		p := propose(t, s, "draft")
		draft(p, "not yet")
		_, err := p.open("").Annotate(t.Context(), p.pull, []Inline{onLine(5, "a")})
		wantError(t, err, "pending review", "submit or discard")
		if got := p.comments(); len(got) != 0 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("the remains of a failed review are not posted twice", func(t *testing.T) {
		p := propose(t, s, "remains")
		draft(p, recordLine([]byte("a"))+"\n\ntext")
		p.wantRecords()
		p.annotate(1, onLine(5, "a"))
		p.wantRecords("a")
	})
}
