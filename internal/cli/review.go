package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/agent/prompt"
	"aes/internal/check/cleancopy"
	"aes/internal/check/policy"
	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/fix"
	"aes/internal/review/reviewers"
	"aes/internal/review/scanner"
	"aes/internal/run/store"
	"aes/internal/text"
	"aes/internal/ui/report"
)

type reviewOptions struct {
	review.Scope
	pr        int
	reviewers []string
	imports   []string
	spec      string
	format    string
	provider  string
	probes    string
	post      bool
	fresh     bool
	fix       bool
}

// scannersOnly reports whether the review is to call no agent.
func (o reviewOptions) scannersOnly() bool {
	return len(o.reviewers) == 1 && strings.EqualFold(strings.TrimSpace(o.reviewers[0]), "none")
}

var reviewFormats = []string{"text", "json", "markdown", "sarif"}

func (a reviewCommands) reviewCommand() *cobra.Command {
	var opts reviewOptions
	var cmd *cobra.Command
	cmd = &cobra.Command{
		Use:   "review [--base REF | --staged | --pr N | PATH...]",
		Short: "Have a change, or whole files, judged by a blind panel",
		Long: `Have a change judged by a blind panel. Only findings that are proved against the
code can block. By default the change is all since the base branch, uncommitted
and untracked files included.

With --fix an implementer acts on the findings in a copy. What passes the checks
and another review goes into your working tree, uncommitted.`,
		Example: `  aes review
  aes review --fix
  aes review --staged --reviewers rules,security
  aes review --pr 42 --post
  aes review --import lint.sarif --reviewers none
  aes review server/booking.py --format json`,
		Args: cmdline.Takes(0, math.MaxInt),
		RunE: inCheckout(func(ctx context.Context, p *project.Project, paths []string) error {
			opts.format = strings.ToLower(opts.format)
			if a.json && !cmd.Flags().Changed("format") {
				opts.format = "json"
			}
			switch {
			case a.json && opts.format != "json":
				return errors.New("--json and --format cannot go together: keep one")
			case !slices.Contains(reviewFormats, opts.format):
				return fmt.Errorf("--format: want one of %s, not %q", strings.Join(reviewFormats, ", "), opts.format)
			case !slices.Contains([]string{"", "auto", "always", "never"}, opts.probes):
				return fmt.Errorf("--probes: want auto, always or never, not %q", opts.probes)
			case len(paths) > 0 && (opts.Base != "" || opts.Staged || opts.pr != 0):
				return errors.New("paths are reviewed whole, so they go without --base, --staged and --pr")
			case opts.post && opts.pr == 0:
				return errors.New("--post needs --pr N, the pull request to post on")
			case opts.fix && opts.pr != 0:
				return errors.New("--fix edits the working tree, so it goes without --pr: check out the branch, and run `aes review --fix` there")
			case opts.fix && (len(opts.imports) > 0 || opts.scannersOnly()):
				return errors.New("--fix needs reviewers to judge the fix, and cannot repeat a scan: leave out --import and --reviewers none")
			case opts.scannersOnly() && len(opts.imports) == 0:
				return errors.New("--reviewers none leaves nothing to judge by: add --import FILE.sarif")
			}
			if cleancopy.InHook(p.Repo.Dir) { // confined, it has no login; and the run's own panel has judged this tree
				fmt.Fprintln(a.Stderr, "A run of aes makes this commit, and has reviewed it already.")
				return nil
			}
			return a.review(ctx, p, opts, paths)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Base, "base", "", "review all from the merge base with this `ref` to the working tree")
	flags.BoolVar(&opts.Staged, "staged", false, "review what is staged")
	flags.IntVar(&opts.pr, "pr", 0, "review the pull request with this `number`, by its base's config")
	flags.StringSliceVar(&opts.reviewers, "reviewers", nil, "use these `names` in place of review.branch; auto lets aes choose, all calls every one, none calls no agent")
	flags.StringVar(&opts.probes, "probes", "", "use this `mode` in place of review.probes: auto, always or never")
	flags.StringArrayVar(&opts.imports, "import", nil, "add a scanner's findings from this SARIF `file`; may be repeated")
	flags.StringVar(&opts.spec, "spec", "", "judge against the requirements of this `spec`")
	flags.StringVar(&opts.format, "format", "text", strings.Join(reviewFormats, ", "))
	flags.StringVar(&opts.provider, "provider", "", "use this agent for every role")
	flags.BoolVar(&opts.post, "post", false, "post the summary and inline comments on the pull request")
	flags.BoolVar(&opts.fresh, "fresh", false, "reuse no answer, and start again from the first round")
	flags.BoolVar(&opts.fix, "fix", false, "have the findings fixed, and put what passes into the working tree")
	cmd.MarkFlagsMutuallyExclusive("base", "staged", "pr")
	cmd.AddCommand(a.resolveCommand())
	return a.reports(a.trusts(cmd))
}

func (a reviewCommands) review(ctx context.Context, p *project.Project, opts reviewOptions, paths []string) error {
	find := a.localSubject
	if opts.pr != 0 {
		find = a.pullSubject
	}
	s, err := find(ctx, p, opts, paths)
	if err != nil {
		return err
	}
	s.cfg.UseProvider(opts.provider)
	s.cfg.Review.Probes = cmp.Or(opts.probes, s.cfg.Review.Probes)
	scans, logs, err := scanner.Import(p.Repo.Dir, opts.imports)
	if err != nil {
		return fmt.Errorf("--import: %w", err)
	}
	s.cfg.Review.Hide = append(s.cfg.Review.Hide, logs...)
	session, err := openReviewSession(p, s.cfg, ".review")
	if err != nil {
		return err
	}
	defer session.Close()
	var fixing fix.Input
	if opts.fix {
		fixing, err = a.prepareFix(ctx, session, s, opts)
		if err != nil {
			return err
		}
	}
	req := review.Request{Phase: "review", Base: s.Base, Tree: s.Tree, Whole: s.whole, Fresh: opts.fresh, Scans: scans}
	req.Work = project.Digest(append([]string{s.series}, s.whole...)...)
	if !opts.scannersOnly() {
		if err := a.addPanel(ctx, session, s, opts, &req); err != nil {
			return err
		}
		copyOptions, tree, err := session.cleanCopy(ctx, s)
		if err != nil {
			return err
		}
		req.RunChecks = func(ctx context.Context) (string, error) { return runChecks(ctx, copyOptions, tree) }
		req.Probes = a.probes(ctx, session, s, copyOptions, tree)
		defer req.Probes.Runner.Close()
		fixing.Copy = copyOptions
		fixing.Subject = tree
	}
	if opts.pr != 0 {
		req.Dismissals, err = report.Dismissals(ctx, s.forge, opts.pr)
		if err != nil {
			fmt.Fprintln(a.Stderr, "Dismissals on the pull request are left out:", text.Line(err.Error(), 0))
		}
	}
	names := alwaysCalled(req.Panel)
	if s.Base != s.Tree || len(paths) > 0 {
		fmt.Fprintf(a.Stderr, "Reviewing %s, with %s\n", text.Line(s.HeadName, 200), text.Line(strings.Join(slices.Concat(names, opts.imports), ", "), 0))
	}
	result, incomplete := session.ReviewAgain(ctx, project.Digest(slices.Concat([]string{s.series}, names, s.whole)...), req)
	first := result
	if opts.fix && incomplete == nil {
		result, incomplete = a.fixFindings(ctx, fixing, req, first)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	result.Base = s.BaseName
	result.Head = s.HeadName
	if err := a.printReview(result, opts.format); err != nil {
		return err
	}
	if opts.post {
		posted, err := report.Post(ctx, s.forge, s.pull, result)
		if err != nil {
			return errors.Join(incomplete, err)
		}
		fmt.Fprintf(a.Stderr, "Posted the summary and %s: %s\n", text.Count(posted.Inline, "new inline comment"), text.Line(posted.URL, 0))
		if posted.Resolved > 0 {
			fmt.Fprintf(a.Stderr, "Marked %s as fixed.\n", text.Count(posted.Resolved, "earlier comment"))
		}
	}
	if fixMissesCommit(first, result) {
		fmt.Fprintln(a.Stderr, "This commit lacks the fix: stage it, and commit again.")
		return cmdline.Failed
	}
	if incomplete == nil && result.Verdict == review.Block {
		return cmdline.Failed
	}
	return incomplete
}

// alwaysCalled names the reviewers of a panel that read every change, and then mentions any that are on call.
func alwaysCalled(panel []reviewers.Reviewer) []string {
	var names []string
	for _, reviewer := range panel {
		if !reviewer.OnCall {
			names = append(names, reviewer.Name)
		}
	}
	if len(names) < len(panel) {
		names = append(names, "and any specialist that it needs")
	}
	return names
}

// addPanel adds to a request the reviewers, their agent, and all that they judge by.
func (a reviewCommands) addPanel(ctx context.Context, session *reviewSession, s subject, opts reviewOptions, req *review.Request) (err error) {
	p := session.project
	if err := a.sandboxNotices(ctx, session); err != nil {
		return err
	}
	trees := []string{s.Base, s.Tree}
	if s.rev != "" {
		base, err := p.Repo.Commit(s.rev)
		if err != nil {
			return err
		}
		trees = []string{base.Tree}
		if err := session.takeAgentsFrom(ctx, base.Tree); err != nil {
			return err
		}
	}
	req.Agent = session.agent()
	req.Index = session.index
	if opts.reviewers == nil {
		opts.reviewers = s.cfg.Review.BranchReviewers()
	}
	if len(opts.reviewers) == 0 {
		return errors.New("there are no reviewers: name some with --reviewers, or in review.branch")
	}
	req.Standards, err = review.StandardsAt(p.Repo, opts.reviewers, trees...)
	if err != nil {
		return err
	}
	allowed, err := policy.Load(p.Repo.Tree(trees[0]).Read)
	if err != nil {
		return fmt.Errorf("the base's policy: %w", err)
	}
	req.Permits = allowed.Permits()
	for _, warning := range req.Rules.Warnings {
		a.warn(warning)
	}
	withChecks := slices.ContainsFunc(req.Panel, func(r reviewers.Reviewer) bool { return r.Checks })
	if err := a.checkTrust(ctx, p, s.cfg.TrustedSettings(withChecks), s.rev); err != nil || opts.spec == "" {
		return err
	}
	name, err := store.In(p).Name(opts.spec)
	if err != nil {
		return err
	}
	// The base's requirements, unless the change brings the spec.
	requirements, err := store.In(p).Requirements(name, trees[0])
	if err != nil {
		requirements, err = store.In(p).Requirements(name, s.Tree)
	}
	req.Brief.Requirements = []prompt.Section{requirements}
	req.SpecDir = filepath.ToSlash(filepath.Dir(requirements.Name))
	return err
}

func (a reviewCommands) printReview(result review.Report, format string) error {
	switch format {
	case "markdown":
		_, err := io.WriteString(a.Stdout, report.Markdown(result))
		return err
	case "sarif":
		return report.SARIF(a.Stdout, result, version())
	}
	a.json = format == "json"
	return show(a.App, result, report.Text)
}
