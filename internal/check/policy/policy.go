// Package policy decides what an agent may do unasked. Each entry of a policy
// has words for agents and, where code can decide, a matcher for the diff.
package policy

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/paths"
	"aes/internal/text"
)

// File is where a project keeps its policy.
const File = ".aes/policy.yaml"

//go:embed default.yaml
var defaults []byte

// ownFiles names the entry for the files that steer aes and its agents.
const ownFiles = "aes-files"

// locked names the entries that hold whatever a project's file says.
var locked = []string{"secrets", ownFiles}

// Policy is the default policy with a project's own over it. It is also the file's schema.
type Policy struct {
	Purpose    string     `yaml:"purpose"`
	Proceed    []entry    `yaml:"proceed"`
	Approve    []entry    `yaml:"approve"`
	Stop       []entry    `yaml:"stop"`
	Escalation escalation `yaml:"escalation"`
}

type escalation struct {
	Words  string `yaml:"words"`
	Format string `yaml:"format"`
}

// entry is one rule. Paths and Added narrow the diff, and Builtin judges what is left.
type entry struct {
	Name        string   `yaml:"name"`
	Words       string   `yaml:"words"`
	Reason      string   `yaml:"reason"`
	Alternative string   `yaml:"alternative"`
	Paths       []string `yaml:"paths"`
	Added       string   `yaml:"added"`
	Builtin     string   `yaml:"builtin"`
	Files       int      `yaml:"files"`
	Lines       int      `yaml:"lines"`
	Megabytes   int      `yaml:"megabytes"`
	Fix         string   `yaml:"fix" oneof:"true false"` // "" keeps the default's
	Exempts     []string `yaml:"exempts"`
	Off         bool     `yaml:"off"`
	Commands    []string `yaml:"commands"`
	Only        bool     `yaml:"only"`
	Closed      []string `yaml:"closed"`
	ReadOnly    []string `yaml:"read_only"`
}

// Load returns the default policy with the project's file, if there is one, over it.
func Load(read func(name string) ([]byte, error)) (*Policy, error) {
	p, err := builtIn()
	if err != nil {
		return nil, err
	}
	data, err := read(File)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", File, err)
	}
	var own Policy
	if err := config.Decode(File, data, &own); err != nil {
		return nil, err
	}
	if err := p.merge(&own); err != nil {
		return nil, fmt.Errorf("%s: %w", File, err)
	}
	return p, nil
}

func builtIn() (*Policy, error) {
	p := &Policy{}
	return p, config.Decode("default.yaml", defaults, p)
}

func (p *Policy) parts() []*[]entry { return []*[]entry{&p.Proceed, &p.Approve, &p.Stop} }

func (p *Policy) merge(own *Policy) error {
	p.Purpose = cmp.Or(own.Purpose, p.Purpose)
	p.Escalation.Words = cmp.Or(own.Escalation.Words, p.Escalation.Words)
	p.Escalation.Format = cmp.Or(own.Escalation.Format, p.Escalation.Format)
	if !strings.Contains(p.Escalation.Format, "{change}") {
		return errors.New("escalation.format must hold {change}, or a request would not say what it asks for")
	}
	seen := map[string]bool{}
	for i, part := range own.parts() {
		for _, e := range *part {
			e.Name = text.Fold(e.Name)
			e.Builtin = text.Fold(e.Builtin)
			if seen[e.Name] {
				return fmt.Errorf("two entries are named %.60q; rename one", e.Name)
			}
			seen[e.Name] = true
			if err := p.put(p.parts()[i], e); err != nil {
				return fmt.Errorf("%.60q %w", e.Name, err)
			}
		}
	}
	for _, e := range p.Proceed {
		for _, name := range e.Exempts {
			if index(p.Approve, text.Fold(name)) < 0 {
				return fmt.Errorf("%.60q exempts from %.60q, which is not an entry under approve", e.Name, name)
			}
		}
	}
	return nil
}

// put adds e to a part. It takes the place of the entry of that name, in any part.
func (p *Policy) put(into *[]entry, e entry) error {
	if slices.Contains(locked, e.Name) && (e.Off || e.matches() || e.Paths != nil || into == &p.Proceed) {
		return errors.New("always holds; only its words can be changed")
	}
	at := len(*into)
	known := false
	for _, part := range p.parts() {
		i := index(*part, e.Name)
		if i >= 0 {
			e = e.withDefaultsFrom((*part)[i])
			known = true
			*part = slices.Delete(*part, i, i+1)
			if part == into {
				at = i
			}
		}
	}
	switch {
	case e.Off && !known:
		return errors.New("is switched off, but the default policy has no such entry; check the name")
	case e.Off:
		return nil
	case strings.TrimSpace(e.Words) == "":
		return errors.New(`has no words; add "words: ..." to tell agents what it means`)
	case into != &p.Proceed && len(e.Exempts) > 0:
		return errors.New(`has "exempts", which belongs under proceed`)
	case into == &p.Proceed && e.Builtin != "":
		return errors.New(`has a built-in matcher, which cannot stand under proceed; use "paths" with "exempts", or "off: true"`)
	case into == &p.Proceed && e.matches() != (len(e.Exempts) > 0):
		return errors.New(`needs both a matcher ("paths" or "added") and "exempts", or neither`)
	case e.Only && (into != &p.Proceed || len(e.Commands) == 0):
		return errors.New(`has "only", which belongs under proceed, beside the "commands" that it allows`)
	case into == &p.Proceed && len(e.Closed)+len(e.ReadOnly) > 0:
		return errors.New(`has "closed" or "read_only", which belong under approve or stop`)
	case e.Builtin == "large-files" && e.Megabytes == 0:
		return errors.New(`needs a threshold; add "megabytes"`)
	case (e.Builtin == "mass-deletion" || e.Builtin == "oversized-change") != (e.Files+e.Lines > 0):
		return errors.New(`needs both a threshold ("files" or "lines") and the built-in mass-deletion or oversized-change, or neither`)
	}
	*into = slices.Insert(*into, at, e)
	return nil
}

// withDefaultsFrom fills e's empty fields from the entry that it replaces, so that rewording an entry
// keeps its matcher.
func (e entry) withDefaultsFrom(old entry) entry {
	e.Words = cmp.Or(e.Words, old.Words)
	e.Reason = cmp.Or(e.Reason, old.Reason)
	e.Alternative = cmp.Or(e.Alternative, old.Alternative)
	e.Added = cmp.Or(e.Added, old.Added)
	e.Builtin = cmp.Or(e.Builtin, old.Builtin)
	e.Fix = cmp.Or(e.Fix, old.Fix)
	e.Files = cmp.Or(e.Files, old.Files)
	e.Lines = cmp.Or(e.Lines, old.Lines)
	e.Megabytes = cmp.Or(e.Megabytes, old.Megabytes)
	if e.Paths == nil {
		e.Paths = old.Paths
	}
	return e
}

// Validate checks what can be judged from one entry alone, so that the error has its line.
func (e entry) Validate() error {
	if text.Fold(e.Name) == "" {
		return errors.New(`an entry has no name; add "name: ..."`)
	}
	for _, glob := range e.Paths {
		if strings.TrimSpace(glob) == "" || !paths.ValidGlob(glob) || strings.Contains("/"+glob, "/../") {
			return fmt.Errorf("%.60q is not a valid glob of paths in the repository", glob)
		}
	}
	if err := e.validatePermits(); err != nil {
		return err
	}
	if _, err := regexp.Compile(e.Added); err != nil {
		return fmt.Errorf("added: %.200q; write a Go regular expression", err.Error())
	}
	if _, ok := matchers()[text.Fold(e.Builtin)]; !ok {
		return fmt.Errorf("no built-in matcher is named %.60q (valid: %s)", e.Builtin, strings.Join(slices.Sorted(maps.Keys(matchers()))[1:], ", "))
	}
	for _, name := range e.Exempts {
		if slices.Contains(locked, text.Fold(name)) {
			return fmt.Errorf(`nothing is exempt from %s; remove it from "exempts"`, text.Fold(name))
		}
	}
	return nil
}

func (e entry) matches() bool { return len(e.Paths) > 0 || e.Added != "" || e.Builtin != "" }

func index(part []entry, name string) int {
	return slices.IndexFunc(part, func(e entry) bool { return e.Name == name })
}

// Summary returns the five parts as short Markdown, for authors and reviewers.
func (p *Policy) Summary() string {
	var b strings.Builder
	fmt.Fprintf(&b, "**Purpose.** %s\n", text.Line(p.Purpose, 0))
	for i, title := range []string{"The agent may proceed", "A person must approve", "Stop and report"} {
		part := *p.parts()[i]
		if len(part) > 0 {
			fmt.Fprintf(&b, "\n**%s:**\n\n", title)
			for _, e := range part {
				fmt.Fprintf(&b, "- %s%s\n", text.Line(e.Words, 0), e.threshold()+e.permitWords())
			}
		}
	}
	fmt.Fprintf(&b, "\n**How to escalate.** %s\n", text.Line(p.Escalation.Words, 0))
	return b.String()
}

func (e entry) threshold() string {
	var limits []string
	for i, n := range []int{e.Files, e.Lines, e.Megabytes} {
		if n > 0 {
			limits = append(limits, fmt.Sprint(n, " ", []string{"files", "lines", "MB"}[i]))
		}
	}
	if len(limits) == 0 {
		return ""
	}
	return " (Over " + strings.Join(limits, " or ") + ".)"
}
