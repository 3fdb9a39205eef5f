package history

import (
	"slices"
	"strings"
	"time"

	"aes/internal/agent/prompt"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// ReversalSource is the reporter of findings that say that a person's chosen fix was undone.
const ReversalSource = "decisions"

// ProofWaiver starts the answer by which a person lets a bug fix pass without a failing test.
const ProofWaiver = "waive the proof"

// Decisions is what people have said to the run.
type Decisions struct {
	// Answers holds each answer and rejection, with what was asked.
	Answers []prompt.Decision
	// ChosenFixes holds the attempts that carried out an answer.
	ChosenFixes []ChosenFix
	// OpenRequests is what the run last asked to have approved, until a person decides.
	OpenRequests OpenRequests
	// Approvals holds the approvals by each request's key.
	Approvals map[string]*event.Approved
	// Rejections holds the rejections by each request's key.
	Rejections map[string]*event.Rejected
	// Gated holds the documents that need approval because an agent had them revised.
	Gated map[string]bool
	// UnreadNotes holds the notes that no author has seen through to the end of a call.
	UnreadNotes []string
	// ChangeRequests holds all the changes that people have asked for.
	ChangeRequests []string
	// WaitingRequests holds those that no unit has taken up yet.
	WaitingRequests []string
	// LastNoteAt is when the last note was left. A crash may have left that note in the inbox too.
	LastNoteAt time.Time

	stoppedOn       string            // the unit for which the last session stopped, until the next one begins
	decidedFindings []finding.Finding // those whose fix a person chose
	notesInCall     int               // how many of UnreadNotes the call in hand was given
}

// ChosenFix is the attempt that carried out a person's answer, as the trees before and after it.
type ChosenFix struct {
	Answer string
	Before string
	After  string
}

// OpenRequests are a unit's changes that wait for approval.
type OpenRequests struct {
	Unit     string
	Requests []policy.Request
}

func newDecisions() Decisions {
	return Decisions{Approvals: map[string]*event.Approved{}, Rejections: map[string]*event.Rejected{}, Gated: map[string]bool{}}
}

func (h *History) applyToDecisions(e event.Event) {
	switch e := e.(type) {
	case event.SessionStarted:
		h.OpenRequests = OpenRequests{}
		h.stoppedOn = ""
	case event.Stopped:
		h.stoppedOn = e.Unit
		h.request(e.Unit, e.Requests)
	case event.Published: // a person may still allow what they rejected
		h.request(IgnoredSpecUnit, e.Requests)
	case event.Asked:
		h.unit(e.Unit).Question = &Question{Unit: e.Unit, Digest: e.Digest, Reason: e.Reason, Questions: e.Questions}
	case event.Answered:
		h.answered(e)
	case event.Approved:
		h.approved(e)
	case event.Rejected:
		h.rejected(e)
	case event.NoteLeft:
		h.UnreadNotes = append(h.UnreadNotes, e.Text)
		h.LastNoteAt = e.Time
	case event.ChangeRequested:
		h.ChangeRequests = append(h.ChangeRequests, e.Text)
		h.WaitingRequests = append(h.WaitingRequests, e.Text)
		h.LastNoteAt = e.Time
	case event.FeedbackRaised:
		if e.Origin == journal.FromRequest {
			h.ChangeRequests = append(h.ChangeRequests, h.UnreadNotes...)
			h.WaitingRequests = nil
			h.UnreadNotes = nil
		}
	case event.Watched:
		if e.Verdict == status.Merged {
			h.WaitingRequests = nil
		}
	case event.AttemptStarted, event.DraftStarted:
		h.notesInCall = len(h.UnreadNotes)
	case event.Attempted:
		if valueOf(h.FeedbackFor(e.Unit)).Origin == journal.FromAdvice { // that work may be given up, so its notes still wait
			h.notesInCall = 0
		}
		h.callEnded(e.Outcome)
	case event.Drafted:
		h.callEnded(e.Outcome)
	}
}

func (d *Decisions) request(unit string, requests []policy.Request) {
	if len(requests) > 0 {
		d.OpenRequests = OpenRequests{unit, requests}
	}
}

// callEnded marks as read the notes that an author was given, if it finished.
func (d *Decisions) callEnded(outcome journal.Outcome) {
	if outcome == journal.Finished {
		d.UnreadNotes = d.UnreadNotes[d.notesInCall:]
	}
	d.notesInCall = 0
}

func (h *History) answered(e event.Answered) {
	u := h.unit(e.Unit)
	questions := h.Choices(u.Findings)
	if u.Question != nil {
		questions = u.Question.Questions
	}
	h.Answers = append(h.Answers, prompt.Decision{Question: strings.Join(questions, " "), Answer: e.Text})
	h.decidedFindings = append(h.decidedFindings, u.Findings...)
	if slices.ContainsFunc(u.Findings, isReversal) { // this answer replaces the earlier choices
		h.ChosenFixes = nil
	}
	waitedForApproval := len(h.OpenRequests.Requests) > 0 && u.Attempted
	if u.Question != nil || len(u.Failure.Findings) > 0 || len(u.Findings) > 0 || waitedForApproval {
		u.NeedsAttempt = true
	}
	u.Answer = e.Text
	u.Question = nil
	u.Rewound = false
	u.OnTrial = nil
	u.NothingNew = false
	u.Stuck = false
	u.giveAttemptsBack()
}

func (h *History) approved(e event.Approved) {
	h.OpenRequests = OpenRequests{}
	h.Gated[e.Unit] = false
	if e.Unit == IgnoredSpecUnit { // the branch can now be pushed
		h.Offered = false
	}
	for _, request := range e.Requests {
		h.Approvals[request.Key] = &e
	}
}

func (h *History) rejected(e event.Rejected) {
	for _, request := range e.Requests {
		h.Rejections[request.Key] = &e
	}
	if e.Unit == IgnoredSpecUnit { // no author has anything to change, and an approval may still follow
		h.OpenRequests = OpenRequests{e.Unit, e.Requests}
		return
	}
	h.OpenRequests = OpenRequests{}
	u := h.unit(e.Unit)
	u.Findings = nil
	var changes []string
	for _, request := range e.Requests {
		u.Findings = append(u.Findings, Rejection(request, e.Text))
		changes = append(changes, request.Change)
	}
	h.Answers = append(h.Answers, prompt.Decision{Question: "Is this allowed: " + strings.Join(changes, "; ") + "?", Answer: "No. " + e.Text})
	u.NeedsAttempt = true
	u.Reopened = true
	u.giveAttemptsBack()
}

// Rejection returns the finding that tells an author why a person refused a change.
func Rejection(request policy.Request, why string) finding.Finding {
	f := request.Finding()
	f.Title = "a person rejected this: " + request.Change
	f.Fix = why
	return f
}

// UnansweredWishes returns what people have asked for and no author has been given: change requests, and notes that came after the last call.
func (d *Decisions) UnansweredWishes() []string {
	return slices.Concat(d.WaitingRequests, d.UnreadNotes)
}

// Unapproved returns the requests that nobody has allowed.
func (d *Decisions) Unapproved(requests []policy.Request) []policy.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(q policy.Request) bool {
		return d.Approvals[q.Key] != nil || q.Granted != "" && d.Rejections[q.Key] == nil
	})
}

// Choices returns a question for each finding whose fix a person must choose and has not.
func (d *Decisions) Choices(findings []finding.Finding) []string {
	var questions []string
	for _, f := range findings {
		decided := slices.ContainsFunc(d.decidedFindings, func(old finding.Finding) bool { return old.ID == f.ID || finding.Same(old, f) })
		if len(f.Options) > 1 && (!decided || isReversal(f)) {
			questions = append(questions, f.Title+": "+strings.Join(f.Options, "; or ")+"?")
		}
	}
	return questions
}

func isReversal(f finding.Finding) bool {
	return len(f.Reports) > 0 && f.Reports[0].Reviewer == ReversalSource
}

// ProofWaived reports whether a person has let the bug fix pass without a failing test.
func (d *Decisions) ProofWaived() bool {
	return slices.ContainsFunc(d.Answers, func(decision prompt.Decision) bool {
		return strings.HasPrefix(strings.ToLower(strings.Join(strings.Fields(decision.Answer), " ")), ProofWaiver)
	})
}
