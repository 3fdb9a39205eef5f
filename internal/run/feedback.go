package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// Feedback is what a pull request brings back: failed checks, a person's
// comment, or a conflict with the base. Each piece becomes a unit of its own,
// so that its reply can say what was done for it and for nothing else.

// How much of the feedback a maker is given, in bytes, and of how many checks' logs.
const (
	maxFeedback = 16 << 10
	maxLogs     = 3
)

// feedback is one piece of it, with what became of it.
type feedback struct {
	Raised journal.Record
	// Outcome is its commit, or the record that says why there is none, and Evidence what that rested on.
	Outcome  *journal.Record
	Evidence progress
	Replied  bool
	Round    int // how often a person has reopened it
}

func (f *feedback) declined() bool { return deref(f.Outcome).Type == journal.Declined }

// following is the history of a pull request.
type following struct {
	Feedback []*feedback
	// Watched is the latest verdict, and WatchedSince when the wait for it began.
	Watched      *journal.Record
	WatchedSince time.Time
	final        bool // this session waits no longer
	resting      bool // the last session ended only to wait
	// Outage is when the forge stopped answering, until it answers again.
	Outage time.Time
	// Repairs counts the answers to failed checks since the checks last passed.
	Repairs int
}

func (f *following) find(match func(*feedback) bool) *feedback {
	if i := slices.IndexFunc(f.Feedback, match); i >= 0 {
		return f.Feedback[i]
	}
	return nil
}

func (f *following) feedbackOn(unit string) *feedback {
	return f.find(func(item *feedback) bool { return item.Raised.Unit == unit })
}

func (f *following) openFeedback() *feedback {
	return f.find(func(item *feedback) bool { return item.Outcome == nil })
}

func (f *following) unanswered() *feedback {
	return f.find(func(item *feedback) bool { return item.Outcome != nil && !item.Replied })
}

// concluded reports whether this session has its last word on the head.
func (h *history) concluded() bool { return h.final && deref(h.Watched).Head == h.Head }

// follow folds a record into the pull request's history. It comes before the
// record clears its unit.
func (h *history) follow(r *journal.Record) {
	switch item := h.feedbackOn(r.Unit); r.Type {
	case journal.Start:
		if !h.resting { // nobody was waiting meanwhile
			h.WatchedSince, h.Outage = time.Time{}, time.Time{}
		}
		h.final, h.resting = false, false
	case journal.Stop:
		h.resting = r.State == string(Waiting)
	case journal.Outage:
		if h.Outage = r.Time; r.Final {
			h.Outage = time.Time{}
		}
	case journal.Watched:
		if last := deref(h.Watched); last.Head != r.Head || last.Final || h.WatchedSince.IsZero() {
			h.WatchedSince = r.Time
		}
		if h.Watched, h.final = r, r.Final; r.State == string(Ready) || r.State == string(AwaitsReview) {
			h.Repairs = 0
		}
	case journal.Feedback:
		h.Feedback, h.Watched = append(h.Feedback, &feedback{Raised: *r, Replied: h.Published == nil}), nil
		if len(r.Statuses) > 0 {
			h.Repairs++
		}
	case journal.Merging:
		h.Pending, h.unit(r.Unit).Merged = r, r.Tree
	case journal.Commit, journal.Kept, journal.Declined:
		if item != nil {
			item.Outcome, item.Evidence = r, *h.unit(r.Unit)
		}
		if r.Type == journal.Declined {
			h.Pending, h.Uncleared = nil, true
			delete(h.Units, r.Unit)
		}
	case journal.Replied:
		item.Replied = true
	case journal.Dropped:
		if item.Outcome = nil; item.Raised.Remark == nil { // the next look says whether it still holds
			h.Feedback = slices.DeleteFunc(h.Feedback, func(other *feedback) bool { return other == item })
		}
	case journal.Answer:
		h.reopenFeedback()
	}
}

// reopenFeedback gives new attempts to the feedback that still stands against the head.
func (h *history) reopenFeedback() {
	if !deref(h.Watched).Final {
		return
	}
	verdict := Verdict(h.Watched.State)
	h.final, h.Repairs = false, 0
	for _, item := range h.Feedback {
		failing := len(item.Raised.Statuses) > 0 && item.Raised.Head == h.Head && verdict == ChecksFailed
		if failing || item.declined() && (item.Raised.Remark != nil || item.Raised.BaseCommit != "" && item.Raised.BaseCommit == h.Watched.BaseCommit) {
			item.Outcome, item.Replied, item.Round = nil, false, item.Round+1
		}
	}
}

// feedbackUnit returns the feedback to work on, unless other work is in the worktree.
func (r *Run) feedbackUnit(clean bool) *Unit {
	item := r.past.feedbackOn(deref(r.past.Pending).Unit)
	if item == nil && (r.past.Pending == nil || clean) { // an attempt that changed nothing is never committed
		item = r.past.openFeedback()
	}
	if item == nil {
		return nil
	}
	implement, _ := r.flow.Next(0, workflow.Implement)
	raised, maker := item.Raised, implement.Phase
	maker.Prompt, maker.Proof = "feedback", false
	judge, _ := implement.Step(workflow.Judge)
	return &Unit{
		Kind: feedbackUnit, Key: raised.Unit, Title: raised.Title, Text: raised.Text, Maker: maker, Judge: judge,
		Merges: raised.BaseCommit, Conflicts: raised.Paths, Unlaid: raised.BaseCommit != "" && r.past.unit(raised.Unit).Merged == "",
	}
}

// raise records the feedback that is new.
func (r *Run) raise(all ...journal.Record) error {
	for _, rec := range all {
		if r.past.feedbackOn(rec.Unit) == nil {
			rec.Type, rec.Head = journal.Feedback, r.past.Head
			if err := r.record(rec); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Run) remarkFeedback(remark forge.Remark) journal.Record {
	f := finding.Fault(remark.Author, remark.Author+" commented: "+text.Line(remark.Body, 120), "")
	f.Path, f.Line = remark.Path, remark.Line
	place := "the pull request"
	if f.Path != "" {
		place = f.Place()
	}
	return journal.Record{
		Unit: remark.ID, Title: r.wording(r.committed).say("Address a comment by %s", remark.Author), Findings: []finding.Finding{f},
		Remark: &journal.Remark{ID: remark.ID, Author: remark.Author, URL: remark.URL, Thread: remark.Thread},
		Text: "Make the change that this comment on " + place + " asks for. If it asks for none, or for one that the requirements " +
			"or the rules forbid, the task is done by changing nothing.\n\n" + text.Fence(excerpt([]byte(remark.Body), maxFeedback), "comment"),
	}
}

// heardOf reports whether a check's failure on the head has been raised.
func (h *history) heardOf(check forge.Check) bool {
	return slices.ContainsFunc(h.Feedback, func(item *feedback) bool {
		return item.Raised.Head == h.Head && slices.ContainsFunc(item.Raised.Statuses, func(s journal.Status) bool { return s.Name == check.Name })
	})
}

func checkFaults(failed []forge.Check) (faults []finding.Finding) {
	for _, check := range failed {
		faults = append(faults, finding.Fault("forge", "the check "+check.Name+" failed on the forge", check.Summary))
	}
	return faults
}

// checksFeedback words failed checks that are new, with their logs.
func (r *Run) checksFeedback(ctx context.Context, host forge.Forge, failed []forge.Check) journal.Record {
	rec := journal.Record{
		Unit: "ci " + short(r.past.Head), Statuses: statuses(failed), Findings: checkFaults(failed),
		Title: r.wording(r.committed).say("Make the check %s pass", failed[0].Name),
	}
	for first, n := rec.Unit, 2; r.past.feedbackOn(rec.Unit) != nil; n++ { // others failed earlier on this commit
		rec.Unit = fmt.Sprint(first, " ", n)
	}
	rec.Text = "Remove the cause of these failures in the pull request's CI. If the cause is not in the repository, " +
		"such as an outage, the task is done by changing nothing."
	for i, check := range failed {
		log := ""
		if i < maxLogs {
			log, _ = host.Log(ctx, check) // the summary must do without it
			log = text.Valid(log[max(0, len(log)-maxFeedback/maxLogs):])
		}
		rec.Text += "\n\n" + text.Line(check.Name, 200) + ":\n" + text.Fence(cmp.Or(strings.TrimSpace(text.Line(check.Summary, 1000)+"\n"+log), "(no output)"), "log")
	}
	return rec
}

func (r *Run) conflictFeedback(tip string, paths []string) journal.Record {
	base := r.past.Branch.Base
	return journal.Record{
		Unit: "conflict " + short(tip), Title: r.wording(r.committed).say("Merge branch '%s' into %s", base, r.branch()), BaseCommit: tip, Paths: paths,
		Findings: []finding.Finding{finding.Fault("git", fmt.Sprintf("%s conflicts with the branch in %s", base, some(paths)), "")},
		Text: "The branch " + base + " has been merged into the working tree, and conflicts in the files below. Resolve each conflict so that " +
			"what both sides meant still holds, and leave no conflict marker. Where there are no markers, one side deleted the file or it is not text.\n\n" + list(paths, 100),
	}
}

// decline gives feedback up, and sets its work aside so that the rest can be pushed.
func (r *Run) decline(ctx context.Context, u *Unit) error {
	ref, err := r.keep(ctx, u.Tree)
	if err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Declined, Unit: u.Key, Tree: u.Tree, Text: ref, Findings: u.Findings})
}
