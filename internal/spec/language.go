package spec

import (
	"strings"
	"unicode"
)

// Common characters that are used in only one way of writing with Han characters.
const (
	simplifiedOnly  = "这们个为说时对发过应该户预订请实现开关务设计页显错误传输单击选择删认证权统导编辑车吗"
	traditionalOnly = "這們說對發應戶實關數據顯傳單擊刪證權檔將與從會點體讓沒嗎"
	japaneseOnly    = "駅図検権拡変対応発実関単読売払込続歳済覧価経転伝処択遅絵仮働様戻"
)

// Language returns the code of the language that prose is written in, as far as
// its script tells: "ja", "ko", "zh", "zh-TW", or "en" for anything else.
// Identifiers in such text, or a foreign label in English text, do not change the answer.
func Language(text string) string {
	hiragana := countScript(text, unicode.Hiragana)
	katakana := countScript(text, unicode.Katakana)
	han := countScript(text, unicode.Han)
	hangul := countScript(text, unicode.Hangul)
	kana := hiragana + katakana
	words := len(strings.FieldsFunc(text, func(r rune) bool { return !unicode.Is(unicode.Latin, r) }))
	simplified := countOf(text, simplifiedOnly)
	traditional := countOf(text, traditionalOnly)
	// Chinese may quote a Japanese name, but has few kana, and characters of its own.
	quotesKana := han > 2*kana && simplified+traditional+countOf(text, "的你我了是") > hiragana
	switch {
	case hangul > words && hangul > kana+han:
		return "ko"
	case kana > 0 && !quotesKana:
		// Hiragana carry the grammar, so they mark prose.
		if hiragana > 0 && kana+han > words || kana+han > 3*words {
			return "ja"
		}
		return "en"
	case han <= words:
		return "en"
	case countOf(text, japaneseOnly) > simplified+traditional:
		return "ja"
	case traditional > simplified:
		return "zh-TW"
	}
	return "zh"
}

func countScript(text string, script *unicode.RangeTable) (n int) {
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.Is(script, r) {
			n++
		}
	}
	return n
}

func countOf(text, characters string) (n int) {
	for _, r := range text {
		if r > unicode.MaxASCII && strings.ContainsRune(characters, r) {
			n++
		}
	}
	return n
}
