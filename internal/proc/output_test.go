package proc

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// seeded checks a property on the same inputs every time, unless a seed is given.
func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, property)
}

func writeInPieces(t *rapid.T, w io.Writer, text string) {
	for piece := range slices.Chunk([]byte(text), rapid.IntRange(1, 20).Draw(t, "piece")) {
		_, _ = w.Write(piece)
	}
}

func TestClipKeepsWholeCharactersAtBothEnds(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("aé予😀"))).Draw(t, "text")
		head, tail := rapid.IntRange(0, 12).Draw(t, "head"), rapid.IntRange(0, 12).Draw(t, "tail")
		c := NewClip(head, tail)
		writeInPieces(t, c, text)
		want := text
		if len(text) > head+tail {
			a, b := strings.ToValidUTF8(text[:head], ""), strings.ToValidUTF8(text[len(text)-tail:], "")
			want = fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", a, len(text)-len(a)-len(b), b)
		}
		if got := c.String(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLinesSkipsOnlyLongLines(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("abc\r\n"))).Draw(t, "text")
		limit := rapid.IntRange(0, 5).Draw(t, "limit")
		var got, want []string
		w := Lines(limit, func(line []byte) { got = append(got, string(line)) })
		writeInPieces(t, w, text)
		_ = w.Close()
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); len(line) <= limit {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestHugeLineTakesNoMemory(t *testing.T) {
	var got []string
	l, c := &lines{limit: 1000, each: func(line []byte) { got = append(got, string(line)) }}, NewClip(1000, 1000)
	w, megabyte := io.MultiWriter(l, c), bytes.Repeat([]byte("x"), 1<<20)
	for range 70 {
		_, _ = w.Write(megabyte)
	}
	_, _ = w.Write([]byte("\nresult\n"))
	if held := cap(l.line) + cap(c.head) + cap(c.tail); !slices.Equal(got, []string{"result"}) || held > 10_000 {
		t.Errorf("got %q, holding %d bytes", got, held)
	}
}
