package backlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/project"
	"aes/internal/run/status"
	"aes/internal/text"
)

// keyLength is how many characters of a digest a person types. It is long enough
// that nobody can make a second text with the same key.
const keyLength = 16

func keyOf(parts ...string) string { return project.Digest(parts...)[:keyLength] }

func textKey(issue forge.Issue) string { return keyOf("issue", issue.Title, issue.Body) }

func requestKeys(run RunStatus) []string {
	var keys []string
	for _, request := range run.Requests {
		keys = append(keys, request.Key)
	}
	return keys
}

// approvalKey identifies the content that a run asks approval for.
func approvalKey(run RunStatus) string { return keyOf(requestKeys(run)...) }

// askedKey identifies what a run waits for on its issue, or is "" if it waits for nothing there.
func askedKey(run RunStatus) string {
	if run.Active || run.Resumable {
		return ""
	}
	return keyOf(string(run.State), run.QuestionKey, approvalKey(run))
}

// claimState says how a machine stands to an issue.
type claimState int

const (
	unclaimed claimState = iota // it may take the issue, and start a new run
	own                         // it has the issue
	abandoned                   // it may take the issue over, and go on with the run
	foreign                     // another machine has the issue
	finished                    // the issue's pull request is merged
)

// claimStateOf says how a machine of a pool stands to an issue whose label was last set at labeled.
// A run that cannot move is begun again elsewhere only if a person asks, by setting the label anew.
func claimStateOf(l *Ledger, number int, labeled time.Time, machine, pool string, now time.Time) claimState {
	claim, claimed := l.Claims[number]
	relabeled := labeled.After(claim.Labeled)
	switch {
	case !claimed, claim.State == Merged && relabeled:
		return unclaimed
	case claim.State == Merged:
		return finished
	case claim.Machine == machine:
		return own
	case l.isAlive(claim.Machine, now):
		return foreign
	case pool != "" && claim.Pool == pool:
		return abandoned
	case relabeled && claim.Pull == 0:
		return unclaimed
	}
	return foreign
}

// load is what this machine's runs are doing.
type load struct {
	active int
	// failed counts the runs that aes could not go on with.
	failed int
}

// capReached says that the day's cap is reached, or returns "".
func capReached(l *Ledger, cfg config.Backlog, now time.Time) string {
	if cfg.DailyCostUSD > 0 && l.spentToday(now) >= cfg.DailyCostUSD {
		return fmt.Sprintf("backlog.daily_cost_usd, which is $%.2f, is spent; work goes on after midnight UTC", cfg.DailyCostUSD)
	}
	return ""
}

// whyNotStart says why no run may start or resume now, or returns "".
func whyNotStart(l *Ledger, cfg config.Backlog, busy load, now time.Time) string {
	reached := capReached(l, cfg, now)
	if reached == "" && busy.active >= cfg.Parallel {
		return fmt.Sprintf("backlog.parallel allows %s at once", text.Count(cfg.Parallel, "run"))
	}
	return reached
}

// whyNotTake says why no new issue may be taken now, or returns "".
func whyNotTake(l *Ledger, cfg config.Backlog, busy load, now time.Time) string {
	switch {
	case busy.failed > 1:
		return fmt.Sprintf("aes could not do its job on %d issues, so it may fail on any", busy.failed)
	case l.waiting() >= cfg.MaxWaiting:
		return fmt.Sprintf("backlog.max_waiting is reached: people have yet to look at %s", text.Count(l.waiting(), "issue"))
	}
	return whyNotStart(l, cfg, busy, now)
}

// isVouched reports whether a person with write access stands behind an issue's text as it now reads.
func isVouched(ticket forge.Ticket, claim Claim) bool {
	key := textKey(ticket.Issue)
	return !ticket.Changed || claim.TextKey == key || slices.ContainsFunc(ticket.Comments, func(c forge.Comment) bool {
		verb, rest := forge.Command(c.Body)
		given, _ := cutKey(rest)
		return Verb(verb) == Approve && given == key
	})
}

// blockers returns the open issues that an issue waits for. Its text names them only while a person with write access stands behind it.
func blockers(ticket forge.Ticket, claim Claim) []string {
	if !isVouched(ticket, claim) {
		return ticket.BlockedBy
	}
	return slices.Concat(ticket.BlockedBy, ticket.DependsOn)
}

// cutKey splits a command's first word from the rest.
func cutKey(rest string) (key, after string) {
	words := strings.Fields(rest)
	if len(words) == 0 {
		return "", ""
	}
	return strings.ToLower(strings.Trim(words[0], "`")), strings.TrimSpace(strings.TrimPrefix(rest, words[0]))
}

func lastComment(ticket forge.Ticket) int64 {
	var last int64
	for _, c := range ticket.Comments {
		last = max(last, c.ID)
	}
	return last
}

// hear returns the words in an issue's comments that its run should be given. A decision counts only
// if it was written after the issue showed what the run now asks, and only the first one does. Comments
// that the run has not heard are notes for its author, until there is a pull request to comment on.
func hear(ticket forge.Ticket, claim Claim, run RunStatus) []Words {
	var heard []Words
	asks := claim.Asked != "" && claim.Asked == askedKey(run)
	for _, c := range ticket.Comments {
		verb, rest := forge.Command(c.Body)
		words := Words{Comment: c.ID, Verb: Verb(verb), By: c.Author, Text: rest}
		if verb == "" {
			words.Text = strings.TrimSpace(c.Body)
		}
		if asks && c.ID > claim.AskedAfter {
			if decision, decides := decisionIn(words, run); decides {
				heard = append(heard, decision)
				asks = false
				continue
			}
		}
		if c.ID > claim.Heard && run.PullRequest == "" && words.Text != "" && (verb == "" || words.Verb == Answer) {
			words.Verb = Note
			heard = append(heard, words)
		}
	}
	return heard
}

// decisionIn reports whether words decide what a run waits for, and ties them to it. A plain comment
// answers a question. It gives no new attempts, which cost money, and never approves.
func decisionIn(words Words, run RunStatus) (Words, bool) {
	key, reason := cutKey(words.Text)
	switch words.Verb {
	case Approve, Reject:
		words.Keys = requestKeys(run)
		words.Text = reason
		return words, len(run.Requests) > 0 && key == approvalKey(run) && (words.Verb == Approve || reason != "")
	case Answer, "":
		explicit := words.Verb == Answer
		words.Verb = Answer
		words.Keys = []string{run.QuestionKey}
		return words, words.Text != "" && (asksQuestion(run) || explicit && takesGuidance(run))
	case Retry:
		return words, true
	}
	return words, false
}

func asksQuestion(run RunStatus) bool {
	return run.State == status.NeedsInput && len(run.Questions) > 0
}

func takesGuidance(run RunStatus) bool {
	return slices.Contains([]status.State{status.NeedsInput, status.Blocked, status.Escalated}, run.State)
}

// situationKey identifies all of a pull request's situation that a run could act on, and whether the run may merge it.
func situationKey(now forge.Situation, merge bool) string {
	parts := []string{now.State, now.HeadSHA, now.BaseSHA, now.Awaiting, fmt.Sprint(now.Behind, now.Undecided, now.Queued, now.Dismissed, merge)}
	for _, check := range now.Checks {
		parts = append(parts, check.Name, string(check.State))
	}
	for _, remark := range now.Remarks {
		parts = append(parts, remark.ID)
	}
	return keyOf(parts...)
}
