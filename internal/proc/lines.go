package proc

import (
	"bytes"
	"io"
)

// Lines returns a writer that calls each for every line, without its LF or
// CRLF. The slice is valid only during the call. A line longer than limit
// bytes is skipped, so memory stays bounded. Close delivers a last line that
// has no line end. Neither Write nor Close fails.
func Lines(limit int, each func(line []byte)) io.WriteCloser {
	return &lines{limit: limit, each: each}
}

type lines struct {
	limit   int
	each    func([]byte)
	line    []byte
	tooLong bool
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		// One byte over the limit may yet turn out to be the CR of a CRLF.
		l.tooLong = l.tooLong || len(l.line)+len(text)-1 > l.limit
		if !l.tooLong {
			l.line = append(l.line, text...)
		}
		if ended {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) Close() error {
	if len(l.line) > 0 {
		l.flush()
	}
	return nil
}

func (l *lines) flush() {
	line := bytes.TrimSuffix(l.line, []byte("\r"))
	if !l.tooLong && len(line) <= l.limit {
		l.each(line)
	}
	l.line = l.line[:0]
	l.tooLong = false
}
