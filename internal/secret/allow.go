package secret

import (
	"math"
	"slices"
	"strings"
)

// candidate is a rule's match, which may yet turn out to be no secret.
type candidate struct {
	span
	path  string
	text  string
	match string
}

func (c candidate) value() string { return c.text[c.start:c.end] }

// line returns the lines of the match; of a very long one, the part near it.
func (c candidate) line() string {
	const near = 1024
	before := c.text[max(c.from-near, 0):c.from]
	after, _, _ := strings.Cut(c.text[c.end:min(c.end+near, len(c.text))], "\n")
	return c.text[c.from-len(before)+strings.LastIndexByte(before, '\n')+1 : c.end+len(after)]
}

func (c candidate) allowedBy(a *allowlist) bool {
	inPath := c.path != "" && matchesAny(a.paths, c.path)
	if a.all {
		return (inPath || len(a.paths) == 0) && a.allowsValue(c)
	}
	return inPath || a.allowsValue(c)
}

func (a *allowlist) allowsValue(c candidate) bool {
	target := c.value()
	switch a.target {
	case "match":
		target = c.match
	case "line":
		target = c.line()
	}
	return containsAny(strings.ToLower(c.value()), a.stopwords...) || matchesAny(a.regexes, target)
}

func matchesAny(patterns []*pattern, s string) bool {
	return slices.ContainsFunc(patterns, func(p *pattern) bool { return p.get().MatchString(s) })
}

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(s, w) })
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	sum := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			sum -= p * math.Log2(p)
		}
	}
	return sum
}

var (
	// A digest that names its algorithm, or hex digits under a name that says what they are or names a file.
	digest = pattern{source: `(?i)\b(?:h1|md5|sha-?(?:1|256|384|512))[:=-][a-z0-9+/]{27,}=*$|` +
		`(?:sha\d*|md5|hash|digest|checksum|commit|rev|revision|etag|\.(?:go|py|[jt]sx?|rs|java|rb|md|json|ya?ml))["']?\s*[:=,]+\s*["']?(?:[0-9a-f]{8}){4,16}$`}
	keyBody = pattern{source: `[A-Za-z0-9+/]{32}`}
)

// harmless recognises the hashes and placeholders that gitleaks would report.
// They matter more here: its rule file skips go.sum by name, but a diff has no name.
func (c candidate) harmless(r *rule) bool {
	value := c.value()
	switch r.id {
	case privateKeyRule:
		// A match that runs into another JSON field is left to the rule for keys that were cut off.
		return !keyBody.get().MatchString(value) || strings.Contains(value, `":`)
	case urlRule:
		user := strings.TrimPrefix(c.text[c.from:c.start-1], "://")
		return len(value) < 6 || value == user || stockPassword(value) || placeholder(value) ||
			strings.ContainsAny(value[:1], "$%*") || strings.ContainsAny(value, "{<[(")
	case "sourcegraph-access-token": // its old form is that of a git id
		if !strings.HasPrefix(value, "sgp_") {
			line := strings.ToLower(c.line())
			return !strings.Contains(line, "sourcegraph") || !strings.Contains(line, "token")
		}
	}
	return placeholder(value) || r.reach == assignment && digest.get().MatchString(c.text[c.from:c.end])
}

func placeholder(value string) bool {
	return containsAny(strings.ToLower(value), "example", "placeholder", "changeme", "change-me", "change_me",
		"redacted", "your_", "your-", "xxxxxxxx")
}

// stockPassword recognises what manuals and test databases use for a password.
func stockPassword(value string) bool {
	word := strings.Trim(strings.ToLower(value), "0123456789!")
	for _, filler := range []string{"password", "passwd", "pass", "secret", "token", "postgres", "test", "dummy", "super", "my", "db", "dev", "user", "admin", "_", "-"} {
		word = strings.ReplaceAll(word, filler, "")
	}
	return word == ""
}

// credential leaves out settings such as TOKEN_FILE and MAX_TOKENS, and values
// such as "postgres", which ordinary text is full of.
func credential(name, value string) bool {
	name = strings.ToUpper(name)
	last := name[strings.LastIndexByte(name, '_')+1:]
	return containsAny(name, "TOKEN", "SECRET", "PASSWORD", "API_KEY") &&
		!slices.Contains([]string{"FILE", "PATH", "DIR", "URL", "NAME", "TOKENS"}, last) &&
		(strings.ContainsAny(value, "0123456789") || !stockPassword(value))
}
