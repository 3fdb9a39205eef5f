package pr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/phrase"
	"aes/internal/text"
)

// Feedback is what a pull request brings back: failed checks, a person's
// comment, or a conflict with the base. Each piece becomes a unit of its own,
// so that its reply can say what was done for it and for nothing else.

const (
	// maxFeedback is how much of one piece of feedback an author is given, in bytes.
	maxFeedback = 16 << 10
	// maxLogs is how many failed checks have their logs sent.
	maxLogs = 3
)

// NewFeedback returns the events for those pieces of feedback that have not been raised.
func (p *Publisher) NewFeedback(all ...event.FeedbackRaised) []event.Event {
	var fresh []event.Event
	seen := map[string]bool{}
	for _, item := range all {
		if p.History.FeedbackFor(item.Unit) == nil && !seen[item.Unit] {
			item.Head = p.History.Head
			fresh = append(fresh, item)
		}
		seen[item.Unit] = true
	}
	return fresh
}

func (p *Publisher) phrases() phrase.Book { return p.Specs.Phrases(p.Specs.Latest()) }

func remarkFault(remark forge.Remark) finding.Finding {
	fault := finding.Fault(remark.Author, remark.Author+" commented: "+text.Line(remark.Body, 120), "")
	fault.Path = remark.Path
	fault.Line = remark.Line
	fault.Fix = text.Line(remark.Body, 1000)
	fault.Identify()
	return fault
}

// findingsFeedback has the evaluator try the findings of review bots. One that it refutes needs only its reply.
func (p *Publisher) findingsFeedback(ctx context.Context, remarks []forge.Remark, evaluate Evaluate) ([]event.FeedbackRaised, error) {
	var claims []finding.Finding
	for _, remark := range remarks {
		claim := remarkFault(remark)
		claim.ID = "F-" + text.Digest(4, remark.ID)
		claim.Fix = ""
		claim.Output = text.Excerpt([]byte(remark.Body), maxFeedback/4)
		claims = append(claims, claim)
	}
	var refutations map[string]string
	if len(claims) > 0 && p.History.CapReached(p.Config.Limits) == "" { // at a cap, the author's attempt says so
		var err error
		refutations, err = evaluate(ctx, claims)
		if err != nil {
			return nil, err
		}
	}
	var raised []event.FeedbackRaised
	for i, remark := range remarks {
		item := p.commentFeedback(remark)
		item.Remark.Finding = true
		item.Remark.Refutation = refutations[claims[i].ID]
		raised = append(raised, item)
	}
	return raised, nil
}

func (p *Publisher) commentFeedback(remark forge.Remark) event.FeedbackRaised {
	fault := remarkFault(remark)
	return event.FeedbackRaised{
		Unit:     remark.ID,
		Title:    p.Commits.Phrases().Say("Address a comment by %s", remark.Author),
		Findings: []finding.Finding{fault},
		Remark:   &journal.Remark{ID: remark.ID, Author: remark.Author, URL: remark.URL, Thread: remark.Thread},
		Task: "Make the change that this comment on " + cmp.Or(fault.Place(), "the pull request") + " asks for. " +
			"If it asks for none, or for one that the requirements or the rules forbid, the task is done by changing nothing.\n\n" +
			text.Fence(text.Excerpt([]byte(remark.Body), maxFeedback), "comment"),
	}
}

func checkFaults(failed []forge.Check) []finding.Finding {
	var faults []finding.Finding
	for _, c := range failed {
		faults = append(faults, finding.Fault("forge", "the check "+c.Name+" failed on the forge", c.Summary))
	}
	return faults
}

// checksFeedback words failed checks, with their logs.
func (p *Publisher) checksFeedback(ctx context.Context, failed []forge.Check) event.FeedbackRaised {
	// When one job of a matrix fails, its siblings are cancelled, and their logs say nothing.
	isCancelled := func(c forge.Check) bool { return c.Cancelled }
	causes := slices.DeleteFunc(slices.Clone(failed), isCancelled)
	failed = slices.Concat(causes, slices.DeleteFunc(slices.Clone(failed), func(c forge.Check) bool { return !c.Cancelled }))
	logs := min(cmp.Or(len(causes), len(failed)), maxLogs)
	first := "ci " + git.Short(p.History.Head)
	raised := event.FeedbackRaised{
		Unit:         first,
		Title:        p.Commits.Phrases().Say("Make the check %s pass", failed[0].Name),
		Findings:     checkFaults(failed),
		FailedChecks: statuses(failed),
		Task: "Remove the cause of these failures in the pull request's CI. " +
			"If the cause is not in the repository, such as an outage, the task is done by changing nothing.",
	}
	for n := 2; p.History.FeedbackFor(raised.Unit) != nil; n++ { // others failed earlier on this commit
		raised.Unit = fmt.Sprint(first, " ", n)
	}
	for i, c := range failed {
		log := ""
		if i < logs {
			log, _ = p.host.Log(ctx, c) // the summary must do without it
			log = text.Valid(log[max(0, len(log)-maxFeedback/logs):])
		}
		output := cmp.Or(strings.TrimSpace(text.Line(c.Summary, 1000)+"\n"+log), "(no output)")
		raised.Task += "\n\n" + text.Line(c.Name, 200) + ":\n" + text.Fence(output, "log")
	}
	return raised
}

func conflictFault(baseBranch string, files []string) finding.Finding {
	return finding.Fault("git", fmt.Sprintf("%s conflicts with the branch in %s", baseBranch, text.Few(files)), "")
}

// ConflictFeedback words the task of merging a commit of the base that conflicts in some files.
func (p *Publisher) ConflictFeedback(tip string, files []string) event.FeedbackRaised {
	name := p.History.Branch.Base
	return event.FeedbackRaised{
		Unit:       "conflict " + git.Short(tip),
		Title:      p.Commits.MergeTitle(name),
		Findings:   []finding.Finding{conflictFault(name, files)},
		BaseCommit: tip,
		Conflicts:  files,
		Task: "The branch " + name + " has been merged into the working tree, and conflicts in the files below. " +
			"Resolve each conflict so that what both sides meant still holds, and leave no conflict marker. " +
			"Where there are no markers, one side deleted the file or it is not text.\n\n" + text.List(files, 100),
	}
}
