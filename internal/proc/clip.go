package proc

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Clip is a writer that keeps the start and the end of a stream in bounded
// memory. It is not safe for concurrent use.
type Clip struct {
	headMax int
	tailMax int
	head    []byte
	tail    []byte // grows to twice its limit, so that it is rarely moved
	total   int64
}

// NewClip returns a Clip that keeps the first head and the last tail bytes.
func NewClip(head, tail int) *Clip { return &Clip{headMax: max(head, 0), tailMax: max(tail, 0)} }

// Write never fails.
func (c *Clip) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.headMax-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, last(p[n:], c.tailMax)...)
	if len(c.tail) > 2*c.tailMax {
		c.tail = append(c.tail[:0], last(c.tail, c.tailMax)...)
	}
	return len(p), nil
}

// Cut reports whether any of the stream was dropped.
func (c *Clip) Cut() bool { return c.total > int64(c.headMax)+int64(c.tailMax) }

// String returns what was kept as valid UTF-8: the whole stream, or its head,
// a line that says how much was cut, and its tail.
func (c *Clip) String() string {
	head := c.head
	tail := last(c.tail, c.tailMax)
	if !c.Cut() {
		return strings.ToValidUTF8(string(head)+string(tail), "\uFFFD")
	}
	// Drop the pieces of the characters that the cuts went through.
	for i := len(head) - 1; i >= max(len(head)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(head[i]) {
			if !utf8.FullRune(head[i:]) {
				head = head[:i]
			}
			break
		}
	}
	for i := 1; i < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	cut := c.total - int64(len(head)+len(tail))
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", head, cut, tail), "\uFFFD")
}

func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }
