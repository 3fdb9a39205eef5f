// Package unit describes a piece of work that is attempted, checked, reviewed and committed
// as one, finds the next such piece in a spec, and computes the digests that its verdicts are filed under.
package unit

import (
	"slices"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/spec/folder"
)

// Kind is a sort of unit.
type Kind int

// The kinds of unit.
const (
	Document Kind = iota // one of the spec's documents
	Group                // a group of tasks
	Branch               // the whole branch, with the fixes that its review needs
	Feedback             // the answer to feedback on the finished work
)

// Unit is a piece of work, and how far it has come on one tree.
type Unit struct {
	Kind Kind
	// Key is the journal's name for it.
	Key   string
	Title string
	// Author is the phase that writes it.
	Author workflow.Phase
	// Judge is the phase that reviews it. It has no name if it is switched off.
	Judge workflow.Phase
	// Spec is the spec at the head of the branch.
	Spec *folder.Folder

	// Origin says where feedback comes from, if not from the forge.
	Origin journal.Origin
	// File is the document's file.
	File string
	// Tasks are the group's open tasks.
	Tasks []spec.Task
	// Text is the group as it is written, or the task that feedback sets.
	Text string
	// Merges is the base's commit that the work resolves Conflicts with.
	Merges    string
	Conflicts []string

	// Base is the tree that the work is compared with.
	Base string
	// Tree is the work.
	Tree string
	// NoCodeChange is set if no code differs between the two.
	NoCodeChange bool

	// Wave is this group and the independent ones that may be started with it.
	Wave []*Unit
	// BlocksOthers is set while other groups could go on without it.
	BlocksOthers bool
	// OtherWorkInTree is set while the worktree holds work that was made for something else.
	OtherWorkInTree bool
	// MergeNotApplied is set until the conflicts to resolve are in the worktree.
	MergeNotApplied bool
	// HasDraft is set while its work waits outside the worktree.
	HasDraft bool

	// Attempted is set if Tree is an author's answer to what is asked now.
	Attempted bool
	Attempts  int
	Limit     int

	Verified bool
	Screened bool
	Reviewed bool
	// NeedsProbes is set until the probes of its reproduced findings have run on Tree.
	NeedsProbes bool
	// NeedsReplay is set until the tester's scenarios have run on Tree.
	NeedsReplay bool
	// NeedsRuling is set while a scenario fails that the evaluator has not seen.
	NeedsRuling bool
	// Requests are the changes in Tree that nobody has allowed yet.
	Requests []policy.Request
	// Findings are what stands against Tree.
	Findings []finding.Finding
	// Stalled is set if the fixes only grow the change.
	Stalled bool
	// BestRound is the tree of an earlier, better round, once the fixes have stalled.
	BestRound string
	// CanHeal is set while a new lesson could give it fresh attempts.
	CanHeal bool
	// Analysis is the root cause of its failures, as a learner sees it.
	Analysis string
	// Tried says what each attempt met.
	Tried []string
}

// Passed reports whether Tree is verified, reviewed and allowed.
func (u *Unit) Passed() bool {
	tried := !u.NeedsProbes && !u.NeedsReplay && !u.NeedsRuling
	return u.Attempted && u.Verified && u.Screened && tried && u.Reviewed && len(u.Findings) == 0 && len(u.Requests) == 0
}

// HasRequest reports whether a change in Tree that nobody has allowed has the given effect.
func (u *Unit) HasRequest(effect policy.Effect) bool {
	return slices.ContainsFunc(u.Requests, func(q policy.Request) bool { return q.Effect == effect })
}

// HasTask reports whether the unit was given something to do, which a reviewer must see done even if nothing changed.
func (u *Unit) HasTask() bool { return u.Kind == Group || u.Kind == Feedback && !u.IsOptional() }

// IsOptional reports whether the run can do without the unit, which therefore never stops it.
func (u *Unit) IsOptional() bool { return u.Origin == journal.FromAdvice }

// IsPushedNext reports whether Tree is the next to be pushed, so that its checks must pass in a copy made from nothing.
func (u *Unit) IsPushedNext() bool { return u.Kind == Branch || u.Kind == Feedback }

// TaskRefs returns the ids of the group's open tasks.
func (u *Unit) TaskRefs() []string {
	var refs []string
	for _, task := range u.Tasks {
		refs = append(refs, task.Ref)
	}
	return refs
}

// TaskDigest identifies what a group is asked for. Work that was made for another digest goes back to the author.
func (u *Unit) TaskDigest() string {
	if u.Kind != Group {
		return ""
	}
	return u.Spec.TaskDigest(u.Tasks)
}

// Assignment describes the unit's next attempt.
func (u *Unit) Assignment() event.Assignment {
	return event.Assignment{
		Phase:      u.Author.Name,
		Unit:       u.Key,
		Title:      u.Title,
		Tasks:      u.TaskRefs(),
		Document:   u.File,
		TaskDigest: u.TaskDigest(),
		Attempt:    u.Attempts + 1,
		Limit:      u.Limit,
	}
}
