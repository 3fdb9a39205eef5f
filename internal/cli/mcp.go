package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/agent"
	"aes/internal/agent/query"
	"aes/internal/agent/tool"
	"aes/internal/check/policy"
	"aes/internal/cli/cmdline"
	"aes/internal/cli/mcp"
	"aes/internal/project"
)

func (a mcpCommands) mcpCommand() *cobra.Command {
	var scopeFile string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve code queries, rules, specs, run status and review to an editor or an agent",
		Long: `Serve this repository over the Model Context Protocol, on standard input and output.
Your editor or agent starts it. The agents that aes starts get it by themselves.`,
		Example: "  claude mcp add aes -- aes mcp",
		Args:    cmdline.Takes(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("scope") {
				return a.serveAgent(cmd.Context(), scopeFile)
			}
			return inCheckout(a.serveEditor)(cmd, args)
		},
	}
	cmd.Flags().StringVar(&scopeFile, "scope", "", "serve one agent call, as this `file` describes it")
	_ = cmd.Flags().MarkHidden("scope")
	return cmd
}

func (a mcpCommands) serveEditor(ctx context.Context, p *project.Project, _ []string) error {
	allowed, err := policy.Load(p.ReadFile)
	if err != nil {
		return err
	}
	set := query.New(query.Scope{QueryScope: agent.QueryScope{Repo: p.Repo.Dir}, Workspace: p.Repo.Dir, Permits: allowed.Permits()})
	defer set.Close()
	return mcp.Serve(ctx, a.Stdin, a.Stdout, version(), append(set.Tools(), statusTool()), []tool.Tool{reviewTool(p.Repo.Dir)})
}

func (a mcpCommands) serveAgent(ctx context.Context, scopeFile string) error {
	var scope query.Scope
	data, err := os.ReadFile(scopeFile)
	if err == nil {
		err = json.Unmarshal(data, &scope)
	}
	if err == nil {
		err = os.Chdir(scope.Workspace)
	}
	if err != nil {
		return fmt.Errorf("--scope lasts for one agent call, so leave it out elsewhere: %w", err)
	}
	set := query.New(scope)
	defer set.Close()
	return mcp.Serve(ctx, a.Stdin, a.Stdout, version(), set.Tools(), nil)
}

type statusInput struct {
	Spec string `json:"spec,omitempty" jsonschema:"The spec's name. Without it, all runs are listed"`
}

func statusTool() tool.Tool {
	return tool.New("status", "Show where an aes run stands and what to do next.", func(ctx context.Context, in statusInput) (string, error) {
		if in.Spec == "" {
			return capture(ctx, "status")
		}
		return capture(ctx, "status", "--", in.Spec)
	})
}

type reviewInput struct {
	Base      string   `json:"base,omitempty" jsonschema:"Review all since the merge base with this ref; the base branch by default"`
	Staged    bool     `json:"staged,omitempty" jsonschema:"Review only what is staged"`
	Paths     []string `json:"paths,omitempty" jsonschema:"Review these files whole, in place of a change"`
	Reviewers []string `json:"reviewers,omitempty" jsonschema:"The reviewers' names; the configured panel by default"`
}

func reviewTool(root string) tool.Tool {
	const about = "Have the current change judged by aes's blind panel. It calls the configured agents, so it takes minutes and costs money."
	return tool.New("review", about, func(ctx context.Context, in reviewInput) (string, error) {
		args := []string{"review"}
		if in.Base != "" {
			args = append(args, "--base="+in.Base)
		}
		if in.Staged {
			args = append(args, "--staged")
		}
		if len(in.Reviewers) > 0 {
			args = append(args, "--reviewers="+strings.Join(in.Reviewers, ","))
		}
		args = append(args, "--")
		for _, name := range in.Paths {
			if !filepath.IsAbs(name) {
				name = filepath.Join(root, name)
			}
			args = append(args, name)
		}
		return capture(ctx, args...)
	}).NoTimeout()
}

// capture runs a command of aes and returns its report. An exit code is a verdict, which the report gives.
func capture(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	root := (&App{Stdin: strings.NewReader(""), Stdout: &out, Stderr: io.Discard}).root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if _, reported := errors.AsType[cmdline.Exit](err); reported {
		err = nil
	}
	return out.String(), err
}
