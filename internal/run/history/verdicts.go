package history

import (
	"cmp"
	"slices"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/status"
)

// Verdicts is what the checks, the policy and the reviewers have said. Each verdict is
// filed under a digest of what it judged.
type Verdicts struct {
	CheckVerdicts   map[string]*event.Verified
	CommandVerdicts map[string]*event.CommandRan
	PolicyVerdicts  map[string]*event.PolicyChecked
	ReviewVerdicts  map[string]*event.Reviewed

	// OpenChecks are the checks that began in the worktree and did not end.
	OpenChecks *event.WorktreeChecksStarted
	// LastCheck is the latest run of the checks on code.
	LastCheck event.Verified
	// LastScreen is the policy's latest verdict.
	LastScreen event.PolicyChecked
	// PassedChecks are the results that last passed.
	PassedChecks []check.Result
	// HeadChecks are the results at the last commit, which new work is compared with.
	HeadChecks []check.Result
	// Drifted is set while the branch holds commits of the base that HeadChecks did not see.
	Drifted bool
	// UncommittedTrees lists the trees on which checks have run and that no commit holds. They may never have passed review.
	UncommittedTrees []string

	// BaseProved is set once the checks have passed on the base.
	BaseProved bool
	// BaseTree is the tree on which they did.
	BaseTree string
	// SetAside holds the detected commands that could not pass there.
	SetAside []check.Result
	// RewrittenOnBase lists the files that the checks edit there, whatever the work.
	RewrittenOnBase []string
	// NoTestsRun is set while the run waits for checks that can run the project's tests.
	NoTestsRun bool

	failedDigests []string
	judgedAs      map[string]string
}

func newVerdicts() Verdicts {
	return Verdicts{
		CheckVerdicts:   map[string]*event.Verified{},
		CommandVerdicts: map[string]*event.CommandRan{},
		PolicyVerdicts:  map[string]*event.PolicyChecked{},
		ReviewVerdicts:  map[string]*event.Reviewed{},
		judgedAs:        map[string]string{},
	}
}

// JudgedAs returns the tree that the verdicts on a tree are filed under. The two differ
// only in the boxes that aes ticked and the lessons that it wrote.
func (v *Verdicts) JudgedAs(tree string) string { return cmp.Or(v.judgedAs[tree], tree) }

// CheckVerdict returns the checks' verdict with a digest, which is zero if there is none.
func (v *Verdicts) CheckVerdict(digest string) event.Verified {
	return valueOf(v.CheckVerdicts[digest])
}

// ReviewVerdict returns the review with a digest, which is zero if there is none.
func (v *Verdicts) ReviewVerdict(digest string) event.Reviewed {
	return valueOf(v.ReviewVerdicts[digest])
}

// forgetFailedChecks has failed checks run again, for when more than the tree may have changed, such as installed packages.
func (v *Verdicts) forgetFailedChecks() {
	for _, digest := range v.failedDigests {
		delete(v.CheckVerdicts, digest)
		delete(v.CommandVerdicts, digest)
	}
	v.failedDigests = nil
}

func (h *History) applyToVerdicts(e event.Event) {
	switch e := e.(type) {
	case event.SessionStarted: // the machine may have been at fault, so running again tries again; no attempt is given back
		h.forgetFailedChecks()
		for _, u := range h.units {
			u.Refusal = Objection{}
		}
	case event.WorktreeChecksStarted:
		h.OpenChecks = &e
	case event.WorktreeChecksEnded:
		h.OpenChecks = nil
	case event.Verified:
		h.verified(e)
	case event.CommandRan:
		h.CommandVerdicts[e.Digest] = &e
		if len(e.Findings) > 0 {
			h.failedDigests = append(h.failedDigests, e.Digest)
		}
	case event.PolicyChecked:
		h.PolicyVerdicts[e.Digest] = &e
		h.LastScreen = e
		h.unit(e.Unit).Screen = e
		h.unit(e.Unit).judged(e, e.Findings)
	case event.Reviewed:
		h.reviewed(e)
	}
}

// judged takes in a verdict with its blocking findings.
func (p *Progress) judged(verdict event.Event, blockers []finding.Finding) {
	p.Findings = blockers
	p.noteFailure(blockers)
	if len(blockers) == 0 {
		p.passed = append(p.passed, verdict)
	}
}

func (h *History) verified(e event.Verified) {
	h.CheckVerdicts[e.Digest] = &e
	h.NoTestsRun = e.State == status.NeedsInput
	blockers := finding.Blockers(e.Findings)
	u := h.unit(e.Unit)
	u.Check = e
	u.judged(e, blockers)
	if len(e.Checks) > 0 {
		h.LastCheck = e
		if e.Unit != BaseUnit && h.Pending.Unit != "" {
			h.UncommittedTrees = append(h.UncommittedTrees, e.Tree)
		}
	}
	if e.Unit == BaseUnit {
		h.BaseProved = len(blockers) == 0
	}
	if len(blockers) > 0 {
		h.failedDigests = append(h.failedDigests, e.Digest)
		u.FailedChecks = append(u.FailedChecks, e.Checks[max(0, len(e.Checks)-1):]...)
		return
	}
	if e.Unit == BaseUnit {
		h.BaseTree = e.Tree
		h.HeadChecks = e.Checks
		h.Drifted = false
		h.RewrittenOnBase = e.Rewritten
		h.SetAside = slices.DeleteFunc(slices.Clone(e.Checks), func(c check.Result) bool { return !c.SetAside })
	}
	if len(e.Checks) > 0 {
		h.PassedChecks = e.Checks
	}
}

func (h *History) reviewed(e event.Reviewed) {
	h.ReviewVerdicts[e.Digest] = &e
	blockers := finding.Blockers(e.Findings)
	u := h.unit(e.Unit)
	u.Review = e
	u.judged(e, blockers)
	if len(blockers) > 0 {
		u.Rounds = append(u.Rounds, &e)
		u.Blocks = append(u.Blocks, &e)
	}
	h.sendBack(e.Unit, e.Reopens, func(doc string) []finding.Finding {
		return slices.DeleteFunc(slices.Clone(blockers), func(f finding.Finding) bool { return f.Cause != doc })
	})
}
