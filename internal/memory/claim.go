package memory

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"aes/internal/text"
)

// claim is the set of terms and negations in one rule, without their order.
type claim struct {
	words  []string // sorted, each once
	names  []string // the identifiers and numbers among them, for which no other word can stand
	denied []string // those that it forbids, or puts second
}

var (
	clauseEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[.:!?](?:\s|$)|[;,\n、。]| but `)
	})
	codeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`]+`|\\w+[A-Z_]\\w*|\\w*\\d\\w*") })
	// denial finds the word that denies what follows it in English, or what precedes it in Japanese.
	denial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:never|not|no|cannot|\w+n['’]t|avoid|without|instead of|rather than|before|over)\b` +
			`|(ではなく|ないで|ない|ません|ずに|ず$|禁止|避け|\b(?:forbidden|prohibited|banned)\b)`)
	})
	// emphasis removes the words that only insist, some of which look like denials.
	emphasis = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("なければならない", "", "なければなりません", "", "なければいけない", "", "なくてはならない", "",
			"必ず", " ", "常に", " ", "決して", " ", "絶対", " ", "必要", " ", "場合", " ", "使用", "使")
	})
	modals = sync.OnceValue(func() []string {
		return text.Words("must shall always ever need needs make sure ensure please we you all every each prefer them one such just")
	})
)

func clauses(s string) []string {
	return clauseEnd().Split(strings.ToLower(norm.NFKC.String(s)), -1)
}

func claimOf(s string) claim {
	var c claim
	for _, name := range codeName().FindAllString(s, -1) {
		c.names = append(c.names, text.Words(name)...)
	}
	for _, clause := range clauses(s) {
		clause = emphasis().Replace(clause)
		at := denial().FindStringSubmatchIndex(clause)
		if at != nil {
			denied := clause[at[1]:]
			if at[2] >= 0 {
				denied = clause[:at[0]]
			}
			c.denied = append(c.denied, text.Words(denied)...)
			clause = clause[:at[0]] + " " + clause[at[1]:]
		}
		c.words = append(c.words, text.Words(clause)...)
	}
	return claim{termSet(c.words), termSet(c.names), termSet(c.denied)}
}

func termSet(words []string) []string {
	words = slices.DeleteFunc(words, func(w string) bool { return slices.Contains(modals(), w) })
	slices.Sort(words)
	return slices.Compact(words)
}

// claimsOf reads a section whole, and also by line and sentence, since people list many rules under one heading.
func claimsOf(l Lesson) []claim {
	claims := []claim{claimOf(l.Text)}
	if l.ID != "" {
		return claims
	}
	for line := range strings.Lines(l.Text) {
		claims = append(claims, claimOf(strings.TrimLeft(line, "0123456789.)-* ")))
		sentences := strings.Split(strings.ReplaceAll(line, "。", ". "), ". ")
		if len(sentences) > 1 {
			for _, sentence := range sentences {
				claims = append(claims, claimOf(sentence))
			}
		}
	}
	return claims
}

func shared(a, b []string) (n int) {
	for _, word := range a {
		if _, ok := slices.BinarySearch(b, word); ok {
			n++
		}
	}
	return n
}

// addsNothingTo reports whether c only rewords known. A longer rule may swap one ordinary word, such as
// "raise" for "throw", but not an identifier.
func (c claim) addsNothingTo(known claim) bool {
	n := shared(c.words, known.words)
	reworded := n >= 4 && 10*n >= 7*max(len(c.words), len(known.words)) && shared(c.names, known.words) == len(c.names)
	return reworded || n > 0 && (n == len(c.words) && 3*n >= 2*len(known.words) || n == len(known.words) && 5*n >= 4*len(c.words))
}

// agrees reports whether two claims deny the same things, among the words that both use.
func (c claim) agrees(d claim) bool {
	mine := shared(c.denied, d.words)
	theirs := shared(d.denied, c.words)
	if mine == 0 || theirs == 0 {
		return mine == theirs
	}
	return shared(c.denied, d.denied) == min(mine, theirs)
}

// duplicateOf returns the rule that a lesson repeats, or nil.
func duplicateOf(l Lesson, items []*item) *item {
	c := claimOf(l.Text)
	for _, it := range items {
		if it.isLesson() && (it.Text == l.Text || slices.ContainsFunc(it.claims(), func(known claim) bool { return c.addsNothingTo(known) && c.agrees(known) })) {
			return it
		}
	}
	return nil
}

// contradictions returns, for each item, those in the same scope that say the opposite.
func contradictions(items []*item) map[int][]int {
	holders := map[string][]int{}
	for i, it := range items {
		for _, c := range it.claims() {
			for _, word := range c.words {
				holders[word] = append(holders[word], i)
			}
		}
	}
	opposed := map[int][]int{}
	for i, it := range items {
		for _, c := range it.claims() {
			if len(c.words) == 0 {
				continue
			}
			// One of two such claims has all the other's words, and so its rarest.
			rarest := slices.MinFunc(c.words, func(a, b string) int { return len(holders[a]) - len(holders[b]) })
			for _, j := range holders[rarest] {
				other := items[j]
				apart := len(it.Paths) > 0 && len(other.Paths) > 0 && !slices.ContainsFunc(it.Paths, func(p string) bool { return slices.Contains(other.Paths, p) })
				if i != j && !apart && !slices.Contains(opposed[i], j) && slices.ContainsFunc(other.claims(), func(d claim) bool { return c.addsNothingTo(d) && !c.agrees(d) }) {
					opposed[i] = append(opposed[i], j)
					opposed[j] = append(opposed[j], i)
				}
			}
		}
	}
	return opposed
}
