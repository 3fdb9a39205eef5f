package policy

import (
	"fmt"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

func (s *screening) largeFiles() (m match) {
	for _, f := range s.Diff {
		if size := s.size(f.New); f.New.ID != f.Old.ID && float64(size)/(1<<20) > float64(s.entry.Megabytes) {
			m.add(f.Path, fmt.Sprintf("%s is %.1f MB", f.Path, float64(size)/(1<<20)), f.New.ID)
		}
	}
	return m
}

// massDeletion counts lines net of those added, so that moving code is no deletion.
func (s *screening) massDeletion() match {
	var shrunk []git.FileDiff
	files, lost := 0, 0
	for _, f := range s.Diff {
		if paths.NamedAsLockFile(f.Path) {
			continue
		}
		added, deleted := f.Lines()
		lost += deleted - added
		if f.New.ID == "" {
			files++
		}
		if f.New.ID == "" || deleted > added {
			shrunk = append(shrunk, f)
		}
	}
	return s.beyond(shrunk, files, lost, "deletes %s and a net %s")
}

// oversized leaves out what takes no reading: lock files, plain renames and deleted files.
func (s *screening) oversized() match {
	var written []git.FileDiff
	total := 0
	for _, f := range s.Diff {
		if !paths.NamedAsLockFile(f.Path) && f.New.ID != "" && f.New.ID != f.Old.ID {
			added, _ := f.Lines()
			written, total = append(written, f), total+added
		}
	}
	return s.beyond(written, len(written), total, "writes %s and %s")
}

// beyond matches a set of edits if a count is over the entry's threshold.
func (s *screening) beyond(edits []git.FileDiff, files, lines int, format string) (m match) {
	if e := s.entry; e.Files > 0 && files > e.Files || e.Lines > 0 && lines > e.Lines {
		for _, f := range edits {
			s.take(&m, f)
		}
		m.facts = []string{fmt.Sprintf(format, text.Count(files, "file"), text.Count(max(lines, 0), "line"))}
	}
	return m
}
