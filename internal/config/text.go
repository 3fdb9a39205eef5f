package config

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// wideSpaces are the full-width and the no-break space, which YAML takes for letters.
const wideSpaces = "\u3000\u00a0"

// cleanText turns a file as an editor saved it into plain UTF-8 with LF line
// ends. Line numbers stay the same.
func cleanText(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		var err error
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return "", errors.New("the file is not valid UTF-16; save it as UTF-8")
		}
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("the file's encoding is not supported; save it as UTF-8")
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if !strings.ContainsAny(text, wideSpaces) {
		return text, nil
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		narrowSpaces(&out, line)
	}
	return out.String(), nil
}

// narrowSpaces writes line with ordinary spaces where wide ones indent it or
// touch YAML's punctuation. Between words or quotes they belong to a value.
func narrowSpaces(out *strings.Builder, line string) {
	var quote rune
	for previous := '\n'; line != ""; {
		rest := strings.TrimLeft(line, " "+wideSpaces)
		gap := line[:len(line)-len(rest)]
		next, size := utf8.DecodeRuneInString(rest)
		if quote == 0 && strings.ContainsAny(gap, wideSpaces) &&
			(rest == "" || strings.ContainsRune("\n:-,[{", previous) || strings.ContainsRune("\n:#,]}", next)) {
			if previous == '-' {
				gap = " " // The item's other keys are most likely indented by two.
			}
			gap = strings.ReplaceAll(gap, "\u3000", "  ") // as wide as it looks
			gap = strings.ReplaceAll(gap, "\u00a0", " ")
		}
		out.WriteString(gap)
		out.WriteString(rest[:size])
		switch {
		case quote == 0 && (next == '"' || next == '\''):
			quote = next
		case next == quote && (quote == '\'' || previous != '\\'):
			quote = 0
		}
		previous, line = next, rest[size:]
	}
}
