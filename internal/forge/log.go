package forge

import (
	"bytes"
	"context"
	"regexp"
	"strings"
	"sync"

	"aes/internal/forge/adapter"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	maxLog = 64 << 10
	// logWindow is more than is returned, so that a secret of many lines is seen from its start.
	logWindow = 4 * maxLog
)

// timestamp also matches the stream numbers and section marks of GitLab's logs.
var timestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?(?:[0-9a-f]{2}[OE][ +])?|section_(?:start|end):\d+:[\w.-]+(?:\[[^\]\n]*\])?\n?`)
})

func (c *client) Log(ctx context.Context, check Check) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	var end tail
	err := c.api.JobLog(ctx, c.repo, check, &end)
	switch {
	case adapter.Withheld(err): // it has expired, or the token may not read it
		return "", nil
	case err != nil:
		return "", c.explain("read the log of "+adapter.OneLine(check.Name, maxName)+" in", err)
	}
	log := timestamp().ReplaceAllString(text.Valid(lastLines(end.String(), logWindow)), "")
	return lastLines(secret.Redact(strings.ReplaceAll(log, c.token.secret, "[token]")), maxLog), nil
}

// errorMark starts the line in which Actions reports a step's failure. Its clean-up follows.
const errorMark = "##[error]"

// tail keeps the end of a log or, if it has an errorMark, what leads up to the last one.
type tail struct {
	recent  []byte // more than the last logWindow bytes, but not much more
	atError []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.recent = append(t.recent, p...)
	if len(t.recent) > 2*logWindow {
		t.noteError(bytes.LastIndexByte(t.recent, '\n') + 1)
		t.recent = append(t.recent[:0], t.recent[len(t.recent)-logWindow-1:]...)
	}
	return len(p), nil
}

// noteError looks for a new errorMark among the first n recent bytes, which end with a whole line.
func (t *tail) noteError(n int) {
	mark := bytes.LastIndex(t.recent[:n], []byte(errorMark))
	if mark < 0 {
		return
	}
	line, _, _ := bytes.Cut(t.recent[mark:n], []byte{'\n'})
	upTo := t.recent[:min(mark+len(line)+1, n)]
	if !bytes.HasSuffix(t.atError, upTo) { // else it is the same mark, with less before it
		t.atError = bytes.Clone(upTo)
	}
}

func (t *tail) String() string {
	t.noteError(len(t.recent))
	if t.atError != nil {
		return string(t.atError)
	}
	return string(t.recent)
}

// lastLines returns at most limit bytes: whole lines, unless one line fills them.
func lastLines(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	s = s[len(s)-limit:]
	if _, rest, _ := strings.Cut(s, "\n"); strings.TrimSpace(rest) != "" {
		return rest
	}
	return strings.ToValidUTF8(s, "")
}
