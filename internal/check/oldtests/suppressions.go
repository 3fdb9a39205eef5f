package oldtests

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// suppression matches a comment or an attribute that silences a linter, a type checker or a coverage tool.
// One of its groups is the directive.
var suppression = pattern(`(?://|/\*|<!--|#)\s*(@ts-(?:nocheck|ignore|expect-error)|(?:eslint|oxlint|stylelint)-disable|biome-ignore|` +
	`(?:istanbul|c8|v8) ignore|nolint|NOLINT|lint:(?:file-)?ignore|#?nosec|(?:(?:flake8|ruff): ?)?noqa|(?:type|pyright|ty): ?ignore|` +
	`mypy: ?(?:ignore-errors|disable-error-code)|pylint: ?(?:disable|skip-file)|pragma: ?no cover|pragma warning disable|` +
	`rubocop:disable|shellcheck disable|swiftlint:disable|@phpstan-ignore|@psalm-suppress)|` +
	`^\s*(#!?\[allow)\(|^\s*(@(?:file:)?Suppress(?:Warnings)?)\(`)

// directiveLine is a line with a directive that a change adds or removes.
type directiveLine struct {
	path      string
	number    int64
	directive string
	text      string
}

// Suppressions lists the places where a change silences a linter, a type checker or a coverage tool, as
// in "a.ts:1 (@ts-nocheck)". A line that only moves is not listed, nor a directive that only moves within its file.
func Suppressions(diff []git.FileDiff) []string {
	added, removed := directiveLines(diff)
	added = slices.DeleteFunc(added, func(line directiveLine) bool {
		from := slices.IndexFunc(removed, func(old directiveLine) bool { return old.text == line.text })
		if from >= 0 {
			removed = slices.Delete(removed, from, from+1)
		}
		return from >= 0
	})
	gained := map[[2]string]int{}
	for _, line := range added {
		gained[[2]string{line.path, line.directive}]++
	}
	for _, line := range removed {
		gained[[2]string{line.path, line.directive}]--
	}
	var found []string
	for _, line := range added {
		if gained[[2]string{line.path, line.directive}] > 0 {
			found = append(found, fmt.Sprintf("%s:%d (%s)", line.path, line.number, line.directive))
		}
	}
	return found
}

func directiveLines(diff []git.FileDiff) (added, removed []directiveLine) {
	for _, file := range diff {
		if paths.IsVendored(file.Path) || paths.IsFixture(file.Path) || text.OneOf(path.Ext(file.Path), ".md", ".mdx", ".rst", ".txt", ".snap") {
			continue
		}
		for _, hunk := range file.Hunks {
			number := hunk.NewPosition
			for _, line := range hunk.Lines {
				found := directiveLine{path: file.Path, number: number, directive: directiveIn(line), text: strings.TrimSpace(line.Line)}
				switch {
				case found.directive == "":
				case line.Op == gitdiff.OpDelete:
					removed = append(removed, found)
				default:
					added = append(added, found)
				}
				if line.New() {
					number++
				}
			}
		}
	}
	return added, removed
}

func directiveIn(line gitdiff.Line) string {
	if line.Op == gitdiff.OpContext {
		return ""
	}
	match := suppression().FindStringSubmatch(line.Line)
	if match == nil {
		return ""
	}
	return cmp.Or(match[1:]...)
}
