package index

import (
	"bytes"
	"encoding/hex"
	"math"
	"path"
	"strings"

	"aes/internal/git"
	"aes/internal/index/symbol"
	"aes/internal/text"
)

const (
	maxFileSize = 1 << 20
	// minifiedLine is the mean line length above which no person wrote a file.
	minifiedLine = 1000
)

// key names what was read from a blob. The file's extension is part of it,
// since that chooses the parser.
type key [16]byte

func keyOf(e git.Entry) (k key) {
	_, _ = hex.Decode(k[:], []byte(e.ID[:2*len(k)]))
	le.PutUint64(k[:], le.Uint64(k[:])^hash(0, path.Ext(e.Path)))
	return k
}

// The kinds of term, which share one table.
const (
	wordTerm    = iota // one of terms
	definedTerm        // the name of a symbol, in lower case
	usedTerm           // an identifier
)

// hash is FNV-1a. Terms are stored as their hashes.
func hash[S string | []byte](kind uint64, s S) uint64 {
	const offset, prime = 14695981039346656037, 1099511628211
	h := (offset ^ kind) * prime
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * prime
	}
	return h
}

// wanted reports whether an entry may be worth indexing, by its name and mode.
func wanted(e git.Entry) bool {
	return e.Mode != git.ModeSymlink && e.Mode != git.ModeSubmodule &&
		!strings.HasSuffix(e.Path, ".min.js") && !strings.HasSuffix(e.Path, ".min.css")
}

// decode returns a file's text, or "" if it is binary.
func decode(data []byte) string {
	if text.UTF16Order(data) == nil && bytes.IndexByte(data, 0) >= 0 {
		return ""
	}
	return strings.ToValidUTF8(text.DecodeLenient(data), "\uFFFD")
}

// parsed is what a blob adds to a segment. One that is left out has only its key.
type parsed struct {
	key     key
	length  int
	outline []byte
	found   []occurrence
}

func parse(e entry, data []byte) parsed {
	p := parsed{key: e.key}
	content := decode(data)
	if content == "" || len(content) > 4*minifiedLine && len(content) > minifiedLine*strings.Count(content, "\n") {
		return p
	}
	file := symbol.Parse(e.Path, []byte(content))
	p.outline = encodeOutline(file)

	at := make(map[uint64]int, min(len(content)/32, 4096))
	note := func(h uint64) *occurrence {
		i, ok := at[h]
		if !ok {
			i = len(p.found)
			at[h] = len(p.found)
			p.found = append(p.found, occurrence{term: h})
		}
		return &p.found[i]
	}
	eachTerm(content, func(term []byte) {
		p.length++
		increase(&note(hash(wordTerm, term)).count)
	})
	for _, s := range file.Symbols {
		note(hash(definedTerm, strings.ToLower(s.Name)))
		eachTerm(s.Name, func(term []byte) { increase(&note(hash(wordTerm, term)).names) })
	}
	for _, name := range file.Refs {
		note(hash(usedTerm, name))
	}
	return p
}

func increase(n *uint16) {
	if *n < math.MaxUint16 {
		*n++
	}
}
