package judge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/check"
	"aes/internal/check/assess"
	"aes/internal/check/checklist"
	"aes/internal/check/cleancopy"
	"aes/internal/check/oldtests"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/specs"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// CheckPolicy holds a unit's verified work against the policy. For code it also tries
// the new tests on the old code, and computes the checklist.
func (j *Judge) CheckPolicy(ctx context.Context, u *unit.Unit) (event.PolicyChecked, error) {
	verdict := event.PolicyChecked{Phase: u.Author.Name, Unit: u.Key, Head: j.History.Head, Tree: u.Tree, Digest: j.PolicyDigestOf(u)}
	if u.Kind == unit.Document {
		requests, err := j.DocumentSecrets(u)
		verdict.Requests = requests
		verdict.Findings = j.forTheAuthor(u, requests)
		return verdict, err
	}
	verdict.Phase = j.Workflow.TaskStep(workflow.Verify).Name
	facts, err := j.facts(ctx, u)
	if err != nil {
		return verdict, err
	}
	facts, err = j.assess(ctx, u, facts)
	if err != nil {
		return verdict, err
	}
	for _, request := range facts.Requests {
		if approval, ok := j.History.Approvals[request.Key]; ok {
			facts.Approved[request.Key] = approval.Signature()
		}
	}
	verdict.Requests = facts.Requests
	verdict.Findings = j.forTheAuthor(u, facts.Requests)
	if len(verdict.Findings) == 0 && u.Merges == "" {
		facts.Proof, err = j.tryNewTests(ctx, u, facts)
		verdict.Proof = facts.Proof
		verdict.Findings = j.missingProof(u, facts)
	}
	facts.Diff = slices.DeleteFunc(facts.Diff, func(f git.FileDiff) bool { return j.Layout.Contains(f.Path) })
	facts.Bugfix = j.needsProof(u, facts)
	verdict.Checklist = new(checklist.Compute(facts))
	return verdict, err
}

// DocumentSecrets returns the requests for what looks like a secret in a planner's work. Nothing else in the policy concerns a document.
func (j *Judge) DocumentSecrets(u *unit.Unit) ([]policy.Request, error) {
	docs, err := j.Specs.At(u.Tree)
	if err != nil {
		return nil, err
	}
	return specs.Secrets(u.Spec, docs, docs.Files()), nil
}

// facts gathers what is known of a unit's work since the last commit.
func (j *Judge) facts(ctx context.Context, u *unit.Unit) (checklist.Facts, error) {
	docs := u.Spec
	checked := j.ChecksOn(u.Tree)
	facts := checklist.Facts{
		Goal:         u.Title,
		Task:         u.Text,
		Requirements: docs.Text(docs.AcceptanceDoc(), folder.MaxInPrompt),
		Design:       docs.Text(folder.Design, folder.MaxInPrompt),
		Repo:         j.Repo,
		Base:         docs.Tree.ID,
		Tree:         u.Tree,
		Baseline:     j.History.HeadChecks,
		Results:      checked.Checks,
		CheckedTree:  checked.Tree,
		Failures:     j.History.Unit(u.Key).FailedChecks,
		Approved:     map[string]string{},
		ReportOnly:   !docs.Written(folder.Requirements),
		Bugfix:       docs.IsBugfix() || u.Author.Proof,
		LeftOut:      j.History.LeftOut,
	}
	if checked.Tree == j.History.JudgedAs(u.Tree) {
		facts.CheckedTree = u.Tree // it differs only in ticks
	}
	if u.Merges != "" { // what the base brings is other people's work, and their tests are theirs to count
		facts.Base = u.Base
		facts.Baseline = nil
	}
	var err error
	facts.Checks, err = j.Verify.Checks(u.Tree)
	if err != nil {
		return facts, err
	}
	facts.Diff, err = j.Repo.Diff(ctx, facts.Base, facts.Tree)
	return facts, err
}

// assess adds to the facts what the old tests and the policy say of a unit's work.
func (j *Judge) assess(ctx context.Context, u *unit.Unit, facts checklist.Facts) (checklist.Facts, error) {
	origin, err := j.Repo.TreeAt(cmp.Or(u.Merges, j.History.BaseCommit))
	if err != nil {
		return facts, err
	}
	held, err := j.Standards.Read(ctx)
	if err != nil {
		return facts, err
	}
	commands, err := j.commands(ctx, u, facts.Checks)
	if err != nil {
		return facts, err
	}
	in := assess.Input{
		Policy:     j.Policy,
		Facts:      facts,
		BaseResult: check.From(j.History.HeadChecks),
		Extra: policy.Change{
			Origin:       origin.ID,
			SpecDir:      j.Layout.Dir(),
			Rules:        &held.Rules,
			Commands:     commands,
			ApprovedSpec: j.approvedSpec(u.Spec),
		},
	}
	touches, err := oldtests.Touches(j.Repo, facts.Base, facts.Tree)
	if err != nil {
		return facts, err
	}
	if !touches || u.Merges != "" { // a merge has no one set of old tests
		return assess.Change(ctx, in)
	}
	err = j.Verify.InCopy(ctx, u.Tree, func(clean *cleancopy.Copy, subject cleancopy.Subject) (err error) {
		in.Copy = clean
		in.Subject = subject
		facts, err = assess.Change(ctx, in)
		return err
	})
	return facts, err
}

// testEdits returns what a unit's reviewers must know of edited tests and silenced
// checkers. The branch's reviewers are also told of those in its commits.
func (j *Judge) testEdits(u *unit.Unit) []prompt.Section {
	screens := []event.PolicyChecked{j.History.Unit(u.Key).Screen}
	if u.Base != u.Spec.Tree.ID {
		for _, commit := range j.History.Commits {
			screens = append(screens, commit.Progress.Screen)
		}
	}
	var sections []prompt.Section
	for _, screen := range screens {
		if screen.Checklist == nil {
			continue
		}
		for _, item := range screen.Checklist.ForReviewer() {
			section := prompt.Section{Name: item.Name, Text: item.Detail}
			if len(sections) < maxTestEdits && !slices.Contains(sections, section) {
				sections = append(sections, section)
			}
		}
	}
	return sections
}

// maxTestEdits bounds the part of a reviewer's prompt that testEdits fills.
const maxTestEdits = 10

// commands returns the commands that judge the work, whose scripts it may not edit freely.
// Those before the change count too, or removing a script would pass unseen.
func (j *Judge) commands(ctx context.Context, u *unit.Unit, checks []config.Check) ([]string, error) {
	before, err := j.Verify.Planner.Plan(u.Spec.Tree.ID)
	if err != nil {
		return nil, err
	}
	hooks, err := j.Verify.Hooks(ctx)
	if err != nil {
		return nil, err
	}
	var commands []string
	for _, c := range slices.Concat(checks, before.Setup, before.Checks) {
		if !slices.Contains(commands, c.Line()) {
			commands = append(commands, c.Line())
		}
	}
	for _, script := range slices.Sorted(maps.Values(hooks.Linked())) {
		commands = append(commands, "sh "+strconv.Quote(script))
	}
	for _, stage := range j.Workflow {
		commands = append(commands, stage.Run)
	}
	return commands, nil
}

// approvedSpec returns the documents that a person wrote or approved.
func (j *Judge) approvedSpec(docs *folder.Folder) string {
	var all strings.Builder
	for _, doc := range folder.Documents {
		byAgent := j.History.HasCommit(func(c history.Commit) bool { return c.Unit == doc })
		byPerson := j.History.Imported[docs.Path(doc)] != "" && !byAgent
		if byPerson || j.History.Approvals[docs.Digest(doc)] != nil {
			all.WriteString(docs.Text(doc, folder.MaxFile) + "\n")
		}
	}
	return all.String()
}

// forTheAuthor returns the requests that do not go to a person yet: what a person
// has rejected, and what the author has not had one chance to put right.
func (j *Judge) forTheAuthor(u *unit.Unit, requests []policy.Request) []finding.Finding {
	var found []finding.Finding
	for _, request := range j.History.Unapproved(requests) {
		if rejected, ok := j.History.Rejections[request.Key]; ok {
			found = append(found, history.Rejection(request, rejected.Text))
		} else if request.Effect == policy.Fix && u.Attempts < u.Limit && !slices.Contains(j.History.Unit(u.Key).Warned, request.Entry) {
			found = append(found, request.Finding())
		}
	}
	return found
}
