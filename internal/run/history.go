package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/journal"
	"aes/internal/prompt"
	"aes/internal/verify"
)

// history is a journal, folded into what the loop asks of it.
type history struct {
	Spec        journal.Spec
	Scaffolded  bool
	Description string
	Issue       int
	Branch      journal.Branch
	Worktree    journal.Location
	// Head is where aes left the branch, and BaseCommit where it leaves its base.
	Head, BaseCommit string
	Setup            string   // the digest of the worktree's set-up
	Ignored          []string // what the set-up left
	Settings         map[string]string
	Tampered         bool
	Imported         map[string]string
	Studies          map[string]string
	Decisions        []prompt.Decision
	Decided          []finding.Finding // those whose fix a person chose
	Chosen           []chosenFix
	Noted            map[string]bool

	steering
	following

	// Open holds the acts that began and have not ended, by their first record's type.
	Open  map[journal.Type]*journal.Record
	Units map[string]*progress
	// Pending is the last attempt whose work is not committed yet.
	Pending *journal.Record
	// Drafting and Drafts hold, by unit, the work that is being made elsewhere and that which waits.
	Drafting, Drafts map[string]*journal.Record
	Uncleared        bool            // shelved work is still in the worktree
	Gated            map[string]bool // the documents that need approval because an agent had them revised
	// LeftOut is what git ignored in the worktree after the last attempt.
	LeftOut []string
	// Verdicts holds checks and reviews by digest.
	Verdicts     map[string]*journal.Record
	failedChecks []string
	// Judged maps a committed tree to the same tree without its new ticks.
	Judged map[string]string
	// Checks are those that last passed.
	Checks []verify.Result
	// HeadChecks are the results at the last commit, which new work is compared with.
	HeadChecks []verify.Result
	// Drifted is set while the branch holds commits of the base that HeadChecks did not see.
	Drifted bool
	// LastCheck and LastScreen are the latest evidence on code.
	LastCheck, LastScreen *journal.Record
	BaseSound             bool
	Landed                []landing

	// Asked is the last stop, while its requests have no answer.
	Asked *journal.Record
	// Approvals and Rejections hold a person's word by the request's key.
	Approvals, Rejections map[string]*journal.Record

	Spending
	Shares    Shares
	LastCall  int
	AgentTime time.Duration

	Reflected  map[string]bool // by subject
	Unsaved    unsaved
	Proposals  []string
	MakerCalls []journal.Record

	Pushed    string
	Published *journal.Record
	// Offered is set once this session, or a pull request, has offered Head for merging.
	Offered bool

	Phase, Unit string
	Last        journal.Record
	Records     int
}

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

func replay(records []journal.Record) *history {
	h := &history{
		Imported: map[string]string{}, Studies: map[string]string{}, Noted: map[string]bool{}, Judged: map[string]string{},
		Open: map[journal.Type]*journal.Record{}, Units: map[string]*progress{}, Verdicts: map[string]*journal.Record{},
		Approvals: map[string]*journal.Record{}, Rejections: map[string]*journal.Record{},
		Drafting: map[string]*journal.Record{}, Drafts: map[string]*journal.Record{}, Gated: map[string]bool{},
		Reflected: map[string]bool{},
		Shares:    Shares{[]Share{}, []Share{}, []Share{}, []Share{}},
	}
	for _, r := range records {
		h.apply(r)
	}
	return h
}

func (h *history) unit(key string) *progress {
	if h.Units[key] == nil {
		h.Units[key] = &progress{}
	}
	return h.Units[key]
}

func (h *history) apply(r journal.Record) {
	h.Last, h.Records = r, h.Records+1
	if r.Phase != "" {
		h.Phase = r.Phase
	}
	if r.Unit != "" {
		h.Unit = r.Unit
	}
	h.steer(r)
	h.follow(&r)
	switch r.Type {
	case journal.Start:
		h.newSession(r)
	case journal.Scaffold:
		h.Scaffolded = true
	case journal.Description:
		h.Description, h.Issue = r.Text, cmp.Or(r.Issue, h.Issue)
	case journal.Begin:
		h.Branch, h.Head, h.BaseCommit = deref(r.Branch), r.Head, r.BaseCommit
	case journal.Worktree:
		h.Worktree, h.Setup, h.Ignored = deref(r.Worktree), "", nil
		delete(h.Open, journal.SetupStart)
	case journal.SetupStart, journal.AttemptStart, journal.CheckStart, journal.CommitStart:
		h.Open[r.Type] = &r
	case journal.CheckEnd:
		delete(h.Open, journal.CheckStart)
	case journal.Setup:
		h.Setup, h.Ignored = r.Digest, r.Paths
		delete(h.Open, journal.SetupStart)
	case journal.Settings:
		h.Settings, h.Tampered = r.Files, false
	case journal.Tampered:
		h.Tampered = true
	case journal.Import:
		maps.Copy(h.Imported, r.Files)
	case journal.Study:
		h.Studies[r.Phase] = r.Text
	case journal.Attempt:
		h.attempted(&r)
	case journal.DraftStart, journal.Draft, journal.DraftDropped:
		h.drafted(&r)
	case journal.Cleared:
		h.Uncleared = false
	case journal.Kept:
		h.Pending, h.Gated[r.Unit] = nil, false
		delete(h.Units, r.Unit)
	case journal.CallStart, journal.CallEnd:
		h.called(r)
	case journal.Verified, journal.Reviewed:
		h.judged(&r)
	case journal.Ran:
		h.ran(&r)
	case journal.Screened:
		h.screened(&r)
	case journal.Approved, journal.Rejected:
		h.decided(&r)
	case journal.Stop:
		if r.State == string(Escalated) {
			h.unit(r.Unit).OnTrial = nil
		}
		if len(r.Requests) > 0 {
			h.Asked = &r
		}
	case journal.Healed:
		h.healed(r)
	case journal.Reflected:
		h.reflected(r)
	case journal.Remembered:
		h.Unsaved = unsaved{}
	case journal.Question:
		h.unit(r.Unit).Question = &r
	case journal.Answer:
		h.answered(r)
	case journal.Rewound:
		u := h.unit(r.Unit)
		h.Pending, u.Rewound = &r, true
		if i := slices.IndexFunc(u.Rounds, func(round *journal.Record) bool { return round.Tree == r.Tree }); i >= 0 {
			u.Findings = finding.Blockers(u.Rounds[i].Findings)
		}
	case journal.Refused:
		h.refused(&r)
	case journal.Commit:
		h.committed(r)
	case journal.Pushed:
		h.Pushed = r.Head
	case journal.Published:
		h.Published, h.Offered = &r, true
	case journal.Note:
		h.Noted[r.Text] = true
	}
	if r.Type == journal.Attempt || r.Type == journal.Reviewed || r.Type == journal.Commit {
		h.reopen(r)
	}
	if slices.Contains([]journal.Type{journal.Attempt, journal.Verified, journal.Screened, journal.Reviewed, journal.Refused}, r.Type) && r.Outcome != journal.Proposed {
		h.unit(r.Unit).failed(finding.Blockers(r.Findings))
	}
}

// unsettled reports whether an agent, a check or a commit was cut short.
func (h *history) unsettled() bool {
	return h.Open[journal.AttemptStart] != nil || h.Open[journal.CheckStart] != nil || h.Open[journal.CommitStart] != nil ||
		len(h.Drafting) > 0 || h.Uncleared
}

func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// newSession forgets the failures that may have been the machine's fault, so
// that running again tries them again. It gives no attempt back.
func (h *history) newSession(r journal.Record) {
	h.Spec, h.Asked = deref(r.Spec), nil
	h.Offered = h.Published != nil && h.Published.Pull != nil
	h.forgetFailedChecks()
	for _, u := range h.Units {
		u.Refusal = nil
	}
}

// forgetFailedChecks is for when more than the tree may have changed, such as installed packages.
func (h *history) forgetFailedChecks() {
	for _, digest := range h.failedChecks {
		delete(h.Verdicts, digest)
	}
	h.failedChecks = nil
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

func (h *history) called(r journal.Record) {
	h.count(r)
	h.Shares.count(r)
	if role := deref(r.Call).Role; r.Type == journal.CallEnd && (role == "planner" || role == "implementer") {
		h.MakerCalls = append(h.MakerCalls, r)
	}
	h.LastCall = max(h.LastCall, deref(r.Call).N)
	h.AgentTime += time.Duration(r.Seconds * float64(time.Second))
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
	if u.Check = r; len(r.Checks) > 0 {
		h.LastCheck = r
	}
	if len(blockers) > 0 {
		h.failedChecks = append(h.failedChecks, r.Digest)
		u.Failed = append(u.Failed, r.Checks[max(0, len(r.Checks)-1):]...)
		return
	}
	if r.Unit == baseUnit {
		h.BaseSound, h.HeadChecks, h.Drifted = true, r.Checks, false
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
	if r.BaseCommit != "" {
		// Other people may add and remove tests, so the counts are no longer known.
		h.BaseCommit, h.HeadChecks, h.Drifted = r.BaseCommit, slices.Clone(h.HeadChecks), true
		for i := range h.HeadChecks {
			h.HeadChecks[i].Tests = nil
		}
	}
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
