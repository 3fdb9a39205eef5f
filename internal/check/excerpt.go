package check

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

// An excerpt's parts, with the notes between them, stay within maxExcerpt.
const (
	maxExcerpt   = 16_000
	headBytes    = 3_000
	failureBytes = 4_500
	tailBytes    = 8_000

	lineEdge     = 1_000 // kept at each end of a longer line
	failureWidth = 240   // kept of a line that names a failure
)

// failureLine matches how the common test runners and compilers open the
// report of a failure.
var failureLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:--- FAIL|FAIL|ERROR[: ]|panic:|not ok |[●✕✖✗×] |\(fail\)|error(?:\[\w+\])?:` +
		`|AssertionError|test \S+ \.\.\. FAILED|thread .* panicked|\S+::\S+ (?:FAILED|ERROR))`)
})

// excerpt is a writer that keeps, in bounded memory, the part of a check's
// output that is worth showing to a person or an agent.
type excerpt struct {
	each func(line string) // if set, sees every line

	line     []byte // the unfinished line
	lineCut  bool   // its middle is gone
	head     strings.Builder
	headDone bool
	tail     []string
	tailSize int
	failures strings.Builder // from the lines that left the tail
	cut      int             // lines that left the tail
}

// Write never fails.
func (e *excerpt) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		e.line = append(e.line, piece...)
		if len(e.line) > 2*lineEdge {
			e.line = slices.Delete(e.line, lineEdge, len(e.line)-lineEdge)
			e.lineCut = true
		}
		if piece[len(piece)-1] == '\n' {
			e.endLine()
		}
	}
	return len(p), nil
}

func (e *excerpt) endLine() {
	line := string(e.line)
	if e.lineCut {
		line = plain(strings.ToValidUTF8(line[:lineEdge], "")) + " […] " + plain(strings.ToValidUTF8(line[lineEdge:], ""))
	} else {
		line = plain(line)
	}
	e.line = e.line[:0]
	e.lineCut = false
	if e.each != nil {
		e.each(strings.TrimRight(line, " \t\n"))
	}

	e.headDone = e.headDone || e.head.Len()+len(line) > headBytes
	if !e.headDone {
		e.head.WriteString(line)
		return
	}
	e.tail = append(e.tail, line)
	e.tailSize += len(line)
	// Until something has to go, the tail may use the room of the other parts.
	for e.tailSize > tailBytes && (e.cut > 0 || e.head.Len()+e.tailSize > maxExcerpt) {
		e.drop(e.tail[0])
		e.tailSize -= len(e.tail[0])
		e.tail = e.tail[1:]
	}
}

func (e *excerpt) drop(line string) {
	e.cut++
	if e.failures.Len()+failureWidth >= failureBytes {
		return
	}
	start := line[:min(len(line), failureWidth)]
	if failureLine().MatchString(start) {
		e.failures.WriteString(strings.ToValidUTF8(strings.TrimSuffix(start, "\n"), "") + "\n")
	}
}

// String ends the output and returns the excerpt.
func (e *excerpt) String() string {
	if len(e.line) > 0 {
		e.endLine()
	}
	middle := ""
	if e.failures.Len() > 0 {
		middle = fmt.Sprintf("[… %d lines cut, among them these failures …]\n%s[… the output ends with …]\n", e.cut, &e.failures)
	} else if e.cut > 0 {
		middle = fmt.Sprintf("[… %d lines cut …]\n", e.cut)
	}
	return e.head.String() + middle + strings.Join(e.tail, "")
}

// plain returns a line as valid UTF-8 that cannot control a terminal.
func plain(line string) string {
	line, ended := strings.CutSuffix(text.StripEscapes(line), "\n")
	// A progress bar redraws its line; only the last state stays on a screen.
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if ended {
		line += "\n"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(line, "\uFFFD"))
}

// KeyLines returns the n lines of a failed program's output that a person needs
// first: those that lead up to and follow its first failure, else its last.
func KeyLines(output string, n int) string {
	lines := strings.Split(strings.Trim(output, "\n"), "\n")
	from := len(lines) - n
	first := slices.IndexFunc(lines, failureLine().MatchString)
	if first >= 0 {
		from = min(from, first-n/4)
	}
	from = max(from, 0)
	return strings.Join(lines[from:min(from+n, len(lines))], "\n")
}
