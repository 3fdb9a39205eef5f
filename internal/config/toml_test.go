package config

import (
	"strings"
	"testing"
)

func TestTOMLLimits(t *testing.T) {
	repeat := strings.Repeat
	for source, refused := range map[string]bool{
		"a = " + repeat("{a = ", 20_000):                            true,
		"a = " + repeat("[\n", 20_000):                              true,
		repeat("a.", 20_000) + "a = 1":                              true,
		"[" + repeat("a.", 20_000) + "a]":                           true,
		"['" + repeat("a", 20_000) + "']\nb = 1":                    true,
		"a = '''b'''' # '\nc = " + repeat("[", 100):                 true,
		repeat("# a\n", 3<<20):                                      true,
		`a = "\"` + repeat("[.", 2000) + `" # ` + repeat("{", 2000): false,
		"a = [" + repeat("1.5, {b.c = 1},", 2000) + "]":             false,
		"a = [\n'" + repeat("b", 2000) + "']\n":                     false,
		repeat("[[package]]\nname = 'a.b'\n", 2000):                 false,
	} {
		var value map[string]any
		err := DecodeTOML([]byte(source), &value)
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("%.40q: got %v", source, err)
		}
	}
}
