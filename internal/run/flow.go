package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/config"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

// loadWorkflow reads the prompts and the workflow: the one asked for, or that
// the run has followed, or the configured one. It returns all the stages that
// the settings may name, since they outlast one run's choice of a lighter workflow.
func (r *Run) loadWorkflow() (known workflow.Workflow, err error) {
	r.flowName = cmp.Or(r.opts.Workflow, r.past.Spec.Workflow, r.cfg.Workflow)
	if r.prompts, err = prompt.Load(r.project.ReadFile); err != nil {
		return nil, err
	}
	if known, r.flowFile, err = workflow.Load(r.flowName, r.project.ReadFile, r.prompts); err != nil {
		return nil, err
	}
	r.flow = known.Without(r.cfg.Skip)
	task, branch := r.flow.Panels(r.cfg.Review.TaskReviewers(), r.cfg.Review.BranchReviewers())
	if len(task)+len(branch) == 0 && len(r.cfg.Review.TaskReviewers())+len(r.cfg.Review.BranchReviewers()) > 0 {
		return nil, fmt.Errorf("under the workflow %s nobody would review the code: name reviewers in it, or in review.task and review.branch", r.flowName)
	}
	for _, name := range slices.Compact([]string{r.cfg.Workflow, "full"}) {
		if name != r.flowName {
			other, _, _ := workflow.Load(name, r.project.ReadFile, r.prompts) // its mistakes are for the run that follows it
			known = append(known, other...)
		}
	}
	return known, known.CheckSkip(r.cfg.Skip)
}

// Powers returns the commands of the workflow that a run would follow.
func (p *Runs) Powers(name string, cfg *config.Config, opts Options) ([]config.TrustedSetting, error) {
	r, err := p.reader(name)
	if err != nil {
		return nil, err
	}
	r.cfg, r.opts = cfg, opts
	_, err = r.loadWorkflow()
	var powers []config.TrustedSetting
	for _, stage := range r.flow {
		if stage.Run != "" {
			powers = append(powers, config.TrustedSetting{Key: "phases.run", Value: []string{stage.Run}, File: r.flowFile})
		}
	}
	return powers, err
}

// nameBranch fills in git.branch for a run that has no branch yet.
func (r *Run) nameBranch(ctx context.Context) {
	if r.cfg == nil || r.cfg.Git.Branch == "" || r.past.Branch.Name != "" {
		return
	}
	_, address, _ := strings.Cut(r.repo.User(ctx), "<")
	local, _, _ := strings.Cut(strings.ToLower(address), "@")
	words := strings.FieldsFunc(local, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	r.newBranch = strings.NewReplacer("{spec}", r.name, "{user}", cmp.Or(strings.Join(words, "-"), "aes")).Replace(r.cfg.Git.Branch)
}

// checksFor returns the checks, marked by whether a unit's work touches their
// paths. The branch's work is all since its base.
func (r *Run) checksFor(u *Unit, tree string) ([]config.Check, error) {
	since := r.past.Head
	if u.Kind == branchUnit {
		since = r.past.BaseCommit
	}
	commit, err := r.repo.Commit(since)
	if err != nil {
		return nil, err
	}
	checks, err := r.checks(tree)
	if err != nil {
		return nil, err
	}
	if u.published() && r.cfg.Checks == nil { // one project may use another in ways that detection cannot see
		return checks, nil
	}
	return verify.Scope(r.repo, checks, commit.Tree, tree)
}

// checked returns the checks' verdict on a unit, unless it skipped one that this
// unit needs, or passed in a kept copy where this unit needs one made from nothing.
func (r *Run) checked(u *Unit) (*journal.Record, error) {
	verdict := r.past.Verdicts[r.checkDigest(u.checkScope(), u.Tree)]
	if verdict != nil && u.published() && !verdict.FromNothing && len(verdict.Checks) > 0 && len(verdict.Findings) == 0 {
		return nil, nil
	}
	if !slices.ContainsFunc(deref(verdict).Checks, func(result verify.Result) bool { return result.Skipped }) {
		return verdict, nil
	}
	checks, err := r.checksFor(u, u.Tree)
	for _, result := range verdict.Checks {
		if result.Skipped && slices.ContainsFunc(checks, func(c config.Check) bool { return c.Name == result.Name && !c.Skip }) {
			return nil, err
		}
	}
	return verdict, err
}
