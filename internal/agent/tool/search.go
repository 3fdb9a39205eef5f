package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/agent/permit"
	"aes/internal/secret"
)

const (
	maxListed  = 1000
	maxMatches = 200
)

// An ignore is one line of a .gitignore file.
type ignore struct {
	dir, glob      string
	negate, folder bool
}

// ignores returns the rules of one folder's .gitignore.
func (r *Registry) ignores(dir string) (rules []ignore) {
	data, _ := r.load(path.Join(dir, ".gitignore")) // most folders have none
	content, _ := readable(data)
	for line := range strings.Lines(content) {
		if line = strings.TrimRight(line, " \n"); line == "" || line[0] == '#' {
			continue
		}
		rule := ignore{dir: strings.TrimPrefix(dir+"/", "./")}
		line, rule.negate = strings.CutPrefix(line, "!")
		if line, rule.folder = strings.CutSuffix(line, "/"); !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // what is in the folder, and not the folder
		}
		rule.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
	}
	return rules
}

func ignored(rules []ignore, name string, folder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (folder || !rule.folder) && doublestar.MatchUnvalidated(rule.glob, strings.TrimPrefix(name, rule.dir)) {
			return !rule.negate
		}
	}
	return false
}

// walk visits the files at or below start that match glob and are neither closed
// nor ignored, until visit returns false. It follows no link that it meets.
func (r *Registry) walk(ctx context.Context, start, glob string, visit func(name string, kind fs.FileMode) bool) error {
	if !doublestar.ValidatePattern(glob) {
		return invalid("%.100q is not a valid glob. Write one like *.go or src/**/*.ts", glob)
	}
	start, err := r.resolve(start, false)
	if err != nil {
		return err
	}
	info, err := r.root.Stat(start)
	if err != nil {
		return fmt.Errorf("%w. List the folder above it", err)
	} else if !info.IsDir() {
		visit(start, info.Mode().Type())
		return nil
	}
	var above []ignore
	for dir := start; dir != "."; {
		dir = path.Dir(dir)
		above = append(r.ignores(dir), above...)
	}
	var descend func(dir string, rules []ignore) error
	descend = func(dir string, rules []ignore) error {
		rules = slices.Concat(rules, r.ignores(dir))
		entries, err := fs.ReadDir(r.root.FS(), dir)
		if err != nil && dir == start {
			return err
		}
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case ctx.Err() != nil:
				return ctx.Err()
			case ignored(rules, name, entry.IsDir()) || r.env.Permits.Name(name, false) != nil:
			case entry.IsDir():
				if err := descend(name, rules); err != nil {
					return err
				}
			case glob != "" && !permit.Match(glob, name) && !permit.Match(glob, strings.TrimPrefix(name, start+"/")):
			case !visit(name, entry.Type()):
				return fs.SkipAll
			}
		}
		return nil
	}
	if err := descend(start, above); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

type listInput struct {
	Path string `json:"path,omitempty" jsonschema:"a folder; by default the whole workspace"`
	Glob string `json:"glob,omitempty" jsonschema:"only files that match, such as *.go"`
}

func (r *Registry) list(ctx context.Context, in listInput) (string, error) {
	var out strings.Builder
	var folders []string // where the files that did not fit are
	shown, cut := 0, 0
	err := r.walk(ctx, in.Path, in.Glob, func(name string, _ fs.FileMode) bool {
		if shown < maxListed && out.Len() < maxOutput {
			shown++
			out.WriteString(name + "\n")
			return true
		}
		cut++
		top, _, _ := strings.Cut(strings.TrimPrefix(name, path.Clean(in.Path)+"/"), "/")
		if len(folders) < 100 && !slices.Contains(folders, top) {
			folders = append(folders, top)
		}
		return true
	})
	if cut > 0 {
		fmt.Fprintf(&out, "[%d more files were cut, among them: %s. Give a path or a glob to see them.]", cut, strings.Join(folders, ", "))
	} else if shown == 0 && err == nil {
		return "No files. Ignored and closed files are left out.", nil
	}
	return out.String(), err
}

type searchInput struct {
	Pattern string `json:"pattern" jsonschema:"a Go regular expression; (?i) ignores case"`
	Path    string `json:"path,omitempty" jsonschema:"a file or a folder; by default the whole workspace"`
	Glob    string `json:"glob,omitempty" jsonschema:"only files that match, such as *.go"`
}

func (r *Registry) search(ctx context.Context, in searchInput) (string, error) {
	pattern, err := regexp.Compile("(?m)" + in.Pattern)
	if err != nil {
		return "", invalid("%v. Put a backslash before punctuation that you mean literally", err)
	}
	var out strings.Builder
	matches, unread := 0, 0
	err = r.walk(ctx, in.Path, in.Glob, func(name string, kind fs.FileMode) bool {
		if !kind.IsRegular() {
			return true
		}
		data, err := r.load(name)
		if err != nil {
			unread++
		}
		content, ok := readable(data)
		if !ok || !pattern.MatchString(content) {
			return true
		}
		n := 0
		// Matching the redacted text keeps a pattern from spelling a secret out.
		for line := range strings.Lines(secret.Redact(content)) {
			n++
			if line = strings.TrimSuffix(line, "\n"); !pattern.MatchString(line) {
				continue
			}
			if matches++; matches > maxMatches || out.Len() > maxOutput {
				fmt.Fprintf(&out, "[Further matches were cut, from %s:%d on. Narrow the pattern, the path or the glob.]\n", name, n)
				return false
			}
			fmt.Fprintf(&out, "%s:%d:%s\n", name, n, shorten(line, 300))
		}
		return true
	})
	if matches == 0 && err == nil {
		out.WriteString("No matches. Ignored, closed and binary files are left out.\n")
	}
	if unread > 0 {
		fmt.Fprintf(&out, "[Files not searched, being unreadable or over %d MB: %d.]\n", maxFile>>20, unread)
	}
	return out.String(), err
}
