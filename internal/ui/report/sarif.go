package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/text"
	"aes/internal/ui"
)

// SARIF writes a review as a SARIF 2.1.0 log made by the given version of aes.
// Only a blocking finding has the level "error".
func SARIF(w io.Writer, r review.Report, version string) error {
	driver := sarif.NewToolComponent().WithName("aes").WithVersion(version)
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(driver)).AddInvocation(invocation(r))
	var rules []string
	seen := map[string]int{}
	for _, f := range r.Findings {
		rule := cmp.Or(plain(f.Rule), string(f.Kind), string(finding.Other))
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
			driver.Rules = append(driver.Rules, sarif.NewReportingDescriptor().WithID(rule))
		}
		result := sarif.NewResult().WithRuleID(rule).WithRuleIndex(slices.Index(rules, rule)).WithLevel(level(f)).
			WithMessage(resultMessage(f)).AddLocation(location(f))
		digest := fingerprint(f, rule)
		seen[digest]++
		result.PartialFingerprints = map[string]string{"aesCode/v1": fmt.Sprintf("%s:%d", digest, seen[digest])}
		if f.Dismissed != "" {
			result.AddSuppression(sarif.NewSuppression().WithKind("external").WithStatus("accepted").WithJustification("resolved as " + f.Dismissed))
		}
		run.Results = append(run.Results, result)
	}
	if err := sarif.NewReport().AddRun(run).PrettyWrite(w); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// invocation holds what is no finding: the verdict, failures, closed findings and unread files.
func invocation(r review.Report) *sarif.Invocation {
	finished := r.Verdict == review.Pass || r.Verdict == review.Block || r.Verdict == review.Empty
	in := sarif.NewInvocation().WithExecutionSuccessful(finished)
	notify := func(level, s string) {
		in.AddToolExecutionNotification(sarif.NewNotification().WithLevel(level).WithMessage(message(plain(s))))
	}
	word, reason := verdict(r)
	notify(sarif.LevelNote, word+": "+reason)
	for _, o := range r.Reviewers {
		if o.Error != "" {
			notify(sarif.LevelError, o.Name+": "+o.Error)
		}
	}
	for _, s := range r.Scanners {
		if s.Error != "" {
			notify(sarif.LevelError, s.Name+": "+s.Error)
		}
	}
	// As a result, a closed finding could open an alert again.
	for _, f := range r.Closed {
		notify(sarif.LevelNote, "Closed: "+closure(f))
	}
	for _, name := range r.NotReviewed {
		notify(sarif.LevelNote, strings.TrimSuffix(name+" was not reviewed: "+r.Reasons[name], ": "))
	}
	return in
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

// location falls back on the repository's root, since code scanning services
// want a location for every result. A removed line has no region: its number
// would point at other code.
func location(f finding.Finding) *sarif.Location {
	at, uri := sarif.NewPhysicalLocation(), "."
	if fs.ValidPath(f.Path) {
		// String also keeps a colon in the first segment from reading as a scheme.
		uri = (&url.URL{Path: f.Path}).String()
		if f.Line > 0 && !f.Removed {
			at.WithRegion(sarif.NewRegion().WithStartLine(f.Line))
		}
	}
	return sarif.NewLocation().WithPhysicalLocation(at.WithArtifactLocation(sarif.NewArtifactLocation().WithURI(uri)))
}

func resultMessage(f finding.Finding) *sarif.Message {
	lines := []string{plain(f.Title)}
	if f.Removed {
		lines = append(lines, "Removed code: "+text.Line(f.Quote, 200))
	}
	for _, field := range ui.Explanation(f) {
		lines = append(lines, field[0]+": "+plain(field[1]))
	}
	if f.Scanned() {
		lines = append(lines, "Reported by: "+plain(reviewers(f)))
	}
	return message(strings.Join(append(lines, "Finding: "+f.ID), "\n"))
}

// message disarms what has a meaning even in SARIF's plain text: {0} is a
// placeholder, and [text](target) a link.
func message(s string) *sarif.Message {
	return sarif.NewTextMessage(strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(s))
}
