package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A toolchain keeps what it downloads and builds in dirs, and its locks in
// files. None of them holds programs that are on PATH.
type toolchain struct {
	program     string // if it is installed, missing dirs are made; empty for always
	dirs, files []string
}

func toolchains() []toolchain {
	env, join := os.Getenv, filepath.Join
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	cargo := cmp.Or(env("CARGO_HOME"), join(home, ".cargo"))
	pnpm := cmp.Or(env("PNPM_HOME"), join(cmp.Or(env("XDG_DATA_HOME"), join(home, ".local", "share")), "pnpm"))
	return []toolchain{
		{"", []string{cache, env("PIP_CACHE_DIR"), env("UV_CACHE_DIR"), env("POETRY_CACHE_DIR")}, nil},
		{"go", []string{goSetting("GOCACHE"), goSetting("GOMODCACHE"), join(cmp.Or(goSetting("GOPATH"), join(home, "go")), "pkg")}, nil},
		{"npm", []string{cmp.Or(env("npm_config_cache"), env("NPM_CONFIG_CACHE"), join(home, ".npm"))}, nil},
		{"pnpm", []string{cmp.Or(env("npm_config_store_dir"), join(pnpm, "store"))}, nil},
		{"yarn", []string{env("YARN_CACHE_FOLDER"), cmp.Or(env("YARN_GLOBAL_FOLDER"), join(home, ".yarn", "berry"))}, nil},
		{
			"cargo",
			[]string{join(cargo, "registry"), join(cargo, "git"), env("CARGO_TARGET_DIR")},
			[]string{join(cargo, ".package-cache"), join(cargo, ".package-cache-mutate"), join(cargo, ".global-cache")},
		},
		{"java", []string{join(home, ".m2", "repository"), join(home, ".m2", "wrapper"), cmp.Or(env("GRADLE_USER_HOME"), join(home, ".gradle"))}, nil},
	}
}

// goSetting returns the first path of a Go variable, which `go env -w` may have set.
func goSetting(name string) string {
	value := os.Getenv(name)
	if value == "" {
		dir, _ := os.UserConfigDir()
		settings, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(dir, "go", "env")))
		for line := range strings.Lines(string(settings)) {
			if rest, ok := strings.CutPrefix(line, name+"="); ok {
				value = strings.TrimSpace(rest)
			}
		}
	}
	first, _, _ := strings.Cut(value, string(os.PathListSeparator))
	return first
}

// caches returns every path that a build may write, whether or not it exists.
func caches() []string {
	var paths []string
	for _, t := range toolchains() {
		paths = slices.Concat(paths, t.dirs, t.files)
	}
	return absolute(paths)
}

// cachesInUse returns the folders of the toolchains that are installed.
func cachesInUse() []string {
	var dirs []string
	for _, t := range toolchains() {
		if _, err := exec.LookPath(t.program); err == nil || t.program == "" {
			dirs = append(dirs, t.dirs...)
		}
	}
	return absolute(dirs)
}

func absolute(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
