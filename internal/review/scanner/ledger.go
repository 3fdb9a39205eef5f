package scanner

import (
	"slices"

	"aes/internal/finding"
)

// Ledger is what one scanner has reported on one piece of work.
type Ledger struct {
	Base   string            `json:"base"`
	Open   []finding.Finding `json:"open"`
	Closed []finding.Finding `json:"closed"`
}

// After returns the ledger once a finished scan has reported open. What the scanner
// no longer reports is closed, and stays listed until the base moves.
func (l Ledger) After(base string, open []finding.Finding) Ledger {
	if l.Base != base {
		l.Closed = nil
	}
	reported := map[string]bool{}
	for _, f := range open {
		reported[f.ID] = true
	}
	closed := slices.DeleteFunc(slices.Concat(l.Closed, l.Open), func(f finding.Finding) bool { return reported[f.ID] })
	for i := range closed {
		closed[i].Blocking = false
		closed[i].Demoted = ""
	}
	return Ledger{Base: base, Open: open, Closed: closed}
}
