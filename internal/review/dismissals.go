package review

import (
	"slices"

	"aes/internal/finding"
	"aes/internal/project"
)

// DismissalsDigest identifies the dismissals that bear on some findings. It is empty if there is none.
func DismissalsDigest(resolutions []Resolution, findings []finding.Finding) string {
	var parts []string
	for _, r := range resolutions {
		if slices.ContainsFunc(findings, r.dismisses) {
			parts = append(parts, r.Finding.ID, r.As, r.Context)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return project.Digest(parts...)
}

// DismissedIn returns a function that reports whether a person has by now dismissed a finding, on the code that it quotes.
func DismissedIn(p *project.Project) func(finding.Finding) bool {
	return func(f finding.Finding) bool {
		resolutions, _ := Resolutions(p) // the next review reports one that is damaged
		return slices.ContainsFunc(resolutions, func(r Resolution) bool { return r.dismisses(f) && r.Finding.Quote == f.Quote })
	}
}

// dismisses reports whether the resolution is a dismissal of a finding, however that is worded.
func (r Resolution) dismisses(f finding.Finding) bool {
	return r.As != Fixed && (r.Finding.ID == f.ID || finding.Same(r.Finding, f))
}
