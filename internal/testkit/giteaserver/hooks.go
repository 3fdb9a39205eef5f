package giteaserver

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// SkipHooks spares a repository Gitea's hooks for pushes that only move refs
// under prefix. Each of the three starts Gitea anew, which is most of a push's cost.
func (s *Server) SkipHooks(t testing.TB, repo, prefix string) {
	t.Helper()
	const (
		fromArguments = "#!/bin/sh\ncase $1 in %s*) exit ;; esac\nexec \"$0.d/gitea\" \"$@\"\n"
		fromInput     = "#!/bin/sh\nmoves=$(cat)\nif echo \"$moves\" | grep -qv ' %s'; then echo \"$moves\" | \"$0.d/gitea\"; fi\n"
	)
	for name, script := range map[string]string{"pre-receive": fromInput, "update": fromArguments, "post-receive": fromInput} {
		hook := filepath.Join(s.in.dir, "data", "gitea-repositories", s.Owner.Name, repo+".git", "hooks", name)
		must(t, os.WriteFile(hook, fmt.Appendf(nil, script, prefix), 0o600)) // it exists, so it keeps its mode
	}
}
