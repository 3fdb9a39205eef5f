package report

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"aes/internal/finding"
	"aes/internal/review"
)

// validSARIF checks r's log against the SARIF schema that go-sarif carries.
func validSARIF(t *testing.T, r review.Report) *sarif.Run {
	t.Helper()
	var b bytes.Buffer
	if err := SARIF(&b, r, "1.2.3"); err != nil {
		t.Fatal(err)
	}
	log, err := sarif.FromBytes(b.Bytes(), sarif.WithStrictValidation())
	if err != nil {
		t.Fatal(err)
	}
	// The library validates its own encoding of the log, which has null or "" for what aes leaves out.
	if err := log.Validate(); err != nil {
		for complaint := range strings.Lines(strings.TrimSuffix(err.Error(), "]")) {
			if !strings.Contains(complaint, "given: null") && !strings.Contains(complaint, ".language: ") && strings.TrimSpace(complaint) != "" {
				t.Fatalf("%s\n%s", complaint, &b)
			}
		}
	}
	return log.Runs[0]
}

func TestSARIFResults(t *testing.T) {
	r := sample()
	for _, path := range []string{"/etc/passwd", "../up.go", "c:d%.go"} {
		r.Findings = append(r.Findings, finding.Finding{Title: "[see](1) {0}", Path: path})
	}
	run := validSARIF(t, r)
	var got []string
	for _, result := range run.Results {
		at, line := result.Locations[0].PhysicalLocation, 0
		if at.Region != nil {
			line = *at.Region.StartLine
		}
		got = append(got, fmt.Sprint(*run.Tool.Driver.Rules[result.RuleIndex].ID, " ", result.Level, " ", *at.ArtifactLocation.URI, " ", line, len(result.Suppressions)))
	}
	want := []string{
		"API-1 error server/booking.py 17 0", "bug warning web/%E4%BA%88%E7%B4%84%20%231.js 3 0", "other note . 0 0", "style note a.py 0 1",
		"other warning . 0 0", "other warning . 0 0", "other warning ./c:d%25.go 0 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if message := *run.Results[4].Message.Text; !strings.HasPrefix(message, "[see] (1) {{0}}") {
		t.Errorf("%q holds a link or a placeholder", message)
	}
}

func TestSARIFInvocation(t *testing.T) {
	for verdict, want := range map[review.Verdict]bool{review.Pass: true, review.Block: true, review.Empty: true, review.Incomplete: false, "": false} {
		if got := *validSARIF(t, review.Report{Verdict: verdict}).Invocations[0].ExecutionSuccessful; got != want {
			t.Errorf("%q: executionSuccessful is %v", verdict, got)
		}
	}
	failed := review.Outcome{Name: "ux", Error: "timed out"}
	notes := validSARIF(t, review.Report{Verdict: review.Incomplete, Reviewers: []review.Outcome{failed}}).Invocations[0].ToolExecutionNotifications
	if last := notes[len(notes)-1]; last.Level != "error" || *last.Message.Text != "ux: timed out" {
		t.Errorf("the last notification is %s %q", last.Level, *last.Message.Text)
	}
}

func TestSARIFFingerprints(t *testing.T) {
	f := sample().Findings[0]
	moved := f
	moved.Title, moved.Line, moved.Quote = "No owner check", 40, "    "+f.Quote
	before := validSARIF(t, review.Report{Findings: []finding.Finding{f}}).Results
	after := validSARIF(t, review.Report{Findings: []finding.Finding{moved, f}}).Results
	if !maps.Equal(before[0].PartialFingerprints, after[0].PartialFingerprints) {
		t.Error("a moved and reworded finding has a new fingerprint")
	}
	if maps.Equal(after[0].PartialFingerprints, after[1].PartialFingerprints) {
		t.Error("two findings on the same code share a fingerprint")
	}
}
