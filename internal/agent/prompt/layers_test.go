package prompt

import (
	"slices"
	"strings"
	"testing"

	"aes/internal/config"
	"aes/internal/finding"
)

func TestFillCutsTheLeastRelevant(t *testing.T) {
	sized := func(name string, tokens int) Section {
		return Section{Name: name, Text: strings.Repeat("word", tokens-1)}
	}
	var d Data
	kept := d.Fill(Code, config.Context{Code: 100}, []Section{sized("huge", 101), sized("a", 50), sized("b", 40), sized("c", 20), sized("d", 5)})
	var names []string
	for _, s := range kept {
		names = append(names, s.Name)
	}
	if !slices.Equal(names, []string{"a", "b"}) || len(d.Cuts()) != 3 {
		t.Errorf("kept %q and cut %q", names, d.Cuts())
	}
	if kept := d.Fill(Code, config.Context{Code: 100}, []Section{sized("e", 20)}); len(kept) > 0 {
		t.Error("a second fill got a budget of its own")
	}
	if kept := d.Fill(Task, config.Context{}, []Section{sized("task", 1e5)}); len(kept) != 1 {
		t.Error("the task was cut")
	}
}

func TestFindingsOverBudgetKeepTheirTitles(t *testing.T) {
	var d Data
	output := strings.Repeat("word", 60)
	d.FillFindings(config.Context{Results: 100}, []finding.Finding{{Title: "a", Output: output}, {Title: "b", Output: output, Log: "b.log"}})
	if a, b := d.Findings[0], d.Findings[1]; a.Output != output || b.Output != "" || b.Title != "b" || b.Log != "b.log" {
		t.Errorf("got %+v", d.Findings)
	}
	if len(d.Cuts()) != 1 {
		t.Errorf("the prompt names these cuts: %q", d.Cuts())
	}
}

func TestFindingsThatReplaceOthersGetTheWholeBudget(t *testing.T) {
	var d Data
	findings := []finding.Finding{{Title: "a", Output: strings.Repeat("word", 60)}}
	for range 2 {
		d.FillFindings(config.Context{Results: 100}, findings)
	}
	if d.Findings[0].Output == "" || len(d.Pieces) != 1 {
		t.Errorf("got %+v in %+v", d.Findings, d.Pieces)
	}
}
