package cleancopy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Environment points the user's variables at a folder that stands in for their checkout. Left
// as they are, an activated virtual environment or a PYTHONPATH would test the checkout's code.
type Environment struct {
	checkout string
	// editables returns the checkout's folders that installed Python packages import from.
	editables func() []string
}

// NewEnvironment returns the Environment for a checkout.
func NewEnvironment(checkout string) *Environment {
	return &Environment{checkout: checkout, editables: sync.OnceValue(func() []string { return editableInstalls(checkout) })}
}

// For returns the variables to set and to remove for a command in dir. The folders
// in path, which may be relative to dir, come first on PATH.
func (e *Environment) For(dir string, path []string) (env, unset []string) {
	values := map[string][]string{}
	// In a repository of dotfiles, every path of the user's lies in the checkout.
	home, _ := os.UserHomeDir()
	if moved(home, e.checkout, dir) == home {
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			if strings.Contains(value, e.checkout) && !slices.Contains([]string{"PWD", "OLDPWD", "_", "TMPDIR"}, name) {
				values[name] = e.movedList(name, value, dir)
			}
		}
	}
	prepend := func(name string, first []string) {
		if values[name] == nil {
			values[name] = filepath.SplitList(os.Getenv(name))
		}
		values[name] = append(first, values[name]...)
	}
	var programs, imports []string
	for _, folder := range path {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		programs = append(programs, folder)
		if filepath.Base(filepath.Dir(folder)) == ".venv" { // or an installer would fill the user's own environment
			unset = []string{"VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"}
		}
	}
	for _, folder := range e.editables() {
		imports = append(imports, moved(folder, e.checkout, dir))
	}
	if len(programs) > 0 {
		prepend("PATH", programs)
	}
	if len(imports) > 0 {
		prepend("PYTHONPATH", imports)
	}
	for name, list := range values {
		if !slices.Contains(unset, name) {
			env = append(env, name+"="+strings.Join(list, string(os.PathListSeparator)))
		}
	}
	slices.Sort(env)
	return env, unset
}

// movedList returns a variable's paths, with those of the checkout replaced if dir has them too.
// PATH keeps the checkout's behind them, since a toolchain may be installed there.
func (e *Environment) movedList(name, value, dir string) []string {
	var list []string
	for _, old := range filepath.SplitList(value) {
		now := moved(old, e.checkout, dir)
		_, missing := os.Stat(now)
		switch {
		case now == old:
			list = append(list, old)
		case strings.EqualFold(name, "PATH"):
			list = append(list, now, old)
		case missing == nil:
			list = append(list, now)
		default:
			list = append(list, old)
		}
	}
	return list
}

// moved returns a path under the folder from as the same path under to, and any other path as it is.
func moved(path, from, to string) string {
	if within, err := filepath.Rel(from, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(within) {
		return filepath.Join(to, within)
	}
	return path
}

// editableInstalls returns the checkout's folders that `pip install -e` and its like have put on an import path.
func editableInstalls(checkout string) []string {
	home, _ := os.UserHomeDir()
	prefixes := []string{
		os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(checkout, ".venv"), filepath.Join(checkout, "venv"),
		filepath.Join(home, ".local"), filepath.Join(home, ".pyenv", "versions", "*"),
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "python3")); err == nil {
			prefixes = append(prefixes, filepath.Dir(dir))
		}
	}
	slices.Sort(prefixes)
	var folders []string
	for _, prefix := range slices.Compact(prefixes) {
		if prefix == "" {
			continue
		}
		for _, pattern := range []string{"lib/python*/*-packages", "local/lib/python*/*-packages", "Lib/site-packages"} {
			sites, _ := filepath.Glob(filepath.Join(prefix, pattern)) // a prefix that is no pattern has none
			for _, site := range sites {
				folders = append(folders, editablesIn(site, checkout)...)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// editablesIn reads a site-packages folder. A .pth or .egg-link file names a folder to
// import from, and a finder module names each package's own folder.
func editablesIn(site, checkout string) []string {
	entries, _ := os.ReadDir(site) // what cannot be read cannot be imported
	var folders []string
	for _, entry := range entries {
		name := entry.Name()
		finder := strings.Contains(name, "editable") && strings.HasSuffix(name, ".py")
		if !finder && !strings.HasSuffix(name, ".pth") && !strings.HasSuffix(name, ".egg-link") {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(site, name))
		if !strings.Contains(string(data), checkout) {
			continue
		}
		for _, folder := range regexp.MustCompile(regexp.QuoteMeta(checkout)+`[^'"\r\n]*`).FindAllString(string(data), -1) {
			if finder {
				folder = filepath.Dir(folder)
			}
			if moved(folder, checkout, "") != folder {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}
