package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// guarded are the config keys, by prefix, that decide how aes's commits are
// checked and signed, whose they are, and where they go.
var guarded = []string{"commit.", "gpg.", "user.", "hook.", "core.hookspath", "core.sshcommand", "core.fsmonitor", "credential.", "filter.", "url.", "remote."}

// Settings fingerprints the config and the hooks that govern commits and
// pushes, by name. Values are hashed, since some hold passwords.
func (r *Repo) Settings(ctx context.Context) (map[string]string, error) {
	entries, err := r.git().list(ctx, "config", "--list", "-z")
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	add := func(name, value string) {
		settings[name] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(settings[name]+value)))
	}
	hooks := filepath.Join(r.CommonDir, "hooks")
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		if slices.ContainsFunc(guarded, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			name := key
			if strings.Contains(key, "@") { // a URL with user info
				name, _, _ = strings.Cut(key, ".")
			}
			add(name, entry)
		}
		if key == "core.hookspath" {
			hooks = value
			if !filepath.IsAbs(hooks) {
				hooks = filepath.Join(r.Dir, hooks)
			}
		}
	}
	files, _ := os.ReadDir(hooks) // no folder, no hooks
	for _, file := range files {
		name := filepath.Join(hooks, file.Name())
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, ".sample") {
			continue
		}
		content, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) { // it has just been removed
			continue
		} else if err != nil {
			return nil, err
		}
		add("the "+file.Name()+" hook", info.Mode().String()+string(content))
	}
	return settings, nil
}

// userExcludes returns the patterns that the user has git ignore everywhere.
func userExcludes(ctx context.Context, r *Repo) []byte {
	name, _ := r.git().text(ctx, "config", "--type=path", "core.excludesFile")
	if name == "" {
		config := os.Getenv("XDG_CONFIG_HOME")
		if home, err := os.UserHomeDir(); config == "" && err == nil {
			config = filepath.Join(home, ".config")
		}
		name = filepath.Join(config, "git", "ignore")
	}
	patterns, _ := os.ReadFile(name) // most people have no such file
	return patterns
}

// User returns who git takes the user to be, as "Name <address>", or "".
func (r *Repo) User(ctx context.Context) string {
	ident, _ := r.git().text(ctx, "var", "GIT_AUTHOR_IDENT")
	return ident[:strings.LastIndexByte(ident, '>')+1]
}

// CheckFilters names the cause when the repository needs Git LFS and it is missing.
func (r *Repo) CheckFilters(ctx context.Context) error {
	attributes, _ := os.ReadFile(filepath.Join(r.Dir, ".gitattributes"))
	if !strings.Contains(string(attributes), "filter=lfs") {
		return nil
	}
	required, _ := r.git().text(ctx, "config", "--type=bool", "filter.lfs.required")
	if _, err := exec.LookPath("git-lfs"); err != nil && required == "true" {
		return errors.New("this repository requires Git LFS, and git-lfs is not on the PATH: install it")
	}
	return nil
}
