package gitlabserver

import (
	"net/http"
	"slices"

	"aes/internal/testkit"
)

func (s api) onIssue(handle func(request, testkit.TrackedIssue) reply) func(request) reply {
	return func(r request) reply {
		issue, found := s.Tracked(r.project.name, r.number("issue"))
		if !found {
			return notFound("Issue")
		}
		return handle(r, issue)
	}
}

func (s api) createIssue(r request) reply {
	if badTitle(r.params.Title) {
		return refuse(http.StatusBadRequest, "title is invalid")
	}
	issue, _ := s.Tracked(r.project.name, s.OpenIssue(s.t, r.project.name, Owner, r.params.Title, s.text(r.params.Description)))
	return created(wireIssue(issue))
}

func getIssue(_ request, issue testkit.TrackedIssue) reply { return ok(wireIssue(issue)) }

func (s api) listIssues(r request) reply {
	var issues []object
	for _, issue := range s.Select(r.project.name, r.URL.Query().Get("labels")) {
		issues = append(issues, wireIssue(issue))
	}
	return paged(r, issues)
}

func listLabelEvents(r request, issue testkit.TrackedIssue) reply {
	actions := map[string]string{testkit.Labeled: "add", testkit.Unlabeled: "remove"}
	var events []object
	for _, e := range issue.EventsOf(testkit.Labeled, testkit.Unlabeled) {
		events = append(events, object{"id": e.ID, "action": actions[e.Kind], "user": wireUser(e.By), "created_at": e.At, "label": object{"name": e.Text}})
	}
	return paged(r, events)
}

func (s api) listLinks(r request, issue testkit.TrackedIssue) reply {
	links := []object{}
	for _, number := range issue.BlockedBy {
		blocker, _ := s.Tracked(r.project.name, number)
		link := wireIssue(blocker)
		link["link_type"] = "is_blocked_by"
		links = append(links, link)
	}
	return ok(links)
}

// listIssueNotes gives the newest first unless it is asked otherwise, and an edit as a note of the system.
func listIssueNotes(r request, issue testkit.TrackedIssue) reply {
	var notes []object
	for _, e := range issue.EventsOf(testkit.Commented, testkit.Edited) {
		note := object{"id": e.ID, "author": wireUser(e.By), "created_at": e.At, "body": e.Text, "system": e.Kind == testkit.Edited}
		if e.Kind == testkit.Edited {
			note["body"] = "changed the description"
		}
		notes = append(notes, note)
	}
	if r.URL.Query().Get("sort") != "asc" {
		slices.Reverse(notes)
	}
	return paged(r, notes)
}

func (s api) createIssueNote(r request, issue testkit.TrackedIssue) reply {
	return created(object{"id": s.CommentOnIssue(s.t, r.project.name, issue.Number, Owner, s.text(&r.params.Body))})
}

func (s api) updateIssueNote(r request) reply {
	if !s.EditIssueComment(r.project.name, int64(r.number("note")), s.text(&r.params.Body)) {
		return notFound("Note")
	}
	return ok(object{"id": r.number("note")})
}

func wireIssue(issue testkit.TrackedIssue) object {
	wire := object{
		"id": 1000 + issue.Number, "iid": issue.Number, "title": issue.Title, "description": issue.Body, "web_url": issue.URL,
		"state": "opened", "author": wireUser(issue.Author), "labels": append([]string{}, issue.Labels...), "updated_at": issue.Updated,
	}
	if issue.Closed {
		wire["state"] = "closed"
	}
	return wire
}
