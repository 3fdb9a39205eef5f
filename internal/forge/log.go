package forge

import (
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
	switch err := c.api.JobLog(ctx, c.repo, check.Job, &end); {
	case adapter.Withheld(err): // it has expired, or the token may not read it
		return "", nil
	case err != nil:
		return "", c.explain("read the log of "+adapter.OneLine(check.Name, maxName)+" in", err)
	}
	log := timestamp().ReplaceAllString(text.Valid(lastLines(string(end), logWindow)), "")
	return lastLines(secret.Redact(strings.ReplaceAll(log, c.token.secret, "[token]")), maxLog), nil
}

// tail keeps more than the last logWindow bytes written to it, but not much more.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if *t = append(*t, p...); len(*t) > 2*logWindow {
		*t = append((*t)[:0], (*t)[len(*t)-logWindow-1:]...)
	}
	return len(p), nil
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
