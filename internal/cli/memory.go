package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/project/rules"
	"aes/internal/secret"
	"aes/internal/text"
)

// memoryAction is a subcommand of `aes memory`, given the checkout's memory.
type memoryAction func(ctx context.Context, p *project.Project, m *memory.Memory, args []string) error

type lessonList[T any] struct {
	Lessons []T `json:"lessons"`
}

type pruning struct {
	Lessons []memory.Stat `json:"lessons"`
	Removed bool          `json:"removed"`
}

func (a memoryCommands) memoryCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "memory",
		Short: "Read and tend what aes has learned, here and across your projects",
		Long: `Read and tend the lessons in this checkout's files, and those in your own folder.
A run's lessons arrive here when its branch is merged. Nothing is committed.`,
		Example: `  aes memory search double booking
  aes memory add --path 'server/**' "Store times in UTC."
  aes memory promote L-3fa91c`,
	}
	add := func(use, example, short string, args cobra.PositionalArgs, action memoryAction) *cobra.Command {
		cmd := a.reports(&cobra.Command{Use: use, Short: short, Example: "  aes memory " + example, Args: args, RunE: a.onMemory(action)})
		root.AddCommand(cmd)
		return cmd
	}
	add("list", "list", "Show every lesson, decision and failure record", cmdline.Takes(0, 0),
		func(_ context.Context, _ *project.Project, m *memory.Memory, _ []string) error {
			return a.showEntries(m.List(), "Nothing is remembered yet. Runs add lessons, and so does `aes memory add`.")
		})
	var limit int
	add("search QUERY...", "search double booking", "Find what memory holds about some words, or under an id", cmdline.Takes(1, math.MaxInt),
		func(_ context.Context, _ *project.Project, m *memory.Memory, args []string) error {
			if limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			return a.showEntries(m.Search(strings.Join(args, " "), limit), "Nothing matches. Try other words, or `aes memory list`.")
		}).Flags().IntVar(&limit, "limit", 10, "the most results to show")

	var user bool
	lesson := memory.Lesson{Origin: memory.ByPerson}
	flags := add("add TEXT", `add "Store times in UTC"`, "Add a lesson of your own", cmdline.Takes(1, 1),
		func(_ context.Context, p *project.Project, m *memory.Memory, args []string) error {
			lesson.Text = args[0]
			return a.addLesson(p, m, lesson, user)
		}).Flags()
	flags.StringVar(&lesson.File, "file", "coding_rules.md", "one of "+strings.Join(rules.LessonFiles(), ", "))
	flags.StringVar(&lesson.Title, "title", "", "its name; the start of the text by default")
	flags.StringArrayVar(&lesson.Paths, "path", nil, "apply it only to this `glob`; may be repeated")
	flags.BoolVar(&user, "user", false, "keep it in your own knowledge, for all your projects")

	add("promote ID", "promote ID", "Copy a lesson to your own knowledge, for all your projects", cmdline.Takes(1, 1), a.onLesson("Copied to", (*memory.Memory).Promote))
	add("forget ID", "forget ID", "Remove a lesson or a record", cmdline.Takes(1, 1), a.onLesson("Removed from", (*memory.Memory).Forget))
	add("stats", "stats", "Show each lesson's origin and use, and name dead and conflicting rules", cmdline.Takes(0, 0), a.memoryStats)
	var apply bool
	add("prune", "prune --apply", "Propose the removal of dead and conflicting rules", cmdline.Takes(0, 0),
		func(ctx context.Context, p *project.Project, m *memory.Memory, _ []string) error {
			return a.prune(ctx, p, m, apply)
		}).Flags().BoolVar(&apply, "apply", false, "remove them")
	return root
}

func (a memoryCommands) onMemory(action memoryAction) func(*cobra.Command, []string) error {
	return inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
		m, err := memory.Load(p.ReadFile)
		if err != nil {
			return err
		}
		for _, warning := range m.Warnings() {
			a.warn(warning)
		}
		return action(ctx, p, m, args)
	})
}

// onLesson makes a change to the lesson whose id is the argument.
func (a memoryCommands) onLesson(done string, change func(*memory.Memory, string) (memory.Entry, error)) memoryAction {
	return func(_ context.Context, p *project.Project, m *memory.Memory, args []string) error {
		id, err := lessonID(m, args[0])
		if err != nil {
			return err
		}
		entry, err := change(m, id)
		if err != nil {
			return err
		}
		if err := m.Save(p.Checkout); err != nil {
			return err
		}
		return a.showChanged(done, entry)
	}
}

// lessonID returns the id that a person typed, or an error that names the nearest.
func lessonID(m *memory.Memory, typed string) (string, error) {
	id := "L-" + strings.TrimPrefix(strings.ToLower(text.Line(typed, 40)), "l-")
	entries := slices.DeleteFunc(m.List(), func(e memory.Entry) bool { return e.ID == "" })
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	switch {
	case slices.Contains(ids, id):
		return id, nil
	case len(ids) == 0:
		return "", fmt.Errorf("no lesson has the id %.40q: none here has an id yet, and sections without one are edited by hand", typed)
	}
	near := entries[slices.Index(ids, text.Nearest(id, ids))]
	return "", fmt.Errorf("no lesson has the id %.40q: the nearest is %s, and `aes memory list` shows them all", typed, entryName(near))
}

func (a memoryCommands) addLesson(p *project.Project, m *memory.Memory, lesson memory.Lesson, user bool) error {
	if user {
		entry, err := m.AddKnowledge(lesson)
		if err != nil {
			return err
		}
		return a.showChanged("Added to", entry)
	}
	kept, err := m.Add(lesson)
	if err != nil {
		return err
	}
	if err := m.Save(p.Checkout); err != nil {
		return err
	}
	return a.showChanged("Added to", memory.Entry{Lesson: kept, Source: rules.LessonDir + "/" + kept.File})
}

func (a memoryCommands) memoryStats(ctx context.Context, p *project.Project, m *memory.Memory, _ []string) error {
	files, err := checkoutPaths(ctx, p)
	if err != nil {
		return err
	}
	return show(a.App, lessonList[memory.Stat]{m.Stats(p, files)}, func(w io.Writer, list lessonList[memory.Stat]) {
		for _, s := range list.Lessons {
			fmt.Fprintf(w, "%s\n  sent %d, cited %d; %s\n", entryName(s.Entry), s.Sent, s.Cited, text.Line(s.Origin, 0))
			if s.Dead != "" {
				fmt.Fprintln(w, "  dead:", s.Dead)
			}
			for _, other := range s.Conflicts {
				fmt.Fprintln(w, "  conflicts with", text.Line(other, 0))
			}
		}
		if len(list.Lessons) == 0 {
			fmt.Fprintln(w, "There are no lessons to count yet.")
		}
	})
}

func (a memoryCommands) prune(ctx context.Context, p *project.Project, m *memory.Memory, apply bool) error {
	files, err := checkoutPaths(ctx, p)
	if err != nil {
		return err
	}
	result := pruning{m.Prunable(p, files), apply}
	if apply {
		for _, s := range result.Lessons {
			if _, err := m.Forget(s.ID); err != nil {
				return err
			}
		}
		if err := m.Save(p.Checkout); err != nil {
			return err
		}
	}
	return show(a.App, result, func(w io.Writer, result pruning) {
		for _, s := range result.Lessons {
			fmt.Fprintf(w, "%s\n  %s\n", entryName(s.Entry), text.Line(s.Prune, 0))
		}
		n := len(result.Lessons)
		switch {
		case n == 0:
			fmt.Fprintln(w, "Nothing to prune.")
		case apply:
			fmt.Fprintf(w, "Removed %s.\n", text.Count(n, "lesson"))
		default:
			fmt.Fprintf(w, "Nothing was changed. `aes memory prune --apply` removes %s.\n", text.Count(n, "lesson"))
		}
	})
}

// checkoutPaths lists the files of the user's checkout, also from inside a run's worktree.
func checkoutPaths(ctx context.Context, p *project.Project) ([]string, error) {
	if err := p.Home(ctx); err != nil {
		return nil, err
	}
	files, err := p.Repo.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	return files.Paths(), nil
}

func entryName(e memory.Entry) string { return text.Line(e.Section("").Name, 0) }

func (a memoryCommands) showChanged(done string, entry memory.Entry) error {
	return show(a.App, entry, func(w io.Writer, e memory.Entry) {
		fmt.Fprintf(w, "%s %s: %s\n", done, text.Line(e.Source, 0), entryName(e))
	})
}

func (a memoryCommands) showEntries(entries []memory.Entry, none string) error {
	for i := range entries {
		entries[i].Text = secret.Redact(entries[i].Text)
	}
	return show(a.App, lessonList[memory.Entry]{entries}, func(w io.Writer, _ lessonList[memory.Entry]) {
		for _, e := range entries {
			where := strings.Join(append([]string{e.Source}, e.Paths...), ", ")
			if e.Advice {
				where += "; advice"
			}
			fmt.Fprintf(w, "%s (%s)\n  %s\n", entryName(e), text.Line(where, 0), text.Line(e.Text, 300))
		}
		if len(entries) == 0 {
			fmt.Fprintln(w, none)
		}
	})
}
