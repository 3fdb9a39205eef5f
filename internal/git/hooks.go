package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Hooks says where the user's git hooks are. aes's own git never runs one, since
// a hook may run an agent's code: the caller runs them confined.
type Hooks struct {
	// Dir holds the hook files.
	Dir string
	// InTree is core.hooksPath if that is relative, as a path from the top of a working tree.
	InTree string
	// Shared is set if Dir is core.hooksPath and lies outside any one working tree.
	Shared bool

	top        string // of the working tree
	own        string // the repository's own hooks folder
	configured []configuredHook
}

// configuredHook is a hook that git's configuration names, as it can from git 2.54.
type configuredHook struct {
	name     string
	command  string
	events   []string
	disabled bool
}

// Hooks reads where the hooks of r's working tree are.
func (r *Repo) Hooks(ctx context.Context) (Hooks, error) {
	settings, err := configuration(ctx, r)
	if err != nil {
		return Hooks{}, err
	}
	hooks := Hooks{top: r.Dir, own: filepath.Join(r.CommonDir, "hooks")}
	hooks.Dir = hooks.own
	for _, s := range settings {
		if s.key == "core.hookspath" {
			hooks.locate(r.Dir, s.value)
		} else if rest, ok := strings.CutPrefix(s.key, "hook."); ok {
			hooks.configure(rest, s.value)
		}
	}
	return hooks, nil
}

func (h *Hooks) locate(top, dir string) {
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		home, _ := os.UserHomeDir() // git would have failed without one
		dir = filepath.Join(home, rest)
	}
	h.Dir = dir
	h.InTree = ""
	h.Shared = false
	if !filepath.IsAbs(dir) {
		h.Dir = filepath.Join(top, dir)
	}
	within, err := filepath.Rel(top, h.Dir)
	within = filepath.ToSlash(within)
	switch {
	case err != nil || !filepath.IsLocal(within):
		h.Shared = true
	case within != ".git" && !strings.HasPrefix(within, ".git/"):
		h.InTree = within
	}
}

// configure takes in the setting hook.<key>.
func (h *Hooks) configure(key, value string) {
	dot := strings.LastIndexByte(key, '.')
	if dot < 0 {
		return
	}
	name := key[:dot]
	i := slices.IndexFunc(h.configured, func(hook configuredHook) bool { return hook.name == name })
	if i < 0 {
		i = len(h.configured)
		h.configured = append(h.configured, configuredHook{name: name})
	}
	hook := &h.configured[i]
	field := key[dot+1:]
	switch {
	case field == "command":
		hook.command = value
	case field == "event" && value == "":
		hook.events = nil
	case field == "event":
		hook.events = append(hook.events, value)
	case field == "enabled":
		hook.disabled = slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
	}
}

// Commands returns the shell commands that git would run for an event, to be
// given the event's arguments. The hook files are looked for in dir.
func (h Hooks) Commands(event, dir string) []string {
	var commands []string
	for _, hook := range h.configured {
		if !hook.disabled && hook.command != "" && slices.Contains(hook.events, event) {
			commands = append(commands, hook.command)
		}
	}
	file := filepath.Join(dir, event)
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
		commands = append(commands, shellQuote(filepath.ToSlash(file)))
	}
	return commands
}

// Any reports whether there may be a hook for one of the events. A tree can hold hooks that the checkout lacks.
func (h Hooks) Any(tree Tree, events ...string) bool {
	inTree := func(event string) bool {
		_, err := tree.Find(h.InTree + "/" + event)
		return h.InTree != "" && err == nil
	}
	return slices.ContainsFunc(events, inTree) || slices.ContainsFunc(events, func(event string) bool { return len(h.Commands(event, h.Dir)) > 0 })
}

// Linked returns the working tree's scripts that hooks are links to, as paths from its top, by the hooks' names.
func (h Hooks) Linked() map[string]string {
	linked := map[string]string{}
	entries, _ := os.ReadDir(h.Dir) // no folder, no hooks
	for _, entry := range entries {
		target, err := filepath.EvalSymlinks(filepath.Join(h.Dir, entry.Name()))
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		if within, err := filepath.Rel(h.top, target); err == nil && filepath.IsLocal(within) {
			linked[entry.Name()] = filepath.ToSlash(within)
		}
	}
	return linked
}

// Programs returns the programs that the user's hook for an event names by their full paths,
// as the installers of pre-commit and lefthook write them.
func (h Hooks) Programs(event string) []string {
	script, _ := os.ReadFile(filepath.Join(h.Dir, event)) // there may be none
	var programs []string
	for _, word := range strings.FieldsFunc(string(script), func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"';", r) }) {
		info, err := os.Stat(word)
		if err == nil && filepath.IsAbs(word) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !slices.Contains(programs, word) {
			programs = append(programs, word)
		}
	}
	return programs
}

// CopyTo fills the hooks folder of a stand-in for the working tree top. A link to a script that top has too leads
// there, and any other link becomes its file. Hooks that are kept elsewhere often call those of the git folder.
func (h Hooks) CopyTo(top string) error {
	dir := filepath.Join(top, ".git", "hooks")
	linked := h.Linked()
	source := h.Dir
	if h.Shared || h.InTree != "" {
		source = h.own
	}
	return fs.WalkDir(os.DirFS(source), ".", func(name string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		info, err := os.Stat(filepath.Join(source, name))
		if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, ".sample") {
			return nil //nolint:nilerr // git passes over a link that leads nowhere
		}
		script := filepath.Join(top, linked[name])
		if source == h.Dir && linked[name] != "" {
			if info, err := os.Lstat(script); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return os.Symlink(script, filepath.Join(dir, name))
			}
		}
		data, err := os.ReadFile(filepath.Join(source, name))
		if err != nil {
			return err
		}
		target := filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, data, info.Mode().Perm()))
	})
}

// noHooksFolder returns a path that can hold no hook, and that Git LFS cannot make a folder of for its own.
func noHooksFolder() string {
	if runtime.GOOS == "windows" {
		self, _ := os.Executable() // without it, git looks in the root of the drive
		return self
	}
	return os.DevNull
}

// withoutConfiguredHooks returns the settings that switch off the hooks which the configuration names.
func (h Hooks) withoutConfiguredHooks() []string {
	var settings []string
	for _, hook := range h.configured {
		settings = append(settings, "hook."+hook.name+".enabled=false")
	}
	return settings
}
