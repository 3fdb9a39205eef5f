package wiring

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
	if err != nil {
		return events, err
	}
	// Once documents rest on the description, new words ask for a change to what is built from them.
	given := secret.Redact(strings.TrimSpace(p.Request.Description))
	begun := h.Head != "" && p.Specs.Latest().Started() && (h.Description != "" || h.BuiltTasks() || h.Published.Head != "")
	switch {
	case !begun && idea != h.Description:
		events = append(events, event.Described{Text: idea, Issue: p.Request.Issue, Closes: p.Request.ClosesIssue})
	case !begun, given == "", hasParagraphs(h.Description, given):
	case !slices.Contains(h.ChangeRequests, given):
		if err := h.CanChange(); err != nil {
			return nil, err
		}
		events = append(events, event.ChangeRequested{Words: event.Words{Text: given}})
	case given != h.ChangeRequests[len(h.ChangeRequests)-1]: // a later request may have undone it
		events = append(events, event.Noted{Text: "that change was asked for earlier, so nothing is done for it now: to ask again, use `aes note " + p.Name + "`"})
	}
	return events, nil
}

// hasParagraphs reports whether some words are whole paragraphs of a description. A part of a sentence may mean its opposite.
func hasParagraphs(description, words string) bool {
	return strings.Contains("\n\n"+description+"\n\n", "\n\n"+words+"\n\n")
}
