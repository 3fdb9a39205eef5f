package text

import (
	"regexp"
	"strings"
	"sync"
)

var stringOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)
})

var stringOrLastComma = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[}\]]`)
})

// WithoutJSONComments turns JSON with comments and trailing commas into plain JSON.
func WithoutJSONComments(content string) string {
	bare := stringOrComment().ReplaceAllStringFunc(content, func(match string) string {
		if strings.HasPrefix(match, `"`) {
			return match
		}
		return " "
	})
	return stringOrLastComma().ReplaceAllStringFunc(bare, func(match string) string { return strings.TrimPrefix(match, ",") })
}
