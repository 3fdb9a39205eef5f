package run

import (
	"context"
	"fmt"
	"strings"

	verify "aes/internal/check"
	"aes/internal/forge"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// reply says on the pull request what became of a piece of feedback.
func (r *Run) reply(ctx context.Context, item *feedback) error {
	if item.Outcome.Type == journal.Commit {
		if stands, err := r.repo.IsAncestor(ctx, item.Outcome.Head, r.past.Head); err != nil {
			return err
		} else if !stands {
			return r.record(journal.Record{Type: journal.Dropped, Unit: item.Raised.Unit})
		}
	}
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	host, _, err := r.pullForge(ctx)
	if err != nil {
		return err
	}
	body, err := r.account(item)
	if err != nil {
		return err
	}
	to, key := deref(item.Raised.Remark), strings.ReplaceAll(item.Raised.Unit, " ", "-")
	if item.Round > 0 {
		key += fmt.Sprint("-again-", item.Round)
	}
	remark := forge.Remark{ID: to.ID, Author: to.Author, URL: to.URL, Thread: to.Thread}
	if err := host.Reply(ctx, r.past.Published.Pull.Number, remark, key, body); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Replied, Unit: item.Raised.Unit})
}

// account words a reply from git and the journal. The maker's own word is not in it.
func (r *Run) account(item *feedback) (string, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return "", err
	}
	w, outcome, review := r.wording(docs), item.Outcome, deref(item.Evidence.Review)
	var parts []string
	if item.Raised.Remark == nil {
		parts = append(parts, "> "+text.Markdown(titles(item.Raised.Findings)))
	}
	reviewers := text.Markdown(strings.Join(review.Reviewers, ", "))
	switch outcome.Type {
	case journal.Declined:
		parts = append(parts, w.say("aes gave this up after %s, and pushed nothing for it. This stood against the last:", w.count(item.Evidence.Total, "attempt")))
		for _, f := range outcome.Findings[:min(len(outcome.Findings), maxLogs)] {
			parts = append(parts, "- "+text.Markdown(text.Line(strings.TrimSpace(f.Title+" "+f.Place()), 300)))
			if evidence := strings.TrimSpace(f.Quote + "\n" + verify.KeyLines(f.Output, 20)); evidence != "" {
				parts = append(parts, text.Fence(evidence, ""))
			}
		}
	case journal.Kept:
		parts = append(parts, w.say("Nothing was changed. A blind review (%s) found that nothing needs to be.", reviewers))
		if review.Text != "" {
			parts = append(parts, "> "+text.Markdown(review.Text))
		}
	default:
		paths, err := r.changedFor(item)
		if err != nil {
			return "", err
		}
		parts = append(parts, w.say("Done in %s, which changes %s.", outcome.Head, text.Markdown(some(paths))))
		if reviewers != "" {
			parts = append(parts, w.say("The change passed a blind review (%s).", reviewers))
		}
		parts = append(parts, verification(w, deref(r.past.Verdicts[r.checkDigest(baseUnit, outcome.Tree)]), outcome.Head))
	}
	return strings.Join(parts, "\n\n"), nil
}

// changedFor returns the files that were changed for a piece of feedback.
func (r *Run) changedFor(item *feedback) ([]string, error) {
	if item.Raised.BaseCommit != "" {
		return item.Raised.Paths, nil
	}
	parent, err := r.repo.Commit(item.Outcome.Head + "^")
	if err != nil {
		return nil, err
	}
	return r.strayChanges(parent.Tree, item.Outcome.Tree, nil)
}
