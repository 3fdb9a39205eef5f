package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"aes/internal/forge"
	"aes/internal/run/status"
	"aes/internal/text"
)

// pass is one look at all of the issues.
type pass struct {
	*Backlog
	now time.Time
	// runs holds the runs of this machine's open claims, by issue.
	runs    map[int]RunStatus
	busy    load
	entries []Entry
}

// errTaken says that another machine changed a claim first.
var errTaken = errors.New("another machine has the issue")

func (p *pass) has(number int) bool {
	return slices.ContainsFunc(p.entries, func(e Entry) bool { return e.Issue == number })
}

// note says where an issue stands.
func (p *pass) note(issue forge.Issue, state State, reason string) {
	claim := p.ledger.Claims[issue.Number]
	entry := Entry{Issue: issue.Number, Title: issue.Title, State: state, Reason: reason, Spec: claim.Spec, PullRequest: claim.PullURL}
	p.entries = append(p.entries, entry)
	if !p.DryRun && p.told[issue.Number] != entry.Line() {
		p.told[issue.Number] = entry.Line()
		p.Tell(entry.Line())
	}
}

// readRuns reads this machine's runs and books their spending, before any limit is judged.
func (p *pass) readRuns(ctx context.Context) error {
	for number, claim := range p.ledger.Claims {
		switch {
		case p.DryRun:
		case claim.Machine != p.Machine:
			p.Runner.Release(claim.Spec)
		case claim.isOpen():
			err := p.readRun(ctx, number, claim)
			if _, read := p.runs[number]; !read { // its issue's step tries again, and reports why
				p.busy.failed++
			} else if err != nil && !errors.Is(err, errTaken) {
				return err
			}
		}
	}
	return nil
}

func (p *pass) readRun(ctx context.Context, number int, claim Claim) error {
	run, err := p.Runner.Status(ctx, claim.Spec)
	if err != nil {
		return err
	}
	run.Resumable = run.Resumable || claim.Paused && run.State == status.Interrupted
	p.runs[number] = run
	if run.Active {
		p.busy.active++
	}
	if isFailure(run) {
		p.busy.failed++
	}
	claim.Spent = max(claim.Spent, run.Counted(p.Config.Limits))
	if run.PullRequest != "" {
		claim.PullURL = run.PullRequest
		claim.Pull, _ = strconv.Atoi(path.Base(run.PullRequest)) // every forge ends the address with the number
	}
	gone := run.State == status.NotStarted && claim.Pull != 0
	if claim.isOpen() && (run.Active || run.Resumable && !gone) {
		claim.State = Working
	} else if claim.isOpen() {
		claim.State = Waiting
	}
	return p.store(ctx, number, claim)
}

func isFailure(run RunStatus) bool { return run.State == status.Interrupted && !run.Resumable }

// store writes one of this machine's claims to the ledger.
func (p *pass) store(ctx context.Context, number int, claim Claim) error {
	return p.ledger.update(ctx, func(l *Ledger) error {
		if l.Claims[number].Machine != p.Machine {
			return errTaken
		}
		l.put(number, claim, p.now)
		if claim.isOpen() {
			l.renew(p.Machine, p.now)
		}
		return nil
	})
}

// acquire makes a claim this machine's, unless another machine has changed the issue's claim since it was read.
func (p *pass) acquire(ctx context.Context, number int, claim Claim) error {
	before := p.ledger.Claims[number]
	claim.Machine = p.Machine
	claim.Pool = p.Runner.Pool()
	return p.ledger.update(ctx, func(l *Ledger) error {
		if l.Claims[number] != before || before.State != Merged && before.Machine != p.Machine && l.isAlive(before.Machine, p.now) {
			return errTaken
		}
		l.Claims[number] = claim
		l.Machines[p.Machine] = p.now.UTC().Truncate(time.Second)
		return nil
	})
}

// advanceIssue takes the next step for an issue that bears the label.
func (p *pass) advanceIssue(ctx context.Context, issue forge.Issue) error {
	err := p.step(ctx, issue)
	if errors.Is(err, errTaken) {
		p.note(issue, Elsewhere, err.Error())
		return nil
	}
	return err
}

func (p *pass) step(ctx context.Context, issue forge.Issue) error {
	claim, claimed := p.ledger.Claims[issue.Number]
	full := whyNotTake(&p.ledger.Ledger, p.Config.Backlog, p.busy, p.now)
	if !claimed && full != "" { // a long backlog is not read for nothing
		p.note(issue, Held, full)
		return nil
	}
	ticket, err := p.Forge.Ticket(ctx, issue, p.Config.Backlog.Label)
	if err != nil {
		return err
	}
	if !ticket.Authorized {
		err := p.withdraw(ctx, issue.Number)
		if !p.has(issue.Number) {
			p.note(issue, Ignored, cmp.Or(ticket.Labeled.By, "whoever")+" set the label, and has no write access")
		}
		return err
	}
	stands := claimStateOf(&p.ledger.Ledger, issue.Number, ticket.Labeled.At, p.Machine, p.Runner.Pool(), p.now)
	switch {
	case stands == unclaimed:
		return p.take(ctx, ticket, full)
	case stands == finished:
		p.note(issue, Merged, "its pull request is merged; set the label anew to have it worked on again")
		return nil
	case stands == foreign:
		return errTaken
	case p.DryRun:
		p.note(issue, claim.State, "its run would go on")
		return nil
	case stands == abandoned:
		if err := p.acquire(ctx, issue.Number, claim); err != nil {
			return err
		}
	}
	if _, read := p.runs[issue.Number]; !read {
		if err := p.readRun(ctx, issue.Number, p.ledger.Claims[issue.Number]); err != nil {
			return err
		}
	}
	return p.advance(ctx, ticket)
}

// take claims an issue and starts its run, unless something holds it back.
func (p *pass) take(ctx context.Context, ticket forge.Ticket, full string) error {
	blockedBy := blockers(ticket, Claim{})
	switch {
	case len(blockedBy) > 0:
		p.note(ticket.Issue, Held, "it is blocked by "+text.Few(blockedBy))
		return nil
	case full != "":
		p.note(ticket.Issue, Held, full)
		return nil
	case !isVouched(ticket, Claim{}):
		return p.askAboutText(ctx, ticket)
	case p.DryRun:
		p.busy.active++
		p.note(ticket.Issue, Next, "it would be taken")
		return nil
	}
	claim := Claim{
		Spec: fmt.Sprint("issue-", ticket.Number), State: Working, Round: p.ledger.Claims[ticket.Number].Round + 1,
		Labeled: ticket.Labeled.At.UTC(), TextKey: textKey(ticket.Issue),
	}
	if claim.Round > 1 { // the earlier round keeps its branch and its pull request
		claim.Spec += fmt.Sprint("-", claim.Round)
	}
	if err := p.acquire(ctx, ticket.Number, claim); err != nil {
		return err
	}
	if err := p.readRun(ctx, ticket.Number, p.ledger.Claims[ticket.Number]); err != nil {
		return err
	}
	return p.advance(ctx, ticket)
}

func (p *pass) askAboutText(ctx context.Context, ticket forge.Ticket) error {
	p.note(ticket.Issue, Waiting, "its text may have changed since the label was set, so a maintainer is asked")
	if p.DryRun {
		return nil
	}
	return p.Forge.Report(ctx, ticket.Number, changedTextComment(ticket.Issue))
}

// advance gives one of this machine's runs what it needs, and brings its issue's comment up to date.
func (p *pass) advance(ctx context.Context, ticket forge.Ticket) error {
	claim := p.ledger.Claims[ticket.Number]
	run := p.runs[ticket.Number]
	job := Job{Spec: claim.Spec, Issue: ticket.Number, Merge: p.Merge}
	if run.State == status.NotStarted && claim.Pull == 0 {
		if !isVouched(ticket, claim) {
			return p.askAboutText(ctx, ticket)
		}
		job.Description = describe(ticket)
		claim.Heard = lastComment(ticket)
	}
	finish := func() error {
		claim.Labeled = ticket.Labeled.At.UTC() // only a label that is set after this asks for a further run
		return p.finish(ctx, ticket.Issue, claim, run)
	}
	if run.Readiness.Verdict == status.Merged {
		return finish()
	}
	words := slices.DeleteFunc(hear(ticket, claim, run), func(w Words) bool { return p.said[w.Comment] })
	due := run.Resumable || claim.State == Stopped || ticket.Labeled.At.After(claim.Labeled) ||
		slices.ContainsFunc(words, func(w Words) bool { return w.Verb != Note })
	seen := claim.PullSeen
	if !run.Active && claim.Pull != 0 {
		now, err := p.Forge.Watch(ctx, claim.Pull, p.Config.Follow.Bots...)
		if err != nil {
			return err
		}
		if now.State == forge.StateMerged {
			return finish()
		}
		seen = situationKey(now, p.Merge)
		// A run that waits on its issue would only ask the same again.
		due = due || seen != claim.PullSeen && !asksQuestion(run) && len(run.Requests) == 0
	}

	if run.State == status.NotStarted && claim.Pull != 0 && claim.Pool == "" {
		claim.State = Waiting
		p.note(ticket.Issue, Waiting, "its run is gone from this clone, so its pull request is left to people")
		return p.store(ctx, ticket.Number, claim)
	}

	blockedBy := blockers(ticket, claim)
	held := ""
	switch {
	case run.Active:
		held = capReached(&p.ledger.Ledger, p.Config.Backlog, p.now)
	case due && len(blockedBy) > 0 && claim.Pull == 0:
		held = "it is blocked by " + text.Few(blockedBy)
	case due:
		held = whyNotStart(&p.ledger.Ledger, p.Config.Backlog, p.busy, p.now)
	}
	if held != "" {
		return p.hold(ctx, ticket, claim, run, held)
	}
	if due || run.Active { // until then, notes stay on the issue, since another machine may go on with the run
		if err := p.give(ctx, &claim, words); err != nil {
			return err
		}
		claim.Heard = max(claim.Heard, lastComment(ticket))
	}
	claim.Labeled = ticket.Labeled.At.UTC()
	if due && !run.Active {
		if err := p.Runner.Start(ctx, job); err != nil {
			return err
		}
		p.busy.active++
		run.Active = true
		run.Stop = status.Stop{State: status.Running, Reason: "aes is working on it"}
		claim.State = Working
		claim.Paused = false
		claim.PullSeen = seen
	}
	if isFailure(run) {
		p.note(ticket.Issue, Failed, run.Reason)
	} else {
		p.note(ticket.Issue, claim.State, run.Reason)
	}
	return p.show(ctx, ticket, claim, run)
}

// give passes words on to a run. Those that leave its question as it was are not looked at again.
func (p *pass) give(ctx context.Context, claim *Claim, words []Words) error {
	for _, w := range words {
		var err error
		if w.Verb != Retry {
			err = p.Runner.Say(ctx, claim.Spec, w)
		}
		if errors.Is(err, ErrStale) {
			p.Tell(fmt.Sprintf("%s: %s's comment was not taken: %v", claim.Spec, w.By, err))
		} else if err != nil {
			return err
		}
		if err != nil || w.Verb == Retry {
			claim.AskedAfter = max(claim.AskedAfter, w.Comment)
		}
		p.said[w.Comment] = true
	}
	return nil
}

// show updates an issue's comment if its run has moved on, and stores the claim.
func (p *pass) show(ctx context.Context, ticket forge.Ticket, claim Claim, run RunStatus) error {
	withoutDiff := run // a run that was read back from its journal has none, and the comment keeps it
	withoutDiff.Diff = ""
	shown := keyOf(runComment(withoutDiff))
	if shown != claim.Shown {
		if err := p.Forge.Report(ctx, ticket.Number, runComment(run)); err != nil {
			return errors.Join(err, p.store(ctx, ticket.Number, claim))
		}
		claim.Shown = shown
	}
	asked := askedKey(run)
	// An answer that a crash has lost is given again, while the run asks the same.
	if asked != "" && asked != claim.Asked {
		claim.Asked = asked
		claim.AskedAfter = lastComment(ticket)
	}
	return p.store(ctx, ticket.Number, claim)
}

// hold keeps a run from working until a limit allows it.
func (p *pass) hold(ctx context.Context, ticket forge.Ticket, claim Claim, run RunStatus, why string) error {
	p.note(ticket.Issue, Held, why)
	if !run.Active && !run.Resumable { // what the run last said still stands
		return p.show(ctx, ticket, claim, run)
	}
	if run.Active {
		claim.Paused = true
		if err := p.pause(ctx, ticket.Number, claim); err != nil {
			return err
		}
	}
	return p.announce(ctx, ticket.Number, claim, plainComment("is on hold", why, run))
}

// pause stores a claim as paused, and interrupts its run.
func (p *pass) pause(ctx context.Context, number int, claim Claim) error {
	claim.Paused = true
	if err := p.store(ctx, number, claim); err != nil {
		return err
	}
	return p.Runner.Stop(ctx, claim.Spec)
}

// pauseAtCap makes the day's cap bind the runs whose issues the forge would not show in this pass.
func (p *pass) pauseAtCap(ctx context.Context) error {
	if capReached(&p.ledger.Ledger, p.Config.Backlog, p.now) == "" {
		return nil
	}
	var err error
	for number, run := range p.runs {
		if run.Active && !p.has(number) {
			err = errors.Join(err, p.pause(ctx, number, p.ledger.Claims[number]))
		}
	}
	return err
}

// announce makes an issue's comment say something that asks for no reply, and stores the claim.
func (p *pass) announce(ctx context.Context, number int, claim Claim, comment string) error {
	var err error
	if keyOf(comment) != claim.Shown {
		err = p.Forge.Report(ctx, number, comment)
	}
	if err == nil {
		claim.Shown = keyOf(comment)
	}
	return errors.Join(err, p.store(ctx, number, claim))
}

// withdraw stops the run of an issue that is closed or has lost its label, or finishes it if its pull request is merged.
func (p *pass) withdraw(ctx context.Context, number int) error {
	claim := p.ledger.Claims[number]
	stands := claimStateOf(&p.ledger.Ledger, number, time.Time{}, p.Machine, p.Runner.Pool(), p.now)
	if !claim.isOpen() || p.DryRun || p.ledger.isAlive(claim.Machine, p.now) && stands != own {
		return nil
	}
	err := p.end(ctx, number, stands)
	if errors.Is(err, errTaken) {
		return nil
	}
	return err
}

func (p *pass) end(ctx context.Context, number int, stands claimState) error {
	issue := forge.Issue{Number: number}
	claim := p.ledger.Claims[number]
	merged := false
	if claim.Pull != 0 {
		pull, err := p.Forge.Pull(ctx, claim.Pull)
		if err != nil {
			return err
		}
		merged = pull.State == forge.StateMerged
	}
	if stands == foreign { // its machine is gone, and it must not count as waiting for ever
		return p.ledger.update(ctx, func(l *Ledger) error {
			if l.Claims[number] == claim {
				ended := claim
				ended.State = map[bool]State{true: Merged, false: Stopped}[merged]
				l.Claims[number] = ended
			}
			return nil
		})
	}
	if stands == abandoned {
		if err := p.acquire(ctx, number, claim); err != nil {
			return err
		}
	}
	if err := p.Runner.Stop(ctx, claim.Spec); err != nil {
		return err
	}
	if p.runs[number].Active {
		p.busy.active--
	}
	run, err := p.Runner.Status(ctx, claim.Spec)
	if err != nil {
		return err
	}
	claim = p.ledger.Claims[number]
	claim.Spent = max(claim.Spent, run.Counted(p.Config.Limits))
	if merged {
		return p.finish(ctx, issue, claim, run)
	}
	const why = "the label was taken off, or the issue was closed; the work is kept, and goes on if the label is set again"
	claim.State = Stopped
	claim.Paused = true
	p.note(issue, Stopped, why)
	return p.announce(ctx, number, claim, plainComment("has stopped", why, run))
}

// finish says that an issue's pull request is merged, and deletes what its run has left.
func (p *pass) finish(ctx context.Context, issue forge.Issue, claim Claim, run RunStatus) error {
	const news = "the pull request is merged"
	run.PullRequest = claim.PullURL
	if err := p.announce(ctx, issue.Number, claim, plainComment("is done", news, run)); err != nil {
		return err
	}
	p.note(issue, Merged, news)
	// The claim is closed first, since an open one without its run would be begun again.
	done := Claim{Spec: claim.Spec, Machine: claim.Machine, State: Merged, Round: claim.Round, Labeled: claim.Labeled, PullURL: claim.PullURL}
	if err := p.store(ctx, issue.Number, done); err != nil {
		return err
	}
	if err := p.Runner.Remove(ctx, claim.Spec); err != nil {
		p.Tell(fmt.Sprintf("%s is merged, and its run could not be removed: %v", claim.Spec, err))
	}
	return nil
}
