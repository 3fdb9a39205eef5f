package review

import (
	"encoding/json"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/project/rules"
	"aes/internal/review/reviewers"
)

// Standards is what a change is judged by.
type Standards struct {
	Panel    []reviewers.Reviewer
	Rules    rules.Set
	Criteria []prompt.Criterion
	Prompts  *prompt.Set
	// Memory holds the learned rules and conventions. It may be nil.
	Memory *memory.Memory
}

// StandardsAt reads the standards from the first tree, which should be the change's
// base, so that a change cannot weaken its own judge. Further trees only supply
// reviewers that it lacks.
func StandardsAt(repo *git.Repo, names []string, trees ...string) (Standards, error) {
	sources := make([]rules.Source, len(trees))
	for i, tree := range trees {
		listing, err := repo.Tree(tree).List()
		if err != nil {
			return Standards{}, err
		}
		sources[i] = listing
	}
	return ReadStandards(names, sources...)
}

// ReadStandards is [StandardsAt] for any sources of files.
func ReadStandards(names []string, sources ...rules.Source) (Standards, error) {
	var s Standards
	s.Rules = rules.Load(sources[0])
	for _, c := range reviewers.Criteria(sources[0]) {
		s.Criteria = append(s.Criteria, prompt.Criterion{Name: c.Name, Text: c.Text, Weight: c.Weight})
	}
	var err error
	if s.Panel, err = reviewers.Load(names, sources...); err != nil {
		return s, err
	}
	if s.Memory, err = memory.Load(sources[0].Read); err != nil {
		return s, err
	}
	s.Prompts, err = prompt.Load(sources[0].Read)
	return s, err
}

// RuleSections returns the rules that cover some paths, for a prompt.
func (s Standards) RuleSections(paths []string) []prompt.Section {
	var sections []prompt.Section
	for _, rule := range s.Rules.For(paths) {
		why, covers := rule.Why(paths)
		if !covers {
			why = rule.Scope()
		}
		sections = append(sections, prompt.Section{Name: rule.Source, Text: rule.Text, Why: why})
	}
	return sections
}

// Digest identifies what bears on a verdict about some paths: the reviewers, the
// criteria, the rules that cover the paths, and the lessons that its findings cite.
func (s Standards) Digest(paths []string, findings []finding.Finding) string {
	judges, _ := json.Marshal([]any{s.Panel, s.Criteria}) // they hold only texts and numbers
	parts := []string{string(judges)}
	for _, rule := range s.Rules.For(paths) {
		parts = append(parts, rule.Text)
	}
	if s.Memory != nil {
		for _, lesson := range s.Memory.List() {
			if lesson.ID != "" && slices.ContainsFunc(findings, func(f finding.Finding) bool { return strings.EqualFold(f.Rule, lesson.ID) }) {
				parts = append(parts, lesson.Section("").Text)
			}
		}
	}
	return project.Digest(parts...)
}

// unproved reports whether a finding rests only on a learned rule that has not
// passed its eval. A person's rule of the same name is never that.
func (s Standards) unproved(f finding.Finding) bool {
	if f.Kind.Grave() || f.Rule == "" || s.Memory == nil || !s.Memory.Advisory(f.Rule) {
		return false
	}
	_, theirs := s.Rules.Without(f.Rule)
	return !theirs
}

// Dormant reports whether a name is that of a learned rule that cannot block: it is advice, or was forgotten.
func (s Standards) Dormant(rule string) bool {
	_, exists := s.Without(rule)
	return s.unproved(finding.Finding{Rule: rule}) || !exists && strings.HasPrefix(rule, "L-") && len(rule) == len("L-000000")
}

// Without returns the standards less one rule or one of the project's lessons, and whether there was such a one.
func (s Standards) Without(rule string) (Standards, bool) {
	var found bool
	s.Rules, found = s.Rules.Without(rule)
	if found || s.Memory == nil {
		return s, found
	}
	// Forgetting the user's own knowledge would change it on disk.
	if !slices.ContainsFunc(s.Memory.List(), func(e memory.Entry) bool { return e.ID != "" && strings.EqualFold(e.ID, rule) && !e.Knowledge }) {
		return s, false
	}
	s.Memory = s.Memory.Clone()
	_, err := s.Memory.Forget(rule)
	return s, err == nil
}

// lessons returns the learned rules and conventions for some files.
func (r Request) lessons(files []string) []prompt.Section {
	if r.Memory == nil {
		return nil
	}
	return r.Memory.Recall(memory.Reviewing, r.Brief.Task+"\n"+strings.Join(files, "\n"), files)
}
