package spec

import "testing"

func FuzzGrammars(f *testing.F) {
	f.Add([]byte("## ADDED Requirements\n### Requirement: A\nIt SHALL.\n#### Scenario: b\n- c\n"))
	f.Add([]byte("### User Story 1 - A (Priority: P1)\n1. b\n- **FR-001**: c [NEEDS CLARIFICATION: d]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		Questions(data)
		ProseBeyondTemplates(data, [][]byte{data[:len(data)/2]})
		for _, g := range []Grammar{Named, Stories} {
			if len(g.Parse(data)) == 0 && len(g.Check(data)) == 0 {
				t.Fatalf("a %s document without requirements passed", g)
			}
		}
		end := 0
		for _, s := range Sections(data) {
			if s.Line <= end {
				t.Fatalf("the section %q overlaps the one before", s.Title)
			}
			end = s.End
		}
	})
}
