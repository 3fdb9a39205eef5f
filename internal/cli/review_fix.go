package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/review"
	"aes/internal/review/fix"
	"aes/internal/text"
)

// prepareFix refuses, before any agent is called, a review whose findings cannot be fixed.
// It returns what the fix needs to know of the checkout as it is now.
func (a reviewCommands) prepareFix(ctx context.Context, session *reviewSession, s subject, opts reviewOptions) (in fix.Input, err error) {
	p := session.project
	if opts.Staged {
		working, err := p.Repo.WorkingTree(ctx)
		if err != nil {
			return in, err
		}
		if working != s.Tree {
			return in, errors.New("--fix edits the working tree, which holds more than is staged: stage or stash the rest, or leave out --staged")
		}
	}
	if err := a.checkTrust(ctx, p, s.cfg.TrustedSettings(true), ""); err != nil {
		return in, err
	}
	in = fix.Input{Config: s.cfg, Engine: session.Engine, Tell: func(line string) { fmt.Fprintln(a.Stderr, line) }}
	in.Branch, err = p.Repo.Branch(ctx)
	return in, err
}

// fixFindings has the findings of a finished review acted on, and returns the review of what the working tree then holds.
func (a reviewCommands) fixFindings(ctx context.Context, in fix.Input, req review.Request, first review.Report) (review.Report, error) {
	in.Request = req
	in.Report = first
	in.Copy = a.announcing(in.Copy)
	final, err := fix.Run(ctx, in)
	if ctx.Err() != nil && final.Fixes.Ref != "" {
		fmt.Fprintf(a.Stderr, "The fix so far is kept: see `git show %s`.\n", final.Fixes.Ref)
	}
	return final, err
}

// announcing returns the options of a copy whose commands are named on stderr as they start.
func (a reviewCommands) announcing(opts cleancopy.Options) cleancopy.Options {
	opts.Watch.Start = func(command config.Check) error {
		fmt.Fprintf(a.Stderr, "Running %s: %s\n", text.Line(command.Name, 0), text.Line(command.Line(), 200))
		return nil
	}
	return opts
}

// fixMissesCommit reports whether aes runs in a commit hook, and mended a blocking finding that the commit still has.
func fixMissesCommit(first, final review.Report) bool {
	return first.Verdict == review.Block && final.Verdict != review.Block && os.Getenv("GIT_INDEX_FILE") != ""
}
