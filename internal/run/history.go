package run

import (
	"cmp"
	"slices"
	"time"

	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/journal"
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
	Setup            string // the digest of the worktree's set-up
	SetupAt          time.Time
	Ignored          []string // what the set-up left, and git would not ignore
	Installed        []string // all that it left
	Settings         map[string]string
	Tampered         bool
	Imported         map[string]string
	Studies          map[string]string
	Decisions        []prompt.Decision
	Decided          []finding.Finding // those whose fix a person chose
	Chosen           []chosenFix
	Noted            map[string]bool

	// Bases are all the commits of the base that the branch has started from or merged.
	Bases []string
	// StoppedOn is the unit for which the last session stopped, until the next one begins.
	StoppedOn string

	lineage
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
	// Uncommitted lists the trees on which checks have run and that no commit holds, so that they may never have passed review.
	Uncommitted []string
	// BaseTree is the tree on which the base was proved, and SetAside the detected commands that could not pass there.
	BaseTree string
	SetAside []verify.Result
	// EditedOnBase lists the files that the checks rewrite there, whatever the work.
	EditedOnBase []string
	// NoTestsRun holds while the run waits for checks that can run the project's tests.
	NoTestsRun bool
	Landed     []landing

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

func replay(records []journal.Record) *history {
	h := &history{
		Imported: map[string]string{}, Studies: map[string]string{}, Noted: map[string]bool{}, Judged: map[string]string{},
		Open: map[journal.Type]*journal.Record{}, Units: map[string]*progress{}, Verdicts: map[string]*journal.Record{},
		Approvals: map[string]*journal.Record{}, Rejections: map[string]*journal.Record{},
		Drafting: map[string]*journal.Record{}, Drafts: map[string]*journal.Record{}, Gated: map[string]bool{},
		Reflected: map[string]bool{},
		Shares:    newShares(), lineage: newLineage(),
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
	if r.Unit != "" && r.Type != journal.Answer { // an answer may be for work that is set aside
		h.Unit = r.Unit
	}
	h.descend(r)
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
		h.Bases = []string{r.BaseCommit}
	case journal.Worktree:
		h.Worktree, h.Setup, h.Ignored = deref(r.Worktree), "", nil
		delete(h.Open, journal.SetupStart)
	case journal.SetupStart, journal.AttemptStart, journal.CheckStart, journal.CommitStart:
		h.Open[r.Type] = &r
	case journal.CheckEnd:
		delete(h.Open, journal.CheckStart)
	case journal.Setup:
		h.Setup, h.SetupAt, h.Ignored = r.Digest, r.Time, r.Paths
		h.Installed = append(h.Installed, r.Installed...)
		delete(h.Open, journal.SetupStart)
	case journal.Settings:
		h.Settings, h.Tampered = r.Files, false
	case journal.Tampered:
		h.Tampered = true
	case journal.Import:
		h.imported(r)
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
		h.StoppedOn = r.Unit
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
		if len(r.Requests) > 0 { // a person may still allow what they rejected
			h.Asked = &journal.Record{Unit: privateUnit, Requests: r.Requests}
		}
	case journal.Note:
		h.Noted[r.Text] = true
		h.Branch = cmp.Or(deref(r.Branch), h.Branch)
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
	h.StoppedOn = ""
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

func (h *history) called(r journal.Record) {
	h.count(r)
	h.Shares.count(r)
	if role := deref(r.Call).Role; r.Type == journal.CallEnd && (role == "planner" || role == "implementer") {
		h.MakerCalls = append(h.MakerCalls, r)
	}
	h.LastCall = max(h.LastCall, deref(r.Call).N)
	h.AgentTime += time.Duration(r.Seconds * float64(time.Second))
}
