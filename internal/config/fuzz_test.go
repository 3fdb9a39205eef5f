package config

import (
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("agents:\n  default: {provider: command, command: [./a, -b]}\nchecks:\n  - {name: test, run: go test}\n"))
	f.Add([]byte("\ufefflimits:\r\n  attempts: 3\r\n  call_timeout: 30m\r\nreview: {hide: [notes/**]}\r\n"))
	f.Add([]byte("checks: &a [*a]\nsandbox: {<<: {mode: off}}\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		cfg, err := Parse("config.yaml", data)
		if err != nil {
			if !strings.Contains(err.Error(), "config.yaml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		if cfg.Limits.Attempts < 1 {
			t.Fatalf("%d attempts were accepted", cfg.Limits.Attempts)
		}
	})
}

func FuzzDecodeTOML(f *testing.F) {
	f.Add("[a.\"b.c\"] # [\nd = [{e = '''[''''', f.g = \"\\\"\"}, 1.5]\n")
	f.Add("a = \"\"\"\n\\\"\"\"\"\"\"\n")
	f.Fuzz(func(t *testing.T, source string) {
		var value map[string]any
		if DecodeTOML([]byte(source), &value) != nil {
			return
		}
		// No string or comment may hide what follows it from the limits.
		if deepTOML([]byte(source+"\nz = "+strings.Repeat("[", maxTOMLDepth+1))) < 0 {
			t.Fatal("the nesting after it was not seen")
		}
	})
}
