package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"aes/internal/project"
)

// repositoryPath turns a path from the command line into one from the top of the
// repository. It need not exist, and a link at its end is not followed.
func repositoryPath(p *project.Project, arg string) (string, error) {
	full := filepath.Clean(arg)
	if !filepath.IsAbs(arg) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		full = filepath.Join(physicalPath(dir), arg)
	}
	name, err := filepath.Rel(physicalPath(p.Repo.Dir), filepath.Join(physicalPath(filepath.Dir(full)), filepath.Base(full)))
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the repository: name a path in %s", arg, p.Repo.Dir)
	}
	return filepath.ToSlash(name), nil
}

// fromTop is repositoryPath for an argument that names something on disk. Any other stays as it is.
func fromTop(p *project.Project, arg string) string {
	full, err := filepath.Abs(arg)
	_, missing := os.Lstat(arg)
	if err != nil || missing != nil {
		return arg
	}
	name, err := repositoryPath(p, physicalPath(full))
	if err == nil {
		return name
	}
	return arg
}

// physicalPath resolves the links in as much of an absolute path as exists.
func physicalPath(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	parent := filepath.Dir(name)
	if parent != name {
		return filepath.Join(physicalPath(parent), filepath.Base(name))
	}
	return name
}
