package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"aes/internal/run/event"
	"aes/internal/run/journal"
)

// WorktreeState is where the worktree is, and how it was set up.
type WorktreeState struct {
	Worktree journal.Location
	// OpenSetup is the set-up that has begun and not ended.
	OpenSetup *event.SetupStarted
	// SetupDigest identifies the inputs of the last set-up. It is "" for a new worktree.
	SetupDigest string
	SetupAt     time.Time
	// Excluded is what set-up left that stays out of commits although git does not ignore it.
	Excluded []string
	// Installed is all that set-up left.
	Installed []string
	// GitSettings holds digests of git's settings and hooks as the user left them.
	GitSettings map[string]string
	// Tampered is set once those changed while an agent's code ran, until a person has decided.
	Tampered bool
}

func (w *WorktreeState) apply(e event.Event) {
	switch e := e.(type) {
	case event.WorktreePlaced:
		w.Worktree = valueOf(e.Worktree)
		w.OpenSetup = nil
		w.SetupDigest = ""
		w.Excluded = nil
	case event.SetupStarted:
		w.OpenSetup = &e
	case event.SetupFinished:
		w.OpenSetup = nil
		w.SetupDigest = e.Digest
		w.SetupAt = e.Time
		w.Excluded = e.Excluded
		w.Installed = append(w.Installed, e.Installed...)
	case event.GitSettingsRead:
		w.GitSettings = e.Digests
		w.Tampered = false
	case event.GitSettingsChanged:
		w.Tampered = true
	case event.Answered:
		if w.Tampered { // the person keeps them, so they are read anew
			w.GitSettings = nil
			w.Tampered = false
		}
	}
}

// ChangedGitSettings names the settings and hooks that differ from the recorded ones. A new remote is no change.
func (w *WorktreeState) ChangedGitSettings(now map[string]string) []string {
	all := maps.Clone(now)
	maps.Copy(all, w.GitSettings)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		newRemote := w.GitSettings[name] == "" && strings.HasPrefix(name, "remote.") && !strings.HasSuffix(name, ".pushurl")
		return newRemote || now[name] == w.GitSettings[name]
	})
}
