package provider

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"aes/internal/agent"
	"aes/internal/agent/query"
)

// addQueryTools gives a request its query tools, where it may have them. A call goes on
// without them rather than fail. Call release when it has ended.
func (r Router) addQueryTools(req *agent.Request) (release func()) {
	release = func() {}
	switch {
	case !r.Config.MCP:
		req.QueryScope = agent.QueryScope{}
	case req.IsReview(): // the review has set their scope
	default:
		link, err := filepath.Abs(filepath.Join(req.Dir, ".git"))
		if err == nil {
			if _, err := os.Lstat(link); err == nil {
				req.QueryScope = agent.QueryScope{Repo: filepath.Dir(link)}
			}
		}
	}
	self, err := os.Executable()
	if err != nil || req.QueryScope.Repo == "" {
		return release
	}
	// A policy can be too long for a command line.
	file, err := os.CreateTemp("", "aes-scope-*.json")
	if err != nil {
		return release
	}
	if errors.Join(json.NewEncoder(file).Encode(query.ScopeOf(*req)), file.Close()) == nil {
		req.MCP = []string{self, "mcp", "--scope", file.Name()}
	}
	return func() { _ = os.Remove(file.Name()) }
}
