package review

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"aes/internal/finding"
	"aes/internal/secret"
	"aes/internal/text"
)

// answer is a reviewer's reply.
type answer struct {
	Findings  []claim          `json:"findings"`
	Summary   string           `json:"summary,omitempty"`
	Scores    map[string]score `json:"scores,omitempty" jsonschema:"From 0 to 10, by criterion"`
	Satisfied bool             `json:"satisfied,omitempty" jsonschema:"Only when there is no change: true if the code already does all that the task asks"`
	Unread    []string         `json:"unread,omitempty" jsonschema:"Files of the change that you could not read"`

	Consult     []string     `json:"consult,omitempty" jsonschema:"Only if offered: specialists to call"`
	Outdated    []string     `json:"outdated,omitempty" jsonschema:"Ids of the earlier advice that no longer holds"`
	Size        Size         `json:"size,omitempty" jsonschema:"Only if asked: bug, small or feature"`
	PullRequest *PullRequest `json:"pull_request,omitempty" jsonschema:"Only if asked"`
}

// Size is how large a piece of work is. It is empty if nobody said.
type Size string

// The sizes.
const (
	SizeBug     Size = "bug"
	SizeSmall   Size = "small"
	SizeFeature Size = "feature"
)

// UnmarshalJSON reads a size in any letter case. Anything else is no size.
func (s *Size) UnmarshalJSON(data []byte) error {
	*s = Size(strings.ToLower(strings.Trim(string(data), `" `)))
	if *s != SizeBug && *s != SizeSmall && *s != SizeFeature {
		*s = ""
	}
	return nil
}

// PullRequest is a reviewer's account of a whole change. It is untrusted text.
type PullRequest struct {
	Title   string `json:"title,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Limits are what the change leaves unsolved, without being at fault for it.
	Limits []string `json:"limits,omitempty"`
}

// maxLimits is how many of a pull request's limits are kept.
const maxLimits = 5

// cleaned returns the text without secrets or terminal codes, or nil if it has no title.
func (p *PullRequest) cleaned(mask *strings.Replacer) *PullRequest {
	if p == nil || text.Line(p.Title, 0) == "" {
		return nil
	}
	clean := func(s string) string { return strings.TrimSpace(text.Terminal(mask.Replace(secret.Redact(s)))) }
	kept := &PullRequest{Title: text.Line(clean(p.Title), 0), Summary: clean(p.Summary)}
	for _, limit := range p.Limits {
		if clean(limit) != "" && len(kept.Limits) < maxLimits {
			kept.Limits = append(kept.Limits, text.Line(clean(limit), 500))
		}
	}
	return kept
}

// admission matches a reviewer's own statement that it did not see the change.
var admission = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(?:^|[.!]\s+|\bI\s+(?:was\s+|am\s+)?)(?:could ?n[o']t|can ?not|can't|unable to|not able to|failed to) ` +
		`(?:open|read|access|see|load|view|find) (?:the |any |this |that )?(?:diff|change|patch|changed files|files\b)` +
		`|(?:差分|変更内容)[をがに](?:開け|読め|読み込め|確認でき|取得でき|アクセスでき)(?:ませ|な)`)
})

// unread returns why an answer is no review of the change, or "". reply is all
// that the reviewer said, and withheld the files that it was not shown.
func (a answer) unread(reply string, withheld []string) string {
	unread := slices.DeleteFunc(slices.Clone(a.Unread), func(name string) bool { return slices.Contains(withheld, strings.TrimPrefix(name, "./")) })
	files := strings.Trim(strings.Join(unread, ", "), ", ")
	if files != "" {
		return "it could not read " + files
	}
	if len(a.Findings) == 0 && admission().MatchString(a.Summary+"\n"+reply) {
		return "it says that it could not read the change"
	}
	return ""
}

// score reads 8, "8" and "8/10" alike. Anything else is no score, which is negative.
type score float64

func (s *score) UnmarshalJSON(data []byte) error {
	number, _, _ := strings.Cut(strings.Trim(string(data), `" `), "/")
	value, err := strconv.ParseFloat(number, 64)
	*s = -1
	if err == nil && value >= 0 && value <= 10 {
		*s = score(value)
	}
	return nil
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
	Unconfirmed  bool       `json:"unconfirmed,omitempty" jsonschema:"It rests on something outside the repository that you could not check"`
	Cause        string     `json:"cause,omitempty" jsonschema:"Only if the work follows a wrong spec: requirements, design or tasks"`
	Options      []string   `json:"options,omitempty" jsonschema:"Only if the possible fixes differ in what users get"`
}

// lineNumber reads 14, "14", "L14-16", [14, 16] and {"start": 14} alike.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	digits := bytes.FieldsFunc(data, func(r rune) bool { return r < '0' || r > '9' })
	if len(digits) > 0 {
		first, _ := strconv.Atoi(string(digits[0][:min(len(digits[0]), 9)]))
		*n = lineNumber(first)
	}
	return nil
}

func (c claim) finding(reviewer string) finding.Finding {
	word := strings.NewReplacer("_", "-", " ", "-")
	f := finding.Finding{
		Title: c.Title, Blocking: c.Blocking, Rule: strings.TrimSpace(c.Rule), Path: c.Path, Line: int(c.Line), Quote: withoutOmissions(c.Quote),
		Trigger: c.Trigger, Consequence: c.Consequence, Fix: c.Fix, Irreversible: c.Irreversible, Unconfirmed: c.Unconfirmed, Options: c.Options,
		Cause:    strings.TrimSuffix(strings.ToLower(strings.TrimSpace(c.Cause)), ".md"),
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
