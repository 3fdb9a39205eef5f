package index

import (
	"encoding/binary"

	"aes/internal/index/symbol"
)

// encodeOutline packs a file's imports, chunks and symbols, in that order:
// what is read for the most files comes first. References are kept as postings.
func encodeOutline(f symbol.File) []byte {
	data := appendStrings(appendInts(nil, len(f.Imports)), f.Imports...)
	data = appendInts(data, len(f.Chunks))
	for _, c := range f.Chunks {
		data = appendStrings(appendInts(data, c.Line, c.End), c.Symbol)
	}
	data = appendInts(data, len(f.Symbols))
	for _, s := range f.Symbols {
		exported := 0
		if s.Exported {
			exported = 1
		}
		data = appendStrings(appendInts(data, s.Line, s.End, exported), s.Name, s.Kind, s.Parent, s.Signature)
	}
	return data
}

func appendInts(data []byte, values ...int) []byte {
	for _, n := range values {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return data
}

func appendStrings(data []byte, values ...string) []byte {
	for _, s := range values {
		data = append(appendInts(data, len(s)), s...)
	}
	return data
}

// reader unpacks bytes whose checksum has been verified.
type reader struct{ rest []byte }

func (r *reader) int() int {
	n, size := binary.Uvarint(r.rest)
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) string() string {
	n := r.int()
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}

func (r *reader) imports() []string {
	list := make([]string, r.int())
	for i := range list {
		list[i] = r.string()
	}
	return list
}

func (r *reader) chunks() []symbol.Chunk {
	list := make([]symbol.Chunk, r.int())
	for i := range list {
		list[i] = symbol.Chunk{Line: r.int(), End: r.int(), Symbol: r.string()}
	}
	return list
}

func (r *reader) symbols() []symbol.Symbol {
	list := make([]symbol.Symbol, r.int())
	for i := range list {
		list[i] = symbol.Symbol{
			Line: r.int(), End: r.int(), Exported: r.int() == 1,
			Name: r.string(), Kind: r.string(), Parent: r.string(), Signature: r.string(),
		}
	}
	return list
}
