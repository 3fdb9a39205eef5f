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
	if _, missing := os.Lstat(arg); err != nil || missing != nil {
		return arg
	}
	if name, err := repositoryPath(p, physicalPath(full)); err == nil {
		return name
	}
	return arg
}

// physicalPath resolves the links in as much of an absolute path as exists.
func physicalPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(physicalPath(parent), filepath.Base(name))
	}
	return name
}
