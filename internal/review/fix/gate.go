package fix

import (
	"context"
	"fmt"
	"slices"

	"aes/internal/check"
	"aes/internal/check/assess"
	"aes/internal/check/checklist"
	"aes/internal/check/cleancopy"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/text"
)

// gate holds an implementer's edits against the checks, the old tests and the policy.
// It compares with the person's own tree, so nothing that they did counts against the implementer.
type gate struct {
	clean  *cleancopy.Copy
	repo   *git.Repo
	policy *policy.Policy
	// own is the person's tree.
	own cleancopy.Subject
	// origin is the tree that the person's change starts from.
	origin string
	// checks are those of the person's tree, less those that cannot pass there.
	checks []config.Check
	// baseline holds the results on the person's tree.
	baseline []check.Result
	// setUp holds the commands of set-up, which the policy guards.
	setUp []string
}

// openGate runs the checks on the person's tree. The caller closes the gate's copy.
func openGate(ctx context.Context, opts cleancopy.Options, own cleancopy.Subject, origin string) (*gate, error) {
	g := &gate{repo: opts.Project.Repo, own: own, origin: origin}
	var err error
	g.policy, err = policy.Load(g.repo.Tree(origin).Read)
	if err != nil {
		return nil, fmt.Errorf("the base's policy: %w", err)
	}
	g.clean, err = cleancopy.Open(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("open the clean copy: %w", err)
	}
	if err := g.runBaseline(ctx); err != nil {
		g.clean.Close()
		return nil, err
	}
	return g, nil
}

func (g *gate) runBaseline(ctx context.Context) error {
	plan, err := g.clean.Planner.Plan(g.own.Tree)
	if err != nil {
		return fmt.Errorf("find the checks: %w", err)
	}
	for _, step := range plan.Setup {
		g.setUp = append(g.setUp, step.Line())
	}
	// Unfinished work may fail any check, and only a detected one is allowed to fail a baseline.
	excusable := slices.Clone(plan.Checks)
	for i := range excusable {
		excusable[i].Detected = true
	}
	subject := g.own
	subject.FromNothing = g.clean.Foreign
	subject.NewCaches = g.clean.Foreign
	outcome, err := g.clean.Baseline(ctx, subject, excusable)
	if err != nil {
		return fmt.Errorf("run the checks before any fix: %w", err)
	}
	if failure := outcome.Failure(); failure != nil && !failure.SetAside {
		return setUpError(*failure)
	}
	g.baseline = outcome.Results
	aside := slices.DeleteFunc(slices.Clone(g.baseline), func(r check.Result) bool { return !r.SetAside })
	for _, result := range aside {
		g.own.SetAside = append(g.own.SetAside, result.Name)
	}
	g.checks = check.AsOnBase(excusable, aside, g.baseline)
	for i, c := range g.checks {
		g.checks[i].Detected = !slices.ContainsFunc(plan.Checks, func(planned config.Check) bool { return planned.Name == c.Name && !planned.Detected })
	}
	return nil
}

func setUpError(step check.Result) error {
	return fmt.Errorf("`%s` fails in a clean copy before any fix, and `aes verify` shows why", text.Line(step.Line(), 200))
}

// subject describes a tree to a clean copy.
func (g *gate) subject(tree string) cleancopy.Subject {
	s := g.own
	s.Tree = tree
	return s
}

// gaps returns a sentence for each way in which the checks cannot vouch for a fix.
func (g *gate) gaps() []string {
	var all []string
	for _, result := range g.baseline {
		command := text.Line(result.Line(), 200)
		if result.SetAside {
			all = append(all, "`"+command+"` failed before any fix, so it does not judge the fix.")
		} else if result.Known {
			all = append(all, "`"+command+"` failed before any fix, so only its new failures count.")
		}
	}
	if len(g.checks) == 0 {
		all = append(all, "No check could be run on the fix.")
	}
	return all
}

// inspect returns the facts about a tree, and its faults. The facts' Tree includes what a formatter made of the edited files.
func (g *gate) inspect(ctx context.Context, tree string) (checklist.Facts, []finding.Finding, error) {
	facts := checklist.Facts{Repo: g.repo, Base: g.own.Tree, Tree: tree, Baseline: g.baseline}
	failure, err := g.runChecks(ctx, &facts)
	if err != nil {
		return facts, nil, fmt.Errorf("check the fix: %w", err)
	}
	if failure != nil {
		return facts, []finding.Finding{failure.Finding()}, nil
	}
	facts.Diff, err = g.repo.Diff(ctx, facts.Base, facts.Tree)
	if err != nil {
		return facts, nil, fmt.Errorf("read the fix: %w", err)
	}
	facts, err = assess.Change(ctx, assess.Input{
		Policy: g.policy, Facts: facts, Extra: policy.Change{Origin: g.origin, Commands: g.setUp},
		Copy: g.clean, Subject: g.subject(facts.Tree), BaseResult: check.From(g.baseline),
	})
	var faults []finding.Finding
	for _, request := range facts.Requests { // nobody is asked for approval, so each one refuses the attempt
		faults = append(faults, request.Finding())
	}
	return facts, faults, err
}

// runChecks fills in the checks and their results, and returns the failure if there is one. When the
// checks edit files that the implementer changed, those edits are taken and the checks run once more.
func (g *gate) runChecks(ctx context.Context, facts *checklist.Facts) (*check.Result, error) {
	edited, err := g.repo.ChangedPaths(facts.Base, facts.Tree)
	if err != nil {
		return nil, err
	}
	facts.Checks = check.ScopeTo(g.checks, edited)
	for first := true; ; first = false {
		outcome, err := g.clean.Check(ctx, g.subject(facts.Tree), facts.Checks, check.From(g.baseline))
		if err != nil {
			return nil, err
		}
		facts.Results = outcome.Results
		facts.CheckedTree = facts.Tree
		formatted, err := g.repo.Trees().PickChanges(ctx, facts.Tree, outcome.Edited, func(c git.Change) bool { return slices.Contains(edited, c.Path) })
		if err != nil || formatted == facts.Tree || !first {
			return outcome.Failure(), err
		}
		facts.Tree = formatted
	}
}
