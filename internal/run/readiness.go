package run

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/run/journal"
)

// Verdict says whether a pull request can be merged, or why not.
type Verdict string

// The verdicts. Only Ready and Merged are a pass.
const (
	Unknown      Verdict = "unknown" // the pushed commit has not been watched
	Pending      Verdict = "pending"
	Ready        Verdict = "ready"
	Merged       Verdict = "merged"
	Closed       Verdict = "closed"
	Conflict     Verdict = "conflict"
	FindingsOpen Verdict = "findings"
	ChecksFailed Verdict = "checks-failed"
	NoChecks     Verdict = "no-checks"
	ChecksLate   Verdict = "checks-late"
	ChecksStuck  Verdict = "checks-stuck"
	AwaitsReview Verdict = "awaits-review"
)

// Readiness is the one verdict on a pull request, for the commit Head.
type Readiness struct {
	Verdict Verdict          `json:"verdict"`
	Reason  string           `json:"reason"`
	Head    string           `json:"head"`
	Checks  []journal.Status `json:"checks"`
}

// readiness returns the latest verdict, if it is about the branch as it is.
func (h *history) readiness(state Standing) Readiness {
	last := deref(h.Watched)
	if last.Head != h.Head || last.Head == "" || last.State == string(Ready) && state != Done {
		return Readiness{Verdict: Unknown, Checks: []journal.Status{}}
	}
	return Readiness{Verdict(last.State), last.Text, last.Head, append([]journal.Status{}, last.Statuses...)}
}

// judgeChecks gives the verdict on the checks of the pushed commit, after a wait.
// Where nobody has said which are expected, they must have looked the same at
// the last look, since one may pass before the next has appeared.
func judgeChecks(checks []forge.Check, expected []string, cfg config.Follow, waited time.Duration, steady bool) (Verdict, string) {
	named := func(state forge.CheckState) (names []string) {
		for _, check := range checks {
			if check.State == state {
				names = append(names, check.Name)
			}
		}
		return names
	}
	failed, running, passed := named(forge.CheckFailed), named(forge.CheckPending), named(forge.CheckPassed)
	var missing []string
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(expected, cfg.Checks)))) {
		if !slices.ContainsFunc(slices.Concat(failed, running, passed), func(name string) bool { return namesCheck(pattern, name) }) {
			missing = append(missing, pattern)
		}
	}
	none := len(failed)+len(running)+len(passed)+len(missing) == 0
	switch late := waited >= cfg.StartWait; {
	case len(failed) > 0 && (len(running) == 0 || late):
		return ChecksFailed, "the forge's checks failed: " + some(failed)
	case len(running) > 0 && waited >= cfg.Wait:
		return ChecksStuck, "these checks have not ended within follow.wait: " + some(running)
	case len(running) > 0:
		return Pending, "waiting for checks to end: " + some(running)
	case len(missing) > 0 && late:
		return ChecksLate, "these expected checks have not run within follow.start_wait: " + some(missing)
	case len(missing) > 0:
		return Pending, "waiting for checks to start: " + some(missing)
	case none && cfg.Checks != nil:
		return Ready, "no check is expected on the forge"
	case none && late:
		return NoChecks, "no check has run within follow.start_wait"
	case none:
		return Pending, "waiting for checks to start"
	case cfg.Checks == nil && !steady:
		return Pending, "waiting for any further checks"
	}
	return Ready, "every check passed: " + some(passed)
}

// namesCheck matches a check's name, in which a slash is a letter like any other.
func namesCheck(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := doublestar.Match(flat.Replace(strings.ToLower(pattern)), flat.Replace(strings.ToLower(name)))
	return matched || strings.EqualFold(strings.TrimSpace(pattern), name)
}

func statuses(checks []forge.Check) []journal.Status {
	var all []journal.Status
	for _, check := range checks {
		all = append(all, journal.Status{Name: check.Name, State: string(check.State), URL: check.URL})
	}
	slices.SortFunc(all, func(a, b journal.Status) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// conclusion turns the session's last verdict into the way that the run ends.
func (r *Run) conclusion() *Stop {
	last, url := r.past.Watched, r.past.Published.Pull.URL
	stop := &Stop{State: Blocked, Phase: r.past.Published.Phase, Reason: last.Text + ": " + url, Findings: last.Findings}
	switch Verdict(last.State) {
	case Ready:
		stop.State, stop.Reason, stop.Next = Done, "the pull request is ready ("+last.Text+"): "+url, "merge it, then: aes clean "+r.name
	case Merged:
		return r.done()
	case Closed:
		stop.Next = "reopen it, then: " + r.again()
	case AwaitsReview:
		stop.State, stop.Next = NeedsApproval, "review it on the forge, then: "+r.again()
	case NoChecks:
		stop.Next = "start the CI or, if there is none, set follow.checks to []; then: " + r.again()
	case ChecksLate, ChecksStuck:
		stop.Next = "look at the CI, or at follow in .aes/config.yaml; then: " + r.again()
	case FindingsOpen: // nothing on the forge withdraws a comment that has its reply
		stop.Next = `give guidance, or say that it may be left, with: aes answer ` + r.name + ` "…"; then: ` + r.again()
	default:
		stop.Next = `give guidance with: aes answer ` + r.name + ` "…", or put it right on the forge; then: ` + r.again()
	}
	return stop
}
