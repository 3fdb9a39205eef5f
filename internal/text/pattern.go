package text

import (
	"regexp"
	"sync"
)

// LazyPattern compiles a regular expression at its first use, so that it costs nothing when the program starts.
func LazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
