package convention

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

const (
	lintPreset = "config-conventional"
	// maxLintConfig is the size of the largest config that is read, in bytes.
	maxLintConfig = 64 << 10
)

// lintConfig is commitlint's config. A rule is its level, "always" or "never", and its value.
type lintConfig struct {
	Extends any              `json:"extends"`
	Rules   map[string][]any `json:"rules"`
}

// readLintConfig finds commitlint's config. Of one that is a program, it sees only whether that names the usual preset.
func readLintConfig(read func(name string) ([]byte, error)) lintConfig {
	var manifest struct{ Commitlint *lintConfig }
	data, _ := read("package.json") // most files here are missing
	if json.Unmarshal(data, &manifest) == nil && manifest.Commitlint != nil {
		return *manifest.Commitlint
	}
	for _, ending := range []string{"", ".json", ".yaml", ".yml"} {
		var config lintConfig
		data, err := read(".commitlintrc" + ending)
		if err == nil && len(data) <= maxLintConfig && (json.Unmarshal(data, &config) == nil || yaml.Unmarshal(data, &config) == nil) {
			return config
		}
	}
	for _, stem := range []string{".commitlintrc.", "commitlint.config."} {
		for _, ending := range []string{"js", "cjs", "mjs", "ts", "cts", "mts"} {
			data, _ := read(stem + ending)
			if bytes.Contains(data, []byte(lintPreset)) {
				return lintConfig{Extends: lintPreset}
			}
		}
	}
	return lintConfig{}
}

// WithCommitlint returns the style under the rules of the repository's commitlint, if it has any that are plain data.
func (s Style) WithCommitlint(read func(name string) ([]byte, error)) Style {
	config := readLintConfig(read)
	if strings.Contains(strings.Join(wordsOf(config.Extends), " "), lintPreset) {
		s.Prefix = TypePrefix
		s.Case = Lower
	}
	for name, rule := range config.Rules {
		if len(rule) < 2 || numberOf(rule[0]) == 0 {
			continue
		}
		var value any
		if len(rule) > 2 {
			value = rule[2]
		}
		s.obey(name, rule[1] == "always", value)
	}
	return s
}

// obey applies one of commitlint's rules.
func (s *Style) obey(rule string, always bool, value any) {
	words := wordsOf(value)
	number := numberOf(value)
	switch {
	case rule == "type-enum" && always && len(words) > 0:
		s.Prefix = TypePrefix
		s.Types = words
	case rule == "type-empty" && !always:
		s.Prefix = TypePrefix
	case rule == "scope-enum" && always && len(words) > 0:
		s.Scopes = words
	case rule == "scope-empty" && always:
		s.ScopeUse = ScopeNever
	case rule == "scope-empty":
		s.ScopeUse = ScopeAlways
	case rule == "subject-case" && slices.Contains(words, "sentence-case") && always:
		s.Case = Upper
	case rule == "subject-case" && slices.Contains(words, "lower-case") == always && len(words) > 0:
		s.Case = Lower
	case (rule == "header-max-length" || rule == "subject-max-length") && number > 0:
		s.Limit = min(s.Limit, number)
	case rule == "body-max-line-length" && number > 0:
		s.Width = min(s.Width, number)
	case (rule == "signed-off-by" || rule == "trailer-exists" && strings.HasPrefix(strings.Join(words, ""), "Signed-off-by")) && always:
		s.SignOff = true
	}
}

// wordsOf returns a value that is a string or a list of them, without those that cannot stand in a line.
func wordsOf(value any) []string {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var words []string
	for _, item := range list {
		word, ok := item.(string)
		if ok && word != "" && !strings.ContainsAny(word, "\n\x00") {
			words = append(words, word)
		}
	}
	return words
}

// numberOf returns a value that is a whole number, or 0.
func numberOf(value any) int {
	switch value.(type) {
	case float64, int64, uint64:
		n, _ := strconv.Atoi(fmt.Sprint(value))
		return n
	}
	return 0
}
