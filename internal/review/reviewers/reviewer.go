package reviewers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"aes/internal/paths"
	"aes/internal/project/rules"
)

const (
	maxPasses    = 5
	maxReadFirst = 30 // files; one glob can name a whole source tree
)

// Reviewer is one member of a panel, with one concern.
type Reviewer struct {
	Name    string
	Concern string
	// OnCall is set for a specialist that reads a change only if the change or another reviewer calls for it.
	OnCall bool
	// Paths are globs of the changed files that it reads. None means all.
	Paths []string
	// Read are globs of the files that it reads first.
	Read []string
	// Hide are globs of files kept from it, besides the project's. A Kiro
	// agent's denials are not among them, so ask [Reviewer.Hides].
	Hide []string
	// Provider, if set, replaces that of the reviewer role.
	Provider string
	// Model, if set, replaces that of the reviewer role.
	Model string
	// Checks says that aes runs the project's checks for it.
	Checks bool
	// Passes is how many times it reads the change, from 1 to 5.
	Passes int

	denied []denial
}

// denial is a Kiro agent's rule against reading. Its exclusions lift no other denial.
type denial struct{ match, exclude paths.Set }

// Covers reports whether a changed file is among the reviewer's paths.
func (r Reviewer) Covers(path string) bool {
	return len(r.Paths) == 0 || paths.NewSet(r.Paths).Match(path)
}

// Hides reports whether a file must be kept from the reviewer.
func (r Reviewer) Hides(path string) bool {
	return paths.NewSet(r.Hide).Match(path) ||
		slices.ContainsFunc(r.denied, func(d denial) bool { return d.match.Match(path) && !d.exclude.Match(path) })
}

// ReadFirst returns those of a tree's paths that the reviewer reads first and
// may see: at most 30, in the order of its globs.
func (r Reviewer) ReadFirst(names []string) []string {
	var first []string
	wanted := paths.NewSet(r.Read)
	for _, glob := range r.Read {
		if strings.HasPrefix(glob, "!") {
			continue
		}
		turn := paths.NewSet([]string{glob})
		for _, p := range names {
			if turn.Match(p) && wanted.Match(p) && !r.Hides(p) && !slices.Contains(first, p) {
				first = append(first, p)
				if len(first) == maxReadFirst {
					return first
				}
			}
		}
	}
	return first
}

// parse reads a reviewer's file. One with front matter alone keeps the concern
// of the built-in that it replaces.
func parse(content, builtin string) (Reviewer, error) {
	head, body, err := split(content)
	if err != nil {
		return Reviewer{}, err
	}
	r := Reviewer{Concern: cmp.Or(body, builtin), Passes: 1}
	for _, key := range slices.Sorted(maps.Keys(head)) {
		if err := r.set(head, key); err != nil {
			return Reviewer{}, fmt.Errorf("%s: %w", key, err)
		}
	}
	if r.Concern == "" {
		return Reviewer{}, errors.New("it has no concern: write what this reviewer should look for")
	}
	return r, nil
}

// split refuses broken front matter, which read as prose would hide nothing.
func split(content string) (rules.FrontMatter, string, error) {
	head, body := rules.SplitFrontMatter(content)
	body = strings.TrimSpace(body)
	if head == nil && strings.HasPrefix(body, "---") {
		return nil, "", errors.New(`cannot read the front matter: write "key: value" lines between two lines of "---"`)
	}
	return head, body, nil
}

func (r *Reviewer) set(head rules.FrontMatter, key string) (err error) {
	value := head.Text(key)
	word := width.Fold.String(strings.ToLower(value))
	switch key {
	case "name", "description": // for people
	case "paths":
		r.Paths, err = validGlobs(head.List(key))
	case "read":
		r.Read, err = validGlobs(head.List(key))
	case "hide":
		r.Hide, err = validGlobs(head.List(key))
	case "agent":
		// A command here would let a reviewed repository run a program.
		r.Provider = word
		if !slices.Contains([]string{"claude", "codex", "command"}, word) {
			return fmt.Errorf("%q is not a provider: write claude, codex or command", value)
		}
	case "model":
		r.Model = value
		if strings.HasPrefix(value, "-") || len(strings.Fields(value)) != 1 {
			return fmt.Errorf("%q is not a model's name: write it as the provider does", value)
		}
	case "checks":
		r.Checks = word == "true" || word == "yes"
		if !r.Checks && word != "false" && word != "no" {
			return fmt.Errorf("write true or false, not %q", value)
		}
	case "passes":
		r.Passes, err = strconv.Atoi(word)
		if err != nil || r.Passes < 1 || r.Passes > maxPasses {
			return fmt.Errorf("write a number from 1 to %d, not %q", maxPasses, value)
		}
	default:
		return errors.New("unknown key: use paths, read, hide, agent, model, checks or passes")
	}
	return err
}

func validGlobs(globs []string) ([]string, error) {
	for _, glob := range globs {
		// A list that never closes would otherwise pass for a file's name.
		if !paths.ValidGlob(glob) || strings.Count(glob, "[") != strings.Count(glob, "]") {
			return nil, fmt.Errorf("the glob %q is malformed: close its braces and brackets", glob)
		}
	}
	return globs, nil
}
