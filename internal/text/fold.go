package text

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold makes names comparable whatever their letter case and width, and the space around them.
func Fold(s string) string { return strings.ToLower(strings.TrimSpace(norm.NFKC.String(s))) }
