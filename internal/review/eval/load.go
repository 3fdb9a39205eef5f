package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"aes/internal/config/yamlfile"
	"aes/internal/git"
	"aes/internal/text"
)

const maxCaseSize = 64 << 10

// Load reads the named cases of a checkout, or all of them, in order of name.
func Load(checkout string, names []string) ([]Case, error) {
	top := filepath.Join(checkout, filepath.FromSlash(Dir))
	entries, err := os.ReadDir(top)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []string
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(top, entry.Name())); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			all = append(all, entry.Name())
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there are no cases in %s: save the current change as one with `aes eval add`, or try `aes eval --starter`", Dir)
	}
	chosen, err := choose(all, names)
	if err != nil {
		return nil, err
	}
	var cases []Case
	var faults []error
	for _, name := range chosen {
		c, err := read(filepath.Join(top, name))
		if err != nil {
			faults = append(faults, fmt.Errorf("%s/%s: %w", Dir, name, err))
		}
		cases = append(cases, c)
	}
	return cases, errors.Join(faults...)
}

// choose returns the cases that the names mean. A name may be the case's folder.
func choose(all, names []string) ([]string, error) {
	if len(names) == 0 {
		return all, nil
	}
	var chosen []string
	for _, name := range names {
		at := find(all, filepath.Base(name))
		if at < 0 {
			return nil, fmt.Errorf("there is no case %q: the cases are %s", name, strings.Join(all, ", "))
		}
		chosen = append(chosen, all[at])
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// find returns the index of name, or else of another spelling of it, or -1.
func find(all []string, name string) int {
	if at := slices.Index(all, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(all, func(s string) bool { return text.Fold(s) == text.Fold(name) })
}

func read(dir string) (Case, error) {
	data, err := readFile(dir, maxCaseSize, caseFile, "case.yml")
	if err != nil {
		return Case{}, err
	}
	c, err := parse(data)
	if err != nil {
		return Case{}, fmt.Errorf("%s: %w", caseFile, err)
	}
	c.Name = filepath.Base(dir)
	if c.patch, err = readFile(dir, git.MaxDiffSize, patchFile); err != nil {
		return c, err
	}
	if c.base, err = readFile(dir, git.MaxDiffSize, baseFile); errors.Is(err, errMissing) {
		return c, nil
	}
	c.pinned = true
	return c, err
}

var errMissing = errors.New("is missing")

// readFile reads the first file of dir that has one of the names, in any letter case.
func readFile(dir string, limit int64, names ...string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if find(names, entry.Name()) < 0 {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() || info.Size() > limit {
			return nil, fmt.Errorf("%s must be a regular file of at most %d KB", entry.Name(), limit>>10)
		}
		return os.ReadFile(filepath.Join(dir, entry.Name()))
	}
	return nil, fmt.Errorf("%s %w: add it, or delete the folder", names[0], errMissing)
}

func parse(data []byte) (Case, error) {
	source, err := text.Decode(data)
	if err != nil {
		return Case{}, err
	}
	var lines strings.Builder
	for line := range strings.Lines(source) {
		// A Japanese keyboard gives a full-width colon, often with no space after it.
		if key, value, ok := strings.Cut(line, "："); ok && !strings.Contains(key, ":") {
			line = width.Fold.String(key) + ": " + value
		}
		lines.WriteString(strings.ReplaceAll(line, "\u3000", " "))
	}
	var fields map[string]string
	if err := yamlfile.Unmarshal([]byte(lines.String()), &fields); errors.Is(err, yamlfile.ErrInvalid) {
		return Case{}, fmt.Errorf("write it as lines such as `kind: bug`: %w", err)
	} else if err != nil {
		return Case{}, err
	}
	var c Case
	known := map[string]*string{"kind": &c.Kind, "rule": &c.Rule, "path": &c.Path, "note": &c.Note}
	for key, value := range fields {
		field := known[text.Fold(key)]
		if field == nil {
			return Case{}, fmt.Errorf("unknown key %q: the keys are kind, rule, path and note", key)
		}
		if *field != "" {
			return Case{}, fmt.Errorf("the key %s is there twice: keep one", text.Fold(key))
		}
		*field = value
	}
	err = c.clean()
	return c, err
}

// readings returns what a saved patch may have been before an editor or a shell
// touched it, likeliest first. Its lines may be in any encoding, and may have had CRLF all along.
func readings(patch []byte) [][]byte {
	if text.UTF16Order(patch) != nil {
		if decoded, err := text.Decode(patch); err == nil {
			patch = []byte(strings.ReplaceAll(decoded, "\n", "\r\n"))
		}
	}
	patch = bytes.TrimPrefix(patch, []byte("\uFEFF"))
	if !bytes.HasSuffix(patch, []byte("\n")) {
		patch = append(slices.Clip(patch), '\n')
	}
	// git ends no header with CRLF.
	if first, _, _ := bytes.Cut(patch, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		return [][]byte{bytes.ReplaceAll(patch, []byte("\r\n"), []byte("\n")), patch}
	}
	return [][]byte{patch}
}

// Change is a case as two trees.
type Change struct {
	Case
	Base, Tree string
}

// Prepare applies each case to a tree. It reports every case that does not fit,
// so that none is found out after others have been paid for.
func Prepare(ctx context.Context, repo *git.Repo, tree string, cases []Case) ([]Change, error) {
	tree, err := repo.Trees().Prune(ctx, tree, Dir)
	if err != nil {
		return nil, err
	}
	var changes []Change
	var faults []error
	for _, c := range cases {
		change, err := c.apply(ctx, repo, tree)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			err = change.locate(repo, change.Tree, change.Base)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s/%s: %w", Dir, c.Name, err))
		}
		changes = append(changes, change)
	}
	return changes, errors.Join(faults...)
}

// apply makes the case's two sides. If the tree has the change already, as it
// does just after the case was saved, the other side is the tree without it.
func (c Case) apply(ctx context.Context, repo *git.Repo, tree string) (Change, error) {
	if c.pinned {
		return c.applyPinned(ctx, repo, tree)
	}
	var first error
	for _, patch := range readings(c.patch) {
		after, err := repo.Trees().Apply(ctx, tree, patch)
		if err == nil {
			return Change{Case: c, Base: tree, Tree: after}, nil
		}
		if before, err := repo.Trees().Revert(ctx, tree, patch); err == nil {
			return Change{Case: c, Base: before, Tree: tree}, nil
		}
		first = cmp.Or(first, err)
	}
	return Change{}, fmt.Errorf("%s does not apply to the working tree: update it, delete the case, or name the other cases (%s)",
		patchFile, text.Line(first.Error(), 300))
}
