package githubserver

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// login returns the account of r's token, or "" for an unknown token.
func login(r *http.Request) string {
	switch r.Header.Get("Authorization") {
	case "Bearer " + Token, "Bearer " + FineGrainedToken:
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
