package unit

import (
	"fmt"
	"slices"
	"strconv"

	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// CheckDigest identifies a run of the project's checks on a tree.
func (f Finder) CheckDigest(tree string) string { return f.checkDigest(history.BaseUnit, tree) }

// CheckDigestOf identifies the check of a unit's work on a tree: a document has its own, and all code shares the project's.
func (f Finder) CheckDigestOf(u *Unit, tree string) string {
	if u.Kind == Document {
		return f.checkDigest(u.Key, tree)
	}
	return f.CheckDigest(tree)
}

func (f Finder) checkDigest(scope, tree string) string {
	setUp := project.Digest(append([]string{f.Config.Setup}, f.Config.Carry...)...)
	parts := []string{"check", scope, f.History.JudgedAs(tree), setUp, strconv.FormatBool(f.Config.Checks == nil)}
	for _, c := range f.Config.Checks {
		parts = append(parts, c.Name, c.Line(), strconv.FormatBool(c.KnownFailing))
		parts = append(parts, c.Paths...)
	}
	return project.Digest(parts...)
}

// ChecksOn returns the verdict of the project's checks on a tree, which is zero if there is none.
func (f Finder) ChecksOn(tree string) event.Verified {
	return f.History.CheckVerdict(f.CheckDigest(tree))
}

// PolicyDigestOf identifies the policy's verdict on a unit. It changes with each attempt and each
// decision of a person's, since these decide whether a request goes to the author or to a person.
func (f Finder) PolicyDigestOf(u *Unit) string {
	h := f.History
	counts := fmt.Sprint(h.Unit(u.Key).TotalAttempts, len(h.Approvals), len(h.Answers))
	return project.Digest("screen", u.Key, h.Head, f.CheckDigest(u.Tree), f.PolicyDigest, counts)
}

// ReviewDigest identifies the review of a unit.
func (f Finder) ReviewDigest(u *Unit) string {
	parts := []string{"review", u.Key, u.Judge.Name, u.Base, f.History.JudgedAs(u.Tree), u.Text, strconv.Itoa(len(f.History.Answers))}
	if u.Kind == Document {
		parts = append(parts, f.History.Description)
	}
	if f.Config.Review.MinScore > 0 {
		parts = append(parts, fmt.Sprint(f.Config.Review.MinScore))
	}
	return project.Digest(slices.Concat(parts, f.Panel(u), f.Config.Review.Hide)...)
}

// Panel returns the names of a unit's reviewers.
func (f Finder) Panel(u *Unit) []string {
	switch {
	case u.Kind == Document && u.Judge.Name == "", (u.Kind == Branch || u.IsOptional()) && u.NoCodeChange:
		return nil
	case u.Kind == Document:
		return []string{u.Key}
	case u.Kind == Branch:
		return u.Judge.Panel(f.Config.Review.BranchReviewers())
	case len(u.Judge.Panel(f.Config.Review.TaskReviewers())) == 0 && u.Origin != "" && !u.NoCodeChange: // it is judged before it is committed
		_, branch := f.Panels()
		return branch
	case len(u.Judge.Panel(f.Config.Review.TaskReviewers())) == 0 && u.NoCodeChange: // only a reviewer can say that nothing was needed
		return []string{"rules"}
	}
	return u.Judge.Panel(f.Config.Review.TaskReviewers())
}

// IdeaDigest identifies the verdict on the description.
func (f Finder) IdeaDigest() string { return project.Digest("idea", f.History.Description) }

// StageSubject says what the command or the approval at position i is about: the unit that
// answers for it, and a digest that changes with the work. After the tasks that is the
// branch's tree. Before them it is the documents so far, which no task changes.
func (f Finder) StageSubject(i int, docs *folder.Folder, tree string) (key, digest string) {
	parts := []string{string(f.Workflow[i].Kind), f.Workflow[i].Name, f.Workflow[i].Run}
	for _, stage := range f.Workflow[:i] {
		if stage.Kind == workflow.Implement {
			return history.BranchUnit, project.Digest(append(parts, f.History.JudgedAs(tree))...)
		}
		if stage.Kind == workflow.Write {
			key = stage.Makes
			parts = append(parts, docs.Digest(stage.Makes))
		}
	}
	return key, project.Digest(parts...)
}
