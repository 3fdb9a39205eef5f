package run

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"aes/internal/agent/prompt"
	"aes/internal/index"
	"aes/internal/project/rules"
	"aes/internal/review"
	"aes/internal/spec"
	"aes/internal/text"
)

// layer adds to a maker's brief the layers that are chosen by relevance and cut to a budget.
func (r *Run) layer(ctx context.Context, data *prompt.Data, u *Unit) error {
	paths := mentionedPaths(u.Text)
	if pkg := r.framework.Package; pkg != "" { // its rules hold before any of its files is named
		paths = append(paths, pkg+"/")
	}
	if u.Kind == groupUnit {
		design := bearings(r.committed, designDoc, u)
		data.Excerpts = data.Fill(prompt.Spec, r.cfg.Context, design)
		for _, section := range data.Excerpts {
			paths = append(paths, mentionedPaths(section.Text)...)
		}
	}
	var changed []string
	if u.Tree != "" {
		var err error
		if changed, err = r.strayChanges(u.Base, u.Tree, nil); err != nil {
			return err
		}
	}
	if len(changed) > 0 {
		state := prompt.Section{Name: "Files that differ from the base of this work", Text: list(changed, 40), Why: "the work has begun"}
		data.State = data.Fill(prompt.State, r.cfg.Context, []prompt.Section{state})
	}
	data.Code = data.Fill(prompt.Code, r.cfg.Context, r.relevantCode(ctx, data, u))
	paths = append(paths, changed...)
	for _, section := range data.Code[:min(len(data.Code), filesInPlay)] {
		paths = append(paths, section.Name[:strings.LastIndexByte(section.Name, ':')])
	}
	if err := r.recall(data, u, paths); err != nil {
		return err
	}
	return r.layerRules(ctx, data, paths)
}

// How many pieces of code a search offers, and how many of the best are taken to be in play.
const (
	codeHits    = 8
	filesInPlay = 3
)

// relevantCode returns what a search for the work finds. The index is only a
// help: a run goes on without one that is missing, unfinished or failing.
func (r *Run) relevantCode(ctx context.Context, data *prompt.Data, u *Unit) []prompt.Section {
	query := u.Text
	if u.Kind == documentUnit {
		query = r.past.Description
	}
	for _, f := range data.Findings {
		query += "\n" + f.Title + " " + f.Path
	}
	for _, section := range data.Requirements {
		query += "\n" + section.Text[:min(len(section.Text), maxSample)]
	}
	view := r.codeView(ctx, cmp.Or(u.Tree, r.committed.tree.ID))
	if view == nil {
		return nil
	}
	if r.embedder == nil {
		r.embedder = index.NewEmbedder(r.project, r.cfg.Embeddings, func(warning string) { _ = r.note("%s", warning) })
	}
	view.Embedder = r.embedder
	hits, _ := view.Search(ctx, query, codeHits)
	var sections []prompt.Section
	best := 0.0
	for _, hit := range hits {
		if best = max(best, hit.Score); hit.Score < 0.4*best {
			break
		}
		if code, err := view.Read(hit.Path, hit.Line, hit.End); err == nil {
			sections = append(sections, prompt.Section{Name: fmt.Sprintf("%s:%d-%d", hit.Path, hit.Line, hit.End), Text: code, Why: hit.Why})
		}
	}
	return sections
}

func (r *Run) codeView(ctx context.Context, tree string) *index.View {
	if r.codeIndex() == nil {
		return nil
	}
	permits := r.policy.Permits()
	closed := func(name string) bool {
		// Specs, rules and lessons have layers of their own, and would crowd the code out of a search.
		return strings.EqualFold(path.Ext(name), ".md") || strings.HasPrefix(name, ".") || r.committed.holds(name) ||
			permits.Name(name, false) != nil
	}
	if r.looking() { // a preview can wait
		view, _ := r.index.View(ctx, tree, closed)
		return view
	}
	return r.index.Ready(ctx, tree, closed)
}

func list(lines []string, most int) string {
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

// layerRules sends the rules for the files in play, and names those that may yet apply.
func (r *Run) layerRules(ctx context.Context, data *prompt.Data, paths []string) error {
	standards, err := r.standards(ctx)
	if err != nil {
		return err
	}
	covering := standards.RuleSections(paths)
	data.Criteria = standards.Criteria
	data.FillRules(r.cfg.Context, covering)
	data.OtherRules = otherRules(standards, covering)
	return nil
}

// otherRules names the rules with a scope of their own that are not among those sent.
func otherRules(standards review.Standards, sent []prompt.Section) (others []prompt.Section) {
	for _, rule := range standards.Rules.Rules {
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

// bearings returns the sections of a document that bear on a group, most relevant first.
func bearings(docs *documents, doc string, u *Unit) []prompt.Section {
	var sections []prompt.Section
	for _, b := range spec.RelevantSections(spec.Sections(docs.read(doc)), u.Tasks) {
		sections = append(sections, prompt.Section{Name: docs.path(doc) + " § " + text.Line(b.Title, 80), Text: b.Text, Why: b.Why})
	}
	return sections
}

// uncited returns the requirements for a group that cites none: all of them if
// they are short, and else the sections that are nearest to it.
func (r *Run) uncited(data *prompt.Data, docs *documents, u *Unit) []prompt.Section {
	doc := docs.yardstick()
	if !docs.written(doc) {
		return nil
	}
	sections := []prompt.Section{{Name: docs.path(doc), Text: excerpt(docs.read(doc), maxSpecFile), Why: "the task cites no requirement"}}
	if text.Tokens(sections[0].Text) > r.cfg.Context.Spec/2 {
		if sections = bearings(docs, doc, u); len(sections) == 0 {
			for _, s := range spec.Sections(docs.read(doc)) {
				sections = append(sections, prompt.Section{Name: docs.path(doc) + " § " + text.Line(s.Title, 80), Text: s.Text, Why: "the task cites no requirement"})
			}
		}
	}
	return data.Fill(prompt.Spec, r.cfg.Context, sections)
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
