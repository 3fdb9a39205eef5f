package yamlfile

import (
	"errors"
	"strings"
	"unicode/utf8"

	"aes/internal/text"
)

// wideSpaces are the full-width and the no-break space, which YAML takes for letters.
const wideSpaces = "\u3000\u00a0"

// clean turns a file as an editor saved it into plain UTF-8 with LF line
// ends. Line numbers stay the same.
func clean(data []byte) (string, error) {
	source, err := text.Decode(data)
	if err != nil {
		return "", errors.New("the file's encoding is not supported; save it as UTF-8")
	}
	source = strings.ReplaceAll(source, "\r", "\n")
	if !strings.ContainsAny(source, wideSpaces) {
		return source, nil
	}
	var out strings.Builder
	for line := range strings.Lines(source) {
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
		previous = next
		line = rest[size:]
	}
}
