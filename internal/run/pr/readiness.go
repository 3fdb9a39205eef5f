package pr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/text"
)

// Snapshot is an open pull request as the forge and git show it at one moment.
type Snapshot struct {
	forge.Situation
	At time.Time
	// BaseTip is the base's newest commit.
	BaseTip string
	// HoldsBase is set if the branch has that commit.
	HoldsBase bool
	// Conflicts are the paths in which the branch conflicts with it.
	Conflicts []string
}

// Decide returns the verdict on an open pull request, and the failed checks that an author has yet to be told of.
func Decide(h *history.History, look Snapshot, cfg *config.Config) (event.Watched, []forge.Check) {
	verdict := event.Watched{Head: h.Head, Statuses: statuses(look.Checks)}
	last := h.Watched
	var waited time.Duration
	if last.Head == h.Head && !last.Final && !h.WatchedSince.IsZero() {
		waited = look.At.Sub(h.WatchedSince)
	}
	steady := last.Head == h.Head && slices.Equal(last.Statuses, verdict.Statuses)
	var mustRun []string
	if cfg.Follow.Checks == nil {
		mustRun = lastFailedChecks(h)
	}
	verdict.Verdict, verdict.Reason = judgeChecks(look.Checks, look.Required, mustRun, cfg.Follow, waited, steady)

	var newFailures []forge.Check
	declined := declinedComments(h, look.Dismissed)
	_, openFindings := newRemarks(h, look.Remarks)
	switch {
	case len(look.Conflicts) > 0:
		verdict.Verdict = status.Conflict
		verdict.Findings = []finding.Finding{conflictFault(h.Branch.Base, look.Conflicts)}
		verdict.Reason = verdict.Findings[0].Title
		verdict.BaseCommit = look.BaseTip
	case verdict.Verdict == status.ChecksFailed:
		failed := slices.DeleteFunc(slices.Clone(look.Checks), func(c forge.Check) bool { return c.State != forge.CheckFailed })
		verdict.Findings = checkFaults(failed)
		if h.CheckRepairs >= cfg.Limits.Attempts {
			verdict.Reason += fmt.Sprintf(", after %d rounds of fixes", h.CheckRepairs)
		} else {
			newFailures = slices.DeleteFunc(failed, func(c forge.Check) bool { return wasRaised(h, c) })
		}
	case len(declined) > 0:
		verdict.Verdict = status.FindingsOpen
		verdict.Reason = "aes gave up on this: " + finding.Headline(declined)
		verdict.Findings = declined
	case len(openFindings) > 0:
		verdict.Verdict = status.FindingsOpen
		for _, remark := range openFindings {
			verdict.Findings = append(verdict.Findings, remarkFault(remark))
		}
		verdict.Reason = fmt.Sprintf("after %s of fixes, this is still open: %s", text.Count(h.FindingRounds, "round"), finding.Headline(verdict.Findings))
	case verdict.Verdict == status.Ready:
		if last.Head != h.Head || last.Final {
			last = event.Watched{}
		}
		obstacle, why := judgeGate(look, last, waited >= cfg.Follow.Wait)
		verdict.Verdict = obstacle
		verdict.Reason = cmp.Or(why, verdict.Reason)
	}
	verdict.Final = verdict.Verdict != status.Pending && (verdict.Verdict != status.AwaitsReview || waited >= cfg.Follow.Wait)
	return verdict, newFailures
}

// The reasons for waiting that a later look goes by.
const (
	behindReason    = "the forge merges only a branch that holds the newest commit of its base"
	queuedReason    = "it is in the merge queue"
	leftQueueReason = "it has left the merge queue"
)

// judgeGate gives the verdict on a pull request whose checks have passed: it is ready only if the forge
// would merge it. A person comes before the base, so that a busy base is not merged in again and again.
func judgeGate(look Snapshot, last event.Watched, late bool) (status.PullVerdict, string) {
	switch {
	case look.Queued && late:
		return status.ChecksStuck, "it has not left the merge queue within follow.wait"
	case look.Queued:
		return status.Pending, queuedReason
	case last.Reason == queuedReason: // it may have been merged in the midst of this look
		return status.Pending, leftQueueReason
	case last.Reason == leftQueueReason:
		return status.ChecksFailed, "the merge queue dropped it"
	case look.Awaiting != "":
		return status.AwaitsReview, look.Awaiting
	case !look.Behind && !look.Undecided:
		return status.Ready, ""
	case late:
		return status.AwaitsReview, "the forge would still not merge it after follow.wait"
	case look.Behind && !look.HoldsBase:
		return status.Pending, behindReason
	}
	return status.Pending, "waiting for the forge to say whether it would merge"
}

// IsNews reports whether a verdict is worth recording after the last one.
func IsNews(h *history.History, verdict event.Watched) bool {
	last := h.Watched
	same := last.Head == verdict.Head && last.Reason == verdict.Reason && slices.Equal(last.Statuses, verdict.Statuses)
	return !same || verdict.Final || last.Final || h.WatchedSince.IsZero()
}

// declinedComments returns the comments that were given up on, unless they were edited since or a maintainer dismissed their threads.
func declinedComments(h *history.History, dismissed []string) []finding.Finding {
	var found []finding.Finding
	for i, item := range h.Feedback {
		if item.Remark == nil || item.Outcome != history.FeedbackDeclined || slices.Contains(dismissed, item.Remark.Thread) {
			continue
		}
		edited := slices.ContainsFunc(h.Feedback[i+1:], func(later *history.Feedback) bool { return forge.CommentOf(later.Unit) == forge.CommentOf(item.Unit) })
		if !edited {
			found = append(found, item.Findings...)
		}
	}
	return found
}

// newRemarks returns the people's comments and the bots' findings that are no feedback yet.
// A journal may name a comment without its text's digest, and then stands for any text of it.
func newRemarks(h *history.History, all []forge.Remark) (comments, findings []forge.Remark) {
	for _, remark := range all {
		switch {
		case h.FeedbackFor(remark.ID) != nil, h.FeedbackFor(forge.CommentOf(remark.ID)) != nil:
		case remark.Finding:
			findings = append(findings, remark)
		default:
			comments = append(comments, remark)
		}
	}
	return comments, findings
}

// lastFailedChecks names the checks that were last seen to fail. A fix is proved only when they pass.
func lastFailedChecks(h *history.History) []string {
	var names []string
	failedOn := ""
	for _, item := range h.Feedback {
		if len(item.FailedChecks) > 0 && item.Head != failedOn {
			names = nil
			failedOn = item.Head
		}
		for _, failed := range item.FailedChecks {
			names = append(names, failed.Name)
		}
	}
	return names
}

// wasRaised reports whether a check's failure on the head is feedback already.
func wasRaised(h *history.History, c forge.Check) bool {
	return slices.ContainsFunc(h.Feedback, func(item *history.Feedback) bool {
		return item.Head == h.Head && slices.ContainsFunc(item.FailedChecks, func(s journal.Status) bool { return s.Name == c.Name })
	})
}

// judgeChecks gives the verdict on the checks of the pushed commit, after a wait. Where nobody has said
// which are expected, they must have looked the same at the last look, since one may pass before the next has appeared.
func judgeChecks(checks []forge.Check, required, mustRun []string, cfg config.Follow, waited time.Duration, steady bool) (status.PullVerdict, string) {
	byState := map[forge.CheckState][]string{}
	for _, c := range checks {
		byState[c.State] = append(byState[c.State], c.Name)
	}
	failed := byState[forge.CheckFailed]
	running := byState[forge.CheckPending]
	passed := byState[forge.CheckPassed]
	// A forge counts a skipped check as one that its protection may do without.
	unskipped := slices.DeleteFunc(slices.Clone(required), func(pattern string) bool {
		return slices.ContainsFunc(byState[forge.CheckSkipped], func(name string) bool { return namesCheck(pattern, name) })
	})
	var missing []string
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(unskipped, mustRun, cfg.Checks)))) {
		if !slices.ContainsFunc(slices.Concat(failed, running, passed), func(name string) bool { return namesCheck(pattern, name) }) {
			missing = append(missing, pattern)
		}
	}
	none := len(failed)+len(running)+len(passed)+len(missing)+len(required) == 0
	late := waited >= cfg.StartWait
	switch {
	case len(failed) > 0 && (len(running) == 0 || late):
		return status.ChecksFailed, "the forge's checks failed: " + text.Few(failed)
	case len(running) > 0 && waited >= cfg.Wait:
		return status.ChecksStuck, "these checks have not ended within follow.wait: " + text.Few(running)
	case len(running) > 0:
		return status.Pending, "waiting for checks to end: " + text.Few(running)
	case len(missing) > 0 && late:
		return status.ChecksLate, "these expected checks have not run within follow.start_wait: " + text.Few(missing)
	case len(missing) > 0:
		return status.Pending, "waiting for checks to start: " + text.Few(missing)
	case none && cfg.Checks != nil:
		return status.Ready, "no check is expected on the forge"
	case none && late:
		return status.NoChecks, "no check has run within follow.start_wait"
	case none:
		return status.Pending, "waiting for checks to start"
	case cfg.Checks == nil && !steady:
		return status.Pending, "waiting for any further checks"
	}
	if len(passed) == 0 {
		return status.Ready, "the required checks were skipped, which the forge accepts"
	}
	return status.Ready, "every check passed: " + text.Few(passed)
}

// namesCheck matches a check's name, in which a slash is a letter like any other.
func namesCheck(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := doublestar.Match(flat.Replace(strings.ToLower(pattern)), flat.Replace(strings.ToLower(name)))
	return matched || strings.EqualFold(strings.TrimSpace(pattern), name)
}

func statuses(checks []forge.Check) []journal.Status {
	var all []journal.Status
	for _, c := range checks {
		all = append(all, journal.Status{Name: c.Name, State: string(c.State), URL: c.URL})
	}
	slices.SortFunc(all, func(a, b journal.Status) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
