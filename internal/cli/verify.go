package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/check"
	"aes/internal/check/assess"
	"aes/internal/check/checklist"
	"aes/internal/check/cleancopy"
	"aes/internal/check/oldtests"
	"aes/internal/check/policy"
	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/acceptance"
	"aes/internal/run/status"
	"aes/internal/text"
)

// verification is the result of `aes verify`.
type verification struct {
	Verdict string `json:"verdict"` // passed, nothing-ran, needs-approval or failed
	Base    string `json:"base"`
	checklist.Checklist
	Checks          []check.Result    `json:"checks"`
	ChangedByChecks []string          `json:"changed_by_checks"`
	OldTests        oldtests.Report   `json:"old_tests"`
	Requests        []policy.Request  `json:"requests"`
	Gaps            []string          `json:"gaps"`
	Scenarios       []status.Scenario `json:"scenarios"`

	policy            *policy.Policy
	outdatedScenarios bool
}

func (a reviewCommands) verifyCommand() *cobra.Command {
	var scope review.Scope
	var spec string
	cmd := &cobra.Command{
		Use:   "verify [--base REF] [--spec NAME]",
		Short: "Run the project's checks and the policy on your own change",
		Long: `Run the project's checks and the policy on your own change, and print the
checklist with its evidence. The change is all since the base branch,
uncommitted and untracked files included. The checks run in a clean copy of
that, so files that git ignores cannot make them pass. No agent is called.
With --spec, the scenarios that a tester wrote in that spec's run are replayed too.

Exit codes: 0 passed, 1 a check or a scenario failed or the policy refuses the change,
2 aes could not do its job, 3 only approvals are needed.`,
		Example: `  aes verify
  aes verify --base origin/main --json
  aes verify --spec login`,
		Args: cmdline.Takes(0, 0),
		RunE: inCheckout(func(ctx context.Context, p *project.Project, _ []string) error {
			v, err := a.verify(ctx, p, scope, spec)
			if err != nil {
				return err
			}
			if err := show(a.App, v, writeVerification); err != nil {
				return err
			}
			return map[string]error{"failed": cmdline.Failed, "needs-approval": cmdline.Waiting}[v.Verdict]
		}),
	}
	cmd.Flags().StringVar(&scope.Base, "base", "", "verify all from the merge base with this `ref` to the working tree")
	cmd.Flags().StringVar(&spec, "spec", "", "also replay the scenarios of the spec with this `name`")
	return a.reports(a.trusts(cmd))
}

func (a reviewCommands) verify(ctx context.Context, p *project.Project, scope review.Scope, spec string) (v verification, err error) {
	var scenarios *acceptance.Stored
	if spec != "" {
		scenarios, err = loadScenarios(p, spec)
	}
	if err != nil {
		return v, err
	}
	cfg, err := a.config(ctx, p, true)
	if err != nil {
		return v, err
	}
	sides, err := review.Change(ctx, p, cfg, scope)
	if err != nil {
		return v, err
	}
	// The base's policy, so that a change cannot weaken its own.
	v.policy, err = policy.Load(p.Repo.Tree(sides.Base).Read)
	if err != nil {
		return v, fmt.Errorf("at %s: %w", sides.BaseName, err)
	}
	f := checklist.Facts{
		Goal: "verify " + sides.HeadName + " against " + sides.BaseName,
		Repo: p.Repo, Base: sides.Base, Tree: sides.Tree, CheckedTree: sides.Tree,
	}
	f.Diff, err = p.Repo.Diff(ctx, f.Base, f.Tree)
	if err != nil {
		return v, err
	}
	clean, err := a.openCopy(ctx, p, cfg)
	if err != nil {
		return v, err
	}
	defer clean.Close()
	plan, err := clean.Planner.Plan(f.Tree)
	if err != nil {
		return v, err
	}
	f.Checks, err = check.Scope(p.Repo, plan.Checks, f.Base, f.Tree)
	if err != nil {
		return v, err
	}
	in := assess.Input{Policy: v.policy, Copy: clean.Copy, Subject: ownSubject(ctx, p, f.Tree)}
	v.ChangedByChecks, err = verifyChecks(ctx, clean, &in.Subject, &f)
	if err != nil {
		return v, err
	}
	for _, step := range plan.Setup {
		in.Extra.Commands = append(in.Extra.Commands, step.Line())
	}
	in.Facts = f
	in.BaseResult = check.From(f.Baseline)
	clean.where = " with the old tests"
	f, err = assess.Change(ctx, in)
	if err != nil {
		return v, err
	}
	v.Verdict = verdictOf(f)
	v.Base = sides.BaseName
	v.Checklist = checklist.Compute(f)
	v.OldTests = f.OldTests
	for _, result := range f.Baseline {
		if result.SetAside {
			v.Gaps = append(v.Gaps, "set aside, since it fails on the base too: "+result.Line()+" ("+result.Cause+")")
		}
	}
	v.Checks = f.Results
	v.Requests = append([]policy.Request{}, f.Requests...)
	v.Gaps = append(v.Checklist.Gaps(), v.Gaps...)
	if len(v.ChangedByChecks) > 0 {
		v.Gaps = append(v.Gaps, "the checks changed "+strings.Join(v.ChangedByChecks, ", "))
	}
	v.Scenarios = []status.Scenario{}
	if scenarios != nil {
		err = v.replayScenarios(ctx, scenarios, cfg, clean, in.Subject)
	}
	return v, err
}

// verifyChecks runs the checks on the change, and returns the files that they edit. The base is
// tried only when a detected or known-failing check has failed, to see whether it fails there too.
func verifyChecks(ctx context.Context, clean *ownCopy, subject *cleancopy.Subject, f *checklist.Facts) (edited []string, err error) {
	edited = []string{}
	f.Results = []check.Result{}
	if len(f.Checks) == 0 {
		return edited, nil
	}
	outcome, err := clean.Check(ctx, *subject, f.Checks, nil)
	if err != nil {
		return nil, err
	}
	failure := outcome.Failure()
	if failure != nil && clean.mayBeExcused(f.Tree, failure.Name) {
		clean.where = " on the base"
		base, err := clean.Baseline(ctx, ownSubject(ctx, clean.Project, f.Base), onlyExcusable(f.Checks))
		if err != nil {
			return nil, err
		}
		clean.where = ""
		f.Baseline = base.Results
		old, _ := check.Named(base.Results, failure.Name)
		if old.Name == "" || old.Known || old.SetAside && !ranAsTests(f.Checks, old) { // it has no result if it was split
			aside := slices.DeleteFunc(slices.Clone(base.Results), func(r check.Result) bool { return !r.SetAside || ranAsTests(f.Checks, r) })
			for _, step := range aside {
				subject.SetAside = append(subject.SetAside, step.Name)
			}
			f.Checks = check.AsOnBase(f.Checks, aside, base.Results)
			outcome, err = clean.Check(ctx, *subject, f.Checks, check.From(base.Results))
			if err != nil {
				return nil, err
			}
		}
	}
	f.Results = outcome.Results
	changes, err := f.Repo.Changes(f.Tree, outcome.Edited)
	for _, change := range changes {
		edited = append(edited, change.Path)
	}
	f.Tree = outcome.Edited // if that differs, it is what the checks want, and they have not checked it
	return edited, err
}

// onlyExcusable returns the checks that may fail on the base, and those that build for them.
func onlyExcusable(checks []config.Check) []config.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool { return !c.Detected && !c.KnownFailing && !check.Builds(c) })
}

// ranAsTests reports whether a result is that of a check of tests. With a person at hand, such a check is never set aside.
func ranAsTests(checks []config.Check, result check.Result) bool {
	return slices.ContainsFunc(check.WithParts(checks), func(c config.Check) bool { return c.Name == result.Name && c.Tests })
}

func verdictOf(f checklist.Facts) string {
	switch {
	case f.Tree != f.CheckedTree,
		slices.ContainsFunc(f.Results, func(r check.Result) bool { return !r.Passed() }),
		slices.ContainsFunc(f.Requests, func(r policy.Request) bool { return r.Effect != policy.Approve }):
		return "failed"
	case len(f.Requests) > 0:
		return "needs-approval"
	case !slices.ContainsFunc(f.Results, func(r check.Result) bool { return r.Verifies() }):
		return "nothing-ran"
	}
	return "passed"
}

func writeVerification(w io.Writer, v verification) {
	v.Write(w)
	for _, result := range v.Checks {
		if !result.Passed() {
			fmt.Fprintf(w, "\n%s\n%s\n", text.Line(result.Finding().Title, 0), text.Terminal(check.KeyLines(result.Output, 30)))
		}
	}
	writeScenarios(w, v)
	for _, request := range v.Requests {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(v.policy.Format(request)))
	}
	if len(v.ChangedByChecks) > 0 {
		fmt.Fprintf(w, "\nThe checks changed %s in their copy.\nRun them in your checkout to make the same edits, and run `aes verify` again.\n", text.Line(strings.Join(v.ChangedByChecks, ", "), 500))
	}
	fmt.Fprintf(w, "\nResult: %s\n", strings.ReplaceAll(v.Verdict, "-", " "))
}
