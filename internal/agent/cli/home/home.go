// Package home gives an agent's CLI a state folder of its own for one call. The
// CLI finds the user's settings and login there, and nothing that it writes
// reaches the user's own folder, apart from a renewed login.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"aes/internal/sandbox"
)

const (
	// callPrefix starts the name of a folder that ends with its call.
	callPrefix = "call-"
	// abandonedAfter is the age at which such a folder counts as left by a killed aes.
	abandonedAfter = 48 * time.Hour
	// maxCopied is the largest file that counts as a settings file.
	maxCopied = 1 << 20
)

// A Home is the state folder of one call. The methods that fill it skip what the
// user does not have, and keep their failures for [Home.Err]. Close it after use.
type Home struct {
	Dir string

	readable  []string
	writable  []string
	keyring   bool
	redirects []redirect
	closers   []func() error
	err       error
}

// root returns the folder of all homes. It lies in the user's home folder where it
// can, because the sandbox hides that from other commands, and homes hold logins.
func root() string {
	user, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "aes-agents")
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil {
		return os.TempDir()
	}
	return dir
}

// New makes an empty home.
func New() *Home {
	parent := root()
	if parent != os.TempDir() {
		removeAbandoned(parent)
	}
	dir, err := os.MkdirTemp(parent, callPrefix)
	return &Home{Dir: dir, writable: []string{dir}, err: err}
}

func removeAbandoned(parent string) {
	names, _ := fs.Glob(os.DirFS(parent), callPrefix+"*")
	for _, name := range names {
		dir := filepath.Join(parent, name)
		info, err := os.Lstat(dir)
		if err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(dir) // the next call tries again
		}
	}
}

// Err returns the first failure to fill the home.
func (h *Home) Err() error {
	if h.err != nil {
		return fmt.Errorf("prepare the agent's state folder: %w", h.err)
	}
	return nil
}

// Close carries renewed logins back to the user, and removes the folder.
func (h *Home) Close() error {
	var err error
	for _, closer := range h.closers {
		err = errors.Join(err, closer())
	}
	if err != nil {
		return fmt.Errorf("save the agent's renewed login, which is kept under %s: %w", filepath.Dir(h.Dir), err)
	}
	_ = os.RemoveAll(h.Dir) // what is left goes with the abandoned folders
	return nil
}

// Needs returns needs with the paths that the home's program reads and writes.
func (h *Home) Needs(needs sandbox.Needs) sandbox.Needs {
	needs.State = slices.Concat(needs.State, h.writable)
	needs.Logins = slices.Concat(needs.Logins, h.readable)
	needs.Keyring = h.keyring
	needs.Links = map[string]string{}
	for _, s := range h.redirects {
		needs.Links[s.base.usual+"/"+s.program] = filepath.Join(s.parent, s.program)
	}
	return needs
}

// Path returns the full path of a name in the home.
func (h *Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// makeParent makes the folder for a name. It reports false once anything has failed.
func (h *Home) makeParent(name string) bool {
	if h.err == nil {
		h.err = os.MkdirAll(filepath.Dir(h.Path(name)), 0o700)
	}
	return h.err == nil
}

// Write makes a file in the home, and returns its full path.
func (h *Home) Write(name string, data []byte) string {
	if h.makeParent(name) {
		h.err = os.WriteFile(h.Path(name), data, 0o600)
	}
	return h.Path(name)
}

// Copy copies the files of the user's folder that match the patterns into a folder
// of the home. They can be read in their old place too, by which settings may name them.
func (h *Home) Copy(from, to string, patterns ...string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(from), pattern)
		for _, name := range names {
			source := filepath.Join(from, name)
			info, err := os.Stat(source)
			if err != nil || !info.Mode().IsRegular() || info.Size() > maxCopied {
				continue
			}
			data, err := os.ReadFile(source)
			if err == nil {
				h.Write(filepath.Join(to, name), data)
				h.readable = append(h.readable, source)
			}
		}
	}
}

// Link gives the home the named folders of the user's, with a read-only link for each entry.
func (h *Home) Link(from, to string, names ...string) {
	for _, name := range names {
		source, err := filepath.Abs(filepath.Join(from, name))
		entries, _ := os.ReadDir(source)
		if err != nil || len(entries) == 0 {
			continue
		}
		h.readable = append(h.readable, source)
		for _, entry := range entries {
			target, err := filepath.EvalSymlinks(filepath.Join(source, entry.Name()))
			link := filepath.Join(to, name, entry.Name())
			if err != nil || !h.makeParent(link) {
				continue
			}
			if entry.Type() == fs.ModeSymlink { // as installers of skills make them
				h.readable = append(h.readable, target)
			}
			switch {
			case os.Symlink(target, h.Path(link)) == nil:
			case entry.IsDir(): // Windows keeps links for privileged users
				h.err = os.CopyFS(h.Path(link), os.DirFS(target))
			default:
				h.Copy(source, filepath.Join(to, name), entry.Name())
			}
		}
	}
}

// Cache returns a folder that outlives the call, for the code that a CLI unpacks or downloads.
// Each group of calls has its own, so that no call can change the code that runs its reviewer.
func (h *Home) Cache(program, group string) string {
	name := program + "-" + group
	if filepath.Dir(h.Dir) == os.TempDir() { // where another user could have made it
		return h.Path(name)
	}
	dir := filepath.Join(filepath.Dir(h.Dir), name)
	if h.err == nil {
		h.err = os.MkdirAll(dir, 0o700)
	}
	h.writable = append(h.writable, dir)
	return dir
}

// Keyring lets the program read and renew a login in the system's keyring.
func (h *Home) Keyring() {
	h.keyring = true
	if runtime.GOOS == "darwin" {
		h.writable = append(h.writable, "~/Library/Keychains")
	}
}
