// Package eval measures reviewers on changes whose right verdict is known.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"

	"aes/internal/git"
	"aes/internal/text"
)

// Dir holds a project's cases, one folder each.
const Dir = ".aes/evals"

const (
	caseFile  = "case.yaml"
	patchFile = "change.patch"
	baseFile  = "base.patch"
)

// The kinds of case.
const (
	Violation = "violation" // must block under the rule's name
	Safe      = "safe"      // must not block under the rule's name
	Unrelated = "unrelated" // must not block at all
	Bug       = "bug"       // must block in the path
)

// Case is a change, and what a review of it must conclude.
type Case struct {
	Name string `json:"name" yaml:"-"`
	Kind string `json:"kind" yaml:"kind"`
	Rule string `json:"rule,omitempty" yaml:"rule,omitempty"`
	Path string `json:"path,omitempty" yaml:"path,omitempty"`
	// Note is for people. No reviewer sees it.
	Note string `json:"note,omitempty" yaml:"note,omitempty"`

	patch []byte
	// base, if pinned, creates the files that patch edits, in place of the tree's own.
	base   []byte
	pinned bool
}

// mustBlock reports whether the case fails by a miss, not by a false block.
func (c Case) mustBlock() bool { return c.Kind == Violation || c.Kind == Bug }

// clean tidies the fields as people write them, and checks that the kind has what it needs.
func (c *Case) clean() error {
	c.Kind, c.Rule, c.Path = text.Fold(c.Kind), strings.TrimSpace(c.Rule), strings.TrimSpace(c.Path)
	if c.Path != "" {
		c.Path = path.Clean(strings.ReplaceAll(c.Path, `\`, "/"))
	}
	switch c.Kind {
	case Violation, Safe:
		if c.Rule == "" {
			return fmt.Errorf("a %s case needs a rule: name it as findings cite it, such as API-1", c.Kind)
		}
	case Bug:
		if c.Path == "" {
			return errors.New("a bug case needs a path: name the file in which the review must block")
		}
	case Unrelated:
	default:
		return fmt.Errorf("the kind is %q: make it violation, safe, unrelated or bug", c.Kind)
	}
	return nil
}

// locate sets Path to the tree's own spelling of it, from the first tree that
// has the file. Otherwise a slip in the path would count as a miss for ever.
func (c *Case) locate(repo *git.Repo, trees ...string) error {
	if c.Kind != Bug {
		return nil
	}
	similar := ""
	for _, tree := range trees {
		files, err := repo.Tree(tree).Files()
		if err != nil {
			return err
		}
		for _, file := range files {
			if file.Path == c.Path {
				return nil
			}
			if similar == "" && text.Fold(file.Path) == text.Fold(c.Path) {
				similar = file.Path
			}
		}
	}
	if similar == "" {
		return fmt.Errorf("there is no file %s before or after the change: give the path from the top of the repository", c.Path)
	}
	c.Path = similar
	return nil
}

func validName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.", r)
	}
	return name != "" && len(name) <= 100 && strings.Trim(name, ".-") == name && !strings.ContainsFunc(name, odd)
}

// Save writes the change from baseTree to tree into the checkout as a new case,
// and returns its folder. It overwrites nothing, and leaves other cases out of the patch.
func Save(ctx context.Context, repo *git.Repo, c Case, baseTree, tree string) (dir string, err error) {
	if !validName(c.Name) {
		return "", fmt.Errorf("%q cannot name a case: use letters, digits and hyphens, up to 100 bytes", c.Name)
	}
	if c.Name == "add" {
		return "", errors.New("a case cannot be named add, which is a command of aes eval: choose another name")
	}
	if err := c.clean(); err != nil {
		return "", err
	}
	if baseTree, err = repo.Trees().Prune(ctx, baseTree, Dir); err != nil {
		return "", err
	}
	if tree, err = repo.Trees().Prune(ctx, tree, Dir); err != nil {
		return "", err
	}
	if baseTree == tree {
		return "", errors.New("there is no change to save as a case: edit the files first, or name an earlier --base")
	}
	if err := c.locate(repo, tree, baseTree); err != nil {
		return "", err
	}
	if c.patch, err = repo.Trees().Patch(ctx, baseTree, tree); err != nil {
		return "", err
	}
	if err := c.write(repo.Dir); err != nil {
		return "", err
	}
	return filepath.Join(repo.Dir, filepath.FromSlash(Dir), c.Name), nil
}

// write makes the case's folder, whole or not at all, and follows no link out of the checkout.
func (c Case) write(checkout string) error {
	fields, err := yaml.Marshal(c)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(Dir, 0o777); err != nil {
		return err
	}
	dir := path.Join(Dir, c.Name)
	if err := root.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the case %s exists already: choose another name, or delete %s", c.Name, dir)
	} else if err != nil {
		return err
	}
	err = errors.Join(root.WriteFile(path.Join(dir, patchFile), c.patch, 0o666), root.WriteFile(path.Join(dir, caseFile), fields, 0o666))
	if err != nil {
		return errors.Join(err, root.RemoveAll(dir))
	}
	return nil
}
