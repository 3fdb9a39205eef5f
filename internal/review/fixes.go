package review

import "aes/internal/agent"

// What can become of a finding that an implementer was to act on.
const (
	Mended   = "mended"    // the review of the fix no longer has it
	FollowUp = "follow-up" // the implementer left it for later
	Declined = "declined"  // the implementer holds that it needs no change
	Open     = "open"      // no fix of it passed, or it still stands
)

// Fixes is what `aes review --fix` did. Its lists are never nil.
type Fixes struct {
	// Applied is set when a fix was written to the working tree.
	Applied bool `json:"applied"`
	// Files lists the paths that it changed there.
	Files    []string       `json:"files"`
	Findings []FixedFinding `json:"findings"`
	// Ref holds a fix that is not in the working tree, if there is one.
	Ref string `json:"ref,omitempty"`
	// Notes say why a pass failed, and what the checks and the review could not vouch for.
	Notes []string `json:"notes"`
	// Calls counts the calls of the implementer and of every round of the review, as the usage does.
	Calls int `json:"calls"`
	// Unpriced counts those of the calls whose cost is unknown.
	Unpriced int `json:"unpriced_calls"`
	agent.Usage
}

// FixedFinding is what became of one finding.
type FixedFinding struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Blocking bool   `json:"blocking"`
	Outcome  string `json:"outcome"`
	Reason   string `json:"reason"`
}
