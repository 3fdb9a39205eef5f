package sandbox

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Caches hold programs, so a command with registry logins must not use any that an agent's code could write.
// Such commands have a set of their own. The other sets read it, and are filled from it.

// setupStamp is a link in a set of caches. Its text changes whenever set-up has written its own set.
const setupStamp = ".setup-stamp"

func (s *Sandbox) setupCaches() string { return filepath.Join(s.store, "setup") }

// hasRegistryLogins reports whether set-up would get a login that other commands do not.
func (s *Sandbox) hasRegistryLogins() bool {
	return len(s.withheldFiles()) > 0 || slices.ContainsFunc(s.sensitiveEnv(), func(v sensitive) bool {
		return s.passes(v, Access{Registries: true}) && !s.passes(v, Access{})
	})
}

// stampSetupCaches records that set-up's caches have changed, so that the other caches copy from them
// again.
func (s *Sandbox) stampSetupCaches() {
	if root, err := os.OpenRoot(s.setupCaches()); err == nil {
		defer root.Close()
		stamp(root, rand.Text())
	}
}

// stamp writes a marker file. It ignores a failure, which only leaves a cache cold or has it filled again.
func stamp(set *os.Root, text string) {
	temp := ".tmp" + rand.Text()
	if set.Symlink(text, temp) == nil && set.Rename(temp, setupStamp) != nil {
		_ = set.Remove(temp)
	}
}

// inherit adds to the set in store what is new in set-up's. It makes no hard links, through which a command could write both.
func (s *seeder) inherit(ctx context.Context, setup, store string) {
	current, err := os.Readlink(filepath.Join(setup, setupStamp))
	if err != nil {
		return
	}
	root, err := os.OpenRoot(store)
	if err != nil {
		return
	}
	defer root.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, _ := root.Readlink(setupStamp)
	if taken == current {
		return
	}
	s.inheritFolder(ctx, setup, ".", root)
	if ctx.Err() == nil {
		stamp(root, current)
	}
}

// inheritFolder fills own from the folder dir of set-up's set. An entry that cannot be made is downloaded again.
func (s *seeder) inheritFolder(ctx context.Context, setup, dir string, own *os.Root) {
	entries, _ := os.ReadDir(filepath.Join(setup, dir))
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		source := filepath.Join(setup, name)
		how := s.treatInherited(name, entry.IsDir())
		switch {
		case how == skipped || ctx.Err() != nil:
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := os.Readlink(source); err == nil {
				_ = own.Symlink(target, entry.Name())
			}
		case how == linked:
			_ = own.Symlink(source, entry.Name())
		case entry.IsDir():
			_ = own.Mkdir(entry.Name(), 0o700)
			if folder, err := own.OpenRoot(entry.Name()); err == nil {
				s.inheritFolder(ctx, setup, name, folder)
				_ = folder.Close()
			}
		case entry.Type().IsRegular():
			copyIfNewer(source, own, entry.Name())
		}
	}
}

// treatInherited treats a known cache as it would the user's, and copies the rest, such as Poetry's environments.
func (s *seeder) treatInherited(name string, dir bool) cacheAction {
	for _, one := range s.known {
		if one.to == "" || !within(name, one.to) || name == one.to {
			continue
		}
		return one.treat(name[len(one.to)+1:], dir)
	}
	unpackedModule := filepath.Dir(name) == "go/pkg/mod" && filepath.Base(name) != "cache"
	if unpackedModule || strings.HasPrefix(name, ".tmp") || slices.Contains([]string{setupStamp, ".cache/go-build", "go/pkg/mod/cache/vcs", ".npm/_logs"}, name) {
		return skipped
	}
	return copied
}
