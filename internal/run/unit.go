package run

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/workflow"
	"aes/internal/spec"
)

type unitKind int

const (
	documentUnit unitKind = iota
	groupUnit
	branchUnit
	feedbackUnit
)

// baseUnit is the journal's name for the branch before its first task.
const baseUnit = "base"

// Unit is a piece of work that is made, checked, reviewed and committed as one:
// a document, a task group, the fixes that the whole branch needs, or the answer to feedback on its pull request.
type Unit struct {
	Kind       unitKind
	Key, Title string
	// Maker and Judge are its phases. Judge has no name if it is switched off.
	Maker, Judge workflow.Phase
	File         string      // the document
	Tasks        []spec.Task // the group's open tasks
	Text         string      // the group, as written

	// Merges is the base's commit that the work resolves Conflicts with, and Unlaid holds until they are in the worktree.
	Merges    string
	Conflicts []string
	Unlaid    bool

	// Wave is this group and the independent ones that may be started with it.
	Wave []*Unit
	// Drafted holds while its work waits outside the worktree, and Displaces while other work is in its way.
	Drafted, Displaces bool

	// Base is the tree that the work is compared with, and Tree the work.
	Base, Tree         string
	Made               bool
	Idle               bool // no code differs between them
	Attempts, Limit    int
	Verified, Reviewed bool
	Screened           bool
	// Requests are the changes in Tree that nobody has allowed yet.
	Requests []policy.Request
	// Findings are what stands against Tree.
	Findings []finding.Finding
	Stalled  bool
	// Healable holds while a lesson could buy it attempts, and HoldsUp while other groups could go on without it.
	Healable, HoldsUp bool
	Analysis          string
	Tried             []string
	// Best is the tree of an earlier, better round, once the rounds have stalled.
	Best string
}

func (u *Unit) passed() bool {
	return u.Made && u.Verified && u.Screened && u.Reviewed && len(u.Findings) == 0 && len(u.Requests) == 0
}

func (u *Unit) asks(effect policy.Effect) bool {
	return slices.ContainsFunc(u.Requests, func(q policy.Request) bool { return q.Effect == effect })
}

// assigned reports whether the unit was given something to do, which a reviewer must see done even if nothing changed.
func (u *Unit) assigned() bool { return u.Kind == groupUnit || u.Kind == feedbackUnit }

// published reports whether the unit's tree is the next to be pushed, so that its checks must pass from nothing.
func (u *Unit) published() bool { return u.Kind == branchUnit || u.Kind == feedbackUnit }

// changeType is the work's type in a conventional commit.
func (u *Unit) changeType() string {
	if u.Maker.Proof {
		return "fix"
	}
	return "feat"
}

func (u *Unit) refs() []string {
	var refs []string
	for _, task := range u.Tasks {
		refs = append(refs, task.Ref)
	}
	return refs
}

// checkScope says what checks the unit: a document has its own, and all code shares the project's.
func (u *Unit) checkScope() string {
	if u.Kind == documentUnit {
		return u.Key
	}
	return baseUnit
}

func (r *Run) documentUnit(stage workflow.Stage, docs *documents) *Unit {
	judge, _ := stage.Step(workflow.Judge)
	return &Unit{Kind: documentUnit, Key: stage.Makes, Maker: stage.Phase, Judge: judge, File: docs.path(stage.Makes)}
}

// groupUnit returns the task group to work on, or nil if none can be. One that
// has work in the worktree goes first, wherever it now stands in the list.
func (r *Run) groupUnit(stage workflow.Stage, docs *documents) (*Unit, error) {
	plan, err := docs.plan()
	if err != nil {
		return nil, err
	}
	ready := plan.Ready(r.cfg.Tasks.Optional)
	for _, g := range plan.Groups {
		if groupKey(g) == deref(r.past.Pending).Unit && len(g.Open(r.cfg.Tasks.Optional)) > 0 {
			u := r.unitOf(stage, g)
			u.HoldsUp = slices.ContainsFunc(ready, func(other spec.Group) bool { return other.Key != g.Key && !r.past.unit(groupKey(other)).Stuck })
			return u, nil
		}
	}
	if len(ready) == 0 {
		return nil, nil
	}
	// Groups that wait for a person come last.
	free := slices.DeleteFunc(slices.Clone(ready), func(g spec.Group) bool { return r.past.unit(groupKey(g)).Stuck })
	if len(free) == 0 {
		return r.unitOf(stage, ready[0]), nil
	}
	u := r.unitOf(stage, free[0])
	for _, g := range free[:min(len(free), max(0, r.affordable()))] {
		if past := r.past.unit(groupKey(g)); past.Drafted || past.Made || past.Owed || r.past.Pending != nil {
			break
		}
		member := r.unitOf(stage, g)
		member.Base, member.Tree, member.Limit = docs.tree.ID, docs.tree.ID, r.cfg.Limits.Attempts
		u.Wave = append(u.Wave, member)
	}
	return u, nil
}

func groupKey(g spec.Group) string { return "task " + g.Key }

func (r *Run) unitOf(stage workflow.Stage, group spec.Group) *Unit {
	judge, _ := stage.Step(workflow.Judge)
	u := &Unit{Kind: groupUnit, Key: groupKey(group), Title: group.Title, Maker: stage.Phase, Judge: judge, Tasks: group.Open(r.cfg.Tasks.Optional)}
	var text strings.Builder
	for _, task := range group.Tasks {
		switch {
		case slices.Contains(u.refs(), task.Ref):
			text.WriteString(strings.TrimRight(task.Text, "\n") + "\n")
		case task.Held != "":
			fmt.Fprintf(&text, "- [ ] %s %s (not part of this work, since %s)\n", task.ID, task.Title, task.Held)
		case task.Done:
			fmt.Fprintf(&text, "- [x] %s %s (already done)\n", task.ID, task.Title)
		}
	}
	u.Text = text.String()
	return u
}

const branchKey = "branch"

func (r *Run) branchUnit(stage workflow.Stage) *Unit {
	implement, _ := r.flow.Next(0, workflow.Implement)
	return &Unit{Kind: branchUnit, Key: branchKey, Maker: implement.Phase, Judge: stage.Phase}
}

// judged returns the tree that verdicts on tree are filed under, which differs
// from it only in the boxes that aes ticked and the lessons that it wrote.
func (r *Run) judged(tree string) string {
	if before, ok := r.past.Judged[tree]; ok {
		return before
	}
	return tree
}

func (r *Run) checkDigest(scope, tree string) string {
	setup := digest(append([]string{r.cfg.Setup}, r.cfg.Carry...)...)
	parts := []string{"check", scope, r.judged(tree), setup, strconv.FormatBool(r.cfg.Checks == nil)}
	for _, check := range r.cfg.Checks {
		parts = append(parts, check.Name, check.Line(), strconv.FormatBool(check.KnownFailing))
		parts = append(parts, check.Paths...)
	}
	return digest(parts...)
}

// screenDigest changes with each attempt and each word of a person's, since
// these decide whether a request goes to the maker or to a person.
func (r *Run) screenDigest(u *Unit) string {
	counts := fmt.Sprint(r.past.unit(u.Key).Total, len(r.past.Approvals), len(r.past.Decisions))
	return digest("screen", u.Key, r.past.Head, r.checkDigest(baseUnit, u.Tree), r.policyDigest, counts)
}

func (r *Run) reviewDigest(u *Unit) string {
	parts := []string{"review", u.Key, u.Judge.Name, u.Base, r.judged(u.Tree), u.Text, strconv.Itoa(len(r.past.Decisions))}
	if u.Kind == documentUnit {
		parts = append(parts, r.past.Description)
	}
	if r.cfg.Review.MinScore > 0 {
		parts = append(parts, fmt.Sprint(r.cfg.Review.MinScore))
	}
	return digest(slices.Concat(parts, r.panelNames(u), r.cfg.Review.Hide)...)
}

func (r *Run) ideaDigest() string { return digest("idea", r.past.Description) }
