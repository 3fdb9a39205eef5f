package review

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"aes/internal/finding"
	"aes/internal/project"
)

// keepFor is how long answers, findings, rounds and scans are stored. Resolutions stay for good.
const keepFor = 30 * 24 * time.Hour

// store keeps small JSON files by kind and key, for all of a repository's reviews.
type store struct{ dir string }

func storeOf(p *project.Project) store { return store{p.DataDir("review")} }

func (s store) file(kind, key string) string { return filepath.Join(s.dir, kind, key+".json") }

// load reports whether there is a readable value.
func (s store) load(kind, key string, value any) bool {
	data, err := os.ReadFile(s.file(kind, key))
	return err == nil && json.Unmarshal(data, value) == nil
}

func (s store) save(kind, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return project.Store(s.file(kind, key), data, 0o600)
}

func (s store) forget(kind string, keys []string) {
	for _, key := range keys {
		_ = os.Remove(s.file(kind, key))
	}
}

// Sighting is a finding with the change in which it was last reported.
type Sighting struct {
	Finding finding.Finding `json:"finding"`
	Base    string          `json:"base"`
	Tree    string          `json:"tree"`
}

// remember keeps findings, so that a person can resolve them by id.
func (s store) remember(findings []finding.Finding, base, tree string) error {
	s.expire()
	for _, f := range findings {
		if err := s.save("findings", f.ID, Sighting{f, base, tree}); err != nil {
			return err
		}
	}
	return nil
}

// expire deletes old files, at most once a day.
func (s store) expire() {
	last, err := os.Stat(s.file("", "expired"))
	if err == nil && time.Since(last.ModTime()) < 24*time.Hour {
		return
	}
	if err := s.save("", "expired", time.Now()); err != nil {
		return
	}
	for _, kind := range []string{"answers", "findings", "rounds", "scans"} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
				_ = os.Remove(filepath.Join(s.dir, kind, entry.Name()))
			}
		}
	}
}
