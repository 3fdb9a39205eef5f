package brief

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"aes/internal/agent/prompt"
	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/project/rules"
	"aes/internal/review"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec"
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
		data.Excerpts = w.excerpts(data, u)
		data.State = data.Fill(prompt.State, budget, w.earlierTasks())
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
			data.State = append(data.State, data.Fill(prompt.State, budget, []prompt.Section{begun})...)
		}
		inPlay = append(inPlay, changed...)
	}
	if needsCode(data, u) {
		data.Code = data.Fill(prompt.Code, budget, w.Code.Find(ctx, cmp.Or(u.Tree, u.Spec.Tree.ID), w.codeQuery(data, u)))
	}
	for _, section := range data.Code[:min(len(data.Code), filesInPlay)] {
		inPlay = append(inPlay, section.Name[:strings.LastIndexByte(section.Name, ':')])
	}
	if err := w.addMemory(data, u, inPlay); err != nil {
		return err
	}
	return w.addRules(ctx, data, inPlay)
}

// needsCode reports whether a call is sent found code. Of the planners, only the first that has to read code is.
func needsCode(data *prompt.Data, u *unit.Unit) bool {
	switch {
	case u.Kind != unit.Document:
		return true
	case u.Key == folder.Design:
		return data.Study == ""
	case u.Key == folder.Tasks:
		return !u.Spec.Written(folder.Design)
	}
	return u.Author.Kind == workflow.Study
}

// scopeHeadings are the parts of the requirements that bound every task, in English and Japanese.
var scopeHeadings = regexp.MustCompile(`(?i)assumption|out of scope|non-goal|前提|仮定|対象外|スコープ外|範囲外`)

// excerpts returns the requirements' assumptions, and the parts of the design that bear most on a group, in the design's own order.
func (w Writer) excerpts(data *prompt.Data, u *unit.Unit) []prompt.Section {
	var scope []prompt.Section
	for _, s := range spec.Sections(u.Spec.Read(folder.Requirements)) {
		sent := slices.ContainsFunc(data.Requirements, func(r prompt.Section) bool { return strings.Contains(r.Text, strings.TrimSpace(s.Text)) })
		if scopeHeadings.MatchString(s.Title) && !sent {
			scope = append(scope, prompt.Section{Name: u.Spec.Path(folder.Requirements) + " § " + text.Line(s.Title, 80), Text: s.Text, Why: "it bounds every task"})
		}
	}
	scope = data.Fill(prompt.Spec, w.Config.Context, scope)
	design := data.Fill(prompt.Spec, w.Config.Context, relevantSections(folder.Design, u))
	place := map[string]int{}
	for _, s := range spec.Sections(u.Spec.Read(folder.Design)) {
		place[s.Text] = s.Line
	}
	slices.SortStableFunc(design, func(a, b prompt.Section) int { return place[a.Text] - place[b.Text] })
	return append(scope, design...)
}

// earlierTasks says what the run's last tasks added, for the next one to build on.
func (w Writer) earlierTasks() []prompt.Section {
	const most = 8
	var lines []string
	for _, c := range slices.Backward(w.History.Commits) {
		if len(c.Tasks) == 0 {
			continue
		}
		parent, _ := w.Repo.TreeAt(c.Head + "^") // a commit that cannot be read is named without its files
		changed, _ := w.Repo.ChangedPaths(parent.ID, c.Tree)
		lines = append(lines, fmt.Sprintf("%s %s: %s", git.Short(c.Head), c.Title, text.Some(slices.DeleteFunc(changed, w.Layout.Contains), 10, ", ")))
		if len(lines) == most {
			break
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Reverse(lines)
	return []prompt.Section{{Name: "What earlier tasks added (`git show` has more)", Text: strings.Join(lines, "\n"), Why: "the task builds on it"}}
}

// codeQuery returns the words by which code for the work is searched.
func (w Writer) codeQuery(data *prompt.Data, u *unit.Unit) string {
	query := u.Text
	if u.Kind == unit.Document {
		query = w.History.Description
	}
	for _, f := range slices.Concat(data.Findings, data.Advice) {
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
