package eval

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"aes/internal/finding"
	"aes/internal/text"
)

// Print writes a summary for a person.
func Print(w io.Writer, s Summary) {
	rate := func(r Rate) string { return r.words(s.Repeat > 1) }

	rows := [][]string{{"RESULT", "KIND", "FAILED", "CASE"}}
	for _, c := range s.Cases {
		rows = append(rows, []string{string(c.Status), c.Kind, rate(c.Failed), c.Name})
	}
	table(w, rows)
	for _, c := range s.Cases {
		c.explain(w)
	}
	for _, group := range []struct {
		heading string
		tallies []Tally
	}{{"REVIEWER", s.Reviewers}, {"RULE", s.Rules}} {
		rows := [][]string{{group.heading, "MISSES", "FALSE BLOCKS"}}
		for _, t := range group.tallies {
			rows = append(rows, []string{t.Name, rate(t.Misses), rate(t.FalseBlocks)})
		}
		table(w, rows)
	}
	rows = [][]string{{"RESOLVED BY PEOPLE", "FIXED OR FILED", "WONTFIX", "WRONG"}}
	for _, a := range s.Agreement {
		rows = append(rows, []string{a.Reviewer, a.Accepted.words(true), fmt.Sprint(a.Wontfix), fmt.Sprint(a.Wrong)})
	}
	table(w, rows)

	cost := s.Cost
	if s.Without != nil {
		s.Without.print(w, s.Unfinished() == 0)
		cost = cost.plus(s.Without.Cost)
	}
	fmt.Fprintf(w, "Misses: %s. False blocks: %s.\n", rate(s.Total.Misses), rate(s.Total.FalseBlocks))
	if n := s.Unfinished(); n > 0 {
		fmt.Fprintf(w, "Incomplete, and not counted: %s.\n", text.Count(n, "review"))
	}
	price := "cost not reported"
	if cost.CostUSD != nil {
		price = text.Cost(*cost.CostUSD, cost.EstimatedUSD)
	}
	fmt.Fprintf(w, "%s, %s, %s.\n", text.Count(cost.Calls, "call"), price, time.Duration(cost.Seconds*float64(time.Second)).Round(time.Second))
	if s.Repeat > 1 {
		fmt.Fprintln(w, "The ranges are 95% confidence intervals.")
	}
}

func (r Rate) words(interval bool) string {
	if r.Of == 0 {
		return "-"
	}
	words := fmt.Sprintf("%d of %d", r.Count, r.Of)
	if low, high := r.Interval(); interval {
		words += fmt.Sprintf(" (%.0f-%.0f%%)", 100*low, 100*high)
	}
	return words
}

// table prints rows under their heading, or nothing if there is only the heading.
func table(w io.Writer, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i], 0)
		}
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	_ = out.Flush() // a closed pipe changes no result
	fmt.Fprintln(w)
}

// explain says what a case that did not pass wanted, and what it got.
func (c CaseResult) explain(w io.Writer) {
	line := func(indent, s string) { fmt.Fprintln(w, indent+text.Line(s, 400)) }
	if c.Error != "" {
		line("", c.Name+": "+c.Error)
		fmt.Fprintln(w)
	}
	if c.Failed.Count == 0 {
		return
	}
	line("", c.Name+map[string]string{
		Violation: " must block under " + c.Rule, Safe: " must not block under " + c.Rule,
		Unrelated: " must not block", Bug: " must block in " + c.Path,
	}[c.Kind]+". "+c.Note)
	for _, f := range c.Findings {
		weight := "advice"
		if f.Blocking {
			weight = "blocks"
		}
		about := strings.Join(append(reporters(f), cmp.Or(f.Rule, "no rule")), ", ")
		line("  ", fmt.Sprintf("%s: %s %s (%s) %s", weight, f.Place(), f.Title, about, f.Demoted))
	}
	if c.Kind == Unrelated && len(finding.Blockers(c.Findings)) == 0 {
		line("  ", "The score was below the threshold.")
	} else if len(c.Findings) == 0 {
		line("  ", "Nothing was reported.")
	}
	fmt.Fprintln(w)
}

func (c *Comparison) print(w io.Writer, complete bool) {
	rule := text.Line(c.Rule, 0)
	for _, result := range c.Cases {
		if result.Error != "" {
			fmt.Fprintf(w, "Without %s, %s\n", rule, text.Line(result.Name+": "+result.Error, 400))
		}
	}
	rows := [][]string{{"BLOCKED WITH " + rule, "WITHOUT", "DIFFERENCE", "KIND", "CASE"}}
	for _, d := range c.Changed {
		size := "may be chance"
		if d.Clear {
			size = "clear"
		}
		rows = append(rows, []string{d.With.words(c.Repeat > 1), d.Without.words(c.Repeat > 1), size, d.Kind, d.Name})
	}
	table(w, rows)
	if complete {
		fmt.Fprintf(w, "Leaving out %s changed the verdict in %d of %s.\n", rule, len(c.Changed), text.Count(len(c.Cases), "case"))
	} else {
		fmt.Fprintf(w, "The comparison without %s is incomplete.\n", rule)
	}
}
