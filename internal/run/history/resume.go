package history

import (
	"fmt"
	"strings"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/status"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// ResumeInfo returns what is needed to pick the run up, given its spec.
func (h *History) ResumeInfo(docs *folder.Folder) status.ResumeInfo {
	info := status.ResumeInfo{
		Plan:     append([]string{}, docs.Paths(folder.Documents)...),
		Tasks:    append([]spec.Task{}, docs.PlanOrEmpty().Tasks...),
		Progress: h.progressNote(),
		Evidence: status.Evidence{Tree: h.LastCheck.Tree, Checks: append([]check.Result{}, h.LastCheck.Checks...)},
	}
	if h.LastScreen.Tree == h.LastCheck.Tree {
		info.Evidence.Checklist = h.LastScreen.Checklist
	}
	return info
}

// progressNote says what was last committed, and how far the work in hand has come.
func (h *History) progressNote() string {
	var parts []string
	if len(h.Commits) > 0 {
		last := h.Commits[len(h.Commits)-1]
		parts = append(parts, fmt.Sprintf("last commit %s %q", git.Short(last.Head), text.Line(last.Title, 100)))
	}
	if h.OpenAttempt != nil {
		parts = append(parts, fmt.Sprintf("%s: attempt %d has begun", h.OpenAttempt.Unit, h.OpenAttempt.Attempt))
	} else if h.Pending.Unit != "" {
		parts = append(parts, h.pendingNote())
	}
	return strings.Join(parts, "; ")
}

func (h *History) pendingNote() string {
	past := h.Unit(h.Pending.Unit)
	blockers := finding.Blockers(past.Findings)
	note := fmt.Sprintf("%s: %s used", h.Pending.Unit, text.Count(past.TotalAttempts, "attempt"))
	switch {
	case past.Interrupted:
		note += ", and the last call was interrupted"
	case len(blockers) > 0:
		note += ", and this stands against it: " + finding.Headline(blockers)
	case past.Review.Tree == h.Pending.Tree:
		note += ", and it has passed its checks and its review"
	case past.Check.Tree == h.Pending.Tree:
		note += ", and it has passed its checks"
	}
	return note
}
