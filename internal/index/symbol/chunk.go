package symbol

import (
	"bytes"
	"strings"
)

const (
	longChunk = 80 // lines; anything longer is split
	textChunk = 40 // lines; paragraphs are gathered up to this many
)

type chunker struct {
	lines  [][]byte
	chunks []Chunk
	done   int // the last line covered
}

func chunks(path string, content []byte, symbols []Symbol) []Chunk {
	if len(content) == 0 {
		return nil
	}
	c := chunker{lines: bytes.Split(bytes.TrimSuffix(content, []byte("\n")), []byte("\n"))}
	switch extension(path) {
	case ".md", ".markdown", ".mdx":
		c.sections()
	default:
		c.symbols(symbols)
		c.cover(len(c.lines), "", textChunk)
	}
	return c.chunks
}

// symbols gives each symbol a chunk, and each method of a long one its own.
func (c *chunker) symbols(symbols []Symbol) {
	for len(symbols) > 0 {
		s := symbols[0]
		inside := 1
		for inside < len(symbols) && symbols[inside].End <= s.End {
			inside++
		}
		members := symbols[1:inside]
		symbols = symbols[inside:]
		if s.Kind == "field" || s.Kind == "variant" {
			continue
		}
		// A table of one-line constants reads as one piece.
		for isValue(s) && len(symbols) > 0 && isValue(symbols[0]) && symbols[0].Line <= s.End+1 &&
			symbols[0].End-s.Line < textChunk {
			s.End = symbols[0].End
			symbols = symbols[1:]
		}
		c.cover(s.Line-1, s.Parent, textChunk)
		if s.End-s.Line >= longChunk {
			c.symbols(members)
		}
		c.cover(s.End, s.FullName(), longChunk)
	}
}

func isValue(s Symbol) bool { return s.Kind == "const" || s.Kind == "var" }

func (c *chunker) sections() {
	var heading string
	var fence []byte
	for i, line := range c.lines {
		trimmed := bytes.TrimSpace(line)
		switch {
		case fence != nil:
			if bytes.HasPrefix(trimmed, fence) && len(bytes.TrimLeft(trimmed, "`~")) == 0 {
				fence = nil
			}
		case bytes.HasPrefix(trimmed, []byte("```")), bytes.HasPrefix(trimmed, []byte("~~~")):
			fence = trimmed[:len(trimmed)-len(bytes.TrimLeft(trimmed, "`~"))]
		case bytes.HasPrefix(line, []byte("#")):
			rest := strings.TrimLeft(string(trimmed), "#")
			title := strings.TrimSpace(rest)
			if title != rest {
				c.cover(i, heading, longChunk)
				heading = title
			}
		}
	}
	c.cover(len(c.lines), heading, longChunk)
}

// cover makes chunks of at most size lines up to the line end, cutting at
// blank lines where it can. What holds only blank lines and closing brackets
// joins the chunk before it.
func (c *chunker) cover(end int, symbol string, size int) {
	for end = min(end, len(c.lines)); c.done < end; {
		last := end
		if end-c.done > size {
			last = c.done + size
			for line := last; line > c.done+size/2; line-- {
				if len(bytes.TrimSpace(c.lines[line-1])) == 0 {
					last = line
					break
				}
			}
		}
		if len(c.chunks) > 0 && filler(c.lines[c.done:last]) {
			c.chunks[len(c.chunks)-1].End = last
		} else {
			c.chunks = append(c.chunks, Chunk{Line: c.done + 1, End: last, Symbol: symbol})
		}
		c.done = last
	}
}

func filler(lines [][]byte) bool {
	for _, line := range lines {
		if len(bytes.Trim(line, " \t\r)};")) > 0 {
			return false
		}
	}
	return true
}
