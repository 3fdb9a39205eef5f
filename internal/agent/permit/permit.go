// Package permit decides which commands an agent may run and which files it may
// touch. It changes nothing and starts nothing. It stops a mistake early and
// says why; what a permitted program does once it runs is the sandbox's concern.
package permit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

// Rules are a project's additions to the built-in denials, which nothing lifts.
type Rules struct {
	// Allow holds the patterns of commands that may run.
	Allow []string
	// Deny holds the patterns of commands that may not. Of all patterns that
	// match, the one with the most words decides, and Deny wins a tie.
	Deny []string
	// Only refuses every command that Allow does not match.
	Only bool
	// Closed holds globs, as in .gitignore, of files that are neither read nor written.
	Closed []string
	// ReadOnly holds globs of files that are not written.
	ReadOnly []string
	// Reasons says why, for a pattern or a glob.
	Reasons map[string]string
}

// Path says why a file may not be read or written, if it may not. The name is
// absolute or relative to the workspace, and need not exist.
func (r Rules) Path(workspace, name string, write bool) error {
	_, err := r.Resolve(workspace, name, write)
	return err
}

// Resolve is [Rules.Path], and returns where the name leads once symbolic links
// are followed: a path with slashes, relative to the workspace.
func (r Rules) Resolve(workspace, name string, write bool) (string, error) {
	if strings.ContainsRune(name, 0) || len(name) > 4096 {
		return "", errors.New("that is not a file's name")
	}
	root, err := followLinks(workspace, ".")
	if err != nil {
		return "", err
	}
	target, err := followLinks(root, name)
	if err != nil {
		return "", err
	}
	rel, ok := within(root, target)
	if !ok {
		return "", fmt.Errorf("%s leads outside the workspace; use a path inside it", text.Line(name, 200))
	}
	written := filepath.ToSlash(filepath.Clean(name))
	if filepath.IsAbs(name) {
		written, _ = within(workspace, name)
	}
	if err := r.Name(written, write); err != nil {
		return "", err
	}
	return rel, r.Name(rel, write)
}

// Name judges a path with slashes, relative to the workspace, by its spelling alone.
func (r Rules) Name(name string, write bool) error {
	parts := strings.Split(strings.ToLower(name), "/")
	for i, part := range parts {
		// Windows drops trailing dots and spaces, and macOS some invisible characters.
		part = strings.TrimRight(strings.Map(visible, part), ". ")
		if part != "" {
			parts[i] = part
		}
	}
	folded := strings.Join(parts, "/")
	switch {
	case slices.Contains(parts, ".git") || slices.Contains(parts, "git~1"):
		return fmt.Errorf("%s is closed: it is git's own data. Ask git instead", text.Line(name, 200))
	case slices.Contains(parts, ".ssh") || strings.HasSuffix("/"+folded, "/.aws/credentials") || paths.NamedAsKeyFile(parts[len(parts)-1]):
		return fmt.Errorf("%s is closed: it may hold credentials. Use an example file, such as .env.example", text.Line(name, 200))
	}
	for _, glob := range r.Closed {
		if paths.MatchAtAnyDepth(glob, folded) {
			return fmt.Errorf("%s is closed by the project's policy%s", text.Line(name, 200), r.why(glob))
		}
	}
	for _, glob := range r.ReadOnly {
		if write && paths.MatchAtAnyDepth(glob, folded) {
			return fmt.Errorf("%s is read-only by the project's policy%s", text.Line(name, 200), r.why(glob))
		}
	}
	return nil
}

func (r Rules) why(rule string) string {
	return " (" + strings.TrimSpace(fmt.Sprintf("%q %s", rule, text.Line(r.Reasons[rule], 500))) + "). Do without it, or stop and report"
}

func visible(r rune) rune {
	if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}

func within(root, name string) (string, bool) {
	rel, err := filepath.Rel(root, name)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// followLinks returns the absolute path that name leads to from dir. Unlike
// [filepath.EvalSymlinks], it also follows a link to what does not exist yet.
func followLinks(dir, name string) (string, error) {
	const separator = string(filepath.Separator)
	rest := filepath.FromSlash(name)
	if !filepath.IsAbs(rest) {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		rest = abs + separator + rest
	}
	at := ""
	for links := 0; rest != ""; {
		if filepath.IsAbs(rest) {
			volume := filepath.VolumeName(rest)
			at = volume + separator
			rest = rest[len(volume):]
		}
		part, after, _ := strings.Cut(strings.TrimLeft(rest, separator), separator)
		rest = strings.TrimLeft(after, separator)
		target, err := os.Readlink(filepath.Join(at, part))
		if err != nil {
			at = filepath.Join(at, part)
			continue
		}
		links++
		if links > 40 {
			return "", fmt.Errorf("%s leads through too many symbolic links", text.Line(name, 200))
		}
		rest = target + separator + rest
	}
	return at, nil
}

func oneOf(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

func hasAny(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return oneOf(word, list) })
}
