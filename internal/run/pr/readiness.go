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

// Look is an open pull request as the forge and git show it at one moment.
type Look struct {
	forge.Situation
	At time.Time
	// BaseTip is the base's newest commit.
	BaseTip string
	// Conflicts are the paths in which the branch conflicts with it.
	Conflicts []string
}

// Decide returns the verdict on an open pull request, and the failed checks that an author has yet to be told of.
func Decide(h *history.History, look Look, cfg *config.Config) (event.Watched, []forge.Check) {
	verdict := event.Watched{Head: h.Head, Statuses: statuses(look.Checks)}
	last := h.Watched
	var waited time.Duration
	if last.Head == h.Head && !last.Final && !h.WatchedSince.IsZero() {
		waited = look.At.Sub(h.WatchedSince)
	}
	steady := last.Head == h.Head && slices.Equal(last.Statuses, verdict.Statuses)
	expected := look.Required
	if cfg.Follow.Checks == nil {
		expected = slices.Concat(expected, lastFailedChecks(h))
	}
	verdict.Verdict, verdict.Reason = judgeChecks(look.Checks, expected, cfg.Follow, waited, steady)

	var newFailures []forge.Check
	declined := declinedComments(h)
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
	case verdict.Verdict == status.Ready && look.Awaiting != "":
		verdict.Verdict = status.AwaitsReview
		verdict.Reason = look.Awaiting
	}
	verdict.Final = verdict.Verdict != status.Pending && (verdict.Verdict != status.AwaitsReview || waited >= cfg.Follow.Wait)
	return verdict, newFailures
}

// IsNews reports whether a verdict is worth recording after the last one.
func IsNews(h *history.History, verdict event.Watched) bool {
	last := h.Watched
	same := last.Head == verdict.Head && last.Reason == verdict.Reason && slices.Equal(last.Statuses, verdict.Statuses)
	return !same || verdict.Final || last.Final || h.WatchedSince.IsZero()
}

// declinedComments returns the comments that were given up on.
func declinedComments(h *history.History) []finding.Finding {
	var found []finding.Finding
	for _, item := range h.Feedback {
		if item.Remark != nil && item.Outcome == history.FeedbackDeclined {
			found = append(found, item.Findings...)
		}
	}
	return found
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
func judgeChecks(checks []forge.Check, expected []string, cfg config.Follow, waited time.Duration, steady bool) (status.PullVerdict, string) {
	byState := map[forge.CheckState][]string{}
	for _, c := range checks {
		byState[c.State] = append(byState[c.State], c.Name)
	}
	failed := byState[forge.CheckFailed]
	running := byState[forge.CheckPending]
	passed := byState[forge.CheckPassed]
	var missing []string
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(expected, cfg.Checks)))) {
		if !slices.ContainsFunc(slices.Concat(failed, running, passed), func(name string) bool { return namesCheck(pattern, name) }) {
			missing = append(missing, pattern)
		}
	}
	none := len(failed)+len(running)+len(passed)+len(missing) == 0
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
