package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/review/scanner/sarif"
	"aes/internal/text"
	"aes/internal/ui"
)

// SARIF writes a review as a SARIF 2.1.0 log made by the given version of aes.
// Only a blocking finding has the level "error".
func SARIF(w io.Writer, r review.Report, version string) error {
	finished := r.Verdict == review.Pass || r.Verdict == review.Block || r.Verdict == review.Empty
	out := sarif.Output{Tool: "aes", Version: version, Finished: finished, Notes: notes(r)}
	seen := map[string]int{}
	for _, f := range r.Findings {
		rule := cmp.Or(plain(f.Rule), string(f.Kind), string(finding.Other))
		digest := fingerprint(f, rule)
		seen[digest]++
		result := sarif.Result{
			Rule: rule, Level: level(f), Message: resultMessage(f), Path: f.Path, Fingerprint: fmt.Sprintf("%s:%d", digest, seen[digest]),
			Suppressed: f.Dismissed != "", Justification: "resolved as " + f.Dismissed,
		}
		if !f.Removed { // the number of a removed line would point at other code
			result.Line = f.Line
		}
		out.Results = append(out.Results, result)
	}
	return sarif.Write(w, out)
}

// notes returns what is no finding: the verdict, failures, closed findings and unread files.
func notes(r review.Report) []sarif.Note {
	var all []sarif.Note
	add := func(level, s string) { all = append(all, sarif.Note{Level: level, Text: plain(s)}) }
	outcome, reason := verdict(r)
	add(sarif.LevelNote, outcome+": "+reason)
	for _, o := range r.Reviewers {
		if o.Error != "" {
			add(sarif.LevelError, o.Name+": "+o.Error)
		}
	}
	for _, s := range r.Scanners {
		if s.Error != "" {
			add(sarif.LevelError, s.Name+": "+s.Error)
		}
	}
	for _, row := range fixRows(r) {
		add(sarif.LevelNote, row[0]+": "+row[1])
	}
	// As a result, a closed finding could open an alert again.
	for _, f := range r.Closed {
		add(sarif.LevelNote, "Closed: "+closure(f))
	}
	for _, name := range r.NotReviewed {
		add(sarif.LevelNote, strings.TrimSuffix(name+" was not reviewed: "+r.Reasons[name], ": "))
	}
	return all
}

func level(f finding.Finding) string {
	switch {
	case f.Blocking:
		return sarif.LevelError
	case f.Severity == finding.Info:
		return sarif.LevelNote
	}
	return sarif.LevelWarning
}

// fingerprint names the code that is at fault. Titles are reworded and lines
// move, so the title counts only where nothing is quoted, and the line never.
func fingerprint(f finding.Finding, rule string) string {
	code := cmp.Or(strings.Join(strings.Fields(f.Quote), ""), strings.ToLower(f.Title))
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(f.Path+"\x00"+rule+"\x00"+code)))
}

func resultMessage(f finding.Finding) string {
	lines := []string{plain(f.Title)}
	if f.Removed {
		lines = append(lines, "Removed code: "+text.Line(f.Quote, 200))
	}
	for _, field := range ui.Explanation(f) {
		lines = append(lines, field[0]+": "+plain(field[1]))
	}
	if f.Scanned() {
		lines = append(lines, "Reported by: "+plain(reporters(f)))
	}
	return strings.Join(append(lines, "Finding: "+f.ID), "\n")
}
