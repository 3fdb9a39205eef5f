package eval

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"aes/internal/finding"
	"aes/internal/review"
)

func blocker(rule, path string) finding.Finding {
	return finding.Finding{Blocking: true, Rule: rule, Path: path, Reports: []finding.Report{{Reviewer: "a"}}}
}

func reportOf(findings ...finding.Finding) review.Report {
	r := review.Report{Verdict: review.Pass, Findings: findings, Reviewers: []review.Outcome{{Name: "a", Calls: 1}, {Name: "b", Calls: 1}, {Name: "evaluator"}}}
	if len(finding.Blockers(findings)) > 0 {
		r.Verdict = review.Block
	}
	return r
}

// measure reviews one case once for each report.
func measure(t *testing.T, c Case, reports ...review.Report) Result {
	t.Helper()
	next := 0
	panel := Panel{members: []string{"a", "b"}, ask: func(context.Context, Change) (review.Report, error) {
		next++
		return reports[next-1], nil
	}}
	return panel.Measure(t.Context(), []Change{{Case: c}}, len(reports), func(Case, Status) {})
}

func TestEachKindsVerdict(t *testing.T) {
	violation, safe := Case{Kind: Violation, Rule: "API-1"}, Case{Kind: Safe, Rule: "API-1"}
	unrelated, bug := Case{Kind: Unrelated}, Case{Kind: Bug, Path: "a.go"}
	advice := finding.Finding{Rule: "API-1", Path: "a.go"}
	lowScore := reportOf()
	lowScore.Verdict = review.Block
	for name, tt := range map[string]struct {
		c      Case
		report review.Report
		want   Status
	}{
		"violation cited":         {violation, reportOf(blocker("API-1", "")), Passed},
		"violation, another rule": {violation, reportOf(blocker("API-10", "")), Missed},
		"violation as advice":     {violation, reportOf(advice), Missed},
		"safe cited":              {safe, reportOf(blocker("api-1", "")), FalseBlock},
		"safe, another rule":      {safe, reportOf(blocker("API-2", "")), Passed},
		"unrelated blocked":       {unrelated, reportOf(blocker("", "")), FalseBlock},
		"unrelated, low score":    {unrelated, lowScore, FalseBlock},
		"unrelated with advice":   {unrelated, reportOf(advice), Passed},
		"bug found":               {bug, reportOf(blocker("", "a.go")), Passed},
		"bug, another file":       {bug, reportOf(blocker("", "b.go")), Missed},
		"bug, low score":          {bug, lowScore, Missed},
		"incomplete":              {bug, review.Report{Verdict: review.Incomplete}, Incomplete},
		"nothing read":            {safe, review.Report{Verdict: review.Empty}, Incomplete},
		"nobody read it":          {safe, review.Report{Verdict: review.Pass}, Incomplete},
	} {
		result := measure(t, tt.c, tt.report)
		counts := map[Status]int{Missed: result.Misses, FalseBlock: result.FalseBlocks, Incomplete: result.Incomplete}
		for status, n := range counts {
			if (n == 1) != (status == tt.want) {
				t.Errorf("%s: counted %v, want only %s", name, counts, tt.want)
			}
		}
		if got := result.Cases[0]; got.Status != tt.want || got.Passed != (tt.want == Passed) {
			t.Errorf("%s: %+v, want %s", name, got, tt.want)
		}
	}
}

func TestTalliesByReviewerAndRule(t *testing.T) {
	result := measure(t, Case{Kind: Violation, Rule: "API-1"}, reportOf(), reportOf(blocker("API-1", "")), reportOf(blocker("API-1", "")))
	if want := []Tally{{Name: "a", Misses: Rate{1, 3}}, {Name: "b", Misses: Rate{3, 3}}}; !slices.Equal(result.Reviewers, want) {
		t.Errorf("reviewers = %v, want %v", result.Reviewers, want)
	}
	if want := []Tally{{Name: "API-1", Misses: Rate{1, 3}}}; !slices.Equal(result.Rules, want) {
		t.Errorf("rules = %v, want %v", result.Rules, want)
	}
	if result.Cases[0].Passed || result.Cost.Calls != 6 {
		t.Errorf("result = %+v, want a failed case and 6 calls", result)
	}
}

func TestGivesUpOnABrokenAgent(t *testing.T) {
	asked := 0
	panel := Panel{ask: func(context.Context, Change) (review.Report, error) {
		asked++
		return review.Report{}, errors.New("no key")
	}}
	result := panel.Measure(t.Context(), make([]Change, 5), 2, func(Case, Status) {})
	if asked != patience || result.Incomplete != 10 || result.Cases[4].Passed {
		t.Errorf("asked %d times, result %+v", asked, result)
	}
}

func TestCites(t *testing.T) {
	for citation, want := range map[string]bool{
		"API-1": true, "api-1: Owners only": true, "ＡＰＩ－１": true, "rules.md#API-1": true, "API-2, API-1.": true, "API-1に違反": true,
		"": false, "API-10": false, "API-1.2": false, "WEB-API-1": false, "API-1-b": false,
	} {
		if got := cites(citation, "API-1"); got != want {
			t.Errorf("cites(%q) = %v", citation, got)
		}
	}
}

func TestWilsonInterval(t *testing.T) {
	for rate, want := range map[Rate][2]float64{
		{0, 0}: {0, 1}, {0, 20}: {0, 0.1611}, {1, 29}: {0.0061, 0.1718}, {81, 263}: {0.2553, 0.3662}, {20, 20}: {0.8389, 1},
	} {
		if low, high := rate.Interval(); math.Abs(low-want[0]) > 1e-4 || math.Abs(high-want[1]) > 1e-4 {
			t.Errorf("%v: %.4f to %.4f, want %v", rate, low, high, want)
		}
	}
}

func TestCompareLooksAtBlocksNotCitations(t *testing.T) {
	c := Case{Kind: Violation, Rule: "API-1"}
	times := func(n int, r review.Report) Result { return measure(t, c, slices.Repeat([]review.Report{r}, n)...) }
	cited := reportOf(blocker("API-1", ""))
	if got := Compare("API-1", times(1, cited), times(1, reportOf(blocker("", "")))).Changed; len(got) != 0 {
		t.Errorf("a block that only lost its citation differs: %v", got)
	}
	for n, wantClear := range map[int]bool{1: false, 4: true} {
		if got := Compare("API-1", times(n, cited), times(n, reportOf())).Changed; len(got) != 1 || got[0].Clear != wantClear {
			t.Errorf("%d reviews: %v", n, got)
		}
	}
}

func TestAgreementTakesTheLatestWord(t *testing.T) {
	resolved := func(id, as string, second int64) review.Resolution {
		f := finding.Finding{ID: id, Reports: []finding.Report{{Reviewer: "a"}, {Reviewer: "a"}}}
		return review.Resolution{Finding: f, As: as, Time: time.Unix(second, 0)}
	}
	got := Agree([]review.Resolution{resolved("1", "fixed", 2), resolved("1", "wrong", 1), resolved("2", "issue", 1), resolved("3", "wrong", 1), resolved("4", "wontfix", 1)})
	if want := []Agreement{{Reviewer: "a", Accepted: Rate{2, 4}, Wontfix: 1, Wrong: 1}}; !slices.Equal(got, want) {
		t.Errorf("agreement = %v, want %v", got, want)
	}
}
