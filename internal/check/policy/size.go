package policy

import (
	"fmt"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

func (s *evaluation) largeFiles() (m match) {
	for _, f := range s.Diff {
		size := s.size(f.New)
		if f.New.ID != f.Old.ID && float64(size)/(1<<20) > float64(s.entry.Megabytes) {
			m.add(f.Path, fmt.Sprintf("%s is %.1f MB", f.Path, float64(size)/(1<<20)), f.New.ID)
		}
	}
	return m
}

// massDeletion counts lines net of those added, so that moving code is no deletion.
func (s *evaluation) massDeletion() match {
	var shrunk []git.FileDiff
	files := 0
	lost := 0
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
	return s.overThreshold(shrunk, files, lost, "deletes %s and a net %s")
}

// oversized matches a change that is too large to review. Lock files, plain renames and deleted files do
// not count.
func (s *evaluation) oversized() match {
	var written []git.FileDiff
	total := 0
	for _, f := range s.Diff {
		if !paths.NamedAsLockFile(f.Path) && f.New.ID != "" && f.New.ID != f.Old.ID {
			added, _ := f.Lines()
			written = append(written, f)
			total += added
		}
	}
	return s.overThreshold(written, len(written), total, "writes %s and %s")
}

// overThreshold matches a set of edits if a count is over the entry's threshold.
func (s *evaluation) overThreshold(edits []git.FileDiff, files, lines int, format string) (m match) {
	e := s.entry
	if e.Files > 0 && files > e.Files || e.Lines > 0 && lines > e.Lines {
		for _, f := range edits {
			s.addEdit(&m, f)
		}
		m.facts = []string{fmt.Sprintf(format, text.Count(files, "file"), text.Count(max(lines, 0), "line"))}
	}
	return m
}
