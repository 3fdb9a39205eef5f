package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/spec"
	"aes/internal/text"
)

// brief returns what a unit's maker and its reviewers are both told.
func (r *Run) brief(ctx context.Context, u *Unit) (prompt.Data, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return prompt.Data{}, err
	}
	data := prompt.Data{Spec: r.name, Target: u.File, Inputs: docs.paths(u.Maker.Needs), Task: u.Text, Decisions: r.past.Decisions}
	if language := r.language(docs); language != "en" || r.cfg.Language != "" {
		data.Language = prompt.LanguageName(language)
	}
	if u.Kind != documentUnit {
		data.Policy = r.policy.Summary()
	}
	requirements := prompt.Section{Name: docs.path(docs.yardstick())}
	switch u.Kind {
	case documentUnit:
		data.Format = r.framework.Outline(u.Key)
		if !docs.written(requirementsDoc) {
			data.Description, data.Inputs = r.past.Description, docs.paths(documentNames)
		}
		if u.File != "" { // a document speaks of files that it does not change
			standards, err := r.standards(ctx)
			if err != nil {
				return data, err
			}
			data.OtherRules = otherRules(standards, standards.RuleSections([]string{u.File}))
		}
	case groupUnit:
		for _, cited := range docs.cited(u.Tasks) {
			requirements.Text += strings.TrimSpace(cited.Text) + "\n\n"
		}
		if requirements.Text == "" {
			data.Requirements = r.uncited(&data, docs, u)
		}
	case branchUnit, feedbackUnit:
		requirements.Text = excerpt(docs.read(docs.yardstick()), maxRequirements)
	}
	var own []prompt.Section
	if u.Text != "" {
		own = append(own, prompt.Section{Name: u.Key, Text: u.Text, Why: "it is the task"})
	}
	if requirements.Text != "" {
		requirements.Why = "the work must meet these requirements"
		data.Requirements, own = []prompt.Section{requirements}, append(own, requirements)
	}
	for _, decision := range data.Decisions {
		own = append(own, prompt.Section{Name: "an answer", Text: decision.Question + decision.Answer, Why: "a person decided it"})
	}
	data.Fill(prompt.Task, r.cfg.Context, own)
	return data, nil
}

// How many bytes of the requirements are read to tell their language and their
// subject, and how many a review of the whole branch is given.
const (
	maxSample       = 16 << 10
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
	// A planner that answers in English does not change the language of a person's idea.
	idea := spec.Language(r.past.Description)
	if docs.written(requirementsDoc) && (idea == "en" || r.past.Imported[docs.path(requirementsDoc)] != "") {
		return spec.Language(excerpt(docs.read(requirementsDoc), maxSample))
	}
	return idea
}

// makerBrief adds the rules, the checks and what became of earlier attempts.
func (r *Run) makerBrief(ctx context.Context, u *Unit) (prompt.Data, error) {
	data, err := r.brief(ctx, u)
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
	checks, err := r.checks(cmp.Or(u.Tree, r.committed.tree.ID))
	if err != nil {
		return data, err
	}
	for _, check := range checks {
		data.Checks = append(data.Checks, check.Line())
	}
	data.FillFindings(r.cfg.Context, data.Findings)
	return data, r.layer(ctx, &data, u)
}
