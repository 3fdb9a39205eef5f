package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/eval"
	"aes/internal/text"
	"aes/internal/ui/web"
)

const maxRepeat = 100

type evalOptions struct {
	reviewers                []string
	repeat                   int
	without, prove, provider string
	starter                  bool
}

func (a evalCommands) evalCommand() *cobra.Command {
	var opts evalOptions
	cmd := &cobra.Command{
		Use:   "eval [case...]",
		Short: "Measure the reviewers on changes whose right verdict is known",
		Long: `Review each case in .aes/evals, and count the faults that were missed and the
good changes that were blocked. Your files are not touched. Answers are never
reused, so each case costs a whole review.`,
		Example: `  aes eval --starter
  aes eval --reviewers rules --repeat 5
  aes eval --without API-1
  aes eval --prove L-3fa9c1
  aes eval add renamed-field --kind violation --rule API-2`,
		Args: cmdline.Takes(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.repeat < 1 || opts.repeat > maxRepeat {
				return cmdline.UsageError(cmd, fmt.Errorf("--repeat must be from 1 to %d", maxRepeat))
			}
			if opts.starter {
				return a.evalStarter(cmd.Context(), args, opts)
			}
			return inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
				cfg, err := a.config(ctx, p, false)
				if err != nil {
					return err
				}
				cfg.UseProvider(opts.provider)
				if err := a.useGateways(ctx, p, cfg, p.ReadFile, ""); err != nil {
					return err
				}
				return a.eval(ctx, p, cfg, args, opts)
			})(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.reviewers, "reviewers", nil, "measure these reviewers instead of review.branch")
	flags.IntVar(&opts.repeat, "repeat", 1, "review each case `N` times, and show confidence intervals")
	flags.StringVar(&opts.without, "without", "", "measure again without this `rule`, and show what changed")
	flags.StringVar(&opts.provider, "provider", "", "use this agent for every role")
	flags.BoolVar(&opts.starter, "starter", false, "measure your agent on the cases of the demo app")
	flags.StringVar(&opts.prove, "prove", "", "let the learned review rule with this `id` block, if it passes its cases")
	cmd.MarkFlagsMutuallyExclusive("prove", "without", "starter")
	cmd.AddCommand(a.evalAddCommand())
	return a.reports(a.trusts(cmd))
}

func (a evalCommands) eval(ctx context.Context, p *project.Project, cfg *config.Config, names []string, opts evalOptions) error {
	cfg.UseProvider(opts.provider)
	if opts.prove != "" && len(names) > 0 {
		return errors.New("--prove chooses its own cases: name none")
	}
	cases, err := eval.Load(p.Repo.Dir, names)
	if err == nil && opts.prove != "" {
		cases, err = eval.For(opts.prove, cases)
	}
	if err != nil {
		return err
	}
	tree, err := p.Repo.WorkingTree(ctx)
	if err != nil {
		return err
	}
	changes, err := eval.Prepare(ctx, p.Repo, tree, cases)
	if err != nil {
		return err
	}
	resolutions, err := review.Resolutions(p)
	if err != nil {
		return err
	}
	session, err := openReviewSession(p, cfg, "eval")
	if err != nil {
		return err
	}
	defer session.Close()
	if err := a.sandboxNotices(ctx, session); err != nil {
		return err
	}
	if len(opts.reviewers) == 0 {
		opts.reviewers = cfg.Review.BranchReviewers()
	}
	// What is measured is the checkout's rules and reviewers, committed or not.
	standards, err := review.StandardsAt(p.Repo, opts.reviewers, tree)
	if err != nil {
		return err
	}
	if opts.prove != "" {
		if err := standards.Memory.Confirm(opts.prove); err != nil {
			return fmt.Errorf("--prove: %w", err)
		}
		opts.without = opts.prove
	}
	if opts.prove == "" && len(names) == 0 {
		changes = slices.DeleteFunc(changes, func(c eval.Change) bool {
			dormant := c.Kind == eval.Violation && standards.Dormant(c.Rule)
			if dormant {
				fmt.Fprintf(a.Stderr, "%s is left out: the rule %s is not proved, or was forgotten.\n", text.Line(c.Name, 0), text.Line(c.Rule, 0))
			}
			return dormant
		})
	}
	lesser, found := standards.Without(opts.without)
	if !found && opts.without != "" {
		return fmt.Errorf("--without: no rule is named %q: give the name that starts its heading or list item, a lesson's id, or a file that `aes rules` lists", opts.without)
	}

	done := 0
	total := len(changes) * opts.repeat
	if found {
		total *= 2
	}
	fmt.Fprintf(a.Stderr, "%s, %s by %s.\n", text.Count(len(changes), "case"), text.Count(total, "review"), text.Line(strings.Join(opts.reviewers, ", "), 0))
	summary := eval.Summary{Agreement: eval.Agree(resolutions)}
	capped := session.agent()
	measure := func(standards review.Standards, note string) eval.Result {
		req := review.Request{Agent: capped, Index: session.index, Standards: standards}
		return eval.NewPanel(session.Engine, req).Measure(ctx, changes, opts.repeat, func(c eval.Case, status eval.Status) {
			done++
			fmt.Fprintf(a.Stderr, "[%d/%d] %s: %s\n", done, total, text.Line(c.Name+note, 0), status)
		})
	}
	summary.Result = measure(standards, "")
	if err := web.KeepEval(p, summary.Result); err != nil {
		a.warn("the result is not kept for aes serve: " + err.Error())
	}
	if found && summary.Incomplete == 0 {
		summary.Without = eval.Compare(opts.without, summary.Result, measure(lesser, " without "+opts.without))
	}
	if opts.prove != "" && summary.Without != nil {
		summary.Objections = eval.Objections(summary.Result, summary.Without.Result)
	}
	fmt.Fprintln(a.Stderr)
	if err := show(a.App, summary, eval.Print); err != nil {
		return err
	}
	switch {
	case summary.Unfinished() > 0:
		return fmt.Errorf("the measurement is incomplete: %s reached no verdict", text.Count(summary.Unfinished(), "review"))
	case opts.prove != "":
		return a.admit(p, opts.prove, summary.Objections)
	case summary.Misses+summary.FalseBlocks > 0:
		return cmdline.Failed
	}
	return nil
}

// admit lets a learned rule block, unless its eval has objections.
func (a evalCommands) admit(p *project.Project, id string, objections []string) error {
	if len(objections) > 0 {
		fmt.Fprintf(a.Stderr, "\n%s is not proved: %s. Narrow it and try again, or: aes memory forget %[1]s\n", text.Line(id, 0), text.Line(strings.Join(objections, "; "), 0))
		return cmdline.Failed
	}
	mem, err := memory.Load(p.ReadFile)
	if err != nil {
		return err
	}
	if err := mem.Confirm(id); err != nil {
		return err
	}
	if err := mem.Save(p.Checkout); err != nil {
		return err
	}
	fmt.Fprintf(a.Stderr, "\n%s may now block. Commit .kiro/steering/review_rules.md.\n", text.Line(id, 0))
	return nil
}
