package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"aes/internal/config"
	"aes/internal/project/detect"
	"aes/internal/project/rules"
	"aes/internal/review/reviewers"
)

// starterConfig shows what was detected as comments. Detection then follows the
// project as it grows, and the file holds no command that a clone would have to trust.
func starterConfig(provider string, found survey, plan detect.Plan) string {
	var out strings.Builder
	out.WriteString(`# yaml-language-server: $schema=config.schema.json
# Every key is optional. Remove the "# " before a line to set it.

## Who does the work. Roles: planner, implementer, reviewer, evaluator, tester, learner.
`)
	if provider != "" {
		fmt.Fprintf(&out, "agents:\n  default: {provider: %s}\n", provider)
	} else {
		fmt.Fprintf(&out, "# agents:\n#   default: {provider: %s}\n", append(found.Agents, "claude")[0])
	}
	out.WriteString(starterSetup(plan.Setup) + starterChecks(plan.Checks))
	defaults := config.Default()
	fmt.Fprintf(&out, `
## How specs are written, and the steps of a run: full, quick or bugfix.
# framework: %s
# workflow: %s

## The language of documents and pull requests. Without it, that of the spec.
# language: ja

## Attempts for each task, and the spending at which a run stops to ask.
# limits: {attempts: %d, cost_usd: %g}
`, cmp.Or(found.Framework, "kiro"), defaults.Workflow, defaults.Limits.Attempts, defaults.Limits.CostUSD)
	return out.String()
}

func starterSetup(steps []config.Check) string {
	if len(steps) == 0 {
		return ""
	}
	var commands []string
	for _, step := range steps {
		command := step.Line()
		if step.Dir != "" {
			command = "(" + command + ")"
		}
		commands = append(commands, command)
	}
	return fmt.Sprintf("\n## What prepares a fresh copy. Until you set it, aes runs this. \"true\" is no set-up.\n# setup: %q\n", strings.Join(commands, " && "))
}

func starterChecks(checks []config.Check) string {
	var out strings.Builder
	if len(checks) == 0 {
		out.WriteString("\n## What must pass before each commit. aes found nothing, so name your own.\n")
		checks = []config.Check{{Name: "test", Run: "make test"}}
	} else {
		out.WriteString("\n## What must pass before each commit. Until you set a list, aes runs these.\n")
	}
	out.WriteString("# checks:\n")
	for _, check := range checks {
		fmt.Fprintf(&out, "#   - {name: %q, run: %q", check.Name, check.Run)
		if check.Dir != "" {
			fmt.Fprintf(&out, ", dir: %q", check.Dir)
		}
		if len(check.Paths) > 0 {
			var globs []string
			for _, glob := range check.Paths {
				globs = append(globs, strconv.Quote(glob))
			}
			fmt.Fprintf(&out, ", paths: [%s]", strings.Join(globs, ", "))
		}
		out.WriteString("}\n")
	}
	return out.String()
}

const starterPolicy = `# What an agent may do unasked. This file is laid over the default policy, under
# which changes to dependencies, CI, migrations and public interfaces wait for you.

## Allow more.
# proceed:
#   - {name: web-exports, words: Change the web app's exports freely., paths: [web/], exempts: [public-interfaces]}

## Wait for ` + "`aes approve`" + `.
# approve:
#   - {name: billing, words: Changing how customers are charged., paths: [server/billing/]}

## Stop the run.
# stop:
#   - {name: drop-table, words: Dropping a table., paths: ["*.sql"], added: '(?i)drop\s+table'}
`

func starterCriteria(src rules.Source) string {
	var out strings.Builder
	out.WriteString("# Review criteria\n\nReviewers score each change by these. Reword them, add your own, or give one the weight 0 to drop it.\n\n")
	for _, c := range reviewers.Criteria(src) {
		fmt.Fprintf(&out, "- %s: %s (weight %g)\n", c.Name, c.Text, c.Weight)
	}
	return out.String()
}
