package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	verify "aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// screen holds verified work against the policy, tries its new tests on the old
// code, and computes its checklist.
func (r *Run) screen(ctx context.Context, u *Unit) error {
	facts, err := r.facts(ctx, u)
	if err != nil {
		return err
	}
	change := policy.Change{
		Repo: r.repo, Base: facts.Base, Tree: u.Tree, Diff: facts.Diff, SpecDir: r.specDir(),
		TestCountDrops: verify.TestCountDrops(facts.Baseline, facts.Results), ApprovedSpec: r.calledFor(r.committed),
	}
	origin, err := r.repo.Commit(cmp.Or(u.Merges, r.past.BaseCommit))
	if err != nil {
		return err
	}
	standards, err := r.standards(ctx)
	if err != nil {
		return err
	}
	change.Origin, change.Rules = origin.Tree, &standards.Rules
	// The commands before the change count too, or removing a script would pass unseen.
	before, err := r.planner().Plan(r.committed.tree.ID)
	if err != nil {
		return err
	}
	for _, check := range slices.Concat(facts.Checks, before.Setup, before.Checks) {
		if !slices.Contains(change.Commands, check.Line()) {
			change.Commands = append(change.Commands, check.Line())
		}
	}
	hooks, _, err := r.hooksFor(ctx, u.Tree)
	if err != nil {
		return err
	}
	for _, script := range slices.Sorted(maps.Values(hooks.Linked())) {
		change.Commands = append(change.Commands, "sh "+strconv.Quote(script))
	}
	for _, stage := range r.flow {
		change.Commands = append(change.Commands, stage.Run)
	}
	if facts.Requests, err = r.policy.Evaluate(change); err != nil {
		return err
	}
	verdict := journal.Record{
		Type: journal.Screened, Phase: r.verifyPhase(), Unit: u.Key, Head: r.past.Head, Tree: u.Tree, Digest: r.screenDigest(u), Requests: facts.Requests,
	}
	for _, request := range facts.Requests {
		if word := r.past.Approvals[request.Key]; word != nil {
			facts.Approved[request.Key] = signature(word)
		}
	}
	if verdict.Findings = r.forTheMaker(u, facts.Requests); len(verdict.Findings) == 0 && u.Merges == "" {
		if facts.Proof, err = r.prove(ctx, u, facts); err != nil {
			return err
		}
		verdict.Proof, verdict.Findings = facts.Proof, r.unproved(u, facts)
	}
	facts.Diff = slices.DeleteFunc(facts.Diff, func(f git.FileDiff) bool { return r.committed.holds(f.Path) })
	facts.Bugfix = facts.Bugfix && r.owesProof(u, facts)
	verdict.Checklist = new(checklist.Compute(facts))
	return r.record(verdict)
}

// facts gathers what is known of a unit's work since the last commit.
func (r *Run) facts(ctx context.Context, u *Unit) (facts checklist.Facts, err error) {
	docs, check := r.committed, deref(r.past.Verdicts[r.checkDigest(baseUnit, u.Tree)])
	facts = checklist.Facts{
		Goal: u.Title, Task: u.Text, Requirements: excerpt(docs.read(docs.yardstick()), maxRequirements), Design: excerpt(docs.read(designDoc), maxRequirements),
		Repo: r.repo, Base: docs.tree.ID, Tree: u.Tree,
		Baseline: r.past.HeadChecks, Results: check.Checks, CheckedTree: check.Tree, Failures: r.past.unit(u.Key).Failed,
		Approved: map[string]string{}, Bugfix: docs.bugfix() || u.Maker.Proof, LeftOut: r.past.LeftOut,
	}
	if facts.Checks, err = r.checks(u.Tree); err != nil {
		return facts, err
	}
	if check.Tree == r.judged(u.Tree) {
		facts.CheckedTree = u.Tree // it differs only in ticks
	}
	if u.Merges != "" { // what the base brings is other people's work, and their tests are theirs to count
		facts.Base, facts.Baseline = u.Base, nil
	}
	facts.Diff, err = r.repo.Diff(ctx, facts.Base, facts.Tree)
	return facts, err
}

// forTheMaker returns the requests that do not go to a person yet: what a
// person has rejected, and what the maker has not had one chance to put right.
func (r *Run) forTheMaker(u *Unit, requests []policy.Request) []finding.Finding {
	var found []finding.Finding
	for _, request := range r.past.waiting(requests) {
		if word := r.past.Rejections[request.Key]; word != nil {
			found = append(found, rejection(request, word.Text))
		} else if request.Effect == policy.Fix && u.Attempts < u.Limit && !slices.Contains(r.past.unit(u.Key).Warned, request.Entry) {
			found = append(found, request.Finding())
		}
	}
	return found
}

func (h *history) screened(r *journal.Record) {
	u := h.unit(r.Unit)
	h.Verdicts[r.Digest], h.LastScreen, u.Screen, u.Findings = r, r, r, r.Findings
	if len(r.Findings) == 0 {
		u.Passed = append(u.Passed, r)
	}
}

// warn notes which of the policy's findings an attempt has had its chance with.
func (h *history) warn(attempt *journal.Record) {
	u := h.unit(attempt.Unit)
	if screen := deref(u.Screen); attempt.Outcome == journal.Finished && len(screen.Findings) > 0 {
		for _, request := range screen.Requests {
			u.Warned = append(u.Warned, request.Entry)
		}
	}
}
