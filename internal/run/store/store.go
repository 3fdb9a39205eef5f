// Package store finds the runs of a checkout, and reads what they have stored: their
// journals, their calls and their specs. It takes no lock.
package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/secret"
)

// ArchiveSuffix is the layout of the time that follows a spec's name in the folder of an archived run.
const ArchiveSuffix = "-20060102-150405.000"

// Store is the runs of a user's checkout.
type Store struct {
	Project *project.Project
}

// In returns the runs of a project, which must be at its home checkout.
func In(p *project.Project) Store { return Store{Project: p} }

// Dir is the folder that holds a run's journal, prompts and logs.
type Dir string

// File returns the path of a file in the run's folder.
func (d Dir) File(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// CallFile returns the file that holds the nth call's ".prompt.md", ".reply.md" or ".log".
func (d Dir) CallFile(n int, suffix string) string {
	return d.File("calls", fmt.Sprintf("%04d%s", n, suffix))
}

// ImportedFile returns the file that keeps the version of a person's spec file with a digest.
func (d Dir) ImportedFile(digest string) string { return d.File("imported", digest) }

// EditsFile returns the file that holds the uncommitted settings with which the run last started
// on its own branch. It never goes to another machine, since only this user vouches for it.
func (d Dir) EditsFile() string { return d.File("edits.json") }

// PullRequestFile returns the file that holds the pull request's text.
func (d Dir) PullRequestFile() string { return d.File("pull-request.md") }

// Active reports whether a process is working on the run.
func (d Dir) Active() bool { return journal.Active(string(d)) }

// Dir returns a run's folder.
func (s Store) Dir(name string) Dir { return Dir(s.Project.DataDir("runs", name)) }

// Names lists the specs that have a run.
func (s Store) Names() []string {
	entries, _ := os.ReadDir(string(s.Dir(""))) // no folder, no runs
	names := []string{}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// MustExist returns an error unless a spec has a run.
func (s Store) MustExist(name string) error {
	if journal.Size(string(s.Dir(name))) == 0 {
		return s.NoRunError(name)
	}
	return nil
}

// NoRunError says that a spec has no run, and which have.
func (s Store) NoRunError(name string) error {
	hint := ""
	names := s.Names()
	if len(names) > 0 {
		hint = " (runs here: " + strings.Join(names, ", ") + ")"
	}
	return fmt.Errorf("there is no run of %s%s: start one with `aes run %[1]s`", name, hint)
}

// Log returns all that happened in a run.
func (s Store) Log(name string) ([]journal.Record, error) {
	records, err := journal.Read(string(s.Dir(name)))
	if err == nil && len(records) == 0 {
		err = s.NoRunError(name)
	}
	return records, err
}

// History returns a run's history, which is empty for a run that has not begun.
func (s Store) History(name string) (*history.History, error) {
	h := history.New()
	return h, journal.Scan(string(s.Dir(name)), h.Apply)
}

// RecentHistories returns the histories of the latest runs other than one, archived runs included.
func (s Store) RecentHistories(except string, most int) []*history.History {
	written := map[string]time.Time{}
	for _, root := range []string{string(s.Dir("")), s.Project.DataDir("archive")} {
		entries, _ := os.ReadDir(root) // no folder, no runs
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				written[filepath.Join(root, entry.Name())] = info.ModTime()
			}
		}
	}
	delete(written, string(s.Dir(except)))
	dirs := slices.Sorted(maps.Keys(written))
	slices.SortStableFunc(dirs, func(a, b string) int { return written[b].Compare(written[a]) })
	var all []*history.History
	for _, dir := range dirs[:min(len(dirs), most)] {
		records, _ := journal.Read(dir) // another run's damage is not this one's
		all = append(all, history.Fold(records))
	}
	return all
}

// LatestHistory returns the latest history of a spec that matches: its run's, or else that of a run that was archived. It is nil if none does.
func (s Store) LatestHistory(name string, match func(*history.History) bool) (*history.History, error) {
	dirs := []string{string(s.Dir(name))}
	stem := s.Project.DataDir("archive", name)
	entries, _ := os.ReadDir(filepath.Dir(stem)) // no folder, no runs
	for _, entry := range slices.Backward(entries) {
		suffix, named := strings.CutPrefix(entry.Name(), filepath.Base(stem))
		if _, err := time.Parse(ArchiveSuffix, suffix); named && err == nil {
			dirs = append(dirs, stem+suffix)
		}
	}
	for _, dir := range dirs {
		h := history.New()
		if err := journal.Scan(dir, h.Apply); err != nil {
			return nil, err
		}
		if match(h) {
			return h, nil
		}
	}
	return nil, nil
}

// Stamp changes whenever a run records something, starts or ends. It reads no record.
func (s Store) Stamp(name string) string {
	return fmt.Sprint(journal.Size(string(s.Dir(name))), s.Dir(name).Active())
}

// Updated returns when a run last recorded something. It reads no record.
func (s Store) Updated(name string) time.Time { return journal.Modified(string(s.Dir(name))) }

// Exchange returns the prompt and the reply of a run's nth call, neither fit to
// show yet. A call that has not ended has no reply.
func (s Store) Exchange(name string, n int) (sent, reply string, err error) {
	asked, err := os.ReadFile(s.Dir(name).CallFile(n, ".prompt.md"))
	if err != nil {
		return "", "", fmt.Errorf("%s has no record of call %d", name, n)
	}
	answered, _ := os.ReadFile(s.Dir(name).CallFile(n, ".reply.md"))
	return string(asked), string(answered), nil
}

// RedactCarried makes the values of the carried files count as secrets, for a
// command that stores or shows text without opening a run.
func (s Store) RedactCarried() {
	if cfg, err := s.Project.Config(); err == nil { // a run reports a broken config
		secret.AddCarried(s.Project.Repo.Dir, cfg.Carry)
	}
}

// Branch returns a run's branch: the one that it has, or else the one that it would get. cfg may be nil.
func (s Store) Branch(ctx context.Context, name string, h *history.History, cfg *config.Config) string {
	if h.Branch.Name != "" || cfg == nil || cfg.Git.Branch == "" {
		return cmp.Or(h.Branch.Name, "aes/"+name)
	}
	_, address, _ := strings.Cut(s.Project.Repo.User(ctx), "<")
	local, _, _ := strings.Cut(strings.ToLower(address), "@")
	words := strings.FieldsFunc(local, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return strings.NewReplacer("{spec}", name, "{user}", cmp.Or(strings.Join(words, "-"), "aes")).Replace(cfg.Git.Branch)
}
