package oldtests

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// touched is the part of a change that the old tests are to judge.
type touched struct {
	tests    []git.Change      // tests, their data and their helpers
	settings []git.Change      // files that hold a runner's settings
	spliced  map[string][]byte // those of them that hold more, with only the runner's part as it was
}

// findTouched sorts the files that differ between two trees.
func findTouched(repo *git.Repo, base, tree string) (touched, error) {
	changes, err := repo.Changes(base, tree)
	if err != nil {
		return touched{}, fmt.Errorf("list the changed tests: %w", err)
	}
	t := touched{spliced: map[string][]byte{}}
	for _, change := range changes {
		splice := splicers[path.Base(change.Path)]
		switch {
		case strings.HasPrefix(change.Path, ".aes/"), paths.IsVendored(change.Path):
		case isRunnerSettings(change.Path) && !paths.IsFixture(change.Path):
			t.settings = append(t.settings, change)
		case paths.IsTest(change.Path):
			t.tests = append(t.tests, change)
		case splice != nil && change.New.ID != "":
			before, _ := repo.Blob(change.Old) // A file that is new or unreadable had no settings.
			after, _ := repo.Blob(change.New)
			if content, differs := splice(text.DecodeLenient(before), text.DecodeLenient(after)); differs {
				t.settings = append(t.settings, change)
				t.spliced[change.Path] = []byte(content)
			}
		}
	}
	return t, nil
}

// affectsOldTests reports whether the old tests may not have run as they were. A new file of
// tests or of data leaves them alone, but a runner may load a new helper or mock by itself.
func (t touched) affectsOldTests() bool {
	return len(t.settings) > 0 || slices.ContainsFunc(t.tests, func(c git.Change) bool {
		return c.Old.ID != "" || paths.IsSource(c.Path) && !paths.NamedAsTest(c.Path) && !paths.IsFixture(c.Path)
	})
}

// withOldTests returns a tree with the tests, their data and their helpers as they were.
func (t touched) withOldTests(ctx context.Context, repo *git.Repo, tree string) (string, error) {
	return revert(ctx, repo, tree, t.tests)
}

// withOldSettings returns a tree with the runners' settings as they were.
func (t touched) withOldSettings(ctx context.Context, repo *git.Repo, tree string) (string, error) {
	whole := slices.DeleteFunc(slices.Clone(t.settings), func(c git.Change) bool { return t.spliced[c.Path] != nil })
	tree, err := revert(ctx, repo, tree, whole)
	if err != nil {
		return "", err
	}
	tree, err = repo.Trees().OverlayFiles(ctx, tree, t.spliced)
	if err != nil {
		return "", fmt.Errorf("restore the old test settings: %w", err)
	}
	return tree, nil
}

func revert(ctx context.Context, repo *git.Repo, tree string, changes []git.Change) (string, error) {
	var entries []git.Entry
	for _, change := range changes {
		entries = append(entries, git.Entry{Path: change.Path, Mode: change.Old.Mode, ID: change.Old.ID})
	}
	tree, err := repo.Trees().Overlay(ctx, tree, entries)
	if err != nil {
		return "", fmt.Errorf("restore the old tests: %w", err)
	}
	return tree, nil
}

// isRunnerSettings reports whether a whole file tells a test runner what to run and what to accept.
func isRunnerSettings(name string) bool {
	base := path.Base(name)
	return text.OneOf(base, "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".coveragerc", ".rspec", ".simplecov", ".proverc", "nextest.toml") ||
		strings.HasSuffix(base, ".runsettings") ||
		text.HasAnyPrefix(base, "jest.config.", "jest.setup.", "vitest.", "vite.config.", "setupTests.", "playwright.config.", "cypress.config.",
			"ava.config.", "karma.conf.", ".mocharc", ".nycrc", ".c8rc", "phpunit.xml")
}

// splicers handle the files that hold a runner's settings beside others, such as the dependencies
// that the new code needs. Each returns the new file with the old runner settings, if those differ.
var splicers = map[string]func(before, after string) (string, bool){
	"pyproject.toml": spliceSections,
	"setup.cfg":      spliceSections,
	"tox.ini":        spliceSections,
	"package.json":   spliceKeys,
}

func spliceSections(before, after string) (string, bool) {
	old, _ := splitSections(before)
	now, others := splitSections(after)
	return others + "\n" + old, !slices.Equal(strings.Fields(old), strings.Fields(now))
}

// splitSections separates the sections of pytest and coverage.py from the rest of a TOML or INI file.
func splitSections(content string) (runner, others string) {
	var parts [2]strings.Builder
	current := &parts[1]
	for line := range strings.Lines(content) {
		switch {
		case text.HasAnyPrefix(line, "[tool.pytest", "[tool.coverage", "[tool:pytest]", "[pytest]", "[coverage:"):
			current = &parts[0]
		case strings.HasPrefix(line, "["):
			current = &parts[1]
		}
		current.WriteString(line)
	}
	return parts[0].String(), parts[1].String()
}

func spliceKeys(before, after string) (string, bool) {
	var old, now map[string]any
	_ = json.Unmarshal([]byte(before), &old) // A broken file had no settings.
	if json.Unmarshal([]byte(after), &now) != nil || now == nil {
		return "", false
	}
	spliced := maps.Clone(now)
	for _, key := range []string{"jest", "mocha", "ava", "nyc", "c8"} {
		delete(spliced, key)
		if value, ok := old[key]; ok {
			spliced[key] = value
		}
	}
	if reflect.DeepEqual(spliced, now) {
		return "", false
	}
	// Raw values keep the order of keys, which decides what "exports" means.
	var raw map[string]json.RawMessage
	_ = json.Unmarshal([]byte(after), &raw) // It has just been read.
	for key, value := range spliced {
		if reflect.DeepEqual(value, now[key]) {
			spliced[key] = raw[key]
		}
	}
	content, _ := json.MarshalIndent(spliced, "", "  ") // Decoded JSON always marshals.
	return string(content) + "\n", true
}

func pathsOf(changes []git.Change) []string {
	var names []string
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return names
}
