package run

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/journal"
)

// progress is the history of one unit since its last commit.
type progress struct {
	Attempts  int    // used since the last answer
	Total     int    // used in all
	Made      bool   // an attempt has ended with something to judge
	Owed      bool   // the maker must be called, whatever the tree holds
	Cut       bool   // the last attempt was interrupted
	Drafted   bool   // it has had its turn in a side worktree
	Revisions int    // how often it sent a document back
	Rewound   bool   // the worktree went back to the best round
	Answer    string // an answer that the next attempt is to carry out
	Merged    string // the tree of the merge whose conflicts it resolves
	Demand    string // the digest of what the last attempt was asked for
	Question  *journal.Record
	// Failure is the last attempt, if it failed, and Refusal a hook's refusal since.
	Failure, Refusal *journal.Record
	Rewrites         int // how often hooks changed the files since the last attempt
	Findings         []finding.Finding
	Notices          []string
	Rounds           []*journal.Record // the reviews that blocked
	healing
	// The latest verdicts.
	Check, Screen, Review *journal.Record
	Passed                []*journal.Record // every verdict with nothing against it
	Failed                []verify.Result   // every failure of a check
	Warned                []string          // the policy's entries that went back to the maker
	Reopened              bool              // the committed document must be revised
}

// landing is a commit with the evidence for it.
type landing struct {
	Commit journal.Record
	progress
}

func (h *history) attempted(r *journal.Record) {
	if delete(h.Drafts, r.Unit); r.Outcome == journal.Shelved { // it goes on where it was
		delete(h.Open, journal.AttemptStart)
		h.Pending = r
		return
	}
	if u := h.unit(r.Unit); u.Answer != "" && r.Outcome == journal.Finished {
		h.Chosen, u.Answer = append(h.Chosen, chosenFix{u.Answer, deref(h.Open[journal.AttemptStart]).Tree, r.Tree}), ""
	}
	h.unit(r.Unit).Demand = deref(h.Open[journal.AttemptStart]).Digest
	delete(h.Open, journal.AttemptStart)
	h.Pending, h.LeftOut = r, r.Paths
	h.warn(r)
	h.forgetFailedChecks()
	u := h.unit(r.Unit)
	u.Cut, u.Owed = r.Outcome == journal.Interrupted, true
	u.Failure, u.Refusal, u.Rewrites, u.Notices = nil, nil, 0, nil
	if r.Text != "" && r.Outcome != journal.Asked {
		u.Notices = []string{r.Text}
	}
	switch r.Outcome {
	case journal.Asked:
		u.Question = r
	case journal.Failed:
		u.Failure = r
		fallthrough
	case journal.Finished:
		u.Made, u.Owed = true, false
		u.Attempts++
		u.Total++
	}
}

func (h *history) judged(r *journal.Record) {
	h.Verdicts[r.Digest] = r
	u, blockers := h.unit(r.Unit), finding.Blockers(r.Findings)
	if u.Findings = blockers; len(blockers) == 0 {
		u.Passed = append(u.Passed, r)
	}
	if r.Type == journal.Reviewed {
		if u.Review = r; len(blockers) > 0 {
			u.Rounds, u.Blocked = append(u.Rounds, r), append(u.Blocked, r)
		}
		return
	}
	h.NoTestsRun = r.State == string(NeedsInput)
	if len(r.Checks) > 0 && r.Unit != baseUnit && h.Pending != nil {
		h.Uncommitted = append(h.Uncommitted, r.Tree)
	}
	if u.Check = r; len(r.Checks) > 0 {
		h.LastCheck = r
	}
	if len(blockers) > 0 {
		h.BaseSound = h.BaseSound && r.Unit != baseUnit
		h.failedChecks = append(h.failedChecks, r.Digest)
		u.Failed = append(u.Failed, r.Checks[max(0, len(r.Checks)-1):]...)
		return
	}
	if r.Unit == baseUnit {
		h.BaseSound, h.HeadChecks, h.Drifted = true, r.Checks, false
		h.BaseTree = r.Tree
		h.EditedOnBase = r.Paths
		h.SetAside = slices.DeleteFunc(slices.Clone(r.Checks), func(c verify.Result) bool { return !c.SetAside })
	}
	if len(r.Checks) > 0 {
		h.Checks = r.Checks
	}
}

func (h *history) answered(r journal.Record) {
	decision := prompt.Decision{Answer: r.Text}
	u := h.unit(r.Unit)
	if u.Question != nil {
		decision.Question = strings.Join(u.Question.Questions, " ")
	} else {
		decision.Question = strings.Join(h.choices(u.Findings), " ")
	}
	if slices.ContainsFunc(u.Findings, isReversal) {
		h.Chosen = nil // this answer replaces them
	}
	h.Decided, u.Answer, u.Rewound = append(h.Decided, u.Findings...), r.Text, false
	h.Decisions = append(h.Decisions, decision)
	u.Owed = u.Owed || u.Question != nil || u.Failure != nil || len(u.Findings) > 0 || h.Asked != nil && u.Made
	u.Attempts, u.Question, u.Rounds = 0, nil, nil
	u.OnTrial, u.Hopeless, u.Stuck = nil, false, false
	if h.Tampered {
		h.Settings, h.Tampered = nil, false
	}
}

func (h *history) refused(r *journal.Record) {
	delete(h.Open, journal.CommitStart)
	if u := h.unit(r.Unit); len(r.Findings) > 0 {
		u.Refusal, u.Findings = r, r.Findings
	} else if len(r.Paths) > 0 {
		u.Rewrites++
	}
}

// recall puts a tree's own verdicts in the place of the latest, which are
// another tree's if the work went back to one that was judged before.
func (u *progress) recall(tree string) {
	latest := map[journal.Type]**journal.Record{journal.Verified: &u.Check, journal.Screened: &u.Screen, journal.Reviewed: &u.Review}
	for _, verdict := range u.Passed {
		if verdict.Tree == tree {
			*latest[verdict.Type] = verdict
		}
	}
}

func (h *history) committed(r journal.Record) {
	delete(h.Open, journal.CommitStart)
	h.Head = r.Head
	if len(r.Copies) > 0 && r.BaseCommit == "" { // only the history has changed
		h.renamed(r.Copies)
		return
	}
	h.rebased(r.Copies)
	if r.BaseCommit != "" {
		h.Bases = append(h.Bases, r.BaseCommit)
		// Other people may add and remove tests, so the counts are no longer known.
		h.BaseCommit, h.HeadChecks, h.Drifted = r.BaseCommit, slices.Clone(h.HeadChecks), true
		for i := range h.HeadChecks {
			h.HeadChecks[i].Tests = nil
		}
		h.Checks = nil // and they may remove a check
	}
	h.Uncommitted = slices.DeleteFunc(h.Uncommitted, func(tree string) bool { return tree == r.Judged })
	h.unit(r.Unit).recall(r.Judged)
	if check := deref(h.unit(r.Unit).Check); r.Unit != "" && len(check.Checks) > 0 {
		h.HeadChecks, h.Drifted = verify.Latest(h.HeadChecks, check.Checks), false
	}
	if len(r.Tasks) > 0 {
		h.Judged[r.Tree] = r.Judged
		h.passed(r.Unit, h.unit(r.Unit))
	} else if r.Unit == archiveUnit || r.Memory {
		h.Judged[r.Tree] = cmp.Or(h.Judged[r.Judged], r.Judged)
	}
	h.Landed = append(h.Landed, landing{Commit: r, progress: *h.unit(r.Unit)})
	if r.Unit != "" {
		delete(h.Units, r.Unit)
		h.Pending = nil
	}
}
