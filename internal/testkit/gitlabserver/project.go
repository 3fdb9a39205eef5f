package gitlabserver

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"aes/internal/testkit"
)

// The users besides [Owner].
const (
	Developer = "writer"   // a member of the parent group only
	Reporter  = "reporter" // a member who may not push
	Other     = "other"    // no member
	Bot       = "project_1_bot_a1"
)

// A user's id is the index plus one.
var (
	users  = []string{Owner, Developer, Reporter, Other, Bot}
	levels = map[string]int{Owner: 50, Developer: 30, Reporter: 20, Bot: 40}
)

func userAt(id int) string {
	if id < 1 || id > len(users) {
		return ""
	}
	return users[id-1]
}

func wireUser(name string) object {
	return object{"id": slices.Index(users, name) + 1, "username": name, "state": "active"}
}

func listUsers(r request) reply {
	found := []object{}
	if name := strings.ToLower(r.URL.Query().Get("username")); slices.Contains(users, name) {
		found = append(found, wireUser(name))
	}
	return ok(found)
}

func getUser(r request) reply {
	name := userAt(r.number("user"))
	if name == "" {
		return notFound("User")
	}
	user := wireUser(name)
	user["bot"] = name == Bot
	return ok(user)
}

func getMember(r request) reply {
	name := userAt(r.number("user"))
	if levels[name] == 0 {
		return notFound("Member")
	}
	member := wireUser(name)
	member["access_level"] = levels[name]
	return ok(member)
}

func (s *Server) getProject(r request) reply {
	return ok(object{
		"id": r.project.id, "path_with_namespace": Group + "/" + r.project.name, "web_url": s.webURL(r.project), "merge_method": "merge",
		"permissions": object{"project_access": nil, "group_access": object{"access_level": levels[Owner]}},
	})
}

// Issues returns a project's issues, oldest first.
func (s *Server) Issues(_ testing.TB, repo string) []testkit.Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.projects[repo].issues)
}

func (s *Server) createIssue(r request) reply {
	if badTitle(r.params.Title) {
		return refuse(http.StatusBadRequest, "title is invalid")
	}
	p := r.project
	url := fmt.Sprintf("%s/-/issues/%d", s.webURL(p), len(p.issues)+1)
	p.issues = append(p.issues, testkit.Issue{URL: url, Title: r.params.Title, Body: s.text(r.params.Description)})
	return created(wireIssue(p, len(p.issues)))
}

func getIssue(r request) reply {
	if iid := r.number("issue"); iid >= 1 && iid <= len(r.project.issues) {
		return ok(wireIssue(r.project, iid))
	}
	return notFound("Issue")
}

func listIssues(r request) reply {
	var issues []object
	for iid := len(r.project.issues); iid > 0; iid-- {
		issues = append(issues, wireIssue(r.project, iid))
	}
	return paged(r, issues)
}

func wireIssue(p *project, iid int) object {
	issue := p.issues[iid-1]
	return object{"id": 1000 + iid, "iid": iid, "title": issue.Title, "description": issue.Body, "web_url": issue.URL, "state": "opened"}
}

func badTitle(title string) bool { return title == "" || utf8.RuneCountInString(title) > 255 }

var quickAction = regexp.MustCompile(`(?im)^/(merge|approve|close|label|assign)( .*)?$`)

// text takes a description or a comment, and fails the test if GitLab would run a line of it.
func (s *Server) text(text *string) string {
	if text == nil {
		return ""
	}
	if line := quickAction.FindString(strings.ReplaceAll(*text, "\r", "")); line != "" {
		s.t.Errorf("GitLab would run the quick action %q", line)
	}
	return *text
}
