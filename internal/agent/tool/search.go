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

	"aes/internal/paths"
	"aes/internal/secret"
)

const (
	maxListed  = 1000
	maxMatches = 200
)

// ignored returns the files and folders that git ignores, a folder with a final
// slash. A workspace that git cannot read, such as a reviewer's copy, has none.
func (r *Registry) ignored(ctx context.Context) map[string]bool {
	if !r.hasGit() {
		return nil
	}
	var names strings.Builder
	if r.runGit(ctx, &names, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") != nil {
		return nil
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(names.String(), "\x00") {
		ignored[name] = true
	}
	return ignored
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
	ignored := r.ignored(ctx)
	var descend func(dir string) error
	descend = func(dir string) error {
		entries, err := fs.ReadDir(r.root.FS(), dir)
		if err != nil && dir == start {
			return err
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case ignored[name], ignored[name+"/"], r.env.Permits.Name(name, false) != nil:
			case entry.IsDir():
				if err := descend(name); err != nil {
					return err
				}
			case glob != "" && !paths.MatchAtAnyDepth(glob, name) && !paths.MatchAtAnyDepth(glob, strings.TrimPrefix(name, start+"/")):
			case !visit(name, entry.Type()):
				return fs.SkipAll
			}
		}
		return nil
	}
	if err := descend(start); !errors.Is(err, fs.SkipAll) {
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
	shown := 0
	cut := 0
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
	matches := 0
	unread := 0
	err = r.walk(ctx, in.Path, in.Glob, func(name string, kind fs.FileMode) bool {
		if !kind.IsRegular() {
			return true
		}
		data, err := r.load(name)
		if err != nil {
			unread++
		}
		content, ok := asText(data)
		if !ok || !pattern.MatchString(content) {
			return true
		}
		n := 0
		// Matching the redacted text keeps a pattern from spelling a secret out.
		for line := range strings.Lines(secret.Redact(content)) {
			n++
			line = strings.TrimSuffix(line, "\n")
			if !pattern.MatchString(line) {
				continue
			}
			matches++
			if matches > maxMatches || out.Len() > maxOutput {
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
