//go:build real && unix

package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"aes/internal/run/status"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/temporalserver"
)

func theFleetTakesABacklog(t *testing.T, forge *giteaserver.Server, server *temporalserver.Server) {
	t.Parallel()
	const repo, spec = "backlog", "issue-1"
	m := newTeam(t, server, forge.CreateRepo(t, repo))
	forge.SkipHooks(t, repo, "refs/aes-")
	m.write(".aes/config.yaml", teamConfig+"sandbox: {mode: off}\nfollow: {checks: []}\nbacklog: {poll: 1s}\n")
	m.git("commit", "--all", "-m", "Expect no CI")
	m.git("push", "origin", "main")
	forge.LabelIssue(t, repo, forge.OpenIssue(t, repo, "owner", "Add a pipeline", ""), "owner", "aes")
	m.set(spec+".ci", "")
	m.worker("a")
	pass := func() string {
		t.Helper()
		env := slices.Concat(identity("person"), forge.Env(), []string{"TEMPORAL_ADDRESS=" + server.Address})
		cmd := program(t, env, "backlog", "--repo", m.url, "--task-queue", m.client.Queue)
		cmd.Dir = m.dir
		if out, said, code := finish(t, cmd); code != 0 {
			t.Fatalf("the backlog ended with %d\n%s%s", code, out, said)
		}
		return forge.IssueComments(t, repo, 1)[0].Body
	}
	approve := regexp.MustCompile(`/aes approve \w+`).FindString(pass())
	asked := m.reaches(spec, status.NeedsApproval)

	// Reaching Temporal is not enough to approve: neither by the command, nor by a bare signal.
	outsider := program(t, []string{"TEMPORAL_ADDRESS=" + server.Address}, "approve", spec, "--repo", m.url)
	if _, said, code := finish(t, outsider); code != 2 || !strings.Contains(said, "only those who may push") {
		t.Errorf("an outsider's approval ended with %d and %q", code, said)
	}
	signal := map[string]any{"kind": "approve", "id": "forged", "by": "owner", "keys": []string{asked.Requests[0].Key}}
	must(t, server.Client.SignalWorkflow(t.Context(), "aes:"+strings.TrimSuffix(strings.TrimPrefix(m.url, "http://"), ".git")+":"+spec, "", "word", signal))
	m.until("the signal is refused", func() bool { return strings.Contains(m.status(spec).Reason, "who may push") })

	forge.CommentOnIssue(t, repo, 1, "writer", approve)
	if report := pass(); !strings.Contains(report, "ready to be merged") || !strings.Contains(forge.Pulls(t, repo)[0].Body, "approved by writer") {
		t.Fatalf("after the approval, the issue says:\n%s", report)
	}
	forge.Merge(t, repo, 2)
	m.until("the merge is reported", func() bool { return strings.Contains(pass(), "is merged") })
	if left := m.git("ls-remote", "origin", "refs/aes-fleet*"); left != "" {
		t.Errorf("the merged run has left %s", left)
	}
}
