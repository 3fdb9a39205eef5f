package parts

import (
	"slices"
	"strings"

	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/secret"
)

// OpeningEvents returns what a session records first: that it began, and the description or the change request if that is new.
func (p *Parts) OpeningEvents() ([]event.Event, error) {
	events := []event.Event{event.SessionStarted{Spec: &journal.Spec{
		Name:      p.Name,
		Dir:       p.Layout.Dir(),
		Framework: p.Layout.Framework.Name,
		Package:   p.Layout.Framework.Package,
		Workflow:  p.AskedWorkflow(),
		Follow:    p.Request.Follow,
		Merge:     p.Request.Merge,
	}}}
	h := p.History
	idea, err := p.Specs.Idea(p.Request.Description)
	if err != nil || idea == h.Description {
		return events, err
	}
	// Once documents rest on the description, new words ask for a change to what is built from them.
	given := secret.Redact(strings.TrimSpace(p.Request.Description))
	begun := h.Head != "" && p.Specs.Latest().Started() && (h.Description != "" || h.BuiltTasks() || h.Published.Head != "")
	switch {
	case !begun:
		events = append(events, event.Described{Text: idea, Issue: p.Request.Issue, Closes: p.Request.ClosesIssue})
	case given != "" && !strings.Contains(h.Description, given) && !slices.Contains(h.ChangeRequests, given):
		if err := h.CanChange(); err != nil {
			return nil, err
		}
		events = append(events, event.ChangeRequested{Words: event.Words{Text: given}})
	}
	return events, nil
}
