// Package brief gathers what an agent is told about a unit, within the context's budgets.
package brief

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/run/specs"
	"aes/internal/run/standards"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Writer writes one run's briefs.
type Writer struct {
	*settings.Settings
	History   *history.History
	Specs     *specs.Reader
	Standards *standards.Reader
	Verify    *verify.Runner
	Code      *CodeSearch
}

// Shared returns what a unit's author and its reviewers are both told.
func (w Writer) Shared(ctx context.Context, u *unit.Unit) (prompt.Data, error) {
	docs := u.Spec
	data := prompt.Data{Spec: w.Name, Target: u.File, Inputs: docs.Paths(u.Author.Needs), Task: u.Text, Decisions: w.decisions(u)}
	if w.History.OmittedSpec != "" { // its files are no longer there to read
		data.Inputs = nil
	}
	language := w.Specs.LanguageOf(docs)
	if language != "en" || w.Config.Language != "" {
		data.Language = prompt.LanguageName(language)
	}
	if u.Kind != unit.Document {
		data.Policy = w.Policy.Summary()
	}
	requirements := prompt.Section{Name: docs.Path(docs.AcceptanceDoc()), Why: "the work must meet these requirements"}
	switch u.Kind {
	case unit.Document:
		if err := w.describeDocument(ctx, &data, u); err != nil {
			return data, err
		}
	case unit.Group:
		for _, cited := range docs.CitedBy(u.Tasks) {
			requirements.Text += strings.TrimSpace(cited.Text) + "\n\n"
		}
		if requirements.Text == "" {
			data.Requirements = data.Fill(prompt.Spec, w.Config.Context, w.nearestRequirements(u))
		}
	case unit.Branch, unit.Feedback:
		requirements.Text = docs.Text(docs.AcceptanceDoc(), folder.MaxInPrompt)
	}
	var task []prompt.Section
	if u.Text != "" {
		task = append(task, prompt.Section{Name: u.Key, Text: u.Text, Why: "it is the task"})
	}
	if requirements.Text != "" {
		data.Requirements = []prompt.Section{requirements}
		task = append(task, requirements)
	}
	for _, decision := range data.Decisions {
		task = append(task, prompt.Section{Name: "an answer", Text: decision.Question + decision.Answer, Why: "a person decided it"})
	}
	data.Fill(prompt.Task, w.Config.Context, task)
	return data, nil
}

// decisions returns what people have decided. A change that they asked for outranks the spec, once it is taken up.
func (w Writer) decisions(u *unit.Unit) []prompt.Decision {
	all := slices.Clone(w.History.Answers)
	for _, item := range w.History.Feedback {
		if item.Origin == journal.FromRequest && item.Unit != u.Key {
			all = append(all, prompt.Decision{Question: "What should change in the finished work?", Answer: item.Task})
		}
	}
	return all
}

func (w Writer) describeDocument(ctx context.Context, data *prompt.Data, u *unit.Unit) error {
	data.Format = w.Layout.Framework.Outline(u.Key)
	if !u.Spec.Written(folder.Requirements) {
		data.Description = w.History.Description
		data.Inputs = u.Spec.Paths(folder.Documents)
	}
	if u.File == "" {
		return nil
	}
	// A document speaks of files that it does not change, so their rules are named.
	held, err := w.Standards.Read(ctx)
	if err != nil {
		return err
	}
	data.OtherRules = otherRules(held, held.RuleSections([]string{u.File}))
	return nil
}

// nearestRequirements returns the requirements for a group that cites none: all of
// them if they are short, and else the sections that are nearest to it.
func (w Writer) nearestRequirements(u *unit.Unit) []prompt.Section {
	const why = "the task cites no requirement"
	docs := u.Spec
	doc := docs.AcceptanceDoc()
	if !docs.Written(doc) {
		return nil
	}
	whole := prompt.Section{Name: docs.Path(doc), Text: docs.Text(doc, folder.MaxFile), Why: why}
	if text.Tokens(whole.Text) <= w.Config.Context.Spec/2 {
		return []prompt.Section{whole}
	}
	sections := relevantSections(doc, u)
	if len(sections) > 0 {
		return sections
	}
	for _, s := range spec.Sections(docs.Read(doc)) {
		sections = append(sections, prompt.Section{Name: docs.Path(doc) + " § " + text.Line(s.Title, 80), Text: s.Text, Why: why})
	}
	return sections
}

// relevantSections returns the sections of a document that bear on a group, most relevant first.
func relevantSections(doc string, u *unit.Unit) []prompt.Section {
	var sections []prompt.Section
	for _, s := range spec.RelevantSections(spec.Sections(u.Spec.Read(doc)), u.Tasks) {
		sections = append(sections, prompt.Section{Name: u.Spec.Path(doc) + " § " + text.Line(s.Title, 80), Text: s.Text, Why: s.Why})
	}
	return sections
}

// ForAuthor adds to Shared the rules, the checks, the code and what became of earlier attempts.
func (w Writer) ForAuthor(ctx context.Context, u *unit.Unit) (prompt.Data, error) {
	data, err := w.Shared(ctx, u)
	if err != nil {
		return data, err
	}
	past := w.History.Unit(u.Key)
	data.Interrupted = past.Interrupted
	data.Notices = past.Notices
	findings := slices.Concat(past.Failure.Findings, past.Findings)
	if len(past.Failure.Findings) == 0 && len(u.Findings) > 0 {
		findings = u.Findings
	}
	data.FillFindings(w.Config.Context, findings)
	data.Revising = u.Kind == unit.Document && past.Reopened && !past.Attempted
	data.HasTicks = slices.ContainsFunc(u.Spec.PlanOrEmpty().Tasks, func(t spec.Task) bool { return t.Done })
	if u.Kind == unit.Document && !u.Spec.Written(u.Key) { // a study goes stale once its document is written
		for _, phase := range slices.Sorted(maps.Keys(w.History.Studies)) {
			data.Study += w.History.Studies[phase]
		}
	}
	if !u.Author.Proof { // a bug's task is the person's report itself
		data.Description = w.History.Description
	}
	if u.IsOptional() {
		data.Advice = w.History.FeedbackFor(u.Key).Findings
	}
	if u.Kind == unit.Document || u.Kind == unit.Group {
		data.OpenAdvice = w.adviceOnDocuments()
	}
	checks, err := w.Verify.Checks(cmp.Or(u.Tree, u.Spec.Tree.ID))
	if err != nil {
		return data, err
	}
	for _, c := range checks {
		data.Checks = append(data.Checks, c.Line())
	}
	return data, w.addContext(ctx, &data, u)
}

// adviceOnDocuments returns the open advice that reviewers of the spec gave, for whoever writes next.
func (w Writer) adviceOnDocuments() []finding.Finding {
	const most = 8
	advice := slices.DeleteFunc(w.History.StandingAdvice(), func(f finding.Finding) bool {
		return !history.WorthActingOn(f) || !slices.ContainsFunc(f.Reports, func(r finding.Report) bool { return slices.Contains(folder.Documents, r.Reviewer) })
	})
	return advice[max(0, len(advice)-most):]
}

// Restart says where the run stands, for the first call after it was resumed.
func (w Writer) Restart(docs *folder.Folder) []string {
	info := w.History.ResumeInfo(docs)
	var lines []string
	if len(info.Plan) > 0 {
		lines = append(lines, "Plan: "+strings.Join(info.Plan, ", "))
	}
	if len(info.Tasks) > 0 {
		lines = append(lines, fmt.Sprintf("Tasks: %d of %d are done", info.TasksDone(), len(info.Tasks)))
	}
	if info.Progress != "" {
		lines = append(lines, "Progress: "+info.Progress)
	}
	for _, result := range info.Evidence.Checks {
		lines = append(lines, fmt.Sprintf("Latest evidence: `%s`: %s", result.Command, result.Outcome()))
	}
	return lines
}
