package index

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"slices"
	"sort"
	"strings"
	"time"

	"aes/internal/index/symbol"
)

// version changes with the layout below, and with what terms or symbol.Parse yield.
const version = "1"

// A segment is an inverted index of some blobs. It is written once and never
// changed, so processes share segments without locks. Its layout, little-endian:
//
//	header    checksum of all that follows, format, number of docs, number of terms
//	docs      key, length in terms, end of its outline
//	terms     hash, end of its postings; sorted by hash
//	outlines  see encodeOutline
//	postings  varints: step to the next doc, count, count in symbol names
type segment struct {
	docs     []byte
	terms    []byte
	outlines []byte
	postings []byte

	size    int
	file    string // "" if it could not be stored
	written time.Time
	base    int // the number of its first doc among all that the Index has loaded
}

const (
	headerSize = 16
	docSize    = len(key{}) + 8
	termSize   = 12
)

var (
	le         = binary.LittleEndian
	errDamaged = errors.New("damaged, or of another format")
)

func format() uint32 { return uint32(hash(0, version+strings.Join(symbol.Lacks(), ","))) }

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data[4:]) }

// openSegment loads a stored segment, which is usable until release.
func openSegment(name string) (s *segment, release func(), err error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	if info.Size() < headerSize {
		return nil, nil, errDamaged
	}
	data, release, err := mapFile(f, int(info.Size()))
	if err != nil {
		return nil, nil, err
	}
	if le.Uint32(data[4:]) != format() || le.Uint32(data) != checksum(data) {
		release()
		return nil, nil, errDamaged
	}
	s = newSegment(data)
	s.file = name
	s.written = info.ModTime()
	return s, release, nil
}

func newSegment(data []byte) *segment {
	s := &segment{size: len(data), written: time.Now()}
	rest := data[headerSize:]
	take := func(n int) (part []byte) {
		part = rest[:n]
		rest = rest[n:]
		return part
	}
	s.docs = take(int(le.Uint32(data[8:])) * docSize)
	s.terms = take(int(le.Uint32(data[12:])) * termSize)
	s.outlines = take(end(s.docs, docSize, s.len()-1))
	s.postings = rest
	return s
}

// end reads the offset with which row n of a table closes. Row -1 ends at 0.
func end(table []byte, rowSize, n int) int {
	if n < 0 {
		return 0
	}
	return int(le.Uint32(table[(n+1)*rowSize-4:]))
}

func (s *segment) len() int { return len(s.docs) / docSize }

func (s *segment) key(n int) key { return key(s.docs[n*docSize:]) }

func (s *segment) length(n int) int { return int(le.Uint32(s.docs[n*docSize+len(key{}):])) }

// outline is empty for a blob that is left out.
func (s *segment) outline(n int) []byte {
	return s.outlines[end(s.docs, docSize, n-1):end(s.docs, docSize, n)]
}

// occurrence is how often a term is in a doc, and in the names of its symbols.
type occurrence struct {
	term  uint64
	doc   uint32
	count uint16
	names uint16
}

// find yields the occurrences of a term.
func (s *segment) find(term uint64, yield func(occurrence)) {
	row, ok := sort.Find(len(s.terms)/termSize, func(i int) int { return cmp.Compare(term, le.Uint64(s.terms[i*termSize:])) })
	if ok {
		for o := range s.row(row) {
			yield(o)
		}
	}
}

func (s *segment) row(n int) iter.Seq[occurrence] {
	return func(yield func(occurrence) bool) {
		o := occurrence{term: le.Uint64(s.terms[n*termSize:])}
		for r := (reader{s.postings[end(s.terms, termSize, n-1):end(s.terms, termSize, n)]}); len(r.rest) > 0; {
			o.doc += uint32(r.int())
			o.count = uint16(r.int())
			o.names = uint16(r.int())
			if !yield(o) {
				return
			}
		}
	}
}

// builder gathers docs for one segment.
type builder struct {
	docs     []byte
	outlines []byte
	found    []occurrence
}

// full bounds the memory of a build, and the work that a kill loses.
func (b *builder) full() bool { return len(b.found) > 300_000 || len(b.outlines) > 4<<20 }

// add appends a doc and returns its number.
func (b *builder) add(k key, length int, outline []byte) uint32 {
	b.outlines = append(b.outlines, outline...)
	b.docs = le.AppendUint32(le.AppendUint32(append(b.docs, k[:]...), uint32(length)), uint32(len(b.outlines)))
	return uint32(len(b.docs)/docSize - 1)
}

// copy appends those docs of a segment that keep accepts.
func (b *builder) copy(s *segment, keep func(n int) bool) {
	moved := map[uint32]uint32{}
	for n := range s.len() {
		if keep(n) {
			moved[uint32(n)] = b.add(s.key(n), s.length(n), s.outline(n))
		}
	}
	for n := range len(s.terms) / termSize {
		for o := range s.row(n) {
			if doc, ok := moved[o.doc]; ok {
				o.doc = doc
				b.found = append(b.found, o)
			}
		}
	}
}

// finish returns the segment's bytes and empties the builder.
func (b *builder) finish() []byte {
	slices.SortFunc(b.found, func(x, y occurrence) int {
		if x.term != y.term {
			return cmp.Compare(x.term, y.term)
		}
		return cmp.Compare(x.doc, y.doc)
	})
	var rows []byte
	postings := make([]byte, 0, 4*len(b.found))
	last := uint32(0)
	for i, o := range b.found {
		postings = appendInts(postings, int(o.doc-last), int(o.count), int(o.names))
		last = o.doc
		if i+1 == len(b.found) || b.found[i+1].term != o.term {
			rows = le.AppendUint32(le.AppendUint64(rows, o.term), uint32(len(postings)))
			last = 0
		}
	}
	data := slices.Concat(make([]byte, headerSize), b.docs, rows, b.outlines, postings)
	le.PutUint32(data[4:], format())
	le.PutUint32(data[8:], uint32(len(b.docs)/docSize))
	le.PutUint32(data[12:], uint32(len(rows)/termSize))
	le.PutUint32(data, checksum(data))
	b.docs = b.docs[:0]
	b.outlines = b.outlines[:0]
	b.found = b.found[:0]
	return data
}
