package paths

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/text"
)

// InFolder reports whether a path lies below a folder with one of the names, in any letter case.
func InFolder(name string, folders ...string) bool {
	dir, _ := path.Split(name)
	for part := range strings.SplitSeq(dir, "/") {
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.EqualFold(folder, part) }) {
			return true
		}
	}
	return false
}

// IsSource reports whether a file holds code in one of the common languages.
func IsSource(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return isJavaScript(ext) || text.OneOf(ext, ".go", ".py", ".rs", ".java", ".kt", ".rb", ".php", ".cs", ".c", ".cc", ".cpp", ".swift", ".vue", ".svelte")
}

func isJavaScript(ext string) bool {
	return text.OneOf(ext, ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
}

// IsTest reports whether a file holds only tests or their support, such as helpers, fixtures and snapshots.
func IsTest(name string) bool {
	ext := path.Ext(name)
	switch {
	case NamedAsTest(name):
		return true
	case ext == ".go": // A Go package called test is compiled into the product like any other.
		return InFolder(name, "testdata")
	case (isJavaScript(ext) || ext == ".rb") && InFolder(name, "spec", "e2e"):
		return true
	}
	return path.Base(name) == "conftest.py" || ext == ".snap" ||
		InFolder(name, "test", "tests", "testdata", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testFixtures")
}

// NamedAsTest reports whether a file has a name that its language gives to tests.
func NamedAsTest(name string) bool {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(path.Base(name), ext)
	switch ext {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".py":
		return strings.HasPrefix(stem, "test_") || text.HasAnySuffix(stem, "_test", "_tests") || text.OneOf(stem, "test", "tests")
	case ".rs":
		return text.OneOf(stem, "test", "tests") || text.HasAnySuffix(stem, "_test", "_tests")
	case ".java":
		return !InFolder(name, "main") && (strings.HasPrefix(stem, "Test") || text.HasAnySuffix(stem, "Test", "Tests", "TestCase", "IT"))
	case ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb", ".php", ".swift":
		return !InFolder(name, "main") && text.HasAnySuffix(stem, "Test", "Tests")
	case ".rb", ".c", ".cc", ".cpp", ".cxx", ".dart", ".exs", ".erl", ".clj", ".lua", ".zig", ".sh":
		return strings.HasPrefix(stem, "test_") || text.HasAnySuffix(stem, "_test", "_spec", ".test")
	case ".bats":
		return true
	case ".t": // Perl
		return InFolder(name, "t")
	}
	return isJavaScript(ext) &&
		(stem == "test" || text.HasAnySuffix(stem, ".test", ".spec", "_test", "-test", "_spec", "-spec", ".cy", ".test-d"))
}

// IsFixture reports whether a file is input for tests, even if it looks like a test or a manifest.
func IsFixture(name string) bool { return InFolder(name, "testdata", "fixtures", "__fixtures__") }

// lockFiles are the names, in lower case, of the files in which package managers pin dependencies.
var lockFiles = []string{
	"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb",
	"deno.lock", "cargo.lock", "poetry.lock", "uv.lock", "pdm.lock", "pipfile.lock", "gemfile.lock", "composer.lock", "mix.lock",
	"pubspec.lock", "podfile.lock", "package.resolved", "packages.lock.json", "paket.lock", "gradle.lockfile", "flake.lock",
	".terraform.lock.hcl",
}

// NamedAsLockFile reports whether a file has the name of a lock file, wherever it lies.
func NamedAsLockFile(name string) bool {
	return slices.Contains(lockFiles, strings.ToLower(path.Base(name)))
}

// IsLockFile reports whether a file pins the project's dependencies. The policy
// judges every such file, so reviewers need not read it.
func IsLockFile(name string) bool { return NamedAsLockFile(name) && !IsFixture(name) }

// IsDependencyFolder reports whether folders of this name usually hold other people's code.
func IsDependencyFolder(folder string) bool {
	return folder == "vendor" || folder == "venv" || folder == ".venv" || slices.Contains(thirdPartyFolders, folder)
}

var thirdPartyFolders = []string{"third_party", "third-party", "thirdparty", "3rdparty", "node_modules", "bower_components", "site-packages"}

// IsVendored reports whether a file is part of a dependency that is kept in the repository.
func IsVendored(name string) bool {
	if InFolder(name, "testdata", "fixtures") {
		return false
	}
	// In an application's own folders, a vendor is someone who sells things.
	above, _, inVendor := strings.Cut("/"+strings.ToLower(name), "/vendor/")
	return InFolder(name, thirdPartyFolders...) ||
		inVendor && !InFolder(above+"/", "app", "pages", "components", "views", "models", "controllers", "internal", "features")
}

// NamedAsKeyFile reports whether people keep credentials in files of this name. An example of such a file is not one.
func NamedAsKeyFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	if isPEM(base) && !hasWord(base, "private", "priv", "privkey") && hasWord(base, "pub", "public", "cert", "chain", "fullchain", "cacert") {
		return false
	}
	return mayHoldKeys(base)
}

// HoldsKeys is [NamedAsKeyFile] for a file whose content is known, which tells a private key from a public one.
func HoldsKeys(name string, content []byte) bool {
	base := strings.ToLower(path.Base(name))
	switch {
	case !mayHoldKeys(base), len(bytes.TrimSpace(content)) == 0:
		return false
	case isPEM(base):
		return bytes.Contains(content, []byte("PRIVATE KEY")) || path.Ext(base) == ".key" && !bytes.Contains(content, []byte("PUBLIC KEY"))
	}
	return true
}

func mayHoldKeys(base string) bool {
	return hasKeyName(base) && !hasWord(base, "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema")
}

func hasKeyName(base string) bool {
	ext := path.Ext(base)
	if strings.HasPrefix(base, ".env.") {
		return !IsSource(base) && ext != ".md"
	}
	return isPEM(base) || text.OneOf(ext, ".env", ".p12", ".pfx", ".jks", ".keystore", ".ppk") ||
		text.OneOf(base, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".git-credentials", ".pypirc")
}

func isPEM(base string) bool { return text.OneOf(path.Ext(base), ".pem", ".key") }

func hasWord(base string, wanted ...string) bool {
	words := strings.FieldsFunc(base, func(r rune) bool { return strings.ContainsRune("._-", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

var generatedHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\W{1,6}(?:Code generated .*DO NOT EDIT|@generated\b|Generated by .*DO NOT EDIT|<auto-generated)`)
})

// IsGenerated reports whether a program wrote a file, going by its name and by the start of its content.
func IsGenerated(name string, content []byte) bool {
	return text.HasAnySuffix(name, ".min.js", ".min.css", ".js.map", ".css.map") || generatedHeader().Match(content[:min(len(content), 1<<10)])
}

// MarkedGenerated reports whether the root's .gitattributes gives a file linguist-generated. The last match wins.
func MarkedGenerated(attributes, name string) bool {
	generated := false
	for line := range strings.Lines(attributes) {
		fields := strings.Fields(line)
		if !strings.Contains(line, "linguist-generated") || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if doublestar.MatchUnvalidated(anyDepth(fields[0]), name) {
			generated = slices.Contains(fields, "linguist-generated") || slices.Contains(fields, "linguist-generated=true")
		}
	}
	return generated
}
