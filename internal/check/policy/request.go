package policy

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/secret"
	"aes/internal/text"
)

// Effect is what a request does to the work.
type Effect string

// The effects.
const (
	Approve Effect = "approve" // wait for a person
	Fix     Effect = "fix"     // back to the author, and to a person if it stays
	Stop    Effect = "stop"    // stop and report
)

// Request is one entry's objection to a change. It never holds a secret.
type Request struct {
	Entry       string   `json:"entry"`
	Effect      Effect   `json:"effect"`
	Change      string   `json:"change"`      // what changed
	Reason      string   `json:"reason"`      // why that needs a person
	Alternative string   `json:"alternative"` // the smallest safe alternative
	Files       []string `json:"files"`
	// Key is a digest of exactly the content that the request is about. Other
	// files and a later base leave it alone; any further edit changes it.
	Key string `json:"key"`
	// Granted says how the approved spec calls for the change, if it does.
	Granted string `json:"granted,omitempty"`
}

// SecretFiles returns the files that requests take for secrets. Their content
// must not be shown, since it may hold more than a pattern finds.
func SecretFiles(requests []Request) []string {
	var files []string
	for _, request := range requests {
		if strings.Contains(request.Entry, "secret") {
			files = append(files, request.Files...)
		}
	}
	return files
}

// match is what a matcher found. It is empty if it has no facts.
type match struct {
	facts   []string // for people
	files   []string
	content []string // what an approval covers
	granted string
}

func (m *match) add(file, fact string, content ...string) {
	m.facts = append(m.facts, fact)
	if file != "" {
		m.files = append(m.files, file)
	}
	m.content = append(m.content, digest(file, digest(content...)))
}

func (e entry) request(effect Effect, m match) Request {
	if effect == Approve && e.Fix == "true" {
		effect = Fix
	}
	files := append([]string{}, m.files...)
	slices.Sort(files)
	slices.Sort(m.content)
	return Request{
		Entry: e.Name, Effect: effect, Change: some(slices.Compact(m.facts), "; "),
		Reason:      cmp.Or(e.Reason, e.Words),
		Alternative: cmp.Or(e.Alternative, "Do the task without this change."),
		Files:       slices.Compact(files), Key: digest(e.Name, digest(m.content...)), Granted: m.granted,
	}
}

func digest(parts ...string) string { return text.Digest(16, parts...) }

// some lists the first items, redacted before a cut can hide a secret from its pattern.
func some(items []string, separator string) string {
	const most = 20
	items = slices.Clone(items)
	for i := range min(len(items), most) {
		items[i] = secret.Redact(items[i])
	}
	return text.Some(items, most, separator)
}

// Finding returns the request as a fault for the author to fix.
func (r Request) Finding() finding.Finding {
	f := finding.Fault("policy", "The policy does not allow this: "+r.Change, "")
	f.Kind = finding.Rule
	f.Rule = r.Entry
	f.Consequence = r.Reason
	f.Fix = r.Alternative
	if len(r.Files) > 0 {
		f.Path = r.Files[0]
	}
	f.Identify()
	return f
}

// Format writes a request in the policy's escalation format, safe for a terminal.
func (p *Policy) Format(r Request) string {
	return text.Terminal(strings.NewReplacer(
		"{entry}", text.Line(r.Entry, 0), "{change}", text.Line(r.Change, 0), "{reason}", text.Line(r.Reason, 0),
		"{files}", cmp.Or(some(r.Files, ", "), "none"), "{alternative}", text.Line(r.Alternative, 0),
	).Replace(strings.TrimSpace(p.Escalation.Format)))
}
