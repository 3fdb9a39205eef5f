package pr

import (
	"context"
	"fmt"
	"strings"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/text"
)

// Reply says on the pull request what became of a piece of feedback. If its fix has been taken off the branch, nothing is said.
func (p *Publisher) Reply(ctx context.Context, item *history.Feedback) (event.Event, error) {
	if item.Outcome == history.FeedbackFixed {
		if stands, err := p.Repo.IsAncestor(ctx, item.Commit.Head, p.History.Head); !stands || err != nil {
			return event.FeedbackDropped{Unit: item.Unit}, err
		}
	}
	host, err := p.Forge(ctx)
	if err != nil {
		return nil, err
	}
	body, err := p.replyText(item)
	if err != nil {
		return nil, err
	}
	key := strings.ReplaceAll(item.Unit, " ", "-")
	if item.Round > 0 {
		key += fmt.Sprint("-again-", item.Round)
	}
	var to forge.Remark
	if item.Remark != nil {
		to = forge.Remark{ID: item.Remark.ID, Author: item.Remark.Author, URL: item.Remark.URL, Thread: item.Remark.Thread}
	}
	number := p.History.Pull().Number
	err = host.Reply(ctx, number, to, key, body)
	// A person resolves their own thread. A finding's is resolved once its fault is gone.
	if err == nil && item.Remark != nil && item.Remark.Finding && item.Outcome == history.FeedbackFixed {
		err = host.Resolve(ctx, number, to.Thread, p.phrases().Say("Fixed in %s.", item.Commit.Head))
	}
	return event.Replied{Unit: item.Unit}, err
}

// replyText words a reply from git and the journal. The author's own account is not in it.
func (p *Publisher) replyText(item *history.Feedback) (string, error) {
	phrases := p.phrases()
	reviewed := item.Progress.Review
	names := text.Markdown(strings.Join(reviewed.Reviewers, ", "))
	var blocks []string
	add := func(block string) { blocks = append(blocks, block) }
	if item.Remark == nil {
		add("> " + text.Markdown(finding.Headline(item.Findings)))
	}
	switch item.Outcome {
	case history.FeedbackDeclined:
		add(phrases.Say("aes gave this up after %s, and pushed nothing for it. This stood against the last:", phrases.Count("attempt", item.Progress.TotalAttempts)))
		for _, f := range item.Objections[:min(len(item.Objections), maxLogs)] {
			add("- " + text.Markdown(text.Line(strings.TrimSpace(f.Title+" "+f.Place()), 300)))
			evidence := strings.TrimSpace(f.Quote + "\n" + check.KeyLines(f.Output, 20))
			if evidence != "" {
				add(text.Fence(evidence, ""))
			}
		}
	case history.FeedbackRefuted:
		add(phrases.Say("Nothing was changed. The evaluator found that this does not hold."))
		add("> " + text.Markdown(text.Line(item.Remark.Refutation, 1000)))
	case history.FeedbackUnchanged:
		add(phrases.Say("Nothing was changed. A blind review (%s) found that nothing needs to be.", names))
		if reviewed.Summary != "" {
			add("> " + text.Markdown(reviewed.Summary))
		}
	default:
		changed, err := p.changedFor(item)
		if err != nil {
			return "", err
		}
		add(phrases.Say("Done in %s, which changes %s.", item.Commit.Head, text.Markdown(text.Few(changed))))
		if names != "" {
			add(phrases.Say("The change passed a blind review (%s).", names))
		}
		add(checksTable(phrases, p.ChecksOn(item.Commit.Tree), item.Commit.Head))
	}
	return paragraphs(blocks...), nil
}

// changedFor returns the files that were changed for a piece of feedback.
func (p *Publisher) changedFor(item *history.Feedback) ([]string, error) {
	if item.BaseCommit != "" {
		return item.Conflicts, nil
	}
	parent, err := p.Repo.TreeAt(item.Commit.Head + "^")
	if err != nil {
		return nil, err
	}
	return p.Repo.ChangedPaths(parent.ID, item.Commit.Tree)
}
