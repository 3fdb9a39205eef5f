package home

import (
	"cmp"
	"os"
	"path/filepath"
)

// A Base is an XDG base directory, in which each program keeps a folder of its own.
type Base struct {
	variable string // the variable that moves it
	usual    string // its place in the user's home folder otherwise
}

// Config returns the base of settings.
func Config() Base { return Base{"XDG_CONFIG_HOME", ".config"} }

// Data returns the base of logins and other data.
func Data() Base { return Base{"XDG_DATA_HOME", ".local/share"} }

// State returns the base of histories.
func State() Base { return Base{"XDG_STATE_HOME", ".local/state"} }

// Caches returns the base of caches.
func Caches() Base { return Base{"XDG_CACHE_HOME", ".cache"} }

// UserDir returns the user's folder for a program.
func (b Base) UserDir(program string) string {
	user, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(b.variable), filepath.Join(user, b.usual)), program)
}

// A redirect is the folder parent/program, which takes the place of the user's under base.
type redirect struct {
	base    Base
	parent  string
	program string
}

// Redirect replaces a program's folder under a base, for a CLI that has no variable
// of its own for that. It returns the new folder's name in the home.
func (h *Home) Redirect(base Base, program string) string {
	h.RedirectTo(base, program, h.Path(base.usual))
	return filepath.Join(base.usual, program)
}

// RedirectTo is [Home.Redirect] with the new folder in parent.
func (h *Home) RedirectTo(base Base, program, parent string) {
	if h.err == nil {
		h.err = os.MkdirAll(filepath.Join(parent, program), 0o700)
	}
	h.redirects = append(h.redirects, redirect{base, parent, program})
}

// RedirectEnv returns the XDG variables that put the redirects into effect, for a call that has
// no sandbox to do so. It links the other programs' folders into each new base.
func (h *Home) RedirectEnv() []string {
	var env []string
	for _, s := range h.redirects {
		entries, _ := os.ReadDir(s.base.UserDir(""))
		for _, entry := range entries {
			_ = os.Symlink(s.base.UserDir(entry.Name()), filepath.Join(s.parent, entry.Name())) // without a link, a tool starts afresh
		}
		env = append(env, s.base.variable+"="+s.parent)
	}
	return env
}
