package cmdline

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/backlog"
)

// BacklogFlags adds the flags that both programs' backlog commands have.
func BacklogFlags(cmd *cobra.Command, opts *backlog.Options) {
	flags := cmd.Flags()
	flags.StringVar(&opts.Label, "label", "", "take the issues with this `label`, in place of backlog.label")
	flags.BoolVar(&opts.Watch, "watch", false, "keep looking for issues and for people's replies, until interrupted")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "list what would be taken, and change nothing")
	flags.BoolVar(&opts.Merge, "merge", false, "merge each pull request once it is ready")
	cmd.MarkFlagsMutuallyExclusive("watch", "dry-run")
}

// RunBacklog works on a backlog, and prints where its issues stand. It fails only if aes could not do its job.
func RunBacklog(ctx context.Context, b *backlog.Backlog, stdout io.Writer, asJSON bool) error {
	entries, err := b.Run(ctx)
	if err != nil {
		return err
	}
	err = Show(stdout, asJSON, backlog.Result{Issues: entries}, func(w io.Writer, result backlog.Result) {
		if len(result.Issues) == 0 {
			fmt.Fprintf(w, "No open issue has the label %q.\n", b.Config.Backlog.Label)
		}
		for _, entry := range result.Issues {
			fmt.Fprintln(w, entry.Line())
		}
	})
	for _, entry := range entries {
		if entry.State == backlog.Failed {
			err = errors.Join(err, fmt.Errorf("the run of #%d was interrupted: see `aes log %s`", entry.Issue, entry.Spec))
		}
	}
	return err
}
