package home

import (
	"cmp"
	"os"
	"path/filepath"
)

// A Base is a folder in which many programs each keep a folder of their own.
type Base struct{ variable, usual string }

// Config returns the base of settings.
func Config() Base { return Base{"XDG_CONFIG_HOME", ".config"} }

// Data returns the base of logins and other data.
func Data() Base { return Base{"XDG_DATA_HOME", ".local/share"} }

// State returns the base of histories.
func State() Base { return Base{"XDG_STATE_HOME", ".local/state"} }

// Caches returns the base of caches.
func Caches() Base { return Base{"XDG_CACHE_HOME", ".cache"} }

// Of returns the user's folder for a program.
func (b Base) Of(program string) string {
	user, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(b.variable), filepath.Join(user, b.usual)), program)
}

// A standIn is the folder parent/program, which takes the place of the user's under base.
type standIn struct {
	base            Base
	parent, program string
}

// StandIn replaces a program's folder under a base, for a CLI that has no variable
// of its own for that. It returns the new folder's name in the home.
func (h *Home) StandIn(base Base, program string) string {
	h.StandInAt(base, program, h.Path(base.usual))
	return filepath.Join(base.usual, program)
}

// StandInAt is [Home.StandIn] with the new folder in parent.
func (h *Home) StandInAt(base Base, program, parent string) {
	if h.err == nil {
		h.err = os.MkdirAll(filepath.Join(parent, program), 0o700)
	}
	h.standIns = append(h.standIns, standIn{base, parent, program})
}

// MoveBases returns the variables that lead to the stand-ins, for a call that has no
// sandbox to put them in place. Links lead the agent's commands to the rest of each base.
func (h *Home) MoveBases() []string {
	var env []string
	for _, s := range h.standIns {
		entries, _ := os.ReadDir(s.base.Of(""))
		for _, entry := range entries {
			_ = os.Symlink(s.base.Of(entry.Name()), filepath.Join(s.parent, entry.Name())) // without a link, a tool starts afresh
		}
		env = append(env, s.base.variable+"="+s.parent)
	}
	return env
}
