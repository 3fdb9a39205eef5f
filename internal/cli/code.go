package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/index"
	"aes/internal/index/symbol"
	"aes/internal/project"
	"aes/internal/text"
)

// codeQuery answers a subcommand of `aes code` from the working tree's view.
type codeQuery func(ctx context.Context, p *project.Project, v *index.View, args []string) error

func (a codeCommands) codeCommand() *cobra.Command {
	code := &cobra.Command{
		Use:   "code",
		Short: "Ask about the code: definitions, uses, imports, impact, search and a map",
		Long: `Ask about the working tree as it is, without the files that git ignores.
The first question builds an index. Later ones parse only what changed.`,
		Example: "  aes code search cancel a booking\n  aes code refs Cancel\n  aes code impact server/booking.py --json",
	}
	add := func(use, example, short string, args cobra.PositionalArgs, query codeQuery) *cobra.Command {
		cmd := a.reports(&cobra.Command{Use: use, Short: short, Example: "  aes code " + example, Args: args, RunE: a.onCode(query)})
		code.AddCommand(cmd)
		return cmd
	}
	add("symbol NAME", "symbol Booking.Cancel", "Show where a name, or Type.Name, is defined", cmdline.Takes(1, 1), a.codeSymbol)
	add("refs NAME", "refs Cancel", "Show the lines that use a name", cmdline.Takes(1, 1), a.codeRefs)
	add("deps PATH", "deps server/booking.py", "Show what a file imports, and what imports it", cmdline.Takes(1, 1), a.codeDeps)
	add("impact PATH|NAME...", "impact server/booking.py", "Show the callers and tests of files or symbols", cmdline.Takes(1, math.MaxInt), a.codeImpact)

	var limit, tokens int
	a.trusts(add("search QUERY...", "search cancel a booking", "Find the code that a few words, or a whole task, are about", cmdline.Takes(1, math.MaxInt),
		func(ctx context.Context, p *project.Project, v *index.View, args []string) error {
			v.Embedder = a.embedder(ctx, p)
			return a.codeSearch(ctx, v, strings.Join(args, " "), limit)
		})).Flags().IntVar(&limit, "limit", 10, "the most results to show")
	add("map [FOLDER]", "map server", "Outline a folder by its most used symbols", cmdline.Takes(0, 1),
		func(_ context.Context, p *project.Project, v *index.View, args []string) error {
			return a.codeMap(v, fromTop(p, append(args, ".")[0]), tokens)
		}).Flags().IntVar(&tokens, "tokens", 2000, "about how long the map may be")
	return code
}

func (a codeCommands) onCode(query codeQuery) func(*cobra.Command, []string) error {
	return inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
		lacks := symbol.Lacks()
		if len(lacks) > 0 {
			a.warn("this aes was built without cgo, so it has only text search for " + strings.Join(lacks, ", "))
		}
		debug.SetGCPercent(-1) // a query ends before a collection would pay, and a first build has the limit
		debug.SetMemoryLimit(300 << 20)
		index, err := index.Open(p)
		if err != nil {
			return err
		}
		defer index.Close()
		v, err := index.Checkout(ctx, nil)
		if err != nil {
			return err
		}
		return query(ctx, p, v, args)
	})
}

type codeResults[T any] struct {
	Results []T `json:"results"`
}

// showResults prints a line for each result, or the words for none.
func showResults[T any](a *App, results []T, none string, line func(T) (path string, n int, rest string)) error {
	return show(a, codeResults[T]{append([]T{}, results...)}, func(w io.Writer, _ codeResults[T]) {
		for _, r := range results {
			path, n, rest := line(r)
			fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("%s:%d  %s", text.Line(path, 0), n, text.Line(rest, 0))))
		}
		if len(results) == 0 {
			fmt.Fprintln(w, none)
		}
	})
}

func (a codeCommands) codeSymbol(_ context.Context, _ *project.Project, v *index.View, args []string) error {
	return showResults(a.App, v.Symbol(args[0]), "Nothing defines that name. `aes code search` finds parts of names.",
		func(d index.Definition) (string, int, string) { return d.Path, d.Line, d.Signature })
}

func (a codeCommands) codeRefs(_ context.Context, _ *project.Project, v *index.View, args []string) error {
	refs, err := v.Refs(args[0])
	if err != nil {
		return err
	}
	return showResults(a.App, refs, "Nothing uses that name.",
		func(r index.Reference) (string, int, string) { return r.Path, r.Line, r.Text })
}

func (a codeCommands) codeDeps(_ context.Context, p *project.Project, v *index.View, args []string) error {
	deps, err := v.Deps(fromTop(p, args[0]))
	if err != nil {
		return err
	}
	return show(a.App, deps, func(w io.Writer, deps index.Dependencies) {
		section := func(title string, names []string) {
			fmt.Fprintf(w, "%s (%d)\n", title, len(names))
			for _, name := range names {
				fmt.Fprintln(w, " ", text.Line(name, 0))
			}
		}
		section("Imports", deps.Imports)
		section("Imports from outside", deps.External)
		section("Imported by", deps.ImportedBy)
	})
}

func (a codeCommands) codeImpact(_ context.Context, p *project.Project, v *index.View, args []string) error {
	for i, arg := range args {
		name := fromTop(p, arg)
		if v.Has(name) {
			args[i] = name
		} else if len(v.Symbol(arg)) == 0 {
			return fmt.Errorf("%q is neither an indexed file nor a symbol: `aes code search` finds both", arg)
		}
	}
	affected, err := v.Impact(args...)
	if err != nil {
		return err
	}
	return showResults(a.App, affected, "Nothing else uses that.", func(f index.Affected) (string, int, string) {
		why := "imports it"
		if len(f.Uses) > 0 {
			why = "uses " + strings.Join(f.Uses, ", ")
		}
		if f.Test {
			why += " (test)"
		}
		return f.Path, f.Line, why
	})
}

// embedder returns the configured embeddings endpoint, if the user trusts it. A search can do without.
func (a codeCommands) embedder(ctx context.Context, p *project.Project) *index.Embedder {
	cfg, err := p.Config()
	if err == nil && cfg.Embeddings.BaseURL != "" {
		err = a.checkTrust(ctx, p, cfg.TrustedSettings(false), "")
	}
	if err != nil {
		a.warn("searching without embeddings: " + err.Error())
		return nil
	}
	return index.NewEmbedder(p, cfg.Embeddings, a.warn)
}

func (a codeCommands) codeSearch(ctx context.Context, v *index.View, query string, limit int) error {
	if limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	hits, err := v.Search(ctx, query, limit)
	if err != nil {
		return err
	}
	return showResults(a.App, hits, "Nothing matches. Try other words.",
		func(h index.Hit) (string, int, string) { return h.Path, h.Line, h.Symbol })
}

func (a codeCommands) codeMap(v *index.View, dir string, tokens int) error {
	if tokens < 1 {
		return errors.New("--tokens must be at least 1")
	}
	overview := v.Map(dir, tokens)
	if len(overview.Files)+overview.LeftOut == 0 && dir != "." {
		return fmt.Errorf("%s has no indexed file: name a folder of the repository that git does not ignore", dir)
	}
	return show(a.App, overview, func(w io.Writer, overview index.Overview) {
		for _, f := range overview.Files {
			fmt.Fprintln(w, text.Line(f.Path, 0))
			for _, s := range f.Symbols {
				fmt.Fprintf(w, "  %d  %s\n", s.Line, text.Line(s.Signature, 0))
			}
		}
		if overview.LeftOut > 0 {
			fmt.Fprintf(w, "%s left out: name a folder, or raise --tokens.\n", text.Count(overview.LeftOut, "file"))
		}
	})
}
