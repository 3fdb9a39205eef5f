package config

import (
	"bytes"
	"fmt"

	"github.com/BurntSushi/toml"
)

const (
	maxTOMLBytes = 8 << 20 // lock files are TOML
	maxTOMLDepth = 64
	maxTOMLPath  = 1000 // bytes of a key, with those of the tables around it
)

// DecodeTOML is toml.Unmarshal within limits. The library keeps the whole path
// of every key, so its memory grows with the square of the nesting.
func DecodeTOML(data []byte, into any) error {
	if len(data) > maxTOMLBytes {
		return fmt.Errorf("the file is over the limit of %d MB", maxTOMLBytes>>20)
	}
	at := deepTOML(data)
	if at >= 0 {
		return fmt.Errorf("line %d is nested over the limit of %d levels, or of %d bytes of keys",
			bytes.Count(data[:at], []byte("\n"))+1, maxTOMLDepth, maxTOMLPath)
	}
	return toml.Unmarshal(data, into)
}

// deepTOML returns the offset at which data passes a limit, or -1.
func deepTOML(data []byte) int {
	type place struct {
		depth int
		path  int
	}
	var here place
	open := []place{here} // where an item starts, for each open bracket
	start := 0
	inValue := false
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch c {
		case '"', '\'', '#':
			i = skipTOMLText(data, i)
		case '.':
			here.depth++
		case '=':
			here.path = here.path + i - start
			inValue = true
		case '[', '{':
			here.depth++
			open = append(open, here)
			start = i
		case ']', '}':
			if !inValue { // a table's header
				here.path += i - start
			}
			open = open[:max(len(open)-1, 1)]
		case ',', '\n':
			here = open[len(open)-1]
			start = i
			inValue = len(open) > 1
		}
		if here.depth > maxTOMLDepth || here.path > maxTOMLPath {
			return min(i, len(data))
		}
	}
	return -1
}

// skipTOMLText returns the offset of the last byte of the string or comment at start.
func skipTOMLText(data []byte, start int) int {
	mark := data[start]
	end := data[start : start+1]
	if mark == '#' {
		line, _, _ := bytes.Cut(data[start:], []byte("\n"))
		return start + len(line) - 1
	}
	long := []byte{mark, mark, mark}
	if bytes.HasPrefix(data[start:], long) {
		end = long
	}
	for i := start + len(end); i < len(data); i++ {
		if mark == '"' && data[i] == '\\' {
			i++
		} else if bytes.HasPrefix(data[i:], end) {
			// A long string may end in quotation marks of its own.
			for i += len(end); len(end) > 1 && i < len(data) && data[i] == mark; {
				i++
			}
			return i - 1
		}
	}
	return len(data)
}
