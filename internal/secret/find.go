package secret

import (
	"cmp"
	"slices"
	"strings"
)

// span is a secret's place in a text. The text that gave it away starts at from.
type span struct {
	rule  string
	from  int
	start int
	end   int
}

type window struct {
	start int
	end   int
}

// find returns the secrets in s, in order and without overlap. The path is
// empty for text that is not a file.
func find(path, s string) []span {
	spans := findKnown(s)
	if len(s) >= shortest {
		set := rules()
		flat := blankEscapes(s)
		for i, windows := range set.windows(flat) {
			r := set.rules[i]
			if len(windows) == 0 || !r.applies(path, flat) {
				continue
			}
			for _, w := range windows {
				spans = r.find(spans, set.global, path, flat, w)
			}
		}
	}
	// Of two rules that find one value, the more specific names it.
	vague := func(s span) int {
		return slices.Index([]string{environmentRule, heldRule, carriedRule, urlRule, genericRule}, s.rule)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, vague(a)-vague(b)) })
	merged := spans[:0]
	for _, next := range spans {
		n := len(merged) - 1
		if n >= 0 && next.start < merged[n].end {
			merged[n].from = min(merged[n].from, next.from)
			merged[n].end = max(merged[n].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// blankEscapes blanks the string escapes and colour codes that would hide where a
// secret starts. Every byte keeps its place.
func blankEscapes(s string) string {
	if !strings.Contains(s, `\`) && !strings.Contains(s, "\x1b") {
		return s
	}
	b := []byte(s)
	for i := 0; i < len(s); i++ {
		end := i
		switch s[i] {
		case '\\':
			next := len(s) - len(strings.TrimLeft(s[i:], `\`))
			switch s[next:min(next+1, len(s))] {
			case `"`:
				end = next
			case "n", "r", "t":
				end = next + 1
			default:
				i = next - 1
			}
		case '\x1b':
			rest := strings.TrimLeft(s[i+1:], "[0123456789;")
			if strings.HasPrefix(rest, "m") {
				end = len(s) - len(rest) + 1
			}
		}
		for j := i; j < end; j++ {
			b[j] = ' '
			i = j
		}
	}
	return string(b)
}

// windows finds every keyword in one pass, and returns for each rule the parts
// of s where it could match. Most rules get none, and are never compiled.
func (set *ruleSet) windows(s string) [][]window {
	found := make([][]window, len(set.rules))
	var run window // the word that the last keyword was in
	for i := 0; i+1 < len(s); i++ {
		for _, k := range set.keywords[set.bucket[int(lower(s[i]))<<8|int(lower(s[i+1]))]] {
			after := i + len(k.text)
			if after > len(s) || !strings.EqualFold(s[i:after], k.text) {
				continue
			}
			r := set.rules[k.rule]
			w := window{0, len(s)}
			if r.reach != whole && i >= run.end {
				run = wordAt(s, i)
			}
			switch r.reach {
			case word:
				w = run
				if !r.mayBeIn(s, w, i, k.text) {
					continue
				}
			case assignment:
				w = (window{max(run.start, i-64), valueAfter(s, after, r.id == genericRule)})
				if w.end < 0 {
					continue
				}
			case whole:
			}
			list := found[k.rule]
			if len(list) > 0 && w.start <= list[len(list)-1].end {
				list[len(list)-1].end = max(list[len(list)-1].end, w.end)
			} else {
				found[k.rule] = append(list, w)
			}
		}
	}
	return found
}

// shortest is a length that every secret reaches, together with its context.
const shortest = 12

// mayBeIn cheaply rules out the ordinary words that hold a keyword, at i.
func (r *rule) mayBeIn(s string, w window, i int, keyword string) bool {
	switch {
	case r.id == urlRule:
		host, _, _ := strings.Cut(s[i+len(keyword):w.end], "/")
		return strings.Contains(host, "@")
	case keyword == "ey" || keyword == "sk" || keyword == "s.": // each starts its secret, and 17 letters or digits follow
		rest := s[i+2 : min(i+19, len(s))]
		return len(rest) == 17 && !strings.ContainsFunc(rest, func(c rune) bool { return !isAlnum(c) })
	}
	return w.end-w.start >= shortest
}

// valueAfter returns the end of the last value that could be assigned to a name
// whose keyword ends at i, or -1. A generic value needs more than letters.
func valueAfter(s string, i int, generic bool) int {
	end := -1
	for limit := min(i+48, len(s)); i < limit; i++ {
		if inName(s[i]) || strings.IndexByte("'\"? \t\r\n\f", s[i]) >= 0 {
			continue
		}
		if strings.IndexByte("=>:|,", s[i]) < 0 {
			break
		}
		start := i + 1
		for start < min(i+6, len(s)) && strings.IndexByte("`'\"= \t\r\n\f", s[start]) >= 0 {
			start++
		}
		stop := start
		for stop < min(start+4096, len(s)) && (isAlnum(rune(s[stop])) || strings.IndexByte("_.=+/-:~|%", s[stop]) >= 0) {
			stop++
		}
		if stop-start > 64 {
			i = stop - 4 // an operator inside the value leads to the same end
		}
		if stop-start < 8 || generic && !strings.ContainsAny(s[start:stop], "0123456789=+/") {
			continue
		}
		// Japanese needs no space after a value, so there the window's end stands for one.
		end = stop
		if stop < len(s) && s[stop] < 0x7f && s[stop] >= ' ' && s[stop] != '\\' {
			end++
		}
	}
	return end
}

// wordAt returns the run of visible ASCII around i, up to any quote.
func wordAt(s string, i int) window {
	in := func(c byte) bool { return c > ' ' && c < 0x7f && c != '"' && c != '\'' && c != '`' }
	w := window{i, i}
	for w.start > 0 && in(s[w.start-1]) {
		w.start--
	}
	for w.end < len(s) && in(s[w.end]) {
		w.end++
	}
	return w
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

func inName(c byte) bool { return isAlnum(rune(c)) || c == '_' || c == '.' || c == '-' }

func isAlnum(c rune) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// applies reports whether the rule is for this kind of file. Text without a
// path may quote such a file, as a diff does.
func (r *rule) applies(path, s string) bool {
	switch {
	case r.path.source == "":
		return true
	case path != "":
		return r.path.get().MatchString(path)
	case r.id == "hashicorp-tf-password":
		return strings.Contains(s, ".tf") || strings.Contains(s, ".hcl")
	case r.id == "kubernetes-secret-yaml":
		return strings.Contains(s, "kind: Secret")
	}
	return true
}

// prefixes reports whether a value starts as "ghp_" does. Hashes and encoded data
// never do, so it is a secret even in the files that gitleaks skips by name.
func (r *rule) prefixes(value string) bool {
	return r.reach != assignment && slices.ContainsFunc(r.keywords, func(k string) bool {
		return strings.ContainsAny(k, "_-") && strings.HasPrefix(strings.ToLower(value), k)
	})
}

// find adds the rule's secrets within a window of s to spans.
func (r *rule) find(spans []span, global *allowlist, path, s string, w window) []span {
	for _, m := range r.regex.get().FindAllStringSubmatchIndex(s[w.start:w.end], -1) {
		group := r.group
		for g := 1; group == 0 && 2*g < len(m); g++ {
			if m[2*g] < m[2*g+1] {
				group = g
			}
		}
		found := span{r.id, w.start + m[0], w.start + m[2*group], w.start + m[2*group+1]}
		for limit := max(w.start, found.from-50); r.reach == assignment && found.from > limit && inName(s[found.from-1]); {
			found.from--
		}
		c := candidate{path: path, text: s, span: found, match: strings.Trim(s[found.from:w.start+m[1]], "\n")}
		if r.entropy > 0 && entropy(c.value()) <= r.entropy || c.harmless(r) {
			continue
		}
		if slices.ContainsFunc(r.allowlists, c.allowedBy) || c.allowedBy(global) && (!r.own && !r.prefixes(c.value()) || global.allowsValue(c)) {
			continue
		}
		if r.reach != assignment && r.path.source == "" && r.id != urlRule && !strings.HasPrefix(r.id, "curl-") && found.end+2 < w.start+m[1] {
			found.start = found.from // the group is only a part of the token
			found.end = w.start + m[1]
		}
		// Quotes stay, so that redacted JSON is still JSON.
		value := strings.TrimLeft(s[found.start:found.end], "\"' \r\n")
		found.start = found.end - len(value)
		found.end = found.start + len(strings.TrimRight(value, "\"' \r\n"))
		spans = append(spans, found)
	}
	return spans
}
