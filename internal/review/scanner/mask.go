package scanner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	secretTool = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)leaks|trufflehog|secret|ggshield`) })
	// secretRule matches the ids and tags of rules for credentials in code: by name, by CWE, and gosec's and Bandit's.
	secretRule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|\.)secrets?($|\.)|hard.?coded.?(\w+.)?(cred|pass|secret|token|key)|cwe-0*(798|259|321)\b|^(G101|[BS]10[567])$`)
	})
	// literal matches a string, and what shows that it is a key and no value.
	literal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(\"[^\"]*\"|'[^']*'|`[^`]*`)(:|\\]\\s*=)?") })
)

// isSecret reports whether the scanner says that the code is a credential.
func (p placed) isSecret() bool {
	return secretTool().MatchString(p.tool) || secretRule().MatchString(p.Rule) || slices.ContainsFunc(p.Tags, secretRule().MatchString) ||
		strings.HasPrefix(p.Message, "G101: ") // gosec, within golangci-lint
}

// minSecret is the shortest value that is masked wherever it stands. A shorter one takes its line with it.
const minSecret = 6

// maskOf returns what redacts the secrets that scanners found and aes's own rules do not know.
func maskOf(all []placed) *strings.Replacer {
	var values []string
	for _, p := range all {
		if !p.isSecret() || p.flaw != "" {
			continue
		}
		for _, line := range p.file.redacted[p.Line-1 : min(p.EndLine, len(p.file.redacted))] {
			values = append(values, secretsIn(strings.TrimSpace(line), strings.TrimSpace(p.Snippet))...)
		}
	}
	// The longest goes first, or a part of it would stay.
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	var pairs []string
	for _, value := range slices.Compact(values) {
		pairs = append(pairs, value, "[redacted: scanner]")
	}
	return strings.NewReplacer(pairs...)
}

// secretsIn returns the parts of a line that may be the secret: a snippet of one
// word and the strings, else what is assigned, else all of it.
func secretsIn(line, snippet string) (values []string) {
	keep := func(value string) {
		value = strings.TrimSpace(value)
		if len(value) >= minSecret && !strings.Contains(value, "[redacted: ") {
			values = append(values, value)
		}
	}
	if !strings.ContainsAny(snippet, " \t\"'`") && strings.Contains(line, snippet) {
		keep(snippet)
	}
	short := false
	for _, match := range literal().FindAllStringSubmatch(line, -1) {
		if match[2] == "" {
			value := match[1][1 : len(match[1])-1]
			keep(value)
			short = short || len(value) < minSecret
		}
	}
	i := strings.IndexAny(line, "=:")
	if len(values) == 0 && i >= 0 {
		keep(line[i+1:])
	}
	if len(values) == 0 || short {
		keep(line)
	}
	return values
}
