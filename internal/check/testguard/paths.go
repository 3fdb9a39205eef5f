package testguard

import (
	"path"
	"strings"

	"aes/internal/paths"
)

type language int

const (
	other language = iota
	golang
	python
	script // JavaScript and TypeScript
	rust
	java
)

func languageOf(name string) language {
	if paths.InFolder(name, "node_modules", "vendor") {
		return other
	}
	switch path.Ext(name) {
	case ".go":
		return golang
	case ".py":
		return python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return script
	case ".rs":
		return rust
	case ".java":
		return java
	}
	return other
}

// isFixture reports whether a file is input for tests, even if it looks like one.
func isFixture(name string) bool { return paths.InFolder(name, "testdata", "__fixtures__") }

// subject names the file that a test file is called after: "cart" for cart.test.ts.
func subject(name string) string {
	base := strings.TrimPrefix(stem(name), "test_")
	for _, suffix := range []string{"_test", ".test", ".spec", "Tests", "Test"} {
		base = strings.TrimSuffix(base, suffix)
	}
	return base
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
