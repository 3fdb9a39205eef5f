package index

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/project"
)

const (
	segmentSuffix = ".seg"
	// Segments under smallSize are merged once there are manySmall of them.
	smallSize = 256 << 10
	manySmall = 16
	// keepFor is how long the blobs of other trees are safe from pruning.
	keepFor = 14 * 24 * time.Hour
)

// doc is a blob in a segment.
type doc struct {
	seg *segment
	n   int
}

// store is the segments of a folder. All of it can be made again, so no failure
// to read or write is an error: what cannot be read is parsed, and what cannot
// be written stays in memory.
type store struct {
	dir      string
	segments []*segment
	docs     map[key]doc
	seen     map[string]bool // files
	numbered int             // docs ever loaded
	releases []func()
}

// refresh loads the segments that have appeared, and deletes the unusable.
func (s *store) refresh() {
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		name := filepath.Join(s.dir, e.Name())
		if strings.HasSuffix(name, segmentSuffix) && !s.seen[name] {
			s.load(name)
		} else if strings.HasPrefix(e.Name(), ".tmp-") { // perhaps left by a kill
			if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(name)
			}
		}
	}
}

func (s *store) load(name string) bool {
	s.seen[name] = true
	seg, release, err := openSegment(name)
	if errors.Is(err, errDamaged) {
		_ = os.Remove(name)
	}
	if err != nil {
		return false
	}
	s.releases = append(s.releases, release)
	s.attach(seg)
	return true
}

func (s *store) attach(seg *segment) {
	if len(s.docs) == 0 {
		s.docs = make(map[key]doc, seg.len())
	}
	seg.base = s.numbered
	s.numbered += seg.len()
	s.segments = append(s.segments, seg)
	for n := range seg.len() {
		s.docs[seg.key(n)] = doc{seg, n}
	}
}

// add takes a new segment in, and reports whether it is on disk.
func (s *store) add(data []byte) bool {
	name := filepath.Join(s.dir, rand.Text()+segmentSuffix)
	if project.Store(name, data, 0o600) == nil && s.load(name) {
		return true
	}
	s.attach(newSegment(data))
	return false
}

// tidy merges small segments, and rewrites an old one that is mostly of no use
// to the given tree.
func (s *store) tidy(tree []entry) {
	var small, old []*segment
	for _, seg := range s.segments {
		if time.Since(seg.written) > keepFor {
			old = append(old, seg)
		} else if seg.size < smallSize {
			small = append(small, seg)
		}
	}
	if len(small) >= manySmall {
		s.rewrite(small, func(d doc) bool { return s.docs[d.seg.key(d.n)] == d })
	}
	if len(old) == 0 {
		return
	}
	live := make([]bool, s.numbered)
	used := map[*segment]int{}
	for _, e := range tree {
		if d, ok := s.docs[e.key]; ok && !live[d.seg.base+d.n] {
			live[d.seg.base+d.n] = true
			used[d.seg]++
		}
	}
	old = slices.DeleteFunc(old, func(seg *segment) bool { return seg.size >= smallSize && 2*used[seg] > seg.len() })
	s.rewrite(old, func(d doc) bool { return live[d.seg.base+d.n] })
}

// rewrite replaces segments by those of their docs that keep accepts. Views that
// hold the old ones, in any process, go on reading them.
func (s *store) rewrite(old []*segment, keep func(doc) bool) {
	var b builder
	stored := true
	for i, seg := range old {
		b.copy(seg, func(n int) bool { return keep(doc{seg, n}) })
		if b.full() || i == len(old)-1 && len(b.docs) > 0 {
			stored = s.add(b.finish()) && stored
		}
	}
	for _, seg := range old {
		for n := range seg.len() {
			if s.docs[seg.key(n)].seg == seg {
				delete(s.docs, seg.key(n))
			}
		}
		if stored && seg.file != "" {
			_ = os.Remove(seg.file)
		}
	}
	s.segments = slices.DeleteFunc(s.segments, func(seg *segment) bool { return slices.Contains(old, seg) })
}
