package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/check/policy"
	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/index/symbol"
	"aes/internal/project"
	"aes/internal/review/reviewers"
	"aes/internal/run/settings"
	"aes/internal/sandbox"
	"aes/internal/secret"
	"aes/internal/text"
)

// The states of a diagnosis. Only a failure would stop a run.
const (
	healthy = "ok"
	warning = "warn"
	failure = "fail"
)

const (
	forgePatience = 20 * time.Second
	callPatience  = 2 * time.Minute
)

type diagnosis struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type checkup struct {
	OK     bool        `json:"ok"`
	Checks []diagnosis `json:"checks"`
}

func (c *checkup) add(name, status, detail, fix string) {
	c.OK = c.OK && status != failure
	c.Checks = append(c.Checks, diagnosis{name, status, secret.Redact(detail), fix})
}

// judge adds a failure with its fix if there is an error, and otherwise the detail.
func (c *checkup) judge(name string, err error, detail, fix string) bool {
	if err != nil {
		c.add(name, failure, err.Error(), fix)
	} else {
		c.add(name, healthy, detail, "")
	}
	return err == nil
}

func (a setupCommands) doctorCommand() *cobra.Command {
	var call, checks bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test git, the agents, the forge, the sandbox and the settings",
		Long: `Test what a run needs, and give the fix for each problem. The exit code is 1
if something would stop a run. No model is called without --call.`,
		Example: "  aes doctor\n  aes doctor --checks\n  aes doctor --call --json",
		Args:    cmdline.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c := &checkup{OK: true}
			a.examine(cmd.Context(), c, call, checks)
			if err := cmp.Or(cmd.Context().Err(), show(a.App, c, writeCheckup)); err != nil || c.OK {
				return err
			}
			return cmdline.Failed
		},
	}
	cmd.Flags().BoolVar(&call, "call", false, "also test each agent's login with one short, paid call")
	cmd.Flags().BoolVar(&checks, "checks", false, "also run set-up and the checks on the last commit, in a clean copy")
	return a.reports(a.trusts(cmd))
}

func (a setupCommands) examine(ctx context.Context, c *checkup, call, checks bool) {
	version, err := git.Version(ctx)
	if !c.judge("git", err, version, "install git 2.38 or later, and put it on the PATH") {
		return
	}
	dir, _ := os.Getwd() // git reports a folder that is gone
	p, err := project.Open(ctx, dir)
	if err != nil {
		c.add("repository", failure, err.Error(), "run aes doctor in your project's checkout")
		return
	}
	defer p.Close()
	c.judge("repository", cmp.Or(p.Home(ctx), p.Repo.CheckFilters(ctx)), p.Checkout, "mend that, and run aes doctor again")
	user := p.Repo.User(ctx)
	if user == "" {
		c.add("identity", failure, "git does not know who you are, so it cannot commit", "git config --global user.name NAME; git config --global user.email ADDRESS")
	} else {
		c.add("identity", healthy, user, "")
	}
	_, err = policy.Load(p.ReadFile)
	c.judge("policy", err, "valid", "correct "+policy.File+", or remove it for the default")
	cfg, err := p.Config()
	if !c.judge("config", err, "valid", "correct that setting; the other tests need it. `aes schema` lists every key") {
		return
	}
	trusted, err := settings.WorkflowCommands(p, cfg, "")
	c.judge("workflow", err, cfg.Workflow, "correct the workflow, or choose auto, full, quick or bugfix in .aes/config.yaml")
	c.project(ctx, p, cfg)
	err = cmp.Or(a.checkTrust(ctx, p, cfg.TrustedSettings(true), ""), a.checkTrust(ctx, p, trusted, ""), a.useGateways(ctx, p, cfg, p.ReadFile, ""))
	if !c.judge("trust", err, "nothing waits for --trust", "read those settings, then: aes doctor --trust") {
		return // the other tests would run what they name
	}
	router := provider.Router{Config: cfg, Root: p.Checkout, Sandbox: sandbox.New(cfg.Sandbox, p)}
	c.sandbox(ctx, router)
	if checks {
		a.tryChecks(ctx, c, p, cfg)
	}
	c.agents(ctx, router, call)
	a.examineForge(ctx, c, p, cfg)
}

func (c *checkup) project(ctx context.Context, p *project.Project, cfg *config.Config) {
	f, err := newSpecFramework(p, cfg)
	c.judge("framework", err, f.Name, "set `framework` in .aes/config.yaml")
	c.commands(p, cfg)
	files, err := p.Repo.Checkout(ctx)
	if err != nil {
		c.add("files", failure, err.Error(), "see what `git status` says")
		return
	}
	reviewers, err := reviewers.Load(slices.Concat(cfg.Review.TaskReviewers(), cfg.Review.BranchReviewers()), files)
	c.judge("reviewers", err, text.Count(len(reviewers), "reviewer"), "correct review.task or review.branch in .aes/config.yaml")
	languages := stack(files.Paths())
	lacking := slices.DeleteFunc(slices.Clone(symbol.Lacks()), func(l string) bool { return !slices.Contains(languages, l) })
	if len(lacking) > 0 {
		c.add("index", warning, "this build cannot parse "+strings.Join(lacking, ", "), "install a build of aes that was made with CGO_ENABLED=1")
	} else {
		c.add("index", healthy, cmp.Or(strings.Join(languages, ", "), "no file in a language that it parses"), "")
	}
}

func (c *checkup) sandbox(ctx context.Context, router provider.Router) {
	const install = "on Linux, install bubblewrap; on Windows, run aes in WSL or a container"
	notices, err := router.Notices(ctx, "planner", "implementer", "reviewer", "evaluator")
	switch {
	case err != nil:
		c.add("sandbox", failure, err.Error(), install)
	case router.Config.Sandbox.Mode == "off":
		c.add("sandbox", warning, "switched off", "set sandbox.mode to auto")
	case !router.Sandbox.Confines():
		c.add("sandbox", warning, strings.Join(notices, " "), install)
	case len(notices) > 0:
		c.add("sandbox", warning, strings.Join(notices, " "), "if a run needs these, adjust `sandbox` in .aes/config.yaml")
	default:
		c.add("sandbox", healthy, "agents and checks are confined", "")
	}
}

// agents tests each distinct agent once. A run passes over a fallback that cannot start.
func (c *checkup) agents(ctx context.Context, router provider.Router, call bool) {
	seen := map[string]bool{}
	roles := slices.Concat([]string{"implementer", "planner", "reviewer", "evaluator", "tester", "learner"}, slices.Sorted(maps.Keys(router.Config.Agents)))
	roles = slices.DeleteFunc(roles, func(role string) bool { return role == "default" }) // the roles may all override it
	for _, fallbacks := range []bool{false, true} {
		for _, role := range roles {
			for _, req := range router.Routes(role) {
				cfg := router.Choose(req)
				cfg.Fallback = nil
				key := fmt.Sprint(cfg)
				if fallbacks != (req.Fallback > 0) || seen[key] {
					continue
				}
				seen[key] = true
				name := "agent"
				status := failure
				if fallbacks {
					name = "fallback"
					status = warning
				}
				detail, err := tryAgent(ctx, router, req, call)
				if known, ok := errors.AsType[*agent.Error](err); ok && known.Remedy != "" {
					c.add(name, status, role+": "+known.Message, known.Remedy)
				} else if err != nil {
					c.add(name, status, fmt.Sprintf("%s: %s: %v", role, provider.Label(cfg), err), "start the agent by hand to see why, or choose another in .aes/config.yaml")
				} else {
					c.add(name, healthy, detail, "")
				}
			}
		}
	}
}

func tryAgent(ctx context.Context, router provider.Router, req agent.Request, call bool) (string, error) {
	cfg := router.Choose(req)
	if _, _, err := provider.New(cfg); err != nil {
		return "", err
	}
	version, err := provider.Version(ctx, cfg)
	detail := strings.TrimSpace(provider.Label(cfg) + " " + version)
	if err != nil || !call {
		return detail + " (login not tested: --call does that)", err
	}
	req.Dir, err = os.MkdirTemp("", "aes-doctor-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(req.Dir) }()
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	req.Phase = "doctor"
	req.Prompt = "Reply with the one word: ready"
	_, err = router.Run(ctx, req)
	return detail + " answered", err
}

func (a setupCommands) examineForge(ctx context.Context, c *checkup, p *project.Project, cfg *config.Config) {
	ctx, cancel := context.WithTimeout(ctx, forgePatience)
	defer cancel()
	remote, err := remoteOf(ctx, p, cfg)
	if err == nil && (remote == "" || cfg.Forge.Kind == "none") {
		c.add("forge", healthy, "none, so a run ends with a branch and the pull request's text", "")
		return
	}
	var readOnly bool
	host, _, err := a.openForge(ctx, p)
	if err == nil {
		readOnly, err = host.Access(ctx)
	}
	switch {
	case errors.Is(err, forge.ErrNoForge):
		c.add("forge", warning, err.Error(), "for pull requests, set forge.kind and forge.url; to do without, set forge.kind to none")
	case readOnly: // no failure: git pushes with its own credentials, and an app's token reports no rights
		c.add("forge", warning, "the token can read "+remote+", but reports no write access", "use a token that may write contents and pull requests")
	default:
		c.judge("forge", err, "the token is accepted for "+remote, "do as it says, or set forge.kind to none to do without pull requests")
	}
}

func writeCheckup(w io.Writer, c *checkup) {
	for _, d := range c.Checks {
		fmt.Fprintf(w, "%-4s  %-10s  %s\n", d.Status, d.Name, text.Line(d.Detail, 0))
		if d.Fix != "" {
			fmt.Fprintf(w, "%18sFix: %s\n", "", text.Line(d.Fix, 0))
		}
	}
	if c.OK {
		fmt.Fprintln(w, "\nNext: aes review, or: aes run <spec> -m \"what to build\"")
	} else {
		fmt.Fprintln(w, "\nA run would stop. Mend what failed, then: aes doctor")
	}
}
