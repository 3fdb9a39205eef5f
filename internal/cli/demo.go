package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/cli/demo"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/sandbox"
	"aes/internal/text"
)

const demoAgentName = "demo-agent"

func (a runCommands) demoCommand() *cobra.Command {
	var practice string
	cmd := a.reports(&cobra.Command{
		Use:   "demo",
		Short: "Watch a whole run on a sample app, with a scripted agent and no key",
		Long: `Make a small meeting-room booking app in a temporary folder and run the real
workflow on it. The agent is a script, not a model. It needs only git and Go.

With --practice, only make the app, so that you can follow the tutorial in it.`,
		Example: "  aes demo\n  aes demo --practice rooms",
		Args:    cmdline.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("practice") {
				return a.practice(cmd.Context(), practice)
			}
			return a.demo(cmd.Context())
		},
	})
	cmd.Flags().StringVar(&practice, "practice", "", "make the tutorial's practice repository in this new `folder`, and run nothing")
	return cmd
}

// practiceRepo is the result of demo --practice.
type practiceRepo struct {
	Dir string `json:"dir"`
}

func (a runCommands) practice(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("--practice needs the name of a new folder, such as: aes demo --practice rooms")
	}
	agent, err := scriptedAgent()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(name)
	if err != nil {
		return fmt.Errorf("find the folder %s: %w", name, err)
	}
	if err := demo.CreatePractice(ctx, dir, agent); err != nil {
		return err
	}
	return show(a.App, practiceRepo{dir}, func(w io.Writer, _ practiceRepo) {
		fmt.Fprintf(w, "A meeting-room booking app is in %s, with an uncommitted change to review.\n", text.Line(name, 0))
		fmt.Fprintln(w, "Its agent is a script, not a model, and knows only the steps of the tutorial.")
	})
}

// scriptedAgent returns the command that starts the demo's agent.
func scriptedAgent() ([]string, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("the demo runs its app's tests with Go: install Go, or put it on the PATH")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find aes itself, which plays the agent: %w", err)
	}
	return []string{self, demoAgentName}, nil
}

func (a runCommands) demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    demoAgentName,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return demo.Agent(os.Getenv, a.Stdin, a.Stdout) },
	}
}

func (a runCommands) demo(ctx context.Context) error {
	dir, cfg, err := createDemo(ctx)
	if err != nil {
		return err
	}
	p, err := project.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer p.Close()
	p.StateDir = filepath.Dir(dir)
	box := sandbox.New(cfg.Sandbox, p)
	if !box.Confines() || box.Question() != "" {
		cfg.Sandbox.Mode = "off" // the agent and its code are aes's own, so there is nothing to ask
		cfg.Review.Probes = "always"
	}

	fmt.Fprintf(a.Stderr, "A meeting-room booking app is in %s.\n", dir)
	fmt.Fprint(a.Stderr, "The agent is a script, not a model, and makes two mistakes on purpose. The checks and the rest are real.\n\n")
	fmt.Fprintf(a.Stderr, "$ aes run %s -m %q\n", demo.Spec, demo.Idea)
	st, err := a.execute(ctx, p, demo.Spec, cfg, run.Options{Request: settings.Request{Description: demo.Idea}})
	if err != nil {
		return err
	}
	if st.State != status.Done || a.json {
		return a.conclude(st)
	}
	return a.showDemo(ctx, dir, st)
}

// createDemo makes the sample repository. Its config is read alone, so that the
// user's own settings cannot put a real agent in the script's place.
func createDemo(ctx context.Context) (string, *config.Config, error) {
	agent, err := scriptedAgent()
	if err != nil {
		return "", nil, err
	}
	top, err := os.MkdirTemp("", "aes-demo-")
	if err != nil {
		return "", nil, err
	}
	dir := filepath.Join(top, "rooms")
	if err := demo.Create(dir, agent); err != nil {
		return "", nil, err
	}
	if err := demo.Commit(ctx, dir); err != nil {
		return "", nil, err
	}
	name := filepath.Join(dir, ".aes", "config.yaml")
	data, err := os.ReadFile(name)
	if err != nil {
		return "", nil, err
	}
	cfg, err := config.Parse(name, data)
	return dir, cfg, err
}

func (a runCommands) showDemo(ctx context.Context, dir string, st status.Status) error {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	commits, err := repo.History().Log(ctx, st.Base+".."+st.Branch, 20)
	if err != nil {
		return err
	}
	proposal, err := os.ReadFile(st.PullRequestFile)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Stdout, "\nThe branch %s:\n\n", st.Branch)
	for _, commit := range slices.Backward(commits) {
		fmt.Fprintf(a.Stdout, "  %.8s %s\n", commit.ID, text.Line(commit.Subject(), 0))
	}
	fmt.Fprintf(a.Stdout, "\nThe pull request's text:\n\n%s\n", text.Terminal(string(proposal)))
	fmt.Fprintf(a.Stdout, "See the code: git -C %s log -p %s\nIn your own project: aes run <name> -m \"what to build\"\n", dir, st.Branch)
	return nil
}
