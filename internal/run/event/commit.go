package event

import (
	"aes/internal/finding"
	"aes/internal/run/journal"
)

// Content is what a commit is made of, and what follows from it.
type Content struct {
	Phase string
	// Unit is the work that is committed. Without one, the commit holds only aes's own edits.
	Unit  string
	Title string
	Tasks []string
	// Judged is the tree that was checked and reviewed, before aes's own edits.
	Judged string
	// Merges is the base's commit whose conflicts the work resolves.
	Merges string `record:"BaseCommit"`
	// Memory marks a commit that holds only what aes learned.
	Memory bool
	// EditedProse is the document whose prose a person edited.
	EditedProse string `record:"Document"`
	// Reopens names the documents that must be revised because of Findings.
	Reopens  []string
	Findings []finding.Finding
}

// CommitStarted says that a commit is about to be made on Head, in a worktree that holds Tree.
type CommitStarted struct {
	Content
	Head   string
	Tree   string
	Edited []string `record:"Paths"` // the files that aes itself writes or removes
}

// Committed says that the branch is at a new commit of aes's: Head, with Tree.
type Committed struct {
	Content
	Head string
	Tree string
}

// CommitRefused says that a commit or a merge did not stand, and that the worktree holds Tree.
type CommitRefused struct {
	Phase     string
	Unit      string
	Tree      string
	Rewritten []string          `record:"Paths"` // the files that a hook edited
	Findings  []finding.Finding // why a hook refused
}

// MergeStarted says that the branch at Head is about to merge BaseCommit, or to move onto it.
type MergeStarted struct {
	Title      string
	Head       string
	Tree       string
	BaseCommit string
}

// BaseMerged says that the branch, now at Head, has merged BaseCommit or moved onto it.
type BaseMerged struct {
	Title      string
	Head       string
	Tree       string
	BaseCommit string
	Copies     map[string]string // after a move, each old commit's copy
}

// HeadAccepted says that the run goes on from a commit that someone else made.
type HeadAccepted struct {
	Title      string
	Head       string
	Tree       string
	BaseCommit string
	By         string
}

// HistoryRewritten says that the branch's commits were replaced by copies, and that its code is as it was.
type HistoryRewritten struct {
	// SpecTree is set if the copies leave the spec out. It is the last tree that holds it.
	SpecTree string `record:"Judged"`
	Title    string
	Head     string
	Tree     string
	Copies   map[string]string
}

// MergeAdvised says that a person is about to be told to bring a commit of the base into the branch.
type MergeAdvised struct {
	Text       string
	BaseCommit string
}

// BaseChanged says that the work is now for another base branch.
type BaseChanged struct {
	Text   string
	Branch *journal.Branch
}

func (CommitStarted) recordType() journal.Type    { return journal.CommitStart }
func (Committed) recordType() journal.Type        { return journal.Commit }
func (CommitRefused) recordType() journal.Type    { return journal.Refused }
func (MergeStarted) recordType() journal.Type     { return journal.CommitStart }
func (BaseMerged) recordType() journal.Type       { return journal.Commit }
func (HeadAccepted) recordType() journal.Type     { return journal.Commit }
func (HistoryRewritten) recordType() journal.Type { return journal.Commit }
func (MergeAdvised) recordType() journal.Type     { return journal.Note }
func (BaseChanged) recordType() journal.Type      { return journal.Note }
