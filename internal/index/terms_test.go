package index

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTermsMeet(t *testing.T) {
	for _, c := range []struct {
		text, query string
		found       bool
	}{
		{"parseHTTPServer", "http servers", true},
		{"parse_url", "ParseURL", true},
		{"listURLs", "url", true},
		{"cached entries", "caching entry", true},
		{"render", "rendered", true},
		{"validation", "validates", true},
		{"// 予約を取り消す", "予約", true},
		{"鍵を回す", "鍵", true},
		{"ﾕｰｻﾞｰのＩＤ", "ユーザー id", true},
		{"userIDを返す", "user", true},
		{"Café", "café", true},
		{"予定と約束", "予約", false},
		{"string", "str", false},
	} {
		have, want := terms(c.text), terms(c.query)
		found := len(want) > 0 && !slices.ContainsFunc(want, func(term string) bool { return !slices.Contains(have, term) })
		if found != c.found {
			t.Errorf("%q has the terms %q, and %q has %q", c.text, have, c.query, want)
		}
	}
}

func TestTermsIgnoreWhatSeparatesThem(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-cA-Cs_1é予をー]{0,12}`))
	rapid.Check(t, func(t *rapid.T) {
		a, b := word.Draw(t, "a"), word.Draw(t, "b")
		got := terms(a + "\r\n" + b)
		if want := append(terms(a), terms(b)...); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if slices.ContainsFunc(got, func(term string) bool { return term == "" || len(term) > maxTerm || !utf8.ValidString(term) }) {
			t.Fatalf("a bad term in %q", got)
		}
	})
}

func BenchmarkTerms(b *testing.B) {
	source := strings.Repeat("// Close ends the connection.\nfunc (c *httpConn) Close() error { return c.rawConn.Close() }\n", 1000)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		eachTerm(source, func([]byte) {})
	}
}
