package scanner

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/blind"
	"aes/internal/review/scanner/sarif"
	"aes/internal/secret"
)

// placed is a scanner's result, with the path and the lines that it has in the tree under review.
type placed struct {
	sarif.Result
	tool string
	file *source
	// flaw says why its code was not found.
	flaw string
}

// source is a file's lines, with its secrets and without.
type source struct {
	lines    []string
	redacted []string
	redact   func(string) string
}

// sources reads the files that scanners name, each once and only from git.
type sources struct {
	root  string
	tree  git.Tree
	files map[string]*source
}

func newSources(repo *git.Repo, tree string) sources {
	return sources{repo.Dir, repo.Tree(tree), map[string]*source{}}
}

func (s sources) place(scan Scan, result sarif.Result) placed {
	p := placed{Result: result, tool: scan.Tool, file: &source{redact: secret.Redact}}
	if p.Path == "" {
		p.flaw = "it names no file"
		return p
	}
	names := s.candidates(scan, result)
	i := slices.IndexFunc(names, func(name string) bool {
		_, err := s.tree.Find(name)
		return err == nil
	})
	if i < 0 {
		if inside, ok := within(s.root, p.Path); ok {
			p.Path = inside
		}
		p.flaw = "its file is not in the repository, or git ignores it"
		return p
	}
	p.Path = names[i]
	p.file = s.read(p.Path)
	lines := p.file.lines
	snippet := strings.TrimSpace(blind.Readable(p.Snippet))
	if snippet != "" {
		reach := strings.Count(snippet, "\n")
		near := lines[min(max(p.Line-1-reach, 0), len(lines)):min(p.Line+reach, len(lines))]
		if p.Line == 0 || finding.Locate(strings.Join(near, ""), snippet, 0) == 0 {
			line := finding.Locate(strings.Join(lines, ""), snippet, p.Line)
			if line > 0 {
				p.Line = line
				p.EndLine = line + reach
			} else if !p.isSecret() { // whose snippet the scanner may have masked
				p.flaw = "its snippet is not in " + p.Path + ", so the scan is of another version"
				return p
			}
		}
	}
	if p.Line == 0 {
		p.flaw = "it names no line"
	} else if p.Line > len(p.file.redacted) {
		p.flaw = "its line is not in " + p.Path
	}
	return p
}

// candidates returns the paths in the repository that a result may mean, likeliest first.
func (s sources) candidates(scan Scan, result sarif.Result) []string {
	if !sarif.Absolute(result.Path) {
		return []string{result.Path, path.Join(scan.dir, result.Path), result.Relative}
	}
	if inside, ok := within(s.root, result.Path); ok {
		return []string{inside}
	}
	// A file that is here, and outside, is no copy from another machine or a container.
	if _, err := os.Lstat(result.Path); !errors.Is(err, fs.ErrNotExist) {
		return []string{result.Relative}
	}
	var names []string
	for rest, more := result.Path, true; more; {
		_, rest, more = strings.Cut(rest, "/")
		names = append(names, rest)
	}
	return names
}

func (s sources) read(name string) *source {
	if s.files[name] == nil {
		var data string
		// A link may lead to a hidden file.
		entry, _ := s.tree.Find(name)
		if entry.Mode != git.ModeSymlink {
			data = blind.FileText(s.tree, name)
		}
		s.files[name] = &source{slices.Collect(strings.Lines(data)), slices.Collect(strings.Lines(secret.Redact(data))), secret.Redactor(data)}
	}
	return s.files[name]
}

// within returns an absolute path as one from root, if it lies there.
func within(root, full string) (string, bool) {
	full = filepath.FromSlash(full)
	if !filepath.IsAbs(full) {
		return "", false
	}
	name, err := filepath.Rel(root, full)
	if err != nil || !filepath.IsLocal(name) {
		var dir string
		dir, err = filepath.EvalSymlinks(filepath.Dir(full))
		if err == nil {
			name, err = filepath.Rel(root, filepath.Join(dir, filepath.Base(full)))
		}
	}
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
