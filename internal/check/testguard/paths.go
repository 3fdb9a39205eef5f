package testguard

import (
	"path"
	"slices"
	"strings"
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
	if inFolder(name, "node_modules", "vendor") {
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

// IsTest reports whether a file holds only tests or their support, such as fixtures.
func IsTest(name string) bool {
	if languageOf(name) == golang {
		return namedAsTest(name) || inFolder(name, "testdata")
	}
	return namedAsTest(name) || path.Base(name) == "conftest.py" || strings.HasSuffix(name, ".snap") ||
		inFolder(name, "test", "tests", "testdata", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testFixtures") ||
		languageOf(name) == script && inFolder(name, "spec", "e2e")
}

// isFixture reports whether a file is input for tests, even if it looks like one.
func isFixture(name string) bool { return inFolder(name, "testdata", "__fixtures__") }

// namedAsTest reports whether the language's usual runners collect a file by its name.
func namedAsTest(name string) bool {
	base := stem(name)
	switch languageOf(name) {
	case golang:
		return strings.HasSuffix(base, "_test")
	case python:
		return strings.HasPrefix(base, "test_") || hasSuffix(base, "_test", "_tests") || oneOf(base, "test", "tests")
	case script:
		return hasSuffix(base, ".test", ".spec", "_test", "-test", "_spec", "-spec", ".cy", ".test-d") || base == "test"
	case rust:
		return oneOf(base, "test", "tests") || hasSuffix(base, "_test", "_tests")
	case java:
		return !inFolder(name, "main") && (strings.HasPrefix(base, "Test") || hasSuffix(base, "Test", "Tests", "TestCase", "IT"))
	}
	return false
}

// subject names the file that a test file is called after: "cart" for cart.test.ts.
func subject(name string) string {
	base := strings.TrimPrefix(stem(name), "test_")
	for _, suffix := range []string{"_test", ".test", ".spec", "Tests", "Test"} {
		base = strings.TrimSuffix(base, suffix)
	}
	return base
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func inFolder(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool { return oneOf(dir, folders...) })
}

func oneOf(s string, list ...string) bool { return slices.Contains(list, s) }

func hasSuffix(s string, list ...string) bool {
	return slices.ContainsFunc(list, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func hasPrefix(s string, list ...string) bool {
	return slices.ContainsFunc(list, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
