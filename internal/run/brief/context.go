package brief

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"aes/internal/agent/prompt"
	"aes/internal/memory"
	"aes/internal/project/rules"
	"aes/internal/review"
	"aes/internal/run/unit"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// filesInPlay is how many of the best pieces of code choose the rules and lessons that are sent.
const filesInPlay = 3

// addContext adds the layers that are chosen by relevance and cut to a budget.
func (w Writer) addContext(ctx context.Context, data *prompt.Data, u *unit.Unit) error {
	budget := w.Config.Context
	inPlay := mentionedPaths(u.Text)
	if w.Layout.Framework.Package != "" { // its rules hold before any of its files is named
		inPlay = append(inPlay, w.Layout.Framework.Package+"/")
	}
	if u.Kind == unit.Group {
		data.Excerpts = data.Fill(prompt.Spec, budget, relevantSections(folder.Design, u))
		for _, section := range data.Excerpts {
			inPlay = append(inPlay, mentionedPaths(section.Text)...)
		}
	}
	if u.Tree != "" {
		changed, err := w.Repo.ChangedPaths(u.Base, u.Tree)
		if err != nil {
			return err
		}
		if len(changed) > 0 {
			begun := prompt.Section{Name: "Files that differ from the base of this work", Text: text.List(changed, 40), Why: "the work has begun"}
			data.State = data.Fill(prompt.State, budget, []prompt.Section{begun})
		}
		inPlay = append(inPlay, changed...)
	}
	data.Code = data.Fill(prompt.Code, budget, w.Code.Find(ctx, cmp.Or(u.Tree, u.Spec.Tree.ID), w.codeQuery(data, u)))
	for _, section := range data.Code[:min(len(data.Code), filesInPlay)] {
		inPlay = append(inPlay, section.Name[:strings.LastIndexByte(section.Name, ':')])
	}
	if err := w.addMemory(data, u, inPlay); err != nil {
		return err
	}
	return w.addRules(ctx, data, inPlay)
}

// codeQuery returns the words by which code for the work is searched.
func (w Writer) codeQuery(data *prompt.Data, u *unit.Unit) string {
	query := u.Text
	if u.Kind == unit.Document {
		query = w.History.Description
	}
	for _, f := range data.Findings {
		query += "\n" + f.Title + " " + f.Path
	}
	for _, section := range data.Requirements {
		query += "\n" + section.Text[:min(len(section.Text), folder.MaxSample)]
	}
	return query
}

// addMemory sends the lessons that bear on the work. A unit's lessons from healing come first.
func (w Writer) addMemory(data *prompt.Data, u *unit.Unit, inPlay []string) error {
	known, err := w.Standards.Memory(u.Spec.Tree)
	if err != nil {
		return err
	}
	moment := memory.Implementing
	query := u.Text
	if u.Kind == unit.Document {
		moment = memory.Designing
		query = w.History.Description + "\n" + u.Spec.Text(folder.Requirements, folder.MaxSample)
	} else if len(data.Findings) > 0 {
		moment = memory.Debugging
	}
	for _, f := range data.Findings {
		query += "\n" + f.Title + "\n" + f.Output
	}
	var sections []prompt.Section
	for _, lesson := range slices.Backward(w.History.Unit(u.Key).Taught) {
		sections = append(sections, lesson.Section("it was learned from this task's failures"))
	}
	data.Memory = data.Fill(prompt.Memory, w.Config.Context, append(sections, known.Recall(moment, query, inPlay)...))
	return nil
}

// addRules sends the rules for the files in play, and names those that may yet apply.
func (w Writer) addRules(ctx context.Context, data *prompt.Data, inPlay []string) error {
	held, err := w.Standards.Read(ctx)
	if err != nil {
		return err
	}
	covering := held.RuleSections(inPlay)
	data.Criteria = held.Criteria
	data.FillRules(w.Config.Context, covering)
	data.OtherRules = otherRules(held, covering)
	return nil
}

// otherRules names the rules with a scope of their own that are not among those sent.
func otherRules(held review.Standards, sent []prompt.Section) []prompt.Section {
	var others []prompt.Section
	for _, rule := range held.Rules.Rules {
		switch {
		case slices.ContainsFunc(sent, func(s prompt.Section) bool { return s.Text == rule.Text }):
		case rule.Mode == rules.Paths:
			others = append(others, prompt.Section{Name: rule.Source, Text: "for " + strings.Join(rule.Globs, ", ")})
		case rule.Mode == rules.Auto:
			others = append(others, prompt.Section{Name: rule.Source, Text: rule.Description})
		}
	}
	return others
}

// mentionedPaths returns the words of a task that may be paths.
func mentionedPaths(task string) []string {
	words := strings.FieldsFunc(task, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-@", r)
	})
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".")
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsAny(word, "/.") })
}
