package review

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"aes/internal/finding"
)

// answer is a reviewer's reply.
type answer struct {
	Findings  []claim `json:"findings"`
	Summary   string  `json:"summary,omitempty"`
	Satisfied bool    `json:"satisfied,omitempty" jsonschema:"Only when there is no change: true if the code already does all that the task asks"`
}

// claim is a finding as a reviewer words it, before aes has checked it.
type claim struct {
	Title        string     `json:"title"`
	Blocking     bool       `json:"blocking,omitempty"`
	Severity     string     `json:"severity,omitempty" jsonschema:"critical, warning or info"`
	Kind         string     `json:"kind,omitempty" jsonschema:"bug, crash, security, data-loss, rule, design, performance, style or other"`
	Rule         string     `json:"rule,omitempty" jsonschema:"The name of the project rule that is broken"`
	Path         string     `json:"path,omitempty"`
	Line         lineNumber `json:"line,omitempty"`
	Quote        string     `json:"quote,omitempty" jsonschema:"Copied exactly from the file"`
	Trigger      string     `json:"trigger,omitempty" jsonschema:"A concrete input or situation"`
	Consequence  string     `json:"consequence,omitempty"`
	Fix          string     `json:"fix,omitempty"`
	Irreversible bool       `json:"irreversible,omitempty"`
}

// lineNumber reads 14, "14", "L14-16", [14, 16] and {"start": 14} alike.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	if digits := bytes.FieldsFunc(data, func(r rune) bool { return r < '0' || r > '9' }); len(digits) > 0 {
		first, _ := strconv.Atoi(string(digits[0][:min(len(digits[0]), 9)]))
		*n = lineNumber(first)
	}
	return nil
}

func (c claim) finding(reviewer string) finding.Finding {
	word := strings.NewReplacer("_", "-", " ", "-")
	f := finding.Finding{
		Title: c.Title, Blocking: c.Blocking, Rule: strings.TrimSpace(c.Rule), Path: c.Path, Line: int(c.Line), Quote: c.Quote,
		Trigger: c.Trigger, Consequence: c.Consequence, Fix: c.Fix, Irreversible: c.Irreversible,
		Severity: finding.Severity(strings.ToLower(strings.TrimSpace(c.Severity))),
		Kind:     finding.Kind(word.Replace(strings.ToLower(strings.TrimSpace(c.Kind)))),
		Reports:  []finding.Report{{Reviewer: reviewer, Title: c.Title}},
	}
	if !slices.Contains(finding.Kinds, f.Kind) {
		f.Kind = finding.Other
	}
	if !slices.Contains(finding.Severities, f.Severity) {
		f.Severity = finding.Warning
	}
	return f
}
