package githubserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// login returns the account of r's token, or "" for an unknown token.
func login(r *http.Request) string {
	switch r.Header.Get("Authorization") {
	case "Bearer " + Token:
		return Owner
	case "Bearer " + ActionsToken:
		return "github-actions[bot]"
	case "Bearer " + AppToken:
		return "app[bot]"
	}
	return ""
}

func getUser(r request) reply {
	name := login(r.Request)
	if strings.HasSuffix(name, "[bot]") {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return reply{http.StatusOK, github.User{Login: &name}}
}

// getPermission makes everybody a reader but the owner and the writer.
func getPermission(r request) reply {
	level := cmp.Or(map[string]string{Owner: "admin", Writer: "write"}[r.PathValue("username")], "read")
	return reply{http.StatusOK, github.RepositoryPermissionLevel{Permission: &level}}
}

func wireUser(name string) *github.User {
	if strings.HasSuffix(name, "[bot]") {
		return &github.User{Login: &name, Type: new("Bot")}
	}
	return &github.User{Login: &name, Type: new("User")}
}

// graphQL answers the few queries that the stand-in knows by their text.
func (s *Server) graphQL(w http.ResponseWriter, r *http.Request) {
	var body struct{ Query string }
	err := json.NewDecoder(r.Body).Decode(&body)
	asked := pullQuery.FindStringSubmatch(body.Query)
	if err != nil || asked == nil && body.Query != "{viewer{login}}" {
		s.t.Errorf("the GitHub stand-in does not serve the GraphQL query %q", body.Query)
		http.Error(w, "unknown query", http.StatusBadRequest)
		return
	}
	if login(r) == "" {
		http.Error(w, "Bad credentials", http.StatusUnauthorized)
		return
	}
	if asked != nil {
		fmt.Fprintf(w, `{"data":{"repository":{"pullRequest":%s}}}`, s.graphPull(asked))
		return
	}
	fmt.Fprintf(w, `{"data":{"viewer":{"login":%q}}}`, login(r))
}
