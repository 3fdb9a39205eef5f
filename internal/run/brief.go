package run

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"aes/internal/prompt"
	"aes/internal/rules"
	"aes/internal/spec"
	"aes/internal/text"
)

// brief returns what a unit's maker and its reviewers are both told.
func (r *Run) brief(u *Unit) (prompt.Data, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return prompt.Data{}, err
	}
	data := prompt.Data{Spec: r.name, Target: u.File, Inputs: docs.paths(u.Maker.Needs), Task: u.Text, Decisions: r.past.Decisions}
	if language := r.language(docs); language != "en" || r.cfg.Language != "" {
		data.Language = prompt.LanguageName(language)
	}
	if u.Kind != documentUnit {
		data.Policy = r.policy.Words()
	}
	requirements := prompt.Section{Name: docs.path(docs.yardstick())}
	switch u.Kind {
	case documentUnit:
		data.Format = strings.TrimSpace(r.framework.Documents[u.Key].Format)
		if !docs.written(requirementsDoc) {
			data.Description, data.Inputs = r.past.Description, docs.paths(documentNames)
		}
	case groupUnit:
		for _, cited := range docs.cited(u.Tasks) {
			requirements.Text += strings.TrimSpace(cited.Text) + "\n\n"
		}
		if requirements.Text == "" {
			requirements.Text = excerpt(docs.read(docs.yardstick()), maxUncited)
		}
	case branchUnit:
		requirements.Text = excerpt(docs.read(docs.yardstick()), maxRequirements)
	}
	if requirements.Text != "" {
		data.Requirements = []prompt.Section{requirements}
	}
	return data, nil
}

// How many bytes of the requirements a prompt holds: for a task that cites
// none, and for the whole branch.
const (
	maxUncited      = 16 << 10
	maxRequirements = 100 << 10
)

// excerpt returns a document's first whole lines, up to limit bytes.
func excerpt(data []byte, limit int) string {
	doc, err := text.Decode(data)
	if err != nil {
		doc = string(data)
	}
	if len(doc) > limit {
		doc = doc[:strings.LastIndexByte(doc[:limit], '\n')+1] + "[The rest is in the file.]"
	}
	return doc
}

func (r *Run) language(docs *documents) string {
	if r.cfg.Language != "" {
		return r.cfg.Language
	}
	if docs.written(requirementsDoc) {
		return spec.Language(excerpt(docs.read(requirementsDoc), maxUncited))
	}
	return spec.Language(r.past.Description)
}

// makerBrief adds the rules, the checks and what became of earlier attempts.
func (r *Run) makerBrief(ctx context.Context, u *Unit) (prompt.Data, error) {
	data, err := r.brief(u)
	if err != nil {
		return data, err
	}
	past := r.past.unit(u.Key)
	data.Interrupted, data.Notices, data.Findings = past.Cut, past.Notices, past.Findings
	if r.resumed && u.Key != "" {
		data.Restart = r.packet().brief()
	}
	if past.Failure != nil {
		data.Findings = slices.Concat(past.Failure.Findings, data.Findings)
	} else if len(u.Findings) > 0 {
		data.Findings = u.Findings
	}
	for _, phase := range slices.Sorted(maps.Keys(r.past.Studies)) {
		data.Study += r.past.Studies[phase]
	}
	for _, check := range r.checks() {
		data.Checks = append(data.Checks, check.Line())
	}
	paths := mentionedPaths(u.Text)
	if u.Tree != "" {
		changes, err := r.repo.Changes(u.Base, u.Tree)
		if err != nil {
			return data, err
		}
		for _, change := range changes {
			paths = append(paths, change.Path)
		}
	}
	standards, err := r.standards(ctx)
	if err != nil {
		return data, err
	}
	set := standards.Rules
	data.Criteria = standards.Criteria
	sent := set.For(paths)
	for _, rule := range sent {
		data.AddRule(rule.Source, rule.Text)
	}
	for _, rule := range set.Rules {
		switch {
		case slices.ContainsFunc(sent, func(s rules.Rule) bool { return s.Text == rule.Text }):
		case rule.Mode == rules.Paths:
			data.OtherRules = append(data.OtherRules, prompt.Section{Name: rule.Source, Text: "for " + strings.Join(rule.Globs, ", ")})
		case rule.Mode == rules.Auto:
			data.OtherRules = append(data.OtherRules, prompt.Section{Name: rule.Source, Text: rule.Description})
		}
	}
	return data, nil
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
