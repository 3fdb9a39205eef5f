package report

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/review"
)

// memoryForge keeps what is posted. The real ones have a suite in package forge.
type memoryForge struct {
	forge.Forge
	summary     string
	inline      []forge.Inline
	invalidLine int
	unreadable  error
	fixed       []string // threads
	dismissedBy string
}

func (m *memoryForge) Summarize(_ context.Context, _ int, text string) (string, error) {
	m.summary = text
	return "summary", nil
}

func (m *memoryForge) Annotate(_ context.Context, _ forge.Change, comments []forge.Inline) (int, error) {
	comments = slices.DeleteFunc(slices.Clone(comments), func(c forge.Inline) bool { return c.Line == m.invalidLine })
	m.inline = append(m.inline, comments...)
	return len(comments), nil
}

func (m *memoryForge) Threads(context.Context, int) ([]forge.Thread, error) {
	threads := []forge.Thread{{Record: []byte("damaged"), Own: true}}
	for i, c := range m.inline {
		id := strconv.Itoa(i)
		threads = append(threads, forge.Thread{ID: id, Record: c.Record, Own: true, Fixed: slices.Contains(m.fixed, id), Dismissal: forge.Dismissal{By: m.dismissedBy}})
	}
	return threads, m.unreadable
}

func (m *memoryForge) Resolve(_ context.Context, _ int, thread, _ string) error {
	m.fixed = append(m.fixed, thread)
	return nil
}

// postable reviews a renamed file, whose lines 10-14 became 20-26.
func postable(findings ...finding.Finding) review.Report {
	return review.Report{Verdict: review.Block, Findings: findings, Files: []git.FileDiff{{
		Change: git.Change{Path: "new.go", Old: git.Entry{Path: "old.go"}},
		Hunks:  []*gitdiff.TextFragment{{OldPosition: 10, OldLines: 5, NewPosition: 20, NewLines: 7}},
	}}}
}

func injection(edit func(*finding.Finding)) finding.Finding {
	f := finding.Finding{
		Title: "SQL injection through the unescaped name", Severity: finding.Critical, Kind: finding.Security,
		Path: "new.go", Line: 20, Quote: `db.Query("SELECT " + name)`, Proved: true,
		Trigger: "a name with a quote in it", Consequence: "any SQL runs",
	}
	if edit != nil {
		edit(&f)
	}
	f.Identify()
	return f
}

func TestPostPlaces(t *testing.T) {
	inline, outside := Posted{URL: "summary", Inline: 1}, Posted{URL: "summary", Outside: 1}
	for _, tt := range []struct {
		name string
		edit func(*finding.Finding)
		want Posted
	}{
		{"first line", nil, inline},
		{"last line", func(f *finding.Finding) { f.Line = 26 }, inline},
		{"above", func(f *finding.Finding) { f.Line = 19 }, outside},
		{"below", func(f *finding.Finding) { f.Line = 27 }, outside},
		{"removed", func(f *finding.Finding) { f.Line, f.Removed = 14, true }, inline},
		{"removed, by the old name", func(f *finding.Finding) { f.Path, f.Line, f.Removed = "old.go", 10, true }, inline},
		{"removed, at a line of the new side", func(f *finding.Finding) { f.Removed = true }, outside},
		{"another file", func(f *finding.Finding) { f.Path = "other.go" }, outside},
		{"unproved", func(f *finding.Finding) { f.Proved = false }, outside},
		{"refused by the forge", func(f *finding.Finding) { f.Line = 23 }, outside},
		{"dismissed", func(f *finding.Finding) { f.Dismissed = "wontfix" }, Posted{URL: "summary"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			m, f := &memoryForge{invalidLine: 23}, injection(tt.edit)
			got, err := Post(t.Context(), m, forge.Change{}, postable(f))
			if err != nil || got != tt.want || len(m.inline) != got.Inline || m.summary != Markdown(postable(f)) {
				t.Fatalf("got %+v, %v and %+v; want %+v", got, err, m, tt.want)
			}
			for _, c := range m.inline {
				if c.Path != "new.go" || c.Line != f.Line || c.Old != f.Removed || c.Body != Comment(f) {
					t.Errorf("posted %+v", c)
				}
			}
		})
	}
}

func TestPostNeverRepeats(t *testing.T) {
	for _, tt := range []struct {
		name   string
		edit   func(*finding.Finding)
		repeat bool
	}{
		{"unchanged", nil, true},
		{"moved", func(f *finding.Finding) { f.Line = 25 }, true},
		{"reworded", func(f *finding.Finding) {
			f.Title, f.Quote, f.Line = "Unescaped name allows SQL injection", `"SELECT " + name`, 24
		}, true},
		{"another fault on the line", func(f *finding.Finding) {
			f.Title, f.Trigger, f.Consequence = "Rows are never closed", "every call", "connections leak"
		}, false},
		{"the same fault in other code", func(f *finding.Finding) { f.Quote = `db.Exec("DELETE " + name)` }, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			m := &memoryForge{}
			if _, err := Post(t.Context(), m, forge.Change{}, postable(injection(nil))); err != nil {
				t.Fatal(err)
			}
			want := Posted{URL: "summary", Inline: 1}
			if tt.repeat {
				want = Posted{URL: "summary", Repeated: 1}
			}
			if got, err := Post(t.Context(), m, forge.Change{}, postable(injection(tt.edit))); err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestPostFollowsARename(t *testing.T) {
	m := &memoryForge{}
	before := postable(injection(func(f *finding.Finding) { f.Path = "old.go" }))
	before.Files[0].Path = "old.go"
	for _, r := range []review.Report{before, postable(injection(nil))} {
		if _, err := Post(t.Context(), m, forge.Change{}, r); err != nil || len(m.inline) != 1 {
			t.Fatalf("got %v and %d comments", err, len(m.inline))
		}
	}
}

func TestPostAddsNothingBlindly(t *testing.T) {
	m := &memoryForge{unreadable: errors.New("down")}
	got, err := Post(t.Context(), m, forge.Change{}, postable(injection(nil)))
	if !errors.Is(err, m.unreadable) || got.URL == "" || len(m.inline) != 0 {
		t.Errorf("got %+v, %v and %+v", got, err, m.inline)
	}
}

func TestPostRecordFits(t *testing.T) {
	long := strings.Repeat("<", 100_000) // JSON takes six bytes for each
	record, err := json.Marshal(postRecord(finding.Finding{
		Path: strings.Repeat("p", 4096), Title: long, Quote: long, Trigger: long, Consequence: long, Fix: long, Output: long,
	}))
	if err != nil || len(record) > forge.MaxRecord {
		t.Errorf("got %d bytes, %v", len(record), err)
	}
}

func TestPostResolvesOnlyWhatIsGone(t *testing.T) {
	found := injection(func(f *finding.Finding) { f.Reports = []finding.Report{{Reviewer: "security"}} })
	reviewOf := func(blob, line, reviewer string, findings ...finding.Finding) review.Report {
		r := postable(findings...)
		r.Files[0].New.ID = blob
		r.Files[0].Hunks[0].Lines = []gitdiff.Line{{Op: gitdiff.OpAdd, Line: line}}
		r.Reviewers = []review.Outcome{{Name: reviewer}}
		return r
	}
	incomplete := reviewOf("new", "safe()", "security")
	incomplete.Verdict = review.Incomplete
	unread := reviewOf("new", "safe()", "security")
	unread.NotReviewed = []string{"new.go"}
	for _, tt := range []struct {
		name  string
		later review.Report
		want  int
	}{
		{"the code is replaced", reviewOf("new", "safe()", "style"), 1},
		{"the file is out of the change", review.Report{Verdict: review.Pass}, 1},
		{"fixed on another line", reviewOf("new", found.Quote, "security"), 1},
		{"its reviewer did not read it", reviewOf("new", found.Quote, "style"), 0},
		{"the same file, and silence", reviewOf("old", found.Quote, "security"), 0},
		{"reported again", reviewOf("new", found.Quote, "security", found), 0},
		{"an incomplete review", incomplete, 0},
		{"a file that nobody read", unread, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			m := &memoryForge{}
			first := reviewOf("old", found.Quote, "security", found)
			for _, r := range []review.Report{first, tt.later} {
				if _, err := Post(t.Context(), m, forge.Change{}, r); err != nil {
					t.Fatal(err)
				}
			}
			back, err := Post(t.Context(), m, forge.Change{}, first)
			if len(m.fixed) != tt.want || back.Inline != tt.want || err != nil {
				t.Errorf("resolved %q; when the fault came back: %+v, %v", m.fixed, back, err)
			}
		})
	}
}
