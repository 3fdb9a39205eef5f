package text_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"aes/internal/text"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"\ufeffa\r\n予\ufffd":                "a\n予\ufffd",
		"\xff\xfea\x00\r\x00\n\x00\x88\x4e": "a\n予",
		"\xfe\xff\xd8\x3d\xde\x00":          "😀",
	} {
		if got, err := text.Decode([]byte(data)); got != want || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want %q", data, got, err, want)
		}
	}
	for _, data := range []string{"a\n\x97\x5c", "a\nb\x00", "\xff\xfe\n\x00a", "\xff\xfe\n\x00\x3d\xd8a\x00"} {
		if _, err := text.Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("Decode(%q): got %v, want an error for line 2", data, err)
		}
	}
}

func TestOutput(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{text.Valid("a\x00\t\x1b[31mb\x1b[0m\r\n\xff\u009b"), "a\tb\n\ufffd"},
		{text.Terminal("\x1b]0;title\aa\u202eb\rc"), "ab\nc"},
		{text.Terminal("\x1b]unfinished\nrest\a"), "unfinished\nrest"},
		{text.Line(" a\n\tb ", 0), "a b"},
		{text.Line("予約の取消", 5), "予約の取消"},
		{text.Line("予約の取消", 3), "予約…"},
		{text.Markdown("Call `cancel()` in my_file.go (a & b -> c)."), "Call `cancel()` in my_file.go (a & b -> c)."},
		{text.Markdown("Fixes #12, GH-3 and o/r#4, @team"), "Fixes `#12`, `GH-3` and `o/r#4`, `@team`"},
		{text.Markdown("![a](https://example.com/x) <b>|"), "!\\[a\\](`https://example.com/x`) &lt;b>\\|"},
		{text.Markdown("# a\n1. b"), `\# a 1. b`},
		{text.Markdown("1.2 Parser"), "1.2 Parser"},
		{text.Code("a"), "`a`"},
		{text.Code("`a\nb"), "`` `a b ``"},
		{text.Fence("```\n", "md"), "````md\n```\n````"},
		{text.Count(1, "task"), "1 task"},
		{text.Count(0, "task"), "0 tasks"},
		{text.Count(2, "fix"), "2 fixes"},
		{text.Count(2, "retry"), "2 retries"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

var (
	codeElement = regexp.MustCompile(`<code>[^<]*</code>`)
	live        = regexp.MustCompile(`<|@\w|#\d|://`)
	oneSpan     = regexp.MustCompile(`^<p><code>[^<]*</code></p>\n$`)
	oneBlock    = regexp.MustCompile(`^<pre><code[^<]*</code></pre>\n<p>after</p>\n$`)
)

// staysText renders what the package makes of s, and fails if any of s acts as markup.
func staysText(t interface{ Fatalf(string, ...any) }, s string) {
	render := func(markdown string) string {
		var html strings.Builder
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown), &html); err != nil {
			t.Fatalf("%v", err)
		}
		return html.String()
	}
	inert := text.Markdown(s)
	paragraph := strings.TrimSuffix(strings.TrimPrefix(render(inert), "<p>"), "</p>\n")
	_, row, _ := strings.Cut(render("|a|b|\n|-|-|\n| "+inert+" | end |"), "<td>")
	cell, _, whole := strings.Cut(row, "</td>\n<td>end</td>")
	if !whole || live.MatchString(codeElement.ReplaceAllString(paragraph+" "+cell, " ")) {
		t.Fatalf("Markdown(%q) = %q renders as %q and %q", s, inert, paragraph, row)
	}
	if html := render(text.Code(s)); !oneSpan.MatchString(html) {
		t.Fatalf("Code(%q) renders as %q", s, html)
	}
	if html := render(text.Fence(s, s) + "\nafter"); !oneBlock.MatchString(html) {
		t.Fatalf("Fence(%q) renders as %q", s, html)
	}
	if shown := text.Line(s, 9); !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) || utf8.RuneCountInString(shown) > 9 {
		t.Fatalf("Line(%q, 9) = %q", s, shown)
	}
}

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"a", "予", "1", " ", "\n", "\r", "`", "```", "\\", "|", "*", "_", "~", "#", "@", "!", "-", ".", "[", "](", ")",
		"<b>", "&#64;", ">", "https://", "www.", "example.com", "\x1b[", "\xff",
	}))
	rapid.Check(t, func(t *rapid.T) { staysText(t, strings.Join(pieces.Draw(t, "pieces"), "")) })
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("[a](https://example.com) `b|c` @d #1 <e>")
	f.Fuzz(func(t *testing.T, s string) { staysText(t, s) })
}
