package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aes/internal/checklist"
	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/policy"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/sandbox"
	"aes/internal/text"
	"aes/internal/verify"
)

// verifyLogAge is how long the logs of `aes verify` are kept.
const verifyLogAge = 7 * 24 * time.Hour

// verification is the result of `aes verify`.
type verification struct {
	Verdict string `json:"verdict"` // passed, nothing-ran, needs-approval or failed
	Base    string `json:"base"`
	checklist.Checklist
	Checks          []verify.Result  `json:"checks"`
	ChangedByChecks []string         `json:"changed_by_checks"`
	Requests        []policy.Request `json:"requests"`
	Gaps            []string         `json:"gaps"`

	policy *policy.Policy
}

func (a *App) verifyCommand() *cobra.Command {
	var scope review.Scope
	cmd := &cobra.Command{
		Use:   "verify [--base REF]",
		Short: "Run the project's checks and the policy on your own change",
		Long: `Run the project's checks and the policy on your own change, and print the
checklist with its evidence. The change is all since the base branch,
uncommitted and untracked files included. No agent is called.

Exit codes: 0 passed, 1 a check failed or the policy refuses the change,
2 aes could not do its job, 3 only approvals are needed.`,
		Example: `  aes verify
  aes verify --base origin/main --json`,
		Args: cmdline.Takes(0, 0),
		RunE: inCheckout(func(ctx context.Context, p *project.Project, _ []string) error {
			v, err := a.verify(ctx, p, scope)
			if err != nil {
				return err
			}
			if err := show(a, v, writeVerification); err != nil {
				return err
			}
			return map[string]error{"failed": cmdline.Failed, "needs-approval": cmdline.Waiting}[v.Verdict]
		}),
	}
	cmd.Flags().StringVar(&scope.Base, "base", "", "verify all from the merge base with this `ref` to the working tree")
	return a.reports(a.trusts(cmd))
}

func (a *App) verify(ctx context.Context, p *project.Project, scope review.Scope) (v verification, err error) {
	cfg, err := a.config(ctx, p, true)
	if err != nil {
		return v, err
	}
	sides, err := review.Change(ctx, p, cfg, scope)
	if err != nil {
		return v, err
	}
	// The base's policy, so that a change cannot weaken its own.
	if v.policy, err = policy.Load(p.Repo.Tree(sides.Base).Read); err != nil {
		return v, fmt.Errorf("at %s: %w", sides.BaseName, err)
	}
	f := checklist.Facts{
		Goal: "verify " + sides.HeadName + " against " + sides.BaseName,
		Repo: p.Repo, Base: sides.Base, Tree: sides.Tree, CheckedTree: sides.Tree,
		Checks: verify.Checks(cfg, p.Repo.Dir),
	}
	if f.Diff, err = p.Repo.Diff(ctx, f.Base, f.Tree); err != nil {
		return v, err
	}
	if f.Checks, err = verify.Scope(p.Repo, f.Checks, f.Base, f.Tree); err != nil {
		return v, err
	}
	if err := a.verifyChecks(ctx, p, cfg, &f); err != nil {
		return v, err
	}
	if v.ChangedByChecks, err = settleTree(ctx, &f); err != nil {
		return v, err
	}
	commands := []string{cfg.Setup}
	for _, check := range f.Checks {
		commands = append(commands, check.Line())
	}
	f.Requests, err = v.policy.Screen(policy.Change{
		Repo: p.Repo, Base: f.Base, Tree: f.Tree, Diff: f.Diff, Commands: commands, Fallen: verify.Fallen(f.Baseline, f.Results),
	})
	if err != nil {
		return v, err
	}
	v.Verdict, v.Base, v.Checklist = verdictOf(f), sides.BaseName, checklist.Compute(f)
	v.Checks, v.Requests, v.Gaps = f.Results, append([]policy.Request{}, f.Requests...), v.Checklist.Gaps()
	if len(v.ChangedByChecks) > 0 {
		v.Gaps = append(v.Gaps, "the checks changed "+strings.Join(v.ChangedByChecks, ", "))
	}
	return v, nil
}

// verifyChecks runs the checks in the working tree, and those that are known to
// fail, if they do, in a copy of the base too.
func (a *App) verifyChecks(ctx context.Context, p *project.Project, cfg *config.Config, f *checklist.Facts) error {
	box := sandbox.New(cfg.Sandbox, p)
	notices, err := box.Notices(ctx)
	if err != nil {
		return err
	}
	for _, notice := range notices {
		a.warn(notice)
	}
	dir, err := verifyLogDir(p)
	if err != nil {
		return err
	}
	runs := 0
	log := func(where string) func(string) string {
		return func(check string) string {
			runs++
			fmt.Fprintf(a.Stderr, "Running %s%s\n", text.Line(check, 0), where)
			return filepath.Join(dir, fmt.Sprint(runs, ".log"))
		}
	}
	runner := verify.Runner{Dir: p.Repo.Dir, Sandbox: box, Log: log("")}
	f.Results, err = runner.SuiteAgainst(ctx, f.Checks, func(check config.Check) (verify.Result, error) {
		if i := slices.IndexFunc(f.Baseline, func(r verify.Result) bool { return r.Name == check.Name }); i >= 0 {
			return f.Baseline[i], nil
		}
		engine, err := review.New(p, cfg, ".verify")
		if err != nil {
			return verify.Result{}, err
		}
		defer engine.Close()
		old, err := engine.Baseline(ctx, f.Base, check, log(" on the base"))
		f.Baseline = append(f.Baseline, old)
		return old, err
	})
	return err
}

// verifyLogDir makes a folder for this command's logs, and removes old ones.
func verifyLogDir(p *project.Project) (string, error) {
	root := p.DataDir("verify")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(root) // what cannot be removed now is tried the next time
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > verifyLogAge {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	return os.MkdirTemp(root, time.Now().Format("20060102-150405-"))
}

// settleTree returns the files that the checks changed. If they did more than
// add files, the facts move on to the new tree, which they have not checked.
func settleTree(ctx context.Context, f *checklist.Facts) ([]string, error) {
	now, err := f.Repo.WorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := f.Repo.Changes(f.Tree, now)
	names := []string{}
	for _, change := range changes {
		if names = append(names, change.Path); change.Old.ID != "" {
			f.Tree = now
		}
	}
	if err == nil && f.Tree != f.CheckedTree {
		f.Diff, err = f.Repo.Diff(ctx, f.Base, now)
	}
	return names, err
}

func verdictOf(f checklist.Facts) string {
	switch {
	case f.Tree != f.CheckedTree,
		slices.ContainsFunc(f.Results, func(r verify.Result) bool { return !r.Passed() }),
		slices.ContainsFunc(f.Requests, func(r policy.Request) bool { return r.Effect != policy.Approve }):
		return "failed"
	case len(f.Requests) > 0:
		return "needs-approval"
	case !slices.ContainsFunc(f.Results, func(r verify.Result) bool { return !r.NoTests }):
		return "nothing-ran"
	}
	return "passed"
}

func writeVerification(w io.Writer, v verification) {
	v.Write(w)
	for _, result := range v.Checks {
		if !result.Passed() {
			fmt.Fprintf(w, "\n%s\n%s\n", text.Line(result.Finding().Title, 0), text.Terminal(verify.Gist(result.Output, 30)))
		}
	}
	for _, request := range v.Requests {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(v.policy.Format(request)))
	}
	if len(v.ChangedByChecks) > 0 {
		fmt.Fprintf(w, "\nThe checks changed %s.\nKeep, undo or ignore that, and run `aes verify` again.\n", text.Line(strings.Join(v.ChangedByChecks, ", "), 500))
	}
	fmt.Fprintf(w, "\nResult: %s\n", strings.ReplaceAll(v.Verdict, "-", " "))
}
