package forge

import "aes/internal/forge/adapter"

// The values that callers and adapters share.
type (
	// Proposal is [adapter.Proposal].
	Proposal = adapter.Proposal
	// Pull is [adapter.Pull].
	Pull = adapter.Pull
	// Change is [adapter.Change].
	Change = adapter.Change
	// Check is [adapter.Check].
	Check = adapter.Check
	// CheckState is [adapter.CheckState].
	CheckState = adapter.CheckState
	// Remark is [adapter.Remark].
	Remark = adapter.Remark
	// Inline is [adapter.Inline].
	Inline = adapter.Inline
	// MergeGate is [adapter.MergeGate].
	MergeGate = adapter.MergeGate
	// Comment is [adapter.Comment].
	Comment = adapter.Comment
	// Event is [adapter.Event].
	Event = adapter.Event
	// Issue is [adapter.Issue].
	Issue = adapter.Issue
)

// The states of a [Pull], and of a [Check].
const (
	StateOpen    = adapter.StateOpen
	StateClosed  = adapter.StateClosed
	StateMerged  = adapter.StateMerged
	CheckPending = adapter.CheckPending
	CheckPassed  = adapter.CheckPassed
	CheckFailed  = adapter.CheckFailed
	CheckSkipped = adapter.CheckSkipped
)
