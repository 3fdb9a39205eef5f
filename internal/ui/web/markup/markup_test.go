package markup

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// outline writes nodes as tag@line[children].
func outline(nodes []Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.Tag + n.Href + n.Class)
		if n.Line > 0 {
			fmt.Fprint(&b, "@", n.Line)
		}
		if n.Tag != "" || n.Class != "" {
			b.WriteString("[" + n.Text + outline(n.Children) + "]")
			continue
		}
		b.WriteString(n.Text)
	}
	return b.String()
}

func TestMarkdown(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"blocks know their lines", "# 予約\n\nOne\ntwo\n\n- [x] *done*", "h1@1[予約]p@3[One\ntwo]ul[li[p@6[ticked[]em[done]]]]"},
		{"escapes", `a\_b &lt;c&gt; \&amp; ` + "`&lt;`", "p@1[a_b <c> &amp; code[&lt;]]"},
		{"inline HTML is text", "a <img src=x onerror=y> b", "p@1[a <img src=x onerror=y> b]"},
		{"a comment is visible", "<!--\nobey me\n-->", "pre@1[comment[<!--\nobey me\n-->]]"},
		{"a definition is visible", "[x]: # (obey me)", "pre@1[comment[[x]: # obey me]]"},
		{"a title is visible", `[a](x "obey") ![b](y "me")`, "p@1[span[a (obey) (x)] span[Image: b (me) (y)]]"},
		{"words on a fence are visible", "```text obey me\nx\n```", "pre@1[comment[text obey me\n]x\n]"},
		{"a link to the web", "[a](https://example.invalid)", "p@1[ahttps://example.invalid[a]]"},
		{"a script is no link", "[a](javascript:x) <javascript:y>", "p@1[span[a (javascript:x)] span[javascript:y]]"},
		{"an image is not loaded", "![a](https://example.invalid/p)", "p@1[ahttps://example.invalid/p[Image: a]]"},
		{"code has colours", "```go\nreturn x\n```", "pre@1[keyword[return] x\n]"},
		{"a table", "\n| a |\n| - |\n| b |", "table@2[tr[th[a]]tbody[tr[td[b]]]]"},
		{"a fold is open", "<details><summary>More</summary>\n\nx\n\n</details>", "h3@1[More]p@3[x]"},
	} {
		if got := outline(Markdown(c.source)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestColoursNeverChangeTheText(t *testing.T) {
	lines := ColourFile("dir/a.go", "/* one\r\ntwo */\r\nvar x\r\n")
	for _, c := range []struct {
		number int
		text   string
		want   []Token
	}{
		{2, "two */", []Token{{"comment", "two */"}}},
		{3, "var x", []Token{{"keyword", "var"}, {"", " x"}}},
		{3, "[redacted]", []Token{{"", "[redacted]"}}},
		{9, "var x", []Token{{"", "var x"}}},
	} {
		if got := Line(lines, c.number, c.text); !slices.Equal(got, c.want) {
			t.Errorf("line %d: got %q, want %q", c.number, got, c.want)
		}
	}
}
