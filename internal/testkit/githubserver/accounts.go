package githubserver

import (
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

// viewer answers the one GraphQL query that the stand-in knows.
func (s *Server) viewer(w http.ResponseWriter, r *http.Request) {
	var body struct{ Query string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || body.Query != "{viewer{login}}" {
		s.t.Errorf("the GitHub stand-in does not serve the GraphQL query %q", body.Query)
		http.Error(w, "unknown query", http.StatusBadRequest)
		return
	}
	if login(r) == "" {
		http.Error(w, "Bad credentials", http.StatusUnauthorized)
		return
	}
	fmt.Fprintf(w, `{"data":{"viewer":{"login":%q}}}`, login(r))
}
