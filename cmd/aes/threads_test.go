//go:build unix

package main

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"aes/internal/testkit/githubserver"
)

// rudenessReviewer blocks each of two rude messages that is there.
const rudenessReviewer = `cat >/dev/null
finding() {
	grep -qs "$2" "$1" || return 0
	printf '%s{"title": "%s", "blocking": true, "kind": "bug", "path": "%s", "line": 1, "quote": "%s", "trigger": "%s", "consequence": "A visitor is hurt"}' "$comma" "$3" "$1" "$2" "$3"
	comma=,
}
printf '{"verdicts": [], "findings": ['
finding messages/arrive.txt "Go away" "The greeting turns people back"
finding messages/leave.txt "Get lost" "The farewell is rude"
echo ']}'
`

func TestReviewThreadsGoBothWays(t *testing.T) {
	t.Parallel()
	u := hubUser{newUser(t, testProgram(t), t.TempDir()), githubserver.StartUnvalidated(t)}
	u.startProject(agentConfig(t, "command", "sh", "-c", rudenessReviewer) + "review: {branch: [rules], probes: never}\nsandbox: {mode: off}\nforge: {kind: github}\n")
	remote := u.hub.CreateRepo(t, repoName)
	u.git("remote", "add", "origin", remote)
	u.git("push", "origin", "main")
	u.commitOn("main", "rude", map[string]string{"messages/arrive.txt": "Go away\n", "messages/leave.txt": "Get lost\n"})
	u.hub.OpenPull(t, repoName, "rude", "Add messages", "")
	// passes reviews the pull request in a new clone.
	passes := func(token string, flags ...string) bool {
		t.Helper()
		clone := newUser(t, u.program, t.TempDir())
		clone.env = append(clone.env, "GH_ENTERPRISE_TOKEN="+token, crashVariable+"=0")
		clone.git("clone", "--template=", remote, ".")
		out, err := clone.try(u.program, append([]string{"review", "--pr", "1", "--trust"}, flags...)...)
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			t.Fatalf("%v\n%s", err, out.stderr)
		}
		return err == nil
	}
	if passes(githubserver.ActionsToken, "--post") {
		t.Fatal("the rude messages pass")
	}

	u.commitOn("origin/rude", "rude", map[string]string{"messages/arrive.txt": "Welcome\n"})
	u.hub.Resolve(t, repoName, 1, "other", "<!-- aes:finding "+farewellRecord(t, u.hub))
	if passes(githubserver.ActionsToken, "--post") {
		t.Error("a stranger has dismissed a finding")
	}
	if by := u.hub.ResolvedBy(t, repoName, 1, "**Fixed**"); by != "github-actions[bot]" {
		t.Errorf("the fixed thread is resolved by %q", by)
	}

	u.hub.Resolve(t, repoName, 1, githubserver.Writer, "<!-- aes:finding "+farewellRecord(t, u.hub))
	if !passes(githubserver.Token) {
		t.Error("another account's clone does not see the maintainer's dismissal")
	}
}

// farewellRecord returns the hidden record by which the farewell's inline comment is found.
func farewellRecord(t *testing.T, hub *githubserver.Server) string {
	t.Helper()
	for _, c := range hub.Comments(t, repoName, 1) {
		if c.Path == "messages/leave.txt" {
			return strings.Fields(c.Body)[2]
		}
	}
	t.Fatal("the farewell has no inline comment")
	return ""
}
