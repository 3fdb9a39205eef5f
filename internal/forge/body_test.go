package forge

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/forge/adapter"
)

func block(text string) string { return beginMarker + "\n" + text + "\n" + endMarker }

func TestWithBlock(t *testing.T) {
	inline := "It sits between `" + beginMarker + "` and `" + endMarker + "`."
	for _, tt := range []struct{ name, description, text, want string }{
		{"new", "", "new\n", block("new")},
		{"a person's own", "Mine", "new", "Mine\n\n" + block("new")},
		{"around", "A\n" + block("old") + "\nB\n", "new", "A\n" + block("new") + "\nB\n"},
		{"CRLF", "A\r\n" + beginMarker + "\r\nold\r\n" + endMarker + "\r\nB", "new", "A\r\n" + block("new") + "\r\nB"},
		{"end deleted", beginMarker + "\nMine", "new", beginMarker + "\nMine\n\n" + block("new")},
		{"after an orphan", beginMarker + "\nMine\n" + block("old"), "new", beginMarker + "\nMine\n" + block("new")},
		{"markers in a sentence", inline, "new", inline + "\n\n" + block("new")},
		{"marker in the text", "", endMarker, block("&lt;!-- aes:end -->")},
		{"not UTF-8", "", "a\xffb", block("a\uFFFDb")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got, err := withBlock(tt.description, tt.text); err != nil || got != tt.want {
				t.Errorf("got %q, %v; want %q", got, err, tt.want)
			}
		})
	}
}

func TestAnUpdateLeavesNoTraceOfTheOneBefore(t *testing.T) {
	text := rapid.Map(
		rapid.SliceOf(rapid.SampledFrom([]string{beginMarker, endMarker, "\n", "\r\n", " ", "語", "<", "```"})),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		description, first, second := text.Draw(t, "description"), text.Draw(t, "first"), text.Draw(t, "second")
		between, err1 := withBlock(description, first)
		got, err2 := withBlock(between, second)
		want, err3 := withBlock(description, second)
		if err := errors.Join(err1, err2, err3); err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestSizeLimit(t *testing.T) {
	full := strings.Repeat("語", adapter.MaxBody-length(block("")))
	if got, err := withBlock("", full); err != nil || got != block(full) {
		t.Errorf("a text that just fits was changed: %v", err)
	}

	mine := strings.Repeat("m", 60000)
	fenced := "````\n" + strings.Repeat("```\n@team\n", 1000) + "````\n"
	got, err := withBlock(mine, "Goal\n"+fenced+"Gaps")
	if want := mine + "\n\n" + block("Goal\n"+cutNotice+"Gaps"); err != nil || got != want {
		t.Errorf("got %q, %v; want the whole fence left out", strings.TrimPrefix(got, mine), err)
	}

	if _, err := withBlock(full, "text"); !errors.Is(err, errNoRoom) {
		t.Errorf("got %v, want %v", err, errNoRoom)
	}
}
