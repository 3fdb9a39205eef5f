package fleetcli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/fleet"
	"aes/internal/run/handover"
)

func (a *App) workerCommand() *cobra.Command {
	w := &fleet.Worker{}
	var allow []string
	cmd := &cobra.Command{
		Use:   "worker --allow URL",
		Short: "Advance submitted runs until stopped",
		Long: `Advance submitted runs until stopped. All workers need the same ` + handover.KeyVariable + `.
SIGTERM hands the runs in hand over to other workers.`,
		Example: "  aes-fleet worker --allow https://git.example.com/team --runs 4 --calls claude=8",
		Args:    cmdline.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := configure(w, allow); err != nil {
				return err
			}
			w.Log = slog.New(a.logs(slog.LevelInfo))
			c, err := a.connect(cmd, a.logs(slog.LevelWarn))
			if err != nil {
				return err
			}
			defer c.Temporal.Close()
			if err := hideSecrets(); err != nil {
				return err
			}
			return w.Serve(cmd.Context(), c.Temporal, c.Queue)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&allow, "allow", nil, "serve the repositories at or under this `URL`, and run the commands that they configure; repeatable")
	flags.StringVar(&w.Dir, "dir", "", "the `folder` for clones and worktrees; aes-fleet in the user's state folder if left out")
	flags.IntVar(&w.Runs, "runs", 2, "how many runs to advance at once")
	flags.StringToIntVar(&w.Calls, "calls", nil, "how many agent calls to make at once, as `provider=N`; repeatable")
	flags.DurationVar(&w.Heartbeat, "heartbeat", time.Minute, "how long a silent worker keeps a run")
	flags.StringVar(&w.Name, "name", "", "what status calls this worker; its process id and host if left out")
	return cmd
}

func (a *App) logs(level slog.Level) slog.Handler {
	if a.json {
		return slog.NewJSONHandler(a.Stderr, &slog.HandlerOptions{Level: level})
	}
	return slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: level})
}

// configure checks a worker's flags, and fills in the rest.
func configure(w *fleet.Worker, allow []string) (err error) {
	switch {
	case len(allow) == 0:
		return errors.New("name the repositories that may run commands here, such as --allow https://git.example.com/team")
	case w.Runs < 1:
		return errors.New("--runs must be at least 1")
	case w.Heartbeat < time.Second:
		return errors.New("--heartbeat must be at least 1s")
	}
	for _, given := range allow {
		prefix, err := fleet.ParseAddress(given)
		if err != nil {
			return fmt.Errorf("--allow: %w", err)
		}
		w.Allow = append(w.Allow, prefix)
	}
	providers := config.Providers()
	calls := map[string]int{}
	for name, n := range w.Calls {
		calls[strings.ToLower(name)] = n
		if n < 1 || !slices.Contains(providers, strings.ToLower(name)) {
			return fmt.Errorf("--calls %s=%d: give at least 1 for one of %s", name, n, strings.Join(providers, ", "))
		}
	}
	w.Calls = calls
	w.Key, err = handover.ParseKey(os.Getenv(handover.KeyVariable))
	if err != nil {
		return err
	}
	if w.Name == "" {
		host, _ := os.Hostname() // the id alone will do
		w.Name = fmt.Sprintf("%d@%s", os.Getpid(), host)
	}
	w.Dir, err = folder(w.Dir)
	return err
}

// folder makes a worker's folder, and returns its path as git would report it.
func folder(dir string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if dir == "" && filepath.IsAbs(state) {
		dir = filepath.Join(state, "aes-fleet")
	} else if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("give --dir: %w", err)
		}
		dir = filepath.Join(home, ".local", "state", "aes-fleet")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("--dir: %w", err)
	}
	return filepath.EvalSymlinks(dir)
}

// hideSecrets keeps what could approve a run from every program that a run starts.
func hideSecrets() error {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(strings.ToUpper(name), "TEMPORAL_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return handover.HideKey()
}
