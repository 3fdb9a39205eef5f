package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/project"
)

const setChecks = "set `checks` and `setup` in .aes/config.yaml"

// commands reports the set-up and checks of the last commit, without running them.
func (c *checkup) commands(p *project.Project, cfg *config.Config) {
	head, _ := p.Repo.Commit("HEAD") // a new repository has the empty tree
	plan, err := cleancopy.NewPlanner(p.Repo, cfg).Plan(head.Tree)
	if err != nil {
		c.add("checks", failure, err.Error(), "see what `git status` says")
		return
	}
	missing := missingInstaller(plan)
	if missing != "" {
		c.add("setup", warning, commandLines(plan.Setup)+": "+missing+" is not on the PATH", "install "+missing+", or "+setChecks)
	} else if len(plan.Setup) > 0 {
		c.add("setup", healthy, commandLines(plan.Setup), "")
	}
	switch {
	case len(plan.Checks) > 0:
		c.add("checks", healthy, commandLines(plan.Checks)+" (not run: --checks does that)", "")
	case plan.HasTests && cfg.Checks == nil:
		c.add("checks", failure, "the project has tests, and aes found no command that runs them", setChecks)
	default:
		c.add("checks", warning, "there are none, so no change would be verified", "add `checks: [{name: test, run: COMMAND}]` to .aes/config.yaml")
	}
}

func commandLines(commands []config.Check) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, command.Line())
	}
	return strings.Join(lines, "; ")
}

// missingInstaller returns the program that the first step of a detected set-up starts with, if it cannot be found.
func missingInstaller(plan cleancopy.Plan) string {
	if len(plan.Setup) == 0 || !plan.Setup[0].Detected {
		return ""
	}
	program, _, _ := strings.Cut(plan.Setup[0].Run, " ")
	found := func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, program))
		return err == nil
	}
	if strings.ContainsAny(program, "/=({") || found("") || slices.ContainsFunc(plan.Path, found) {
		return ""
	}
	return program
}

// tryChecks runs set-up and the checks on the last commit, as a run does on its base.
func (a setupCommands) tryChecks(ctx context.Context, c *checkup, p *project.Project, cfg *config.Config) {
	c.Checks = slices.DeleteFunc(c.Checks, func(d diagnosis) bool { return d.Name == "checks" && d.Status == healthy })
	head, _ := p.Repo.Commit("HEAD") // a new repository has the empty tree
	clean, err := a.openCopy(ctx, p, cfg)
	if err != nil {
		c.add("trial", failure, err.Error(), "mend that, and run aes doctor --checks again")
		return
	}
	defer clean.Close()
	plan, err := clean.Planner.Plan(head.Tree)
	if err != nil || len(plan.Checks) == 0 {
		return // commands has said so
	}
	subject := ownSubject(ctx, p, head.Tree)
	subject.FromNothing = true
	outcome, err := clean.Baseline(ctx, subject, plan.Checks)
	if err != nil {
		c.add("trial", failure, err.Error(), "mend that, and run aes doctor --checks again")
		return
	}
	for _, result := range outcome.Results {
		c.trial(result)
	}
	if cfg.Checks == nil && plan.HasTests && outcome.Failure() == nil && !cleancopy.RanTests(plan, outcome) {
		c.add("trial", failure, "the project has tests, and aes can run none of them", "install what they need, or "+setChecks)
	}
}

func (c *checkup) trial(result check.Result) {
	detail := result.Line() + ": " + result.Outcome()
	fix := strings.TrimSpace(result.Withheld + " The output is in " + result.Log)
	switch {
	case !result.Passed():
		c.add("trial", failure, detail+": "+result.Cause, fix)
	case result.SetAside || result.Known:
		c.add("trial", warning, detail+": "+result.Cause, fix)
	default:
		c.add("trial", healthy, detail, "")
	}
}
