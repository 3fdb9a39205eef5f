package parts

import (
	"aes/internal/run/event"
	"aes/internal/run/journal"
)

// OpeningEvents returns what a session records first: that it began, and the description if that is new.
func (p *Parts) OpeningEvents() ([]event.Event, error) {
	events := []event.Event{event.SessionStarted{Spec: &journal.Spec{
		Name:      p.Name,
		Dir:       p.Layout.Dir(),
		Framework: p.Layout.Framework.Name,
		Package:   p.Layout.Framework.Package,
		Workflow:  p.WorkflowName,
		Follow:    p.Request.Follow,
		Merge:     p.Request.Merge,
	}}}
	idea, err := p.Specs.Idea(p.Request.Description)
	if err == nil && idea != p.History.Description {
		events = append(events, event.Described{Text: idea, Issue: p.Request.Issue, Closes: p.Request.ClosesIssue})
	}
	return events, err
}
