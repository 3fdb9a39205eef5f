package commit

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/unit"
	"aes/internal/text"
)

const taskTrailer = "Aes-Task: "

var typedSubject = regexp.MustCompile(`^(feat|fix|docs|chore|refactor|test|build|ci|perf|style|revert)(\([^)]*\))?!?: `)

// TypeOf returns a unit's type in a conventional commit.
func TypeOf(u *unit.Unit) string {
	if u.Author.Proof {
		return "fix"
	}
	return "feat"
}

// Subject words a commit's first line, with a type in front if that is the project's habit.
func (c *Committer) Subject(ctx context.Context, kind, title string) string {
	if c.conventional == nil {
		recent, _ := c.Repo.History().Log(ctx, c.History.BaseCommit, 20) // without a history there is no habit
		typed := slices.DeleteFunc(slices.Clone(recent), func(c git.Commit) bool { return !typedSubject.MatchString(c.Message) })
		c.conventional = new(2*len(typed) > len(recent))
	}
	words := []rune(strings.TrimRight(text.Line(strings.ReplaceAll(title, "**", ""), 0), ".。:"))
	if len(words) == 0 {
		words = []rune(c.Specs.Phrases(c.Specs.Latest()).Say("Work on %s", c.Name))
	}
	if !*c.conventional {
		return text.Line(string(words), 72)
	}
	if len(words) > 1 && unicode.IsLower(words[1]) {
		words[0] = unicode.ToLower(words[0])
	}
	return text.Line(kind+": "+string(words), 72)
}

func (c *Committer) message(content event.Content) string {
	lines := []string{content.Title, "", c.Trailer()}
	for _, task := range content.Tasks {
		lines = append(lines, taskTrailer+task)
	}
	return strings.Join(lines, "\n") + "\n"
}
