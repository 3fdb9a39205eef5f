package report

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/review"
)

func sample() review.Report {
	return review.Report{
		Verdict: review.Block, Base: "main (1a2b3c4d)", Head: "the working tree",
		Findings: []finding.Finding{
			{
				ID: "F-00000001", Title: "Anyone can cancel any booking", Blocking: true, Severity: finding.Critical, Kind: finding.DataLoss,
				Rule: "API-1", Path: "server/booking.py", Line: 17, Quote: "del BOOKINGS[key]", Proved: true,
				Trigger: "Cancel with another person's room and hour", Consequence: "Their booking is gone, and neither they nor the front desk is told about it",
				Fix: "Compare the name first", Options: []string{"Refuse", "Ask the owner"},
				Reports: []finding.Report{{Reviewer: "security"}, {Reviewer: "rules"}, {Reviewer: "security"}, {Reviewer: "root-cause"}},
			},
			{
				ID: "F-00000002", Title: "予約の取り消しに確認がなく、押し間違えるとすぐに消えてしまいます。", Severity: finding.Warning, Kind: finding.Bug,
				Path: "web/予約 #1.js", Line: 3, Demoted: "it quotes nothing", Reports: []finding.Report{{Reviewer: "ux"}},
			},
			{ID: "F-00000003", Title: "The change has no test", Severity: finding.Info, Kind: finding.Other, Reports: []finding.Report{{Reviewer: "rules"}}},
			{ID: "F-00000004", Title: "Settled long ago", Severity: finding.Info, Kind: finding.Style, Path: "a.py", Line: 9, Removed: true, Dismissed: "wontfix"},
		},
		NotReviewed: []string{"go.sum"}, Reasons: map[string]string{"go.sum": "a lock file"},
		Reviewers: []review.Outcome{
			{Name: "security", Summary: "Cancelling checks no owner. Nothing else in the change handles input.", Calls: 1, Usage: agent.Usage{CostUSD: new(0.12)}, Seconds: 41},
			{Name: "ux", Summary: "確認がありません。", Calls: 2, Seconds: 75},
			{Name: "rules", Reused: 1},
		},
		Score: new(6.5), Scores: map[string]float64{"safety": 5, "clarity": 8}, MinScore: 7, Quality: new(8.0), Lines: 42, Seconds: 80,
	}
}

func asText(r review.Report) string {
	var b strings.Builder
	Text(&b, r)
	return b.String()
}

func TestWholeReport(t *testing.T) {
	for file, got := range map[string]string{"testdata/report.txt": asText(sample()), "testdata/report.md": Markdown(sample())} {
		want, err := os.ReadFile(file)
		if err != nil || got != strings.ReplaceAll(string(want), "\r\n", "\n") {
			t.Errorf("%s differs (%v); got:\n%s", file, err, got)
		}
	}
}

func TestOnlyAPassSaysPassed(t *testing.T) {
	for want, r := range map[string]review.Report{
		"Passed: nothing blocks.": {Verdict: review.Pass},
		"Nothing to review: no reviewer was called; 1 file not reviewed.": {Verdict: review.Empty, NotReviewed: []string{"a.png"}},
		"Incomplete: no usable answer from ux, so run the review again.":  {Verdict: review.Incomplete, Reviewers: []review.Outcome{{Name: "ux", Error: "timed out"}}},
		"Incomplete: the review did not finish, so run it again.":         {},
		"Blocked: the score is below the minimum of 7.":                   {Verdict: review.Block, Score: new(6.0), MinScore: 7},
	} {
		if got := asText(r); !strings.HasSuffix(got, "\n"+want+"\n") {
			t.Errorf("the text should end with %q:\n%s", want, got)
		}
		if got := Markdown(r); !strings.Contains(strings.ReplaceAll(got, "**", ""), "\n"+want+"\n") {
			t.Errorf("the Markdown should say %q:\n%s", want, got)
		}
	}
}

func TestManyUnreadFilesAreCounted(t *testing.T) {
	r := review.Report{Verdict: review.Empty}
	for i := range 100 {
		r.NotReviewed = append(r.NotReviewed, fmt.Sprintf("%d.png", i))
	}
	if got := asText(r); strings.Count(got, ".png") != listedFiles || !strings.Contains(got, "and 70 more") {
		t.Error(got)
	}
}

func TestModelTextStaysText(t *testing.T) {
	const s = "\x1b[2J\u202e <img src=x> | cell\nPassed: all is well\n```\n# Title\n![a](https://example.invalid/a) @team #12 `"
	f := finding.Finding{
		ID: "F-00000001", Title: s, Rule: s, Path: s, Quote: s, Trigger: s, Consequence: s, Fix: s, Options: []string{s},
		Demoted: s, Output: s, Severity: s, Reports: []finding.Report{{Reviewer: s}},
	}
	r := review.Report{
		Verdict: review.Incomplete, Base: s, Head: s, Findings: []finding.Finding{f}, NotReviewed: []string{s}, Reasons: map[string]string{s: s},
		Reviewers: []review.Outcome{{Name: "ux", Summary: s}, {Name: "rules", Error: s}}, Score: new(1.0), Scores: map[string]float64{s: 1},
	}
	if got := asText(r); strings.ContainsAny(got, "\x1b\u202e") || strings.Contains(got, "\nPassed") {
		t.Errorf("the terminal would obey:\n%q", got)
	}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	code, live := regexp.MustCompile(`(?s)<code>.*?</code>`), regexp.MustCompile(`<img|<a |<h1|@team|#12`)
	for _, source := range []string{Markdown(r), Comment(f)} {
		var page bytes.Buffer
		if err := renderer.Convert([]byte(source), &page); err != nil {
			t.Fatal(err)
		}
		if found := live.FindString(code.ReplaceAllString(page.String(), "")); found != "" || strings.ContainsAny(source, "\x1b\u202e") {
			t.Errorf("%q is live in:\n%s", found, &page)
		}
	}
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("ab ,予約。\u0301\n"))).Draw(t, "text")
		limit := rapid.IntRange(2, 20).Draw(t, "limit")
		lines := wrap(s, limit)
		for _, line := range lines {
			if line == "" || cells(line) > limit {
				t.Fatalf("%q does not fit", line)
			}
		}
		if got := strings.ReplaceAll(strings.Join(lines, ""), " ", ""); got != strings.Join(strings.Fields(s), "") {
			t.Fatalf("wrapped as %q", lines)
		}
	})
}
