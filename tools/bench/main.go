// Command bench measures what aes itself costs, with a scripted agent, and
// prints the table of docs/performance.md. Run it at the repository's root.
//
//	go run ./tools/bench [-aes BINARY] [-keep] [CASE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"aes/internal/proc"
)

// sizes says how large each case is.
type sizes struct {
	starts                 int // of each program
	smallTasks, largeTasks int
	files                  int // in the large repository
	fewTasks, manyTasks    int
	events, lines          int
}

var full = sizes{starts: 50, smallTasks: 30, largeTasks: 10, files: 20_000, fewTasks: 10, manyTasks: 100, events: 100_000, lines: 50_000}

// row is one figure: what was measured, and the result.
type row struct{ what, result string }

type benchmark struct {
	name    string
	measure func(*lab, sizes) ([]row, error)
}

var benchmarks = []benchmark{
	{"start", startUp},
	{"small", func(l *lab, s sizes) ([]row, error) { return againstLoop(l, s.smallTasks, 0) }},
	{"large", func(l *lab, s sizes) ([]row, error) { return againstLoop(l, s.largeTasks, s.files) }},
	{"growth", growth},
	{"phases", phases},
	{"status", longJournal},
	{"review", largeReview},
}

func main() {
	binary := flag.String("aes", "", "the `binary` to measure (default: build ./cmd/aes)")
	keep := flag.Bool("keep", false, "keep each case's repository, to profile it")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./tools/bench [flags] [CASE...]\nThe cases are %s.\n", caseNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := bench(ctx, os.Stdout, *binary, *keep, flag.Args(), full)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func caseNames() string {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	return strings.Join(names, ", ")
}

// bench prints the figures of the named cases, or of all, as a Markdown table.
func bench(ctx context.Context, out io.Writer, binary string, keep bool, names []string, size sizes) error {
	for _, name := range names {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return strings.EqualFold(b.name, name) }) {
			return fmt.Errorf("there is no case %q: choose from %s", name, caseNames())
		}
	}
	root, err := os.MkdirTemp("", "aes-bench-")
	if err != nil {
		return err
	}
	if keep {
		fmt.Fprintln(os.Stderr, "bench: the files stay in", root)
	} else {
		defer func() { _ = os.RemoveAll(root) }()
	}
	if binary == "" {
		binary = filepath.Join(root, "aes")
		err = proc.Run(ctx, proc.Cmd{Argv: []string{"go", "build", "-buildvcs=false", "-o", binary, "aes/cmd/aes"}, Stderr: os.Stderr})
	} else {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return err
	}
	fmt.Fprint(out, "| Case | Measured | Result |\n| --- | --- | --- |\n")
	for _, b := range benchmarks {
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(b.name, name) }) {
			continue
		}
		rows, err := b.measure(&lab{ctx: ctx, binary: binary, root: filepath.Join(root, b.name)}, size)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		for _, r := range rows {
			fmt.Fprintf(out, "| `%s` | %s | %s |\n", b.name, r.what, r.result)
		}
	}
	return nil
}
