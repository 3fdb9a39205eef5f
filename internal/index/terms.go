package index

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"aes/internal/text"
)

// maxTerm is the longest word kept, in bytes. Longer ones are hashes and encoded data.
const maxTerm = 48

// terms lists what eachTerm yields, repeats included.
func terms(text string) []string {
	var all []string
	eachTerm(text, func(term []byte) { all = append(all, string(term)) })
	return all
}

// eachTerm yields the search terms of a text in order: the stem of each word of an identifier, then the identifier
// whole (parseURL and parse_url both give parseurl), and each pair of neighbouring characters in scripts that have no
// spaces. A term's bytes are valid only during the call. Stored indexes depend on what it yields.
func eachTerm(text string, yield func(term []byte)) {
	buf := make([]byte, 0, 2*maxTerm)
	for i := 0; i < len(text); {
		if !inWord(text[i]) {
			i++
			continue
		}
		start := i
		bits := byte(0)
		for ; i < len(text) && inWord(text[i]); i++ {
			bits |= text[i]
		}
		if bits < utf8.RuneSelf {
			identifierTerms(text[start:i], buf, yield)
		} else {
			unicodeTerms(norm.NFKC.String(text[start:i]), buf, yield)
		}
	}
}

func isLowerByte(c byte) bool { return c-'a' < 26 }
func isUpperByte(c byte) bool { return c-'A' < 26 }
func isDigitByte(c byte) bool { return c-'0' < 10 }
func inWord(c byte) bool {
	return isLowerByte(c|0x20) || isDigitByte(c) || c == '_' || c >= utf8.RuneSelf
}

// identifierTerms splits an identifier at underscores and changes of case. Digits stay with the word before them.
func identifierTerms(id string, buf []byte, yield func([]byte)) {
	if len(id) < 2 || len(id) > 2*maxTerm || isDigitByte(id[0]) && len(id) > 4 {
		return
	}
	words := 0
	for i := 0; i < len(id); {
		if id[i] == '_' {
			i++
			continue
		}
		start := i
		i++
		for i < len(id) && id[i] != '_' && !startsWord(id, i) {
			i++
		}
		words++
		n := i - start
		if n > 1 && n <= maxTerm {
			yield(stem(appendFolded(buf, id[start:i])))
		}
	}
	if words > 1 && len(id) <= maxTerm {
		yield(stem(appendFolded(buf, id)))
	}
}

// startsWord finds the S of httpServer and of HTTPServer, but not the L of URLs.
func startsWord(id string, i int) bool {
	if !isUpperByte(id[i]) {
		return false
	}
	if !isUpperByte(id[i-1]) {
		return true
	}
	if i+1 == len(id) || !isLowerByte(id[i+1]) {
		return false
	}
	return id[i+1] != 's' || i+2 < len(id) && isLowerByte(id[i+2])
}

func appendFolded(buf []byte, word string) []byte {
	for i := range len(word) {
		c := word[i]
		switch {
		case isUpperByte(c):
			buf = append(buf, c|0x20)
		case c != '_':
			buf = append(buf, c)
		}
	}
	return buf
}

// stem strips English endings in place, so that cache, caches, cached and caching meet.
func stem(w []byte) []byte {
	ends := func(suffix string, keep int) bool {
		n := len(w) - len(suffix)
		return n >= keep && string(w[n:]) == suffix
	}
	if ends("s", 3) && !ends("ss", 0) && !ends("us", 0) {
		w = w[:len(w)-1]
	}
	if len(w) < 4 {
		return w
	}
	switch {
	case ends("ing", 3) && !ends("string", 0), ends("tion", 4), ends("sion", 4):
		w = w[:len(w)-3]
	case ends("ed", 3) && !ends("eed", 0):
		w = w[:len(w)-2]
	case ends("e", 3):
		w = w[:len(w)-1]
	}
	if ends("er", 4) {
		w = w[:len(w)-2]
	}
	n := len(w)
	switch {
	case n > 3 && w[n-1] == w[n-2] && isLowerByte(w[n-1]):
		w = w[:n-1]
	case w[n-1] == 'y':
		w[n-1] = 'i'
	}
	return w
}

type script int

const (
	scriptNone script = iota
	scriptASCII
	scriptSpaced
	scriptUnspaced
)

func scriptOf(r rune) script {
	switch {
	case r < utf8.RuneSelf && inWord(byte(r)):
		return scriptASCII
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return scriptNone
	case text.Unspaced(r):
		return scriptUnspaced
	}
	return scriptSpaced
}

// unicodeTerms cuts a text where its script changes. Accented letters stay in their word.
func unicodeTerms(text string, buf []byte, yield func([]byte)) {
	start := 0
	current := scriptNone
	flush := func(end int) {
		word := text[start:end]
		switch {
		case current == scriptASCII:
			identifierTerms(word, buf, yield)
		case current == scriptUnspaced:
			pairTerms(word, buf, yield)
		case current == scriptSpaced && len(word) <= maxTerm:
			lower := buf
			for _, r := range word {
				lower = utf8.AppendRune(lower, unicode.ToLower(r))
			}
			yield(lower)
		}
	}
	for i, r := range text {
		next := scriptOf(r)
		switch {
		case next == current:
		case min(next, current) == scriptASCII && max(next, current) == scriptSpaced:
			current = scriptSpaced
		default:
			flush(i)
			start = i
			current = next
		}
	}
	flush(len(text))
}

// pairTerms yields neighbouring pairs, and a kanji that stands alone among kana (the 鍵 of 鍵を), which is a word.
func pairTerms(word string, buf []byte, yield func([]byte)) {
	var before rune
	for i, r := range word {
		if before != 0 {
			yield(utf8.AppendRune(utf8.AppendRune(buf, before), r))
		}
		after, _ := utf8.DecodeRuneInString(word[i+utf8.RuneLen(r):])
		if unicode.Is(unicode.Han, r) && !unicode.Is(unicode.Han, before) && !unicode.Is(unicode.Han, after) {
			yield(utf8.AppendRune(buf, r))
		}
		before = r
	}
}
