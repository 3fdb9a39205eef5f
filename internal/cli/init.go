package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"aes/internal/agent/provider"
	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/index/symbol"
	"aes/internal/project"
	"aes/internal/project/detect"
	"aes/internal/spec/framework"
	"aes/internal/text"
)

// survey is what aes init found, and what it did.
type survey struct {
	Stack     []string `json:"stack"`
	Setup     []string `json:"setup"`
	Checks    []string `json:"checks"`
	Framework string   `json:"framework"` // "" if the project has several
	Forge     string   `json:"forge"`
	Agents    []string `json:"agents"`
	Written   []string `json:"written"`
	Kept      []string `json:"kept"`
	Next      string   `json:"next"`
}

func (a setupCommands) initCommand() *cobra.Command {
	var chosen string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Look at the project, and write a starter config, policy and criteria",
		Long: `Look at the project, and write a starter config, policy and review criteria
in .aes. No file is overwritten. aes also works without them.`,
		Example: "  aes init\n  aes init --provider codex --json",
		Args:    cmdline.Takes(0, 0),
		RunE: onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			found, err := a.initialise(ctx, p, chosen)
			if err != nil {
				return err
			}
			return show(a.App, found, writeSurvey)
		}),
	}
	cmd.Flags().StringVar(&chosen, "provider", "", "write this agent into the config")
	return a.reports(cmd)
}

func (a setupCommands) initialise(ctx context.Context, p *project.Project, chosen string) (survey, error) {
	cfg, err := config.Load(p.Checkout)
	if err != nil {
		return survey{}, err
	}
	files, err := p.Repo.Checkout(ctx)
	if err != nil {
		return survey{}, err
	}
	found := survey{
		Stack: stack(files.Paths()), Forge: forgeKind(ctx, p, cfg), Agents: provider.Installed(),
		Written: []string{}, Kept: []string{}, Next: "aes doctor",
	}
	plan := detect.Find(files, cfg)
	found.Setup = listCommands(plan.Setup)
	found.Checks = listCommands(plan.Checks)
	f, err := newSpecFramework(p, cfg)
	if err == nil { // aes doctor explains it
		found.Framework = f.Name
	}
	root, err := os.OpenRoot(p.Checkout) // so that no link leads out of the project
	if err != nil {
		return found, err
	}
	defer root.Close()
	existing := func(names ...string) string {
		for _, name := range names {
			if _, err := root.Lstat(name); err == nil {
				return name
			}
		}
		return ""
	}
	configs := []string{".aes/config.yaml", ".aes/config.yml"}
	configFile := existing(configs...)
	if configFile != "" && chosen != "" {
		return found, fmt.Errorf("%s exists, and aes init overwrites nothing: set agents.default.provider there, or leave out --provider", configFile)
	}
	if configFile == "" && chosen == "" && cfg.Agent("default").Provider == "" {
		chosen, err = a.askProvider(ctx, found.Agents)
		if err != nil {
			return found, err
		}
	}
	settings := starterConfig(chosen, found, plan)
	if _, err := config.Parse(configs[0], []byte(settings)); err != nil {
		return found, fmt.Errorf("--provider %s needs more settings: run aes init without it, then edit the config (%w)", chosen, err)
	}
	schema, err := config.Schema()
	if err != nil {
		return found, err
	}
	for _, file := range []struct {
		names   []string // the first is written, unless any exists
		content string
	}{
		{configs, settings},
		{[]string{".aes/config.schema.json"}, string(schema)},
		{[]string{".aes/policy.yaml"}, starterPolicy},
		{[]string{".aes/criteria.md", ".kiro/steering/criteria.md"}, starterCriteria(files)},
	} {
		name := existing(file.names...)
		if name != "" {
			found.Kept = append(found.Kept, name)
			continue
		}
		if err := createFile(root, file.names[0], file.content); err != nil {
			return found, fmt.Errorf("cannot write %s: %w; .aes must be a folder of this project that you may write", file.names[0], err)
		}
		found.Written = append(found.Written, file.names[0])
	}
	return found, nil
}

func listCommands(steps []config.Check) []string {
	lines := []string{}
	for _, step := range steps {
		lines = append(lines, step.Line())
	}
	return lines
}

func createFile(root *os.Root, name, content string) error {
	if err := root.Mkdir(filepath.Dir(name), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(name) // half a file would be kept next time
	}
	return err
}

// askProvider lets a person in a terminal choose among several agents.
func (a setupCommands) askProvider(ctx context.Context, agents []string) (string, error) {
	terminal := func(stream any) bool {
		file, ok := stream.(*os.File)
		return ok && term.IsTerminal(file.Fd())
	}
	if len(agents) < 2 || a.json || !terminal(a.Stdin) || !terminal(a.Stderr) {
		return "", nil
	}
	lines := bufio.NewScanner(a.Stdin)
	answered := make(chan bool, 1)
	for {
		fmt.Fprintf(a.Stderr, "Which agent should aes use: %s? [%s] ", strings.Join(agents, ", "), agents[0])
		go func() { answered <- lines.Scan() }()
		select {
		case <-ctx.Done():
			return "", errors.New("interrupted, and nothing was written")
		case more := <-answered:
			answer := cmp.Or(strings.ToLower(strings.TrimSpace(lines.Text())), agents[0])
			if !more || slices.Contains(agents, answer) {
				return answer, lines.Err()
			}
		}
	}
}

// stack names the languages of some files, the most used first.
func stack(paths []string) []string {
	counts := map[string]int{}
	for _, name := range paths {
		counts[symbol.Language(name)]++
	}
	delete(counts, "")
	return append([]string{}, slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})...)
}

// newSpecFramework returns the framework that a new spec would follow.
func newSpecFramework(p *project.Project, cfg *config.Config) (framework.Framework, error) {
	return framework.Search{List: framework.ListFS(os.DirFS(p.Checkout)), Chosen: cfg.Framework}.Find("<spec>")
}

func writeSurvey(w io.Writer, s survey) {
	for _, row := range [][3]string{
		{"Stack", strings.Join(s.Stack, ", "), "not recognised"},
		{"Set-up", strings.Join(s.Setup, "; "), "none found"},
		{"Checks", strings.Join(s.Checks, "; "), "none found: add yours to .aes/config.yaml"},
		{"Framework", s.Framework, "unclear: set `framework` in .aes/config.yaml"},
		{"Forge", s.Forge, "none: a run ends with a branch"},
		{"Agents", strings.Join(s.Agents, ", "), "no agent CLI is on the PATH"},
	} {
		fmt.Fprintf(w, "%-10s %s\n", row[0], text.Line(cmp.Or(row[1], row[2]), 0))
	}
	fmt.Fprintln(w)
	for _, name := range s.Written {
		fmt.Fprintln(w, "Wrote", name)
	}
	for _, name := range s.Kept {
		fmt.Fprintln(w, "Kept ", name)
	}
	fmt.Fprintln(w, "\nNext:", s.Next)
}
