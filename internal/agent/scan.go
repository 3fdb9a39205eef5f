package agent

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"
)

const jsonSpace = " \t\r\n"

// outermostObjects returns the valid JSON objects in text that are not part of
// a larger one, even a broken or unfinished one: a finding that quotes an empty
// answer must never be taken for the answer. It takes linear time, because the
// search goes on from where a parse ended.
func outermostObjects(text string) []string {
	var objects []string
	closers := sync.OnceValue(func() map[int]int { return matchBraces(text) })
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '{')
		if i < 0 {
			return objects
		}
		start := at + i
		at = start + 1
		rest := strings.TrimLeft(text[at:], jsonSpace)
		if rest == "" || rest[0] != '"' && rest[0] != '}' {
			continue
		}

		var raw json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw)
		if err == nil {
			at = start + len(raw)
			objects = append(objects, text[start:at])
			continue
		}
		syntax, ok := errors.AsType[*json.SyntaxError](err)
		if !ok {
			return objects // the text ends inside this object
		}
		fault := max(at, start+int(syntax.Offset)-1)
		if end, ok := closers()[start]; ok && end >= fault {
			at = end + 1
		} else {
			at = max(at, resumeOffset(text, fault))
		}
	}
}

// resumeOffset returns where to search on after a syntax error at fault. A stray `{"` in prose
// opens a string that takes in the next object's brace, so the search goes back to that brace.
func resumeOffset(text string, fault int) int {
	if before, ok := strings.CutSuffix(text[:fault], `"`); ok {
		before = strings.TrimRight(before, jsonSpace)
		if strings.HasSuffix(before, "{") {
			return len(before) - 1
		}
	}
	return fault
}

// matchBraces maps each opening brace to its closing one. It ignores quotation
// marks, since it serves text in which they cannot be trusted.
func matchBraces(text string) map[int]int {
	closers := map[int]int{}
	var open []int
	for i := range len(text) {
		switch {
		case text[i] == '{':
			open = append(open, i)
		case text[i] == '}' && len(open) > 0:
			closers[open[len(open)-1]] = i
			open = open[:len(open)-1]
		}
	}
	return closers
}
