package secret

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// pattern is a regular expression that is compiled when first used.
type pattern struct {
	source string
	once   sync.Once
	re     *regexp.Regexp
}

func (p *pattern) get() *regexp.Regexp {
	p.once.Do(func() { p.re = regexp.MustCompile(p.source) })
	return p.re
}

// contextSize is how much text around a keyword a rule must see.
type contextSize int

const (
	word       contextSize = iota // the keyword is part of the secret
	assignment                    // the keyword is part of a name, and the secret is its value
	whole                         // anything else
)

type rule struct {
	id         string
	regex      pattern // empty if the path alone decides
	path       pattern
	entropy    float64
	group      int
	keywords   []string
	allowlists []*allowlist
	reach      contextSize
	own        bool // not one of gitleaks's, so the paths that it allows do not apply
}

type allowlist struct {
	all       bool   // every criterion must hold, not just one
	target    string // what regexes see: "match", "line", or else the secret
	regexes   []*pattern
	paths     []*pattern
	stopwords []string
}

type keyword struct {
	text string
	rule int
}

type ruleSet struct {
	rules  []*rule
	global *allowlist
	// bucket maps two lower-case bytes to the keywords that start with them. Bucket 0 is empty.
	bucket   [1 << 16]uint16
	keywords [][]keyword
}

const (
	genericRule    = "generic-api-key"
	privateKeyRule = "private-key"
	urlRule        = "url-password"

	// How gitleaks starts a rule for `name = value`, and how it ends most rules.
	anyName  = `[\w.-]{0,50}?`
	valueEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
)

var rules = sync.OnceValue(load)

func load() *ruleSet {
	set := parse(gitleaks.DefaultConfig)
	for _, r := range set.rules {
		r.setContextSize()
	}
	set.rules = append(set.rules,
		&rule{
			id: urlRule, own: true, reach: word, keywords: []string{"://"},
			regex: pattern{source: `://[^\s:/?#@]*:([^\s/?#]+)@[\w\[]`},
		},
		// A key whose end was cut off, by a diff's hunk or a killed program.
		&rule{
			id: privateKeyRule, reach: whole, keywords: []string{"-----begin"},
			regex: pattern{source: `-----BEGIN[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----(?:[\s\d|"'+-]{1,24}[A-Za-z0-9+/=]{40,})+`},
		})
	set.keywords = make([][]keyword, 1, 256)
	for i, r := range set.rules {
		for _, k := range r.keywords {
			b := &set.bucket[int(k[0])<<8|int(k[1])]
			if *b == 0 {
				*b = uint16(len(set.keywords))
				set.keywords = append(set.keywords, nil)
			}
			set.keywords[*b] = append(set.keywords[*b], keyword{k, i})
		}
	}
	return set
}

// setContextSize works out the rule's reach from the shape of its expression.
func (r *rule) setContextSize() {
	source := r.regex.source
	switch {
	case r.path.source != "" || r.id == privateKeyRule || strings.HasPrefix(r.id, "curl-"),
		r.id == "atlassian-api-token", // an assignment or a word
		r.id == "jwt-base64":          // may be wrapped
		r.reach = whole
	case strings.HasPrefix(strings.TrimPrefix(source, "(?i)"), anyName):
		r.reach = assignment
		// A few rules have their keywords in the value, and a list of plain names.
		_, names, _ := strings.Cut(source, anyName+"(?:")
		names, _, _ = strings.Cut(names, ")")
		if names != "" && !containsAny(names, r.keywords...) && !strings.ContainsAny(names, `([\?`) {
			r.keywords = append(r.keywords, strings.Split(strings.ToLower(names), "|")...)
		}
		// This is most of the expression's cost, and a loop does the same.
		r.regex.source = strings.ReplaceAll(source, anyName, "")
	default:
		plain := strings.ToLower(strings.ReplaceAll(source, `\`, ""))
		spelt := false
		for _, k := range r.keywords {
			spelt = spelt || strings.Contains(plain, strings.TrimRight(k, "_-"))
		}
		if !spelt || strings.Contains(source, `[ \t`) {
			r.reach = whole
		}
		// In prose, punctuation ends a token too. Vault's "s." would then match method calls.
		if body, ok := strings.CutSuffix(source, valueEnd); ok && r.id != "vault-service-token" {
			r.regex.source = body + `(?:[^\w-]|$)`
		}
	}
}

// parse reads gitleaks's generated rule file, which has one value to a line and
// no escapes. A TOML library would cost every command milliseconds. A test
// compares the result with gitleaks's own reading.
func parse(file string) *ruleSet {
	set := &ruleSet{global: &allowlist{}}
	r := &rule{}
	list := set.global
	key := ""
	for line := range strings.Lines(file) {
		value := strings.TrimSpace(line)
		switch {
		case value == "[[rules]]":
			r = &rule{}
			set.rules = append(set.rules, r)
			continue
		case value == "[[rules.allowlists]]":
			list = &allowlist{}
			r.allowlists = append(r.allowlists, list)
			continue
		case line[0] != ' ': // an indented line is an item of the last key's list
			key, value, _ = strings.Cut(value, " = ")
		}
		value = unquote(value)
		if value == "" {
			continue
		}
		switch key {
		case "id":
			r.id = value
		case "regex":
			r.regex.source = value
		case "path":
			r.path.source = value
		case "entropy":
			r.entropy, _ = strconv.ParseFloat(value, 64)
		case "secretGroup":
			r.group, _ = strconv.Atoi(value)
		case "keywords":
			r.keywords = append(r.keywords, strings.ToLower(value))
		case "condition":
			list.all = value == "AND"
		case "regexTarget":
			list.target = value
		case "regexes":
			list.regexes = append(list.regexes, &pattern{source: value})
		case "paths":
			list.paths = append(list.paths, &pattern{source: value})
		case "stopwords":
			list.stopwords = append(list.stopwords, strings.ToLower(value))
		}
	}
	return set
}

func unquote(value string) string {
	value = strings.Trim(value, "[],")
	if literal, ok := strings.CutPrefix(value, "'''"); ok {
		return strings.TrimSuffix(literal, "'''")
	}
	return strings.Trim(value, `"`)
}
