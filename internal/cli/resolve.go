package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/eval"
	"aes/internal/text"
	"aes/internal/ui/report"
)

type resolved struct {
	ID   string `json:"id"`
	As   string `json:"as"`
	URL  string `json:"url,omitempty"`
	Case string `json:"case,omitempty"`
}

func (a reviewCommands) resolveCommand() *cobra.Command {
	var saveCase string
	cmd := &cobra.Command{
		Use:   "resolve <id> fixed|issue|wontfix|wrong",
		Short: "Say what becomes of a finding",
		Long: `Say what becomes of a finding. "issue" files it on the forge. All but "fixed"
dismiss it until the code that it quotes changes.`,
		Example: "  aes review resolve F-1a2b3c4d wontfix\n  aes review resolve F-1a2b3c4d wrong --save-case owner-is-checked",
		Args:    cmdline.Takes(2, 2),
		RunE: inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
			as := strings.ToLower(args[1])
			if !slices.Contains([]string{review.Fixed, review.Issue, review.WontFix, review.Wrong}, as) {
				return fmt.Errorf("want fixed, issue, wontfix or wrong, not %q", args[1])
			}
			if saveCase != "" && as != review.Wrong {
				return errors.New("--save-case goes with wrong: it saves a change that must not be blocked")
			}
			result, err := a.resolve(ctx, p, args[0], as, saveCase)
			if err != nil {
				return err
			}
			return show(a.App, result, func(w io.Writer, r resolved) {
				fmt.Fprintln(w, text.Line(fmt.Sprintf("Resolved %s as %s. %s%s", r.ID, r.As, r.URL, r.Case), 0))
			})
		}),
	}
	cmd.Flags().StringVar(&saveCase, "save-case", "", "with wrong: save the change as the eval case with this `name`")
	return a.reports(cmd)
}

func (a reviewCommands) resolve(ctx context.Context, p *project.Project, id, as, saveCase string) (resolved, error) {
	seen, err := review.Lookup(p, id)
	if err != nil {
		return resolved{}, err
	}
	f := seen.Finding
	result := resolved{ID: f.ID, As: as}
	earlier, err := review.Resolutions(p)
	if err != nil {
		return result, err
	}
	i := slices.IndexFunc(earlier, func(r review.Resolution) bool { return r.Finding.ID == f.ID })
	if i >= 0 {
		result.URL = earlier[i].URL
	}
	if as == review.Issue && result.URL == "" {
		host, _, err := a.openForge(ctx, p)
		if err != nil {
			return result, err
		}
		result.URL, err = host.FileIssue(ctx, f.Title, report.Comment(f))
		if err != nil {
			return result, err
		}
	}
	if saveCase != "" {
		c := eval.Case{Name: saveCase, Kind: "unrelated", Rule: f.Rule, Path: f.Path}
		if f.Scanned() { // its rule is none of the project's
			c.Rule = ""
		} else if f.Rule != "" {
			c.Kind = "safe"
		}
		result.Case, err = eval.Save(ctx, p.Repo, c, seen.Base, seen.Tree)
		if err != nil {
			return result, err
		}
	}
	return result, review.Resolve(p, seen, review.Resolution{As: as, By: p.Repo.User(ctx), URL: result.URL})
}
