package finding

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestDecide(t *testing.T) {
	for _, tc := range []struct {
		kind                       Kind
		said, irreversible, blocks bool
	}{
		{Bug, true, false, true},
		{Bug, false, true, false},
		{Rule, true, false, true},
		{Performance, true, false, true},
		{Other, false, false, false},
		{Crash, false, false, true},
		{Security, false, false, true},
		{DataLoss, false, false, true},
		{Design, true, false, false},
		{Design, true, true, true},
		{Design, false, true, false},
		{Style, true, true, false},
	} {
		complete := Finding{
			Kind: tc.kind, Blocking: tc.said, Irreversible: tc.irreversible,
			Path: "a.go", Quote: "x", Proved: true, Trigger: "t", Consequence: "c",
		}
		f := complete
		if f.Decide(); f.Blocking != tc.blocks || (f.Demoted != "") != (tc.said && !tc.blocks) {
			t.Errorf("%+v: blocking %v, demoted %q", tc, f.Blocking, f.Demoted)
		}
		for reason, spoil := range map[string]func(){
			"no file":        func() { f.Path = "" },
			"quotes nothing": func() { f.Quote = " \n" },
			"not in a.go":    func() { f.Proved = false },
			"no trigger":     func() { f.Trigger = "\u3000" },
			"no consequence": func() { f.Consequence = "" },
		} {
			f = complete
			spoil()
			if f.Decide(); f.Blocking || strings.Contains(f.Demoted, reason) != (tc.said || tc.blocks) {
				t.Errorf("%+v with %s: blocking %v, demoted %q", tc, reason, f.Blocking, f.Demoted)
			}
		}
	}
}

func TestLocate(t *testing.T) {
	const content = "\ufefffunc cancel() {\r\n\tdelete(all, key)\r\n\r\n\tlog(`予約　取消`)\n\t-count\n\tdelete(all, key)\n}"
	for _, tc := range []struct {
		quote      string
		near, want int
	}{
		{"func cancel() {", 99, 1},
		{"delete(all, key)", 0, 2},
		{"delete(all, key)", 3, 2},
		{"delete(all, key)", 5, 6},
		{"delete(all, key)", 99, 6},
		{"delete(all, key)\n}", 2, 6},
		{"  `delete( all,key )` ", 2, 2},
		{"```go\nlog(`予約 取消`)\n```", 0, 4},
		{"@@ -1 +1 @@\n+func cancel() {\n+\tdelete(all, key)", 0, 1},
		{" func cancel() {\n-\tdelete(all, key)\n+\tsomething()", 0, 1},
		{"2|+\tdelete(all, key)\n3|+\n4|+\tlog(", 0, 2},
		{"-count", 0, 5},
		{"+\t-count", 0, 5},
		{"delete(all, owner)", 2, 0},
		{"func cancel() {\nlog(", 1, 0},
		{"", 1, 0},
		{"``` \n+", 1, 0},
	} {
		if got := Locate(content, tc.quote, tc.near); got != tc.want {
			t.Errorf("Locate(%q, near %d) = %d, want %d", tc.quote, tc.near, got, tc.want)
		}
	}
}

func TestLocateFindsTheNearestCopyHoweverItIsQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[ab予]\( ?\);`), 1, 30).Draw(t, "lines")
		line := rapid.SampledFrom(lines).Draw(t, "line")
		quote := fmt.Sprintf(rapid.SampledFrom([]string{"%s", "`%s`", "+ %s", "-\t%s", "12|+%s", "```go\n%s\n```"}).Draw(t, "form"), line)
		near, want := rapid.IntRange(0, 35).Draw(t, "near"), 0
		for i, other := range lines {
			if other[0] == line[0] && (want == 0 || distance(i+1, near) < distance(want, near)) {
				want = i + 1
			}
		}
		if got := Locate(strings.Join(lines, "\r\n\t"), quote, near); got != want {
			t.Fatalf("got line %d, want %d", got, want)
		}
	})
}

func FuzzLocate(f *testing.F) {
	f.Add("a\n\nb c\n", "+ b", 2)
	f.Add("\xff\n予約", "```\n1|予\n```", -1)
	f.Fuzz(func(t *testing.T, content, quote string, near int) {
		lines := strings.Split(content, "\n")
		got := Locate(content, quote, near)
		if got < 0 || got > len(lines) || got > 0 && squeeze(lines[got-1]) == "" {
			t.Fatalf("line %d holds no text", got)
		}
		if want := squeeze(quote); got == 0 && want != "" && strings.Contains(squeeze(content), want) {
			t.Fatal("a literal quote was not found")
		}
	})
}

func TestIDSurvivesAMoveButNotAnotherFile(t *testing.T) {
	all := []Finding{{Title: "Leak", Path: "a", Line: 1, Quote: "f(x)"}, {Title: "leak", Path: "a", Line: 9, Quote: "`f( x )`"}, {Title: "Leak", Path: "b", Quote: "f(x)"}}
	for i := range all {
		all[i].Identify()
	}
	if all[0].ID != all[1].ID || all[0].ID == all[2].ID || len(all[0].ID) != len("F-01234567") {
		t.Errorf("ids: %s, %s, %s", all[0].ID, all[1].ID, all[2].ID)
	}
}

func TestMergeJoinsOneFaultFromSeveralAngles(t *testing.T) {
	report := func(reviewer string, line int, title string) Finding {
		return Finding{Title: title, Blocking: true, Proved: true, Path: "a.go", Line: line, Quote: "x", Reports: []Report{{Reviewer: reviewer, Title: title}}}
	}
	merged := Merge([]Finding{
		report("a", 5, "All sessions share one cart, kept in a global"),
		report("b", 5, "Sessions share one cart, so buyers see strangers' items"),
		report("c", 5, "Buyers see strangers' items in the cart of all sessions"),
		report("d", 5, "An empty list panics"),
		report("a", 7, "All sessions share one wish list, kept in a global"),
	})
	var sizes []int
	for _, f := range merged {
		sizes = append(sizes, len(f.Reports))
	}
	if fmt.Sprint(sizes) != "[3 1 1]" {
		t.Errorf("the findings have %v reports", sizes)
	}
}
