package history

import (
	"cmp"
	"slices"

	"aes/internal/check"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/spec/folder"
)

// BranchState is the run's branch, its commits and where they came from.
type BranchState struct {
	Branch journal.Branch
	// Head is where aes left the branch. It is "" before the branch is begun.
	Head string
	// BaseCommit is where the branch leaves its base.
	BaseCommit string
	// Bases are all the commits of the base that the branch has started from or merged.
	Bases []string
	// AdvisedBases are the base's commits that a person was told to bring into the branch by hand.
	AdvisedBases []string
	// OpenCommit is the commit that has begun and not ended.
	OpenCommit *event.CommitStarted
	// OpenMerge is the merge that has begun and not ended.
	OpenMerge *event.MergeStarted
	Commits   []Commit
	// OwnCommits holds the commits that aes made, and the copies that hold nothing else.
	OwnCommits map[string]bool

	// Imported holds a digest of each spec file that joined the run from the checkout.
	Imported map[string]string
	// ImportedFromBase holds those that the base had when they were imported.
	ImportedFromBase map[string]bool
	// Revised holds the spec files of which a person has given more than one version.
	Revised map[string]bool

	// OmittedSpec is the last tree that holds the spec, once the branch leaves it out.
	OmittedSpec string

	committedForPerson map[string]bool
}

// CommitKind says what a commit of the branch holds.
type CommitKind int

// The kinds of commit.
const (
	UnitCommit    CommitKind = iota // a unit's work
	SpecCommit                      // a person's spec, or their edits of it
	LessonsCommit                   // what aes learned
	MergeCommit                     // the base's new commits
	ForeignCommit                   // someone else's work
)

// Commit is a commit of the branch, with the evidence for it.
type Commit struct {
	event.Committed
	Kind     CommitKind
	Progress Progress
}

func newBranchState() BranchState {
	return BranchState{
		OwnCommits:         map[string]bool{},
		Imported:           map[string]string{},
		ImportedFromBase:   map[string]bool{},
		Revised:            map[string]bool{},
		committedForPerson: map[string]bool{},
	}
}

// IsSpecOnly reports whether a commit holds nothing but the spec.
func (c Commit) IsSpecOnly() bool {
	return c.Kind == SpecCommit || slices.Contains(folder.Documents, c.Unit)
}

// HasCommit reports whether any of the branch's commits matches.
func (b *BranchState) HasCommit(match func(Commit) bool) bool {
	return slices.ContainsFunc(b.Commits, match)
}

// LastCommittedUnit returns the unit that was committed last, or "".
func (b *BranchState) LastCommittedUnit() string {
	for _, c := range slices.Backward(b.Commits) {
		if c.Unit != "" {
			return c.Unit
		}
	}
	return ""
}

// BuiltTasks reports whether any task has been committed.
func (b *BranchState) BuiltTasks() bool {
	return b.HasCommit(func(c Commit) bool { return len(c.Tasks) > 0 })
}

// ArchivedTree returns the tree from before the spec was archived or left out of the branch, or "". The spec is still read from it.
func (b *BranchState) ArchivedTree() string {
	for _, c := range b.Commits {
		if c.Unit == ArchiveUnit {
			return c.Judged
		}
	}
	return b.OmittedSpec
}

func (h *History) applyToBranch(e event.Event) {
	switch e := e.(type) {
	case event.BranchBegun:
		h.Branch = valueOf(e.Branch)
		h.Head = e.Head
		h.BaseCommit = e.BaseCommit
		h.Bases = []string{e.BaseCommit}
	case event.BaseChanged:
		h.Branch = *e.Branch
	case event.MergeAdvised:
		h.AdvisedBases = append(h.AdvisedBases, e.BaseCommit)
	case event.SpecImported:
		h.imported(e)
	case event.CommitStarted:
		h.commitStarted(e)
	case event.MergeStarted:
		h.OpenMerge = &e
	case event.CommitRefused:
		h.refused(e)
	case event.Committed:
		h.OwnCommits[e.Head] = true
		h.committed(e)
	case event.BaseMerged:
		h.merged(e)
	case event.HeadAccepted:
		h.OwnCommits[e.Head] = false
		h.moveTo(e.Head, e.BaseCommit)
		h.addCommit(ForeignCommit, e.Title, e.Tree)
	case event.HistoryRewritten:
		h.moveTo(e.Head, "")
		h.useCopies(e.Copies)
		if e.SpecTree != "" {
			h.OmittedSpec = e.SpecTree
			h.judgedAs[e.Tree] = h.JudgedAs(e.SpecTree)
		}
	}
}

func (b *BranchState) imported(e event.SpecImported) {
	for file, digest := range e.Digests {
		if b.Imported[file] != "" {
			b.Revised[file] = true
		}
		b.Imported[file] = digest
		b.ImportedFromBase[file] = slices.Contains(e.FromBase, file)
		if digest == "" {
			delete(b.Imported, file)
		}
	}
}

func (b *BranchState) commitStarted(e event.CommitStarted) {
	b.OpenCommit = &e
	if e.Unit != "" || e.Memory {
		return
	}
	for _, file := range e.Edited {
		if b.committedForPerson[file] {
			b.Revised[file] = true
		}
		b.committedForPerson[file] = true
	}
}

func (h *History) refused(e event.CommitRefused) {
	h.OpenCommit = nil
	h.OpenMerge = nil
	u := h.unit(e.Unit)
	if len(e.Findings) > 0 {
		u.Refusal = Objection{e.Tree, e.Findings}
		u.Findings = e.Findings
		u.noteFailure(e.Findings)
	} else if len(e.Rewritten) > 0 {
		u.HookRewrites++
	}
}

// moveTo puts the branch at a commit, which may bring in a commit of the base.
func (h *History) moveTo(head, baseCommit string) {
	h.OpenCommit = nil
	h.OpenMerge = nil
	h.Head = head
	if baseCommit == "" {
		return
	}
	h.BaseCommit = baseCommit
	h.Bases = append(h.Bases, baseCommit)
	h.Drifted = true
	// Other people may add and remove tests and checks, so neither is known any longer.
	h.PassedChecks = nil
	h.HeadChecks = slices.Clone(h.HeadChecks)
	for i := range h.HeadChecks {
		h.HeadChecks[i].Tests = nil
	}
}

func (b *BranchState) addCommit(kind CommitKind, title, tree string) {
	commit := Commit{Kind: kind}
	commit.Title = title
	commit.Head = b.Head
	commit.Tree = tree
	b.Commits = append(b.Commits, commit)
}

func (h *History) committed(e event.Committed) {
	h.moveTo(e.Head, e.Merges)
	h.UncommittedTrees = slices.DeleteFunc(h.UncommittedTrees, func(tree string) bool { return tree == e.Judged })
	commit := Commit{Committed: e, Kind: SpecCommit}
	if e.Memory {
		commit.Kind = LessonsCommit
	}
	if e.Unit != "" {
		commit.Kind = UnitCommit
		commit.Progress = h.Unit(e.Unit)
		commit.Progress.useVerdictsOn(e.Judged)
		h.finish(e.Unit)
	}
	h.Commits = append(h.Commits, commit)
	if len(commit.Progress.Check.Checks) > 0 {
		h.HeadChecks = check.Latest(h.HeadChecks, commit.Progress.Check.Checks)
		h.Drifted = false
	}
	if len(e.Tasks) > 0 {
		h.judgedAs[e.Tree] = e.Judged
		h.keepLessonsOf(commit)
	} else if e.Unit == ArchiveUnit || e.Memory || h.IsChangeRequest(e.Unit) {
		h.judgedAs[e.Tree] = h.JudgedAs(e.Judged)
	}
	for _, doc := range e.Reopens {
		h.reopen(doc, e.Findings)
	}
}

func (h *History) merged(e event.BaseMerged) {
	if len(e.Copies) > 0 { // the move replaces the earlier merges and moves
		h.Commits = slices.DeleteFunc(h.Commits, func(c Commit) bool { return c.Kind == MergeCommit })
		h.useCopies(e.Copies)
	} else {
		h.OwnCommits[e.Head] = true
	}
	h.moveTo(e.Head, e.BaseCommit)
	h.addCommit(MergeCommit, e.Title, e.Tree)
}

// useCopies makes the history name the copies of its commits.
func (h *History) useCopies(copies map[string]string) {
	foreign := map[string]bool{}
	for old, copied := range copies {
		// A commit that was dropped names its parent, which may be anyone's and have no copy.
		own, seen := h.OwnCommits[copied]
		foreign[copied] = foreign[copied] || !h.OwnCommits[old] || seen && !own
	}
	for copied := range foreign {
		h.OwnCommits[copied] = !foreign[copied]
	}
	for i, commit := range h.Commits {
		h.Commits[i].Head = cmp.Or(copies[commit.Head], commit.Head)
	}
	for _, item := range h.Feedback {
		item.Commit.Head = cmp.Or(copies[item.Commit.Head], item.Commit.Head)
	}
}
