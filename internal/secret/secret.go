// Package secret finds credentials in files and takes them out of text.
//
// It applies gitleaks's rules without its detector, which compiles them all
// before it reads a byte. It also finds passwords in URLs and the values, plain
// or encoded, of this process's credentials and of carried files. A "gitleaks:allow" comment has no effect,
// since an agent could write one.
package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"aes/internal/text"
)

// Match is a secret in a file.
type Match struct {
	Rule string
	Line int
	Key  string // a digest of the value, which tells one secret from another
}

// Scan returns the secrets in a file, in order. The path is the file's in its repository.
func Scan(path string, content []byte) []Match {
	path = filepath.ToSlash(path)
	var matches []Match
	for _, r := range rules().rules {
		if r.regex.source == "" && r.path.get().MatchString(path) && !matchesAny(rules().global.paths, path) {
			matches = append(matches, Match{r.id, 1, key(string(content))})
		}
	}
	s := asText(content)
	line := 1
	at := 0
	for _, found := range find(path, s) {
		line += strings.Count(s[at:found.start], "\n")
		at = found.start
		matches = append(matches, Match{found.rule, line, key(s[found.start:found.end])})
	}
	return matches
}

func key(value string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(value, "\r\n", "\n")))
	return hex.EncodeToString(sum[:8])
}

// asText makes the text in a UTF-16 or binary file searchable.
func asText(content []byte) string {
	if bytes.IndexByte(content, 0) < 0 {
		return string(content)
	}
	if s, err := text.Decode(content); err == nil {
		return s
	}
	// A NUL ends a string, except between the letters of UTF-16 that has no mark.
	out := make([]byte, 0, len(content))
	for i, c := range content {
		if c != 0 {
			out = append(out, c)
		} else if wide := i >= 2 && content[i-2] == 0 || i+2 < len(content) && content[i+2] == 0; !wide || i > 0 && content[i-1] == 0 {
			out = append(out, ' ')
		}
	}
	return string(out)
}

// Redact replaces each secret in s with "[redacted: RULE]", once for each of
// its lines, so that line numbers hold.
func Redact(s string) string {
	return replace(s, find("", s))
}

// Redactor returns a Redact that also knows the secrets in source, where a name
// beside a value may be all that gives it away.
func Redactor(source string) func(string) string {
	known := repeats(source, find("", source))
	return func(s string) string { return known.Replace(Redact(s)) }
}

func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	known := repeats(s, spans)
	at := 0
	for _, found := range spans {
		b.WriteString(known.Replace(s[at:found.start]))
		for line := range strings.Lines(s[found.start:found.end]) {
			b.WriteString(mark(found.rule))
			b.WriteString(line[len(strings.TrimRight(line, "\r\n")):])
		}
		at = found.end
	}
	b.WriteString(known.Replace(s[at:]))
	return b.String()
}

// repeats replaces the values at spans wherever else they stand, unless they
// are short enough to be ordinary words.
func repeats(s string, spans []span) *strings.Replacer {
	var pairs []string
	for _, found := range spans {
		value := s[found.start:found.end]
		if len(value) >= 10 && !strings.Contains(value, "\n") {
			pairs = append(pairs, value, mark(found.rule))
		}
	}
	return strings.NewReplacer(pairs...)
}

func mark(rule string) string { return "[redacted: " + rule + "]" }
