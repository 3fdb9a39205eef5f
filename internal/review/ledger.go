package review

import (
	"slices"

	"aes/internal/finding"
	"aes/internal/project"
)

// ledger is what one scanner has reported on one piece of work. It is apart from
// the rounds, which keep only blockers and end with a new base or panel.
type ledger struct {
	Base   string            `json:"base"`
	Open   []finding.Finding `json:"open"`
	Closed []finding.Finding `json:"closed"`
}

// track lists in the report what each scanner reported before and reports no
// longer. A scanner that failed, or was not imported, closes nothing.
func (e *Engine) track(req Request, found []finding.Finding, report *Report) error {
	for _, scanner := range report.Scanners {
		if req.Work == "" || scanner.Error != "" {
			continue
		}
		var l ledger
		key := project.Digest(req.Work, scanner.Name)
		if !req.Fresh && e.store.load("scans", key, &l) && l.Base != req.Base {
			l.Closed = nil
		}
		now := reportedBy(scanner.Name, found)
		open := map[string]bool{}
		for _, f := range now {
			open[f.ID] = true
		}
		closed := slices.DeleteFunc(append(l.Closed, l.Open...), func(f finding.Finding) bool { return open[f.ID] })
		for i := range closed {
			closed[i].Blocking, closed[i].Demoted = false, ""
		}
		report.Closed = append(report.Closed, closed...)
		if err := e.store.save("scans", key, ledger{req.Base, now, closed}); err != nil {
			return err
		}
	}
	finding.Sort(report.Closed)
	return nil
}
