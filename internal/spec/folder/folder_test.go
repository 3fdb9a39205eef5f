package folder

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"aes/internal/spec/framework"
)

type files = map[string]string

const (
	ccSDD    = "cc-sdd"
	openSpec = "openspec"

	partOne = "### Requirement 1: Part 1\n\n#### Acceptance Criteria\n\n1. The app shall have part 1.\n\n"
	partTwo = "### Requirement 2: Part 2\n\n#### Acceptance Criteria\n\n1. The app shall have part 2.\n\n"

	proposal = "## Why\n\nPeople cannot cancel.\n"
	delta    = "## ADDED Requirements\n\n### Requirement: Cancel\nThe system SHALL cancel.\n\n#### Scenario: Own booking\n- **WHEN** asked\n- **THEN** it is gone\n"
)

// folderOf returns a spec in the folder "f" that holds some files.
func folderOf(t *testing.T, name string, content files) *Folder {
	t.Helper()
	found, err := framework.Search{List: framework.ListPaths(nil)}.At(name, "", "f")
	if err != nil {
		t.Fatal(err)
	}
	f := Layout{Framework: found, templates: func() [][]byte { return nil }}.empty()
	for file, data := range content {
		f.Set(path.Join("f", file), []byte(data))
	}
	return f
}

func TestWritten(t *testing.T) {
	for name, c := range map[string]struct {
		framework  string
		doc        string
		files      files
		scaffolded bool
		want       bool
	}{
		"missing":                    {ccSDD, Design, nil, false, false},
		"only a heading":             {ccSDD, Design, files{"design.md": "# Design\n"}, false, false},
		"prose":                      {ccSDD, Design, files{"design.md": "One file is enough.\n"}, false, true},
		"another letter case":        {ccSDD, Design, files{"Design.MD": "One file is enough.\n"}, false, true},
		"a note beside it":           {ccSDD, Design, files{"research.md": "One file is enough.\n"}, false, false},
		"requirements":               {ccSDD, Requirements, files{"requirements.md": partOne}, false, true},
		"a bug's description":        {ccSDD, Requirements, files{"bugfix.md": "It crashes.\n"}, false, true},
		"prose for requirements":     {ccSDD, Requirements, files{"requirements.md": "People can cancel.\n"}, false, true},
		"prose over the scaffold":    {ccSDD, Requirements, files{"requirements.md": "People can cancel.\n"}, true, false},
		"written over the scaffold":  {ccSDD, Requirements, files{"requirements.md": partOne}, true, true},
		"a proposal alone":           {openSpec, Requirements, files{"proposal.md": proposal}, false, false},
		"a part alone":               {openSpec, Requirements, files{"specs/a/spec.md": delta}, false, false},
		"a proposal with a part":     {openSpec, Requirements, files{"proposal.md": proposal, "specs/a/spec.md": delta}, false, true},
		"a proposal with tasks":      {openSpec, Requirements, files{"proposal.md": proposal, "tasks.md": "- [ ] 1.1 Build it\n"}, false, true},
		"a proposal that needs none": {openSpec, Requirements, files{"proposal.md": proposal, ".openspec.yaml": "skip_specs: true\n"}, false, true},
	} {
		f := folderOf(t, c.framework, c.files)
		f.Scaffolded = c.scaffolded
		got := f.Written(c.doc)
		if got != c.want {
			t.Errorf("%s: Written is %t, want %t", name, got, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	tasks := func(box, cites string) files {
		return files{"requirements.md": partOne + partTwo, "tasks.md": "- [" + box + "] 1. Build it\n  - _Requirements: " + cites + "_\n"}
	}
	for name, c := range map[string]struct {
		framework string
		doc       string
		before    files
		after     files
		wantFile  string // of the one fault, or "" for none
		wantText  string
	}{
		"not written":             {ccSDD, Design, nil, nil, "design.md", "was not written"},
		"blank":                   {ccSDD, Requirements, nil, files{"requirements.md": "# Requirements\n"}, "requirements.md", "blank template"},
		"a design has no form":    {ccSDD, Design, nil, files{"design.md": "Anything.\n"}, "", ""},
		"sound requirements":      {ccSDD, Requirements, nil, files{"requirements.md": partOne}, "", ""},
		"no requirement":          {ccSDD, Requirements, nil, files{"requirements.md": "Prose.\n"}, "requirements.md", "no numbered requirement"},
		"a bug has no form":       {ccSDD, Requirements, nil, files{"bugfix.md": "It crashes.\n"}, "", ""},
		"a proposal alone":        {openSpec, Requirements, nil, files{"proposal.md": proposal}, "proposal.md", "f/specs/<capability>/spec.md"},
		"a proposal with a part":  {openSpec, Requirements, nil, files{"proposal.md": proposal, "specs/a/spec.md": delta}, "", ""},
		"sound tasks":             {ccSDD, Tasks, nil, tasks(" ", "1.1, 2.1"), "", ""},
		"a requirement uncovered": {ccSDD, Tasks, nil, tasks(" ", "1.1"), "requirements.md", "requirement 2"},
		"a dangling reference":    {ccSDD, Tasks, nil, tasks(" ", "1.1, 2.1, 9.1"), "tasks.md", "9.1"},
		"a new tick":              {ccSDD, Tasks, tasks(" ", "1.1"), tasks("x", "1.1, 2.1"), "tasks.md", "a box is ticked"},
		"an old tick":             {ccSDD, Tasks, tasks("x", "1.1"), tasks("x", "1.1, 2.1"), "", ""},
	} {
		f := folderOf(t, c.framework, c.after)
		found := f.Check(c.doc, f.Path(c.doc), folderOf(t, c.framework, c.before))
		if c.wantFile == "" {
			if len(found) > 0 {
				t.Errorf("%s: found %+v, want no fault", name, found)
			}
			continue
		}
		if len(found) != 1 || found[0].Path != "f/"+c.wantFile || !strings.Contains(strings.ToLower(found[0].Title), c.wantText) {
			t.Errorf("%s: found %+v, want one fault in %s that says %q", name, found, c.wantFile, c.wantText)
		}
	}
}

func TestCompare(t *testing.T) {
	reworded := strings.Replace(partTwo, "shall have", "shall never have", 1)
	for name, c := range map[string]struct {
		doc    string
		before string
		after  string
		want   string
	}{
		"the same":           {Requirements, partOne, partOne, ""},
		"other line endings": {Requirements, partOne, strings.ReplaceAll(partOne, "\n", "\r\n"), ""},
		"added":              {Requirements, partOne, partOne + partTwo, "added 2"},
		"removed":            {Requirements, partOne + partTwo, partOne, "removed 2"},
		"edited":             {Requirements, partOne + partTwo, partOne + reworded, "edited 2.1"},
		"the introduction":   {Requirements, "For guests.\n\n" + partOne, "For staff.\n\n" + partOne, "revised"},
		"both":               {Requirements, "For guests.\n\n" + partTwo, "For staff.\n\n" + reworded, "edited 2.1; revised"},
		"a design":           {Design, "One file.\n", "Two files.\n", "revised"},
		"the same design":    {Design, "One file.\n", "One file.\n", ""},
	} {
		before := folderOf(t, ccSDD, files{c.doc + ".md": c.before})
		after := folderOf(t, ccSDD, files{c.doc + ".md": c.after})
		got := Compare(c.doc, before, after).Summary()
		if got != c.want {
			t.Errorf("%s: the edit is %q, want %q", name, got, c.want)
		}
	}
}

func TestRenumbered(t *testing.T) {
	list := func(titles string) *Folder {
		var tasks strings.Builder
		for i, title := range strings.Fields(titles) {
			fmt.Fprintf(&tasks, "- [ ] %d. %s\n", i+1, title)
		}
		return folderOf(t, ccSDD, files{"tasks.md": tasks.String()})
	}
	before := list("Store Cancel Notify")
	key := before.PlanOrEmpty().Groups[1].Key
	for after, want := range map[string]bool{
		"Store Cancel Notify":     false,
		"Store Withdraw Notify":   false, // only reworded
		"Store Cancel Notify Log": false,
		"Store":                   false, // no group has the key now
		"Store Notify":            true,
		"Store Log Cancel Notify": true,
		"Cancel Store Notify":     true,
	} {
		got := Renumbered(key, before, list(after))
		if got != want {
			t.Errorf("with the tasks %s, Renumbered is %t, want %t", after, got, want)
		}
	}
}
