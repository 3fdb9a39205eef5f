package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review/blind"
	"aes/internal/review/reviewers"
)

// maxListed is the most paths that one list in a prompt names.
const maxListed = 300

// maxConsulted is the most specialists that a reviewer can have called.
const maxConsulted = 2

// assignment is one reviewer's share of a review, or the evaluator's.
type assignment struct {
	Outcome
	reviewer reviewers.Reviewer
	role     string
	dir      string
	// writes says that dir is a throw-away copy, in which the agent may write and run.
	writes bool
	// env holds the variables for the commands that it runs there.
	env   []string
	brief prompt.Data
	// files are the changed paths that it answers for.
	files []string
	// parts are the pieces of the diff, each read by its own call. With none, it is not called.
	parts []string
	// answers are by part, then by pass.
	answers [][]answer
	// related, if set, finds the callers and tests of its files.
	related func() []prompt.Section
	// concurrent is how many calls may run at once beside its own, those included.
	concurrent int

	mu   sync.Mutex // guards Outcome and keys
	keys []string   // of its stored answers
}

// runPanel calls the reviewers that the change needs, and then the specialists that they ask for.
// incomplete is a reviewer's failure, after which the others' answers still count.
func (j *job) runPanel(ctx context.Context) (incomplete, err error) {
	if len(j.readable) == 0 && !j.req.Always || len(j.req.Panel) == 0 {
		return nil, nil
	}
	shares, err := newAssigner(ctx, j)
	if err != nil {
		return nil, err
	}
	j.assignments, err = shares.assign(ctx, j.choose())
	if err != nil {
		return nil, err
	}
	j.giveQuestions()
	incomplete = j.runReviewers(ctx, j.assignments)

	consulted, err := shares.assign(ctx, j.consulted())
	if err != nil {
		return nil, err
	}
	for _, a := range consulted { // one that was to be skipped is called after all
		j.assignments = slices.DeleteFunc(j.assignments, func(old *assignment) bool { return old.Name == a.Name })
	}
	j.assignments = append(j.assignments, consulted...)
	if err := j.runReviewers(ctx, consulted); incomplete == nil {
		incomplete = err
	}
	j.countLines()
	return incomplete, nil
}

// choice is a reviewer that takes part, with the reason.
type choice struct {
	reviewers.Choice
	// unneeded is set for a specialist that read the earlier round, and has nothing to look at again.
	unneeded bool
}

// choose returns who takes part. A specialist that read the earlier round
// comes back for its own findings, or if what is new calls for it.
func (j *job) choose() []choice {
	forChange := reviewers.Choose(j.req.Panel, j.readable)
	forNew := reviewers.Choose(j.req.Panel, j.newIn(j.readable))
	var chosen []choice
	for _, reviewer := range j.req.Panel {
		isIt := func(c reviewers.Choice) bool { return c.Name == reviewer.Name }
		all := slices.IndexFunc(forChange, isIt)
		again := slices.IndexFunc(forNew, isIt)
		hasRead := reviewer.OnCall && slices.Contains(j.req.Earlier.Reviewers, reviewer.Name)
		switch {
		case reviewer.OnCall && j.hasOpenFindings(reviewer.Name):
			chosen = append(chosen, choice{Choice: reviewers.Choice{Reviewer: reviewer, Why: "its findings were to be mended"}})
		case hasRead && again >= 0:
			chosen = append(chosen, choice{Choice: forNew[again]})
		case hasRead:
			chosen = append(chosen, choice{Choice: reviewers.Choice{Reviewer: reviewer}, unneeded: true})
		case all >= 0:
			chosen = append(chosen, choice{Choice: forChange[all]})
		}
	}
	return chosen
}

// hasOpenFindings reports whether a reviewer is among those who reported what was to be mended.
func (j *job) hasOpenFindings(reviewer string) bool {
	return slices.ContainsFunc(j.req.Earlier.Findings, func(f finding.Finding) bool {
		return slices.ContainsFunc(f.Reports, func(r finding.Report) bool { return r.Reviewer == reviewer })
	})
}

// giveQuestions gives one reviewer what is asked only once: the general one, or else the first.
// The general one also scores alone. Without it, every reviewer scores.
func (j *job) giveQuestions() {
	called := slices.DeleteFunc(slices.Clone(j.assignments), func(a *assignment) bool { return a.Skipped })
	general := slices.IndexFunc(called, func(a *assignment) bool { return a.Name == reviewers.General })
	for i, a := range called {
		if general < 0 || i == general {
			a.brief.Criteria = j.req.Criteria
		}
		if i == max(general, 0) {
			a.brief.AskSize = j.req.AskSize
			a.brief.PullRequest = j.req.PullRequest
			a.brief.Specialists = j.specialists()
		}
	}
}

// specialists names the reviewers that are on call, and can still be asked for.
func (j *job) specialists() []string {
	var names []string
	for _, reviewer := range j.req.Panel {
		called := slices.ContainsFunc(j.assignments, func(a *assignment) bool { return a.Name == reviewer.Name && !a.Skipped })
		if reviewer.OnCall && !called && !slices.Contains(j.req.AlreadyRead, reviewer.Name) {
			names = append(names, reviewer.Name)
		}
	}
	return names
}

// consulted returns the specialists that the reviewers asked for, in the order of asking.
func (j *job) consulted() []choice {
	available := j.specialists()
	var chosen []choice
	for _, a := range j.assignments {
		for _, reply := range slices.Concat(a.answers...) {
			for _, asked := range reply.Consult {
				i := slices.IndexFunc(j.req.Panel, func(r reviewers.Reviewer) bool { return strings.EqualFold(r.Name, strings.TrimSpace(asked)) })
				if i < 0 || !slices.Contains(available, j.req.Panel[i].Name) || len(chosen) == maxConsulted {
					continue
				}
				available = slices.DeleteFunc(available, func(name string) bool { return name == j.req.Panel[i].Name })
				chosen = append(chosen, choice{Choice: reviewers.Choice{Reviewer: j.req.Panel[i], Why: a.Name + " asked for it"}})
			}
		}
	}
	return chosen
}

// countLines enters in the report the size of what was read, and the files that nobody read.
func (j *job) countLines() {
	read := map[string]bool{}
	for _, a := range j.assignments {
		for _, name := range a.files {
			read[name] = true
		}
	}
	for _, file := range j.readable {
		if read[file.Path] {
			j.report.Lines += changedLineCount(file)
		} else {
			j.report.Reasons[file.Path] = "no reviewer covers it"
		}
	}
}

// assigner makes assignments, and works out only once what several reviewers share.
type assigner struct {
	*job
	// visible lists the tree's paths that are not hidden from all.
	visible   []string
	unread    []string
	sharedDir func() (string, error)
	checks    func() (string, error)
	// findRelated returns the search for the callers and tests of some files.
	findRelated func(files []git.FileDiff, hidden func(string) bool) func() []prompt.Section

	rendered map[string][]string                // by what is shown
	related  map[string]func() []prompt.Section // by copy and what is shown
}

func newAssigner(ctx context.Context, j *job) (*assigner, error) {
	files, err := j.repo.Tree(j.req.Tree).Files()
	if err != nil {
		return nil, err
	}
	s := &assigner{job: j, rendered: map[string][]string{}, related: map[string]func() []prompt.Section{}}
	s.sharedDir = sync.OnceValues(func() (string, error) { return j.copies.Hold(ctx, blind.Shared, j.contents) })
	s.checks = sync.OnceValues(func() (string, error) { return j.req.RunChecks(ctx) })
	s.findRelated = func(files []git.FileDiff, hidden func(string) bool) func() []prompt.Section {
		return sync.OnceValue(func() []prompt.Section { return j.relatedCode(ctx, files, hidden) })
	}
	for _, file := range files {
		if !j.hidden(file.Path) {
			s.visible = append(s.visible, file.Path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.report.Reasons)) {
		if j.report.Reasons[name] != hiddenReason && len(s.unread) < maxListed {
			s.unread = append(s.unread, name)
		}
	}
	return s, nil
}

// assign gives each chosen reviewer that has something to read its files, its copy and its brief.
func (s *assigner) assign(ctx context.Context, chosen []choice) ([]*assignment, error) {
	var all []*assignment
	for _, c := range chosen {
		own := slices.DeleteFunc(slices.Clone(s.readable), func(f git.FileDiff) bool { return !c.Covers(f.Path) || c.Hides(f.Path) })
		if len(own) == 0 && len(s.readable) > 0 {
			continue
		}
		a := &assignment{Outcome: Outcome{Name: c.Name, Why: c.Why}, reviewer: c.Reviewer, role: "reviewer", files: pathsOf(own)}
		all = append(all, a)
		if c.unneeded || s.hasReadAll(c.Reviewer) {
			a.Skipped = true
			a.Why = "it has read all of this that concerns it"
			continue
		}
		if err := s.equip(ctx, a, own); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// equip sets what a reviewer is shown of the changed files that it answers for, and where it works.
func (s *assigner) equip(ctx context.Context, a *assignment, own []git.FileDiff) error {
	reviewer := a.reviewer
	shown, onlyNew := s.toShow(reviewer, own)
	a.brief = s.briefFor(reviewer, a.files)
	a.brief.OnlyNew = onlyNew
	key := project.Digest(append(pathsOf(shown), fmt.Sprint(onlyNew))...)
	if s.rendered[key] == nil {
		s.rendered[key] = render(shown)
	}
	a.parts = s.rendered[key]
	if len(shown) == 0 {
		a.parts = []string{""}
	}

	var err error
	contents := s.contents
	contents.Hidden = func(name string) bool { return s.hidden(name) || reviewer.Hides(name) }
	if slices.ContainsFunc(s.visible, reviewer.Hides) || slices.ContainsFunc(contents.Before, func(old git.Entry) bool { return reviewer.Hides(old.Path) }) {
		a.dir, err = s.copies.Hold(ctx, project.Digest(reviewer.Name), contents)
	} else {
		a.dir, err = s.sharedDir()
	}
	if err == nil && reviewer.Checks && s.req.RunChecks != nil && a.brief.CheckResults == "" {
		a.brief.CheckResults, err = s.checks()
	}
	if s.related[a.dir+key] == nil {
		s.related[a.dir+key] = s.findRelated(shown, contents.Hidden)
	}
	a.related = s.related[a.dir+key]
	return err
}

// briefFor returns all of a reviewer's prompt but the diff and the related code.
func (s *assigner) briefFor(reviewer reviewers.Reviewer, files []string) prompt.Data {
	visible := func(findings []finding.Finding) []finding.Finding {
		var shown []finding.Finding
		for _, f := range findings {
			f.Reproduction = finding.Reproduction{} // a probe is for the author, and its output may quote a hidden file
			if f.Path == "" || !s.hidden(f.Path) && !reviewer.Hides(f.Path) {
				shown = append(shown, f)
			}
		}
		return shown
	}
	brief := s.baseBrief()
	brief.Concern = reviewer.Concern
	brief.ReadFirst = reviewer.ReadFirst(s.visible)
	brief.Unread = append(slices.Clip(brief.Unread), s.unread...)
	brief.Earlier = visible(s.req.Earlier.Findings)
	brief.OpenAdvice = visible(s.req.Advice)
	brief.Files = files
	if len(files) > maxListed {
		brief.Files = slices.Concat(files[:maxListed], []string{fmt.Sprintf("and %d more", len(files)-maxListed)})
	}
	rules := slices.DeleteFunc(s.req.RuleSections(files), func(rule prompt.Section) bool { return reviewer.Hides(rule.Name) })
	brief.FillRules(s.cfg.Context, rules)
	brief.Memory = brief.Fill(prompt.Memory, s.cfg.Context, s.req.lessons(files))
	return brief
}

// baseBrief returns what the reviewers and the evaluator are all told.
func (j *job) baseBrief() prompt.Data {
	brief := j.req.Brief
	brief.Criteria = nil
	if len(j.contents.Before) > 0 {
		brief.BeforeDir = blind.BeforeDir
	}
	return brief
}

func pathsOf(files []git.FileDiff) []string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Path
	}
	return names
}
