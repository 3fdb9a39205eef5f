package config

import (
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/text"
)

// field is a place in a Config.
type field struct {
	key   string
	value reflect.Value
	oneOf []string
}

// fields returns the keys of a section.
func fields(section reflect.Value) []field {
	var list []field
	for f, value := range section.Fields() {
		key := f.Tag.Get("yaml")
		if key != "-" && key != "" {
			list = append(list, field{key: key, value: value, oneOf: strings.Fields(f.Tag.Get("oneof"))})
		}
	}
	return list
}

// set parses what was typed as the field's type. Files and variables share it, so they
// accept the same values.
func (f field) set(typed string) error {
	word := text.Fold(typed)
	want := func(what string) error { return fmt.Errorf("want %s, not %.60q", what, typed) }
	place := f.value.Addr()
	if f.value.Kind() == reflect.String { // also a named type
		place = place.Convert(reflect.TypeFor[*string]())
	}
	switch p := place.Interface().(type) {
	case *string:
		switch {
		case strings.ContainsRune(typed, 0):
			return want("text without a NUL character")
		case len(f.oneOf) == 0:
			*p = typed
		case slices.Contains(f.oneOf, word), word == "" && *p == "":
			*p = word
		default:
			return want("one of " + strings.Join(f.oneOf, ", "))
		}
	case *bool:
		*p = slices.Contains([]string{"true", "yes", "on", "1"}, word)
		if !*p && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			return want("true or false")
		}
	case *int:
		n, err := strconv.Atoi(word)
		if err != nil || n <= 0 {
			return want("a whole number above 0")
		}
		*p = n
	case *float64:
		n, err := strconv.ParseFloat(word, 64)
		if err != nil || n <= 0 || math.IsNaN(n) || math.IsInf(n, 0) {
			return want("a number above 0")
		}
		*p = n
	case *time.Duration:
		d, err := time.ParseDuration(strings.ReplaceAll(word, " ", ""))
		if err != nil || d <= 0 {
			return want("a time above 0 with a unit, such as 90s, 30m or 2h")
		}
		*p = d
	default:
		return fmt.Errorf("a value cannot be stored in %T", p)
	}
	return nil
}

// checkItem applies the rules of single keys that their types do not express.
// The key has no list index in it.
func checkItem(key, text string) error {
	switch key {
	case "packages":
		if strings.Contains(text, "**") || strings.Contains(text, "{") {
			return fmt.Errorf("want a folder, or one * for each level, as in apps/*, not %.60q", text)
		}
		fallthrough
	case "carry", "checks.paths", "checks.dir", "review.hide":
		clean := path.Clean(text)
		if !doublestar.ValidatePattern(text) {
			return fmt.Errorf("%.60q is not a valid glob", text)
		}
		if path.IsAbs(text) || filepath.IsAbs(text) || clean == ".." || strings.HasPrefix(clean, "../") {
			return fmt.Errorf("%.60q is outside the repository; write it relative to the root", text)
		}
		fallthrough
	case "skip", "workflow", "review.task", "review.branch", "sandbox.writable", "sandbox.readable", "sandbox.env":
		if strings.TrimSpace(text) == "" {
			return errors.New("must not be empty")
		}
	case "checks.name":
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("want one line of text, not %.60q", text)
		}
	}
	return nil
}

// validate checks what can be judged only once every source has been applied.
func (c *Config) validate() error {
	if err := c.validateAgents(); err != nil {
		return err
	}
	for _, name := range [][2]string{{"git.base", c.Git.Base}, {"git.remote", c.Git.Remote}} {
		if strings.HasPrefix(name[1], "-") || strings.ContainsFunc(name[1], func(r rune) bool { return r <= ' ' }) {
			return fmt.Errorf("%s: want a name with no space and no leading dash, not %.60q", name[0], name[1])
		}
	}
	if c.Git.Branch != "" && !isBranchTemplate(c.Git.Branch) {
		return fmt.Errorf("git.branch: want a branch's name with {spec} in it, and maybe {user}, not %.60q", c.Git.Branch)
	}
	if c.Git.CommitTemplate != "" && !isCommitTemplate(c.Git.CommitTemplate) {
		return fmt.Errorf("git.commit_template: want {subject} in the first line, and maybe {type}, {scope}, {ticket}, {spec} and {user}, not %.60q", c.Git.CommitTemplate)
	}
	if strings.TrimSpace(c.Backlog.Label) == "" || strings.Contains(c.Backlog.Label, ",") {
		return fmt.Errorf("backlog.label: want one label with no comma in it, not %.60q", c.Backlog.Label)
	}
	if c.Review.MinScore > 10 {
		return errors.New("review.min_score: want a score of at most 10")
	}
	if c.Forge.URL != "" && !isAddress(c.Forge.URL) {
		return errors.New("forge.url: want an address like https://git.example.com, with no user or password")
	}
	if c.Notify.Webhook != "" && !isAddress(c.Notify.Webhook) {
		return errors.New("notify.webhook: want an address like https://chat.example.com/hooks/abc, with no user or password")
	}
	return c.validateEmbeddings()
}

func (c *Config) validateEmbeddings() error {
	e := c.Embeddings
	switch {
	case e == Embeddings{}:
	case !isAddress(e.BaseURL):
		return errors.New("embeddings.base_url: want an address like http://localhost:11434/v1, with no user or password")
	case e.Model == "":
		return errors.New("embeddings.model: name the model that the endpoint serves")
	case e.KeyEnv != "" && !slices.Contains(c.Sandbox.Keys, e.KeyEnv):
		c.Sandbox.Keys = append(c.Sandbox.Keys, e.KeyEnv)
	}
	return nil
}

func isBranchTemplate(template string) bool {
	name := strings.NewReplacer("{spec}", "x", "{user}", "x").Replace(template)
	badPart := func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".") || strings.HasSuffix(part, ".lock") || strings.Contains(part, "..")
	}
	return strings.Contains(template, "{spec}") && name[0] != '-' && !slices.ContainsFunc(strings.Split(name, "/"), badPart) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune("{}~^:?*[\\\x7f", r) })
}

func isCommitTemplate(template string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(template), "\n")
	known := strings.NewReplacer("{subject}", "", "{type}", "", "{scope}", "", "{ticket}", "", "{spec}", "", "{user}", "")
	return strings.Count(first, "{subject}") == 1 && !strings.ContainsAny(known.Replace(template), "{}\x00")
}
