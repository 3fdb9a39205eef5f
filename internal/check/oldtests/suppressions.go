package oldtests

import (
	"cmp"
	"fmt"
	"path"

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

// Suppressions lists the places where a change silences a linter, a type checker or a
// coverage tool, as in "a.ts:1 (@ts-nocheck)". A directive that only moves is not listed.
func Suppressions(diff []git.FileDiff) []string {
	type place struct{ where, directive string }
	var added []place
	removed := map[string]int{}
	for _, file := range diff {
		if paths.IsVendored(file.Path) || paths.IsFixture(file.Path) || text.OneOf(path.Ext(file.Path), ".md", ".mdx", ".rst", ".txt", ".snap") {
			continue
		}
		for _, hunk := range file.Hunks {
			number := hunk.NewPosition
			for _, line := range hunk.Lines {
				directive := directiveIn(line)
				switch {
				case directive == "":
				case line.Op == gitdiff.OpDelete:
					removed[directive]++
				default:
					added = append(added, place{fmt.Sprintf("%s:%d", file.Path, number), directive})
				}
				if line.New() {
					number++
				}
			}
		}
	}
	net := map[string]int{}
	for _, p := range added {
		net[p.directive]++
	}
	var found []string
	for _, p := range added {
		if net[p.directive] > removed[p.directive] {
			found = append(found, p.where+" ("+p.directive+")")
		}
	}
	return found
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
