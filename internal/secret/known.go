package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// The rules that name the secrets which aes knows by their values.
const (
	environmentRule = "environment"
	heldRule        = "held-token"
	carriedRule     = "carried-file"
)

// known is a secret's value in each form that a text may hold it in.
type known struct {
	rule string
	// whole are the value, its escaped forms and its hex.
	whole []string
	// base64 are pieces of its base64, one of which is in any base64 text that holds the value.
	base64 []string
}

// registry holds the known secrets of this process.
var registry struct {
	sync.Mutex
	added []*known
	seen  map[string]bool
	// fromEnviron are the credentials in environ, the environment as it was last read.
	environ     []string
	fromEnviron []*known
}

// Add makes a token that aes got from outside its environment count as a secret.
func Add(token string) {
	if len(token) >= shortestVariable {
		add(heldRule, token)
	}
}

func add(rule, value string) {
	registry.Lock()
	defer registry.Unlock()
	if registry.seen == nil {
		registry.seen = map[string]bool{}
	}
	if !registry.seen[value] {
		registry.seen[value] = true
		registry.added = append(registry.added, newKnown(rule, value))
	}
}

// shortestVariable is the length below which a variable's value is too common to be looked for.
const shortestVariable = 8

func allKnown() []*known {
	environ := os.Environ()
	registry.Lock()
	defer registry.Unlock()
	if !slices.Equal(environ, registry.environ) {
		registry.environ = environ
		registry.fromEnviron = nil
		for _, variable := range environ {
			name, value, _ := strings.Cut(variable, "=")
			value = strings.TrimSpace(value)
			if len(value) >= shortestVariable && credential(name, value) {
				registry.fromEnviron = append(registry.fromEnviron, newKnown(environmentRule, value))
			}
			for _, password := range secretsInURL(value, false) {
				registry.fromEnviron = append(registry.fromEnviron, newKnown(environmentRule, password))
			}
		}
	}
	return slices.Concat(registry.fromEnviron, registry.added)
}

func newKnown(rule, value string) *known {
	quoted, _ := json.Marshal(value) // a string always can be
	digits := hex.EncodeToString([]byte(value))
	var percent strings.Builder
	for pair := range slices.Chunk([]byte(digits), 2) {
		percent.WriteString("%" + string(pair))
	}
	k := &known{rule: rule, whole: []string{value, string(quoted[1 : len(quoted)-1]), digits, strings.ToUpper(digits)}}
	query := url.QueryEscape(value)
	for _, escaped := range []string{
		query, strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"), url.PathEscape(value), url.User(value).String(),
		strings.ToUpper(percent.String()),
	} {
		k.whole = append(k.whole, escaped, lowerEscapes(escaped))
	}
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			// The first and last letters also depend on the bytes around the value.
			k.base64 = append(k.base64, pieces(encoded[(offset*8+5)/6:(offset+len(value))*8/6])...)
		}
	}
	k.whole = slices.Compact(slices.Sorted(slices.Values(k.whole)))
	k.base64 = slices.Compact(slices.Sorted(slices.Values(k.base64)))
	return k
}

// lowerEscapes turns each %2F into %2f.
func lowerEscapes(escaped string) string {
	b := []byte(escaped)
	for i := 0; i+2 < len(b); i++ {
		if b[i] == '%' {
			b[i+1] = lower(b[i+1])
			b[i+2] = lower(b[i+2])
		}
	}
	return string(b)
}

// pieces cuts base64 up, so that it is found even where its lines are wrapped. A
// very long value stays whole: it starts with a header that harmless text has too.
func pieces(encoded string) []string {
	const size, longest = 24, 400
	if len(encoded) <= size || len(encoded) > longest {
		return []string{encoded}
	}
	all := []string{encoded[len(encoded)-size:]}
	for at := 0; at+size < len(encoded); at += size {
		all = append(all, encoded[at:at+size])
	}
	return all
}

// findKnown finds the values of this process's credentials, and their encodings.
func findKnown(s string) []span {
	if len(s) < shortestPassword {
		return nil
	}
	var spans []span
	for _, k := range allKnown() {
		for _, form := range k.whole {
			spans = k.find(spans, s, form, func(byte) bool { return false })
		}
		for _, piece := range k.base64 {
			spans = k.find(spans, s, piece, inBase64)
		}
	}
	return spans
}

// find adds each place of form in s to spans, widened over the neighbouring bytes that belong to it.
func (k *known) find(spans []span, s, form string, belongs func(byte) bool) []span {
	for at := 0; ; {
		i := strings.Index(s[at:], form)
		if i < 0 {
			return spans
		}
		start := at + i
		end := start + len(form)
		for start > at && belongs(s[start-1]) && (start < 2 || s[start-2] != '\\') { // the n of \n is no base64
			start--
		}
		for end < len(s) && belongs(s[end]) {
			end++
		}
		spans = append(spans, span{k.rule, start, start, end})
		at = end
	}
}

func inBase64(c byte) bool { return isAlnum(rune(c)) || strings.IndexByte("+/-_", c) >= 0 }
