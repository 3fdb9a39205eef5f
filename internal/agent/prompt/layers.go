package prompt

import (
	"fmt"
	"slices"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/text"
)

// Layer is one kind of content in a prompt.
type Layer string

// The layers, from the most stable to the least, as prompts order them.
const (
	Instructions Layer = "instructions"
	Rules        Layer = "rules"
	Memory       Layer = "memory"
	Spec         Layer = "spec"
	Task         Layer = "task"
	Code         Layer = "code"
	State        Layer = "state"
	Results      Layer = "results"
)

// Layers lists the layers in order.
var Layers = []Layer{Instructions, Rules, Memory, Spec, Task, Code, State, Results}

// Budget returns a layer's budget in tokens, or 0 for one that is never cut.
func (l Layer) Budget(c config.Context) int {
	return map[Layer]int{Rules: c.Rules, Memory: c.Memory, Spec: c.Spec, Code: c.Code, State: c.State, Results: c.Results}[l]
}

// Piece accounts for one part of a prompt, or for one that was left out.
type Piece struct {
	Layer Layer `json:"layer"`
	// Name says where to read it, if it is from a file.
	Name   string `json:"name"`
	Reason string `json:"reason"`
	Tokens int    `json:"tokens"`
	Cut    bool   `json:"cut"`
}

// Fill returns the sections, given most relevant first, that fit a layer's
// budget. Sections are whole or absent, and none outlasts a more relevant one
// unless that alone is over the budget.
func (d *Data) Fill(layer Layer, budget config.Context, sections []Section) []Section {
	limit, used, full := layer.Budget(budget), 0, false
	for _, piece := range d.Pieces {
		if piece.Layer == layer && !piece.Cut {
			used += piece.Tokens
		}
	}
	var kept []Section
	d.Pieces = slices.Clip(d.Pieces) // copies of d must not share what is appended
	for _, s := range sections {
		piece := Piece{Layer: layer, Name: s.Name, Reason: s.Why, Tokens: text.Tokens(s.Name) + text.Tokens(s.Text)}
		if limit > 0 && (full || used+piece.Tokens > limit) {
			piece.Cut, full = true, full || piece.Tokens <= limit
		} else {
			kept, used = append(kept, s), used+piece.Tokens
		}
		d.Pieces = append(d.Pieces, piece)
	}
	return kept
}

// FillRules sets the rules, given from the widest in scope to the narrowest,
// which is the last to be cut.
func (d *Data) FillRules(budget config.Context, rules []Section) {
	rules = slices.Clone(rules)
	slices.Reverse(rules)
	d.Rules = d.Fill(Rules, budget, rules)
	slices.Reverse(d.Rules)
}

func (d *Data) forget(layer Layer) {
	d.Pieces = slices.DeleteFunc(slices.Clone(d.Pieces), func(p Piece) bool { return p.Layer == layer })
}

// FillFindings sets what must be fixed, in place of any earlier findings. Over
// budget, a finding keeps its title and its place, since the author is judged on it all the same.
func (d *Data) FillFindings(budget config.Context, findings []finding.Finding) {
	sections := make([]Section, len(findings))
	for i, f := range findings {
		sections[i] = Section{Name: text.Line(f.Title, 100), Text: f.Quote + f.Trigger + f.Consequence + f.Fix + f.Output + f.ProbeText(), Why: "it stands against the work"}
	}
	d.forget(Results)
	d.Fill(Results, budget, sections)
	d.Findings = slices.Clone(findings)
	for i, piece := range d.Pieces[len(d.Pieces)-len(findings):] {
		if f := findings[i]; piece.Cut {
			d.Findings[i] = finding.Finding{Title: f.Title, Path: f.Path, Line: f.Line, Removed: f.Removed, Rule: f.Rule, Log: f.Log}
		}
	}
}

// Cuts names what was left out, so that the agent can read it where it is.
func (d Data) Cuts() []string {
	const most = 12 // of each layer
	var lines []string
	for _, layer := range []Layer{Rules, Memory, Spec, Code} {
		cut := slices.DeleteFunc(slices.Clone(d.Pieces), func(p Piece) bool { return !p.Cut || p.Layer != layer })
		for _, piece := range cut[:min(len(cut), most)] {
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", layer, piece.Name, piece.Reason))
		}
		if len(cut) > most {
			lines = append(lines, fmt.Sprintf("%s: %d more, of less relevance", layer, len(cut)-most))
		}
	}
	if slices.ContainsFunc(d.Pieces, func(p Piece) bool { return p.Cut && p.Layer == Results }) {
		lines = append(lines, "results: the details of some findings below, which must be fixed all the same")
	}
	return lines
}
