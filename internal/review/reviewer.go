package review

import (
	"embed"
	"fmt"
)

//go:embed reviewers
var builtin embed.FS

// Reviewer is one member of a panel, with one concern.
type Reviewer struct {
	Name    string
	Concern string
}

// Panel returns the reviewers with the given names.
func Panel(names []string) ([]Reviewer, error) {
	panel := make([]Reviewer, len(names))
	for i, name := range names {
		concern, err := builtin.ReadFile("reviewers/" + name + ".md")
		if err != nil {
			return nil, fmt.Errorf("there is no reviewer %q: use \"rules\"", name)
		}
		panel[i] = Reviewer{Name: name, Concern: string(concern)}
	}
	return panel, nil
}
