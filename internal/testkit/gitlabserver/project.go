package gitlabserver

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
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

// Rules are a project's settings for merging.
type Rules struct {
	FastForward  bool
	AlwaysSquash bool
	Train        bool
	// Status takes the place of "mergeable" in detailed_merge_status.
	Status string
}

// SetRules replaces a project's rules.
func (s *Server) SetRules(repo string, rules Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.projects[repo].rules = rules
}

// RequireUpToDate makes main take only branches that hold its tip.
func (s *Server) RequireUpToDate(_ testing.TB, repo string) {
	s.SetRules(repo, Rules{FastForward: true})
}

// AllowOnlySquash makes squashing the one way to merge.
func (s *Server) AllowOnlySquash(_ testing.TB, repo string) {
	s.SetRules(repo, Rules{AlwaysSquash: true})
}

// RequireQueue turns merge trains on.
func (s *Server) RequireQueue(_ testing.TB, repo string) { s.SetRules(repo, Rules{Train: true}) }

func (s api) getProject(r request) reply {
	p := r.project
	wire := object{
		"id": p.id, "path_with_namespace": Group + "/" + p.name, "web_url": s.webURL(p),
		"merge_method": "merge", "squash_option": "default_off", "merge_trains_enabled": p.rules.Train,
		"permissions": object{"project_access": nil, "group_access": object{"access_level": levels[Owner]}},
	}
	if p.rules.FastForward {
		wire["merge_method"] = "ff"
	}
	if p.rules.AlwaysSquash {
		wire["squash_option"] = "always"
	}
	if p.parent != nil {
		wire["forked_from_project"] = object{"id": p.parent.id, "path_with_namespace": Group + "/" + p.parent.name}
	}
	return ok(wire)
}

func getTrainCar(r request) reply {
	if !r.mr.onTrain {
		return notFound("Merge Train Merge Request")
	}
	return ok(object{"status": "fresh"})
}

func addToTrain(r request) reply {
	if !r.project.rules.Train || r.mr.onTrain || r.mr.mergeStatus() != "mergeable" || r.params.SHA != r.mr.latest().head {
		return refuse(http.StatusBadRequest, "Failed to merge")
	}
	r.mr.onTrain = true
	return created([]object{{"status": "idle"}})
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
