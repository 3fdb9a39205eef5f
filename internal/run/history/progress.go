package history

import (
	"slices"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
)

// Progress is the history of one unit since its last commit.
type Progress struct {
	// Attempts is how many were used since they were last given back.
	Attempts int
	// TotalAttempts is how many were used in all.
	TotalAttempts int
	// Attempted is set once an attempt has ended with something to judge.
	Attempted bool
	// NeedsAttempt is set while the author must be called, whatever the worktree holds.
	NeedsAttempt bool
	// Interrupted is set if the last attempt was cut short.
	Interrupted bool
	// HadDraft is set once the unit has had its turn in a side worktree.
	HadDraft bool
	// Reopened is set while a committed document must be revised.
	Reopened bool
	// Revisions counts how often the unit sent a document back.
	Revisions int
	// Rewound is set once the worktree went back to the best round.
	Rewound bool
	// MergedTree is the merge whose conflicts the unit resolves.
	MergedTree string
	// TaskDigest identifies what the last attempt was asked for.
	TaskDigest string

	// Question is what the unit waits for a person to answer.
	Question *Question
	// Answer is the answer that the next attempt is to carry out.
	Answer string
	// Notices are for the next attempt.
	Notices []string
	// Message is the commit message that its author last proposed, or nil.
	Message *journal.Message

	// Findings are what last stood against the work.
	Findings []finding.Finding
	// Failure is why the last attempt failed, if it did.
	Failure Objection
	// Refusal is why a hook has refused the commit since.
	Refusal Objection
	// HookRewrites counts how often hooks changed the files since the last attempt.
	HookRewrites int
	// Warned lists the policy's entries that the author has had a chance to put right.
	Warned []string
	// FailedChecks holds every failure of a check.
	FailedChecks []check.Result
	// Rounds holds the reviews that blocked since attempts were last given back.
	Rounds []*event.Reviewed

	// The latest verdicts. Each is zero until there is one.
	Check  event.Verified
	Screen event.PolicyChecked
	Review event.Reviewed

	Healing
	Reproductions

	passed []event.Event // every verdict with nothing against it
}

// Question is what a person is asked.
type Question struct {
	Unit      string
	Digest    string
	Reason    string
	Questions []string
}

// Objection is what stands against one tree.
type Objection struct {
	Tree     string
	Findings []finding.Finding
}

// Against returns the findings if they are about a tree.
func (o Objection) Against(tree string) []finding.Finding {
	if o.Tree != tree {
		return nil
	}
	return o.Findings
}

// Unit returns a unit's progress, which is zero for one that nothing has happened to.
func (h *History) Unit(key string) Progress { return valueOf(h.units[key]) }

// unit returns a unit's progress for the fold to change.
func (h *History) unit(key string) *Progress {
	if h.units[key] == nil {
		h.units[key] = &Progress{}
	}
	return h.units[key]
}

// giveAttemptsBack lets the unit start counting again.
func (p *Progress) giveAttemptsBack() {
	p.Attempts = 0
	p.Rounds = nil
}

// noteFailure keeps what stands against the unit's latest attempt.
func (p *Progress) noteFailure(findings []finding.Finding) {
	blockers := finding.Blockers(findings)
	if len(blockers) == 0 || p.TotalAttempts == 0 {
		return
	}
	for len(p.Failures) < p.TotalAttempts {
		p.Failures = append(p.Failures, nil)
	}
	p.Failures[p.TotalAttempts-1] = blockers
}

// useVerdictsOn puts a tree's own verdicts in the place of the latest, which are
// another tree's if the work went back to one that was judged before.
func (p *Progress) useVerdictsOn(tree string) {
	for _, verdict := range p.passed {
		switch verdict := verdict.(type) {
		case event.Verified:
			if verdict.Tree == tree {
				p.Check = verdict
			}
		case event.PolicyChecked:
			if verdict.Tree == tree {
				p.Screen = verdict
			}
		case event.Reviewed:
			if verdict.Tree == tree {
				p.Review = verdict
			}
		}
	}
}

// Stalled reports whether two fixes in a row grew the change and left no fewer findings.
func (p Progress) Stalled() bool {
	const window = 3
	if len(p.Rounds) < window {
		return false
	}
	for i := len(p.Rounds) - window + 1; i < len(p.Rounds); i++ {
		before := p.Rounds[i-1]
		after := p.Rounds[i]
		if after.Lines <= before.Lines || len(finding.Blockers(after.Findings)) < len(finding.Blockers(before.Findings)) {
			return false
		}
	}
	return true
}

// BestRound returns the tree of the round with the fewest blocking findings, and the earliest of equals.
func (p Progress) BestRound() string {
	return slices.MinFunc(p.Rounds, func(a, b *event.Reviewed) int {
		return len(finding.Blockers(a.Findings)) - len(finding.Blockers(b.Findings))
	}).Tree
}
