package text

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Section is a named piece of text for a prompt, with the reason why it is sent.
type Section struct {
	Name string
	Text string
	Why  string
}

// OneOf reports whether s equals one of the choices.
func OneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// HasAnySuffix reports whether s ends with one of the suffixes.
func HasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// Truncate returns the first limit characters of s, followed by "…" if there are more.
func Truncate(s string, limit int) string {
	count := 0
	for offset := range s {
		if count == limit {
			return s[:offset] + "…"
		}
		count++
	}
	return s
}

// Digest identifies a list of texts by the first size bytes of a SHA-256 sum, in hexadecimal.
// Stored approvals and cache names depend on its exact value.
func Digest(size int, parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:size])
}
