package text

import (
	"bytes"
	"fmt"
	"strings"
)

// Excerpt returns a document's first whole lines, up to limit bytes, and says so if it has more.
func Excerpt(data []byte, limit int) string {
	doc, err := Decode(data)
	if err != nil {
		doc = string(data)
	}
	if len(doc) > limit {
		doc = doc[:strings.LastIndexByte(doc[:limit], '\n')+1] + "[The rest is in the file.]"
	}
	return doc
}

// Few names the first five of many items, and counts the rest.
func Few(items []string) string { return Some(items, 5, ", ") }

// List puts each item on a line of its own, up to most, and counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(items, "\n")
}

// WithLF turns Windows line ends, which git may have made on checkout, into plain ones.
func WithLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// SameLines reports whether two texts differ in nothing but their line ends.
func SameLines(a, b []byte) bool { return bytes.Equal(WithLF(a), WithLF(b)) }
