package commit

import (
	"context"

	"aes/internal/check/cleancopy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/convention"
	"aes/internal/run/status"
)

// refusesMessage reports whether a hook that could run has refused a commit's message.
func refusesMessage(refusal *git.HookError) bool {
	return refusal != nil && refusal.Lacks == "" && (refusal.Event == "commit-msg" || refusal.Event == "prepare-commit-msg")
}

// runMending has run show the hooks a commit with a draft's message. If they refuse the message, it is mended,
// and the style that they accept is kept for the session.
func (c *Committer) runMending(ctx context.Context, draft convention.Draft, commit cleancopy.Commit,
	run func(cleancopy.Commit) (cleancopy.HookOutcome, error),
) (cleancopy.HookOutcome, error) {
	style := c.Conventions(ctx)
	commit.Message = style.Message(draft)
	outcome, err := run(commit)
	if err != nil || !refusesMessage(outcome.Refusal) {
		return outcome, err
	}
	mended, accepted, err := style.Mend(draft, outcome.Refusal.Output, func(message string) (bool, string, error) {
		trial := commit
		trial.Message = message
		trial.MessageOnly = true
		tried, err := run(trial)
		if tried.Refusal != nil {
			return false, tried.Refusal.Output, err
		}
		return err == nil, "", err
	})
	if err != nil || !accepted {
		return outcome, err
	}
	mended.Language = c.baseStyle().Language
	c.style = &mended
	commit.Message = mended.Message(draft)
	return run(commit)
}

// messageStop returns the stop for a message that a hook refuses however it is mended.
func (c *Committer) messageStop(subject string, refusal *git.HookError) *status.Stop {
	return &status.Stop{
		State:    status.Blocked,
		Reason:   "the commit's message is at fault, and not the work: the " + refusal.Event + " hook refuses it, and aes could not mend it",
		Next:     c.Hints.Then(`set git.commit_template in .aes/config.yaml to what the hook wants, such as "ABC-123: {subject}"`),
		Findings: []finding.Finding{finding.Fault("hooks", "a git hook refused the message: "+subject, refusal.Output)},
	}
}
