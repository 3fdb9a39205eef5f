package framework

import (
	"strings"
	"testing"
)

func taken() []string { return []string{"specs/004-taken"} }

func TestFind(t *testing.T) {
	for _, c := range []struct{ files, chosen, want string }{
		{"README.md", "", "cc-sdd .kiro/specs/x"},
		{".kiro/prompts/a.md openspec/config.yaml", "", "openspec openspec/changes/x"},
		{".kiro/specs/y/tasks.md", "", "kiro .kiro/specs/x"},
		{".kiro/specs/y/tasks.md .kiro/specs/y/spec.json", "", "cc-sdd .kiro/specs/x"},
		{".kiro/specs/x/bugfix.md .kiro/specs/y/spec.json", "", "kiro .kiro/specs/x"},
		{".kiro/specs/x/spec.json openspec/config.yaml", "", "cc-sdd .kiro/specs/x"},
		{"sdd/settings/templates/specs/init.json", "", "cc-sdd sdd/specs/x"},
		{"web/.kiro/settings/templates/specs/init.json", "", "cc-sdd .kiro/specs/x"},
		{"specs/x/test.rb", "", "cc-sdd .kiro/specs/x"},
		{"specs/001-x/spec.md", "", "speckit specs/001-x"},
		{"specs/20260102-030405-x/spec.md", "", "speckit specs/20260102-030405-x"},
		{".specify/a specs/009-y/spec.md specs/20260102-030405-z/spec.md", "", "speckit specs/010-x"},
		{"openspec/changes/x/proposal.md", "speckit", "speckit specs/005-x"},
		{"specs/001-x/spec.md specs/002-x/spec.md", "", "in both specs/001-x and specs/002-x"},
		{".specify/a openspec/project.md", "", "could belong to openspec or speckit"},
		{".kiro/specs/v2/api/x/tasks.md", "", "cc-sdd .kiro/specs/v2/api/x"},
		{".kiro/specs/v2/x/brief.md", "", "cc-sdd .kiro/specs/v2/x"},
		{".kiro/specs/v2/x/tasks.md .kiro/specs/x/tasks.md", "", "kiro .kiro/specs/x"},
		{".kiro/specs/archive/x/tasks.md", "", "cc-sdd .kiro/specs/x"},
		{".kiro/specs/v1/x/tasks.md .kiro/specs/v2/x/tasks.md", "", "in both .kiro/specs/v1/x and .kiro/specs/v2/x"},
		{"openspec/changes/y/specs/x/spec.md", "", "openspec openspec/changes/x"},
		{"README.md", "other", `there is no framework "other"`},
	} {
		f, err := Search{List: ListPaths(strings.Fields(c.files)), Chosen: c.chosen, Taken: taken}.Find("x")
		if got := f.Name + " " + f.Dir; got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("in %s: got %q, %v; want %q", c.files, got, err, c.want)
		}
	}
}

func TestFindInPackages(t *testing.T) {
	for _, c := range []struct{ files, from, want string }{
		{"apps/web/.kiro/specs/x/tasks.md", "", "kiro apps/web/.kiro/specs/x"},
		{"api/openspec/changes/x/proposal.md apps/web/a", "apps/web", "another package's, in api/openspec/changes/x"},
		{".kiro/specs/x/tasks.md api/a", "api", "kiro .kiro/specs/x"},
		{"api/sdd/settings/templates/specs/init.json", "", "cc-sdd .kiro/specs/x"},
		{"other/.kiro/specs/x/tasks.md", "other", "cc-sdd .kiro/specs/x"},
		{"api/a api2/a", "api2", "cc-sdd .kiro/specs/x"},
		{"api/openspec/project.md", "", "cc-sdd .kiro/specs/x"},
		{"api/src/a openspec/project.md", "api/src", "openspec api/openspec/changes/x"},
		{"api/.specify/a api/specs/001-y/spec.md openspec/project.md", "api", "speckit api/specs/002-x"},
		{"api/sdd/settings/templates/specs/init.json", "api", "cc-sdd api/sdd/specs/x"},
		{"api/admin/a", "api/admin", "cc-sdd api/admin/.kiro/specs/x"},
		{"api/.kiro/specs/x/tasks.md .kiro/specs/x/tasks.md", "api", "in both .kiro/specs/x and api/.kiro/specs/x"},
	} {
		search := Search{List: ListPaths(strings.Fields(c.files)), Packages: []string{"api/admin", "./api/", "apps/*"}, From: c.from, Taken: taken}
		f, err := search.Find("x")
		if got := f.Name + " " + f.Dir; got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("in %s, from %q: got %q, %v; want %q", c.files, c.from, got, err, c.want)
		}
	}
}

func TestAFrameworksFolderIsNoPackage(t *testing.T) {
	f, err := Search{List: ListPaths([]string{"openspec/specs/x/spec.md", "openspec/project.md"}), Packages: []string{"*"}}.Find("x")
	if err != nil || f.Dir != "openspec/changes/x" {
		t.Errorf("got %s, %v", f.Dir, err)
	}
}

func TestAnOutlineNamesThePackagesSpecs(t *testing.T) {
	f, err := Search{List: ListPaths(nil)}.At("openspec", "web", "c")
	if outline := f.Outline("requirements"); err != nil || !strings.Contains(outline, "`web/openspec/specs/`") {
		t.Errorf("got %v and the outline:\n%s", err, outline)
	}
}

func TestSkipSpecsWaivesParts(t *testing.T) {
	f, err := Search{List: ListPaths(nil)}.At("openspec", "", "c")
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]bool{"": true, "schema: a\n": true, "skip_specs: false": true, "[": true, "\ufeffschema: a\r\nskip_specs: true\r\n": false} {
		if got := f.NeedsParts("requirements", map[string][]byte{"c/.openspec.yaml": []byte(source)}); got != want {
			t.Errorf("with %q: got %v", source, got)
		}
	}
}
