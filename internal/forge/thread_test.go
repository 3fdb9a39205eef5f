//go:build real

package forge

import (
	"slices"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// threaded is what the contract needs of a forge on which threads go both ways.
type threaded interface {
	server
	CommentAsWriter(t testing.TB, repo string, number int, c testkit.Comment)
	// ReplyAs and EditComment find a comment by words that it holds.
	ReplyAs(t testing.TB, repo string, number int, by, words, body string)
	EditComment(t testing.TB, repo string, number int, words, body string)
}

func finding(line int, name string) Inline {
	return Inline{Path: editedFile, Line: line, Body: "the fault " + name, Record: []byte(name)}
}

// wantThreads describes each thread as its record, then "fixed" or who dismissed it and why.
func (p proposed) wantThreads(want string) []Thread {
	p.t.Helper()
	threads, err := p.open("").Threads(p.t.Context(), 1)
	check(p.t, err)
	var got []string
	for _, thread := range threads {
		state := strings.TrimSpace(thread.Dismissal.By + " " + thread.Dismissal.Reason)
		if thread.Fixed {
			state += "fixed"
		}
		got = append(got, string(thread.Record)+":"+state)
	}
	if strings.Join(got, ", ") != want {
		p.t.Fatalf("\n got %s\nwant %s", strings.Join(got, ", "), want)
	}
	return threads
}

func threadContract(t *testing.T, s threaded) {
	t.Run("tells a fixed finding from one that a writer declined", func(t *testing.T) {
		p := propose(t, s, "declined")
		p.annotate(3, finding(5, "a"), finding(6, "b"), finding(7, "c"))
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 8, Body: recordLine([]byte("copied"))})
		s.CommentAsWriter(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 4, Body: recordLine([]byte("theirs"))})
		s.ReplyAs(t, p.repo, 1, "writer", "the fault b", "/aes dismiss It is meant so")
		s.ReplyAs(t, p.repo, 1, "other", "the fault c", "/aes dismiss")
		threads := p.wantThreads("a:, b:writer It is meant so, c:, theirs:")
		for range 2 {
			check(t, p.open("").Resolve(t.Context(), 1, threads[0].ID, "Gone."))
		}
		p.wantThreads("a:fixed, b:writer It is meant so, c:, theirs:")
		if body := p.comments()[0].Body; strings.Count(body, "Gone.") != 1 || !strings.HasSuffix(body, "the fault a") {
			t.Errorf("the fixed finding reads %q", body)
		}
		open := p.wantRemarks("the fault c")
		if now := p.watch(); !open[0].Finding || !slices.Equal(now.Dismissed, []string{threads[1].ID}) {
			t.Errorf("got %+v", now)
		}
	})
	t.Run("takes a named bot's findings, and not its chatter", func(t *testing.T) {
		p := propose(t, s, "bot")
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Body: "A summary"})
		s.CommentAsOther(t, p.repo, 1, testkit.Comment{Path: editedFile, Line: 5, Body: "Off by one."})
		p.wantRemarks()
		now, err := p.open("").Watch(t.Context(), 1, "Other")
		check(t, err)
		if len(now.Remarks) != 1 || !now.Remarks[0].Finding || now.Remarks[0].Body != "Off by one." || now.Ignored != nil {
			t.Errorf("got %+v", now)
		}
	})
	t.Run("sees an edit of a comment that it has answered", func(t *testing.T) {
		p := propose(t, s, "edited")
		s.CommentAsWriter(t, p.repo, 1, testkit.Comment{Body: "Rename it."})
		first := p.wantRemarks("Rename it.")[0]
		check(t, p.open("").Reply(t.Context(), 1, first, first.ID, "Done."))
		p.wantRemarks()
		s.EditComment(t, p.repo, 1, "Rename it.", "Move it.")
		second := p.wantRemarks("Move it.")[0]
		check(t, p.open("").Reply(t.Context(), 1, second, CommentOf(first.ID), "Done."))
		p.wantRemarks()
	})
}

type resolvable interface {
	server
	Resolve(t testing.TB, repo string, number int, by, words string)
	ResolvedBy(t testing.TB, repo string, number int, words string) string
	Comment(t testing.TB, repo string, number int, c testkit.Comment)
}

// resolvingContract is for the forges whose API can resolve a thread.
func resolvingContract(t *testing.T, s resolvable) {
	t.Run("takes only a writer's resolving for a dismissal", func(t *testing.T) {
		p := propose(t, s, "resolved")
		p.annotate(3, finding(5, "a"), finding(6, "b"), finding(7, "c"))
		s.Comment(t, p.repo, 1, testkit.Comment{Author: "writer", Path: editedFile, Line: 4, Body: recordLine([]byte("d")) + "\n\nthe fault d"})
		s.Resolve(t, p.repo, 1, "writer", "the fault b")
		s.Resolve(t, p.repo, 1, "other", "the fault c")
		threads := p.wantThreads("a:, b:writer resolved, c:, d:")
		check(t, p.open("").Resolve(t.Context(), 1, threads[0].ID, "Gone."))
		check(t, p.open("").Resolve(t.Context(), 1, threads[3].ID, "Gone."))
		p.wantThreads("a:fixed, b:writer resolved, c:, d:fixed")
		if by := s.ResolvedBy(t, p.repo, 1, "the fault a"); by != "owner" {
			t.Errorf("the fixed thread is resolved by %q", by)
		}
	})
}
