//go:build real && unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"aes/internal/run/status"
	"aes/internal/testkit"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/temporalserver"
)

func followingHoldsNoWorker(t *testing.T, forge *giteaserver.Server, server *temporalserver.Server) {
	t.Parallel()
	const repo = "followed"
	m := newTeam(t, server, forge.CreateRepo(t, repo), "f", "g")
	m.workerEnv = append(m.workerEnv, "AES_SANDBOX_MODE=off", "AES_FOLLOW_POLL=2s")
	first := m.worker("a", "--runs", "1")
	m.says(0, "submit", "f", "--follow")
	if st := m.reaches("f", status.Waiting); st.Readiness.Verdict != status.Pending {
		t.Errorf("with no check yet, the run is %+v", st)
	}
	m.asks(0, "submit", "g", "--wait")
	first.end(syscall.SIGTERM)

	forge.CommentAsWriter(t, repo, 1, testkit.Comment{Body: "Add a farewell"})
	m.worker("b")
	m.until("the comment is answered", func() bool {
		m.reaches("f", status.Waiting)
		return len(forge.Comments(t, repo, 1)) > 1
	})
	m.git("fetch", "origin")
	head := m.git("rev-parse", "origin/aes/f")
	m.until("Gitea has taken in the push", func() bool {
		pull, _, err := forge.Client(t, forge.Owner).GetPullRequest(forge.Owner.Name, repo, 1)
		must(t, err)
		return pull.Head.Sha == head
	})
	forge.SetStatus(t, repo, 1, "ci", "success")
	m.reaches("f", status.Done)

	if st := m.asks(0, "status", "f"); st.Worker != "b" || st.Readiness.Verdict != status.Ready || st.Readiness.Head != head {
		t.Errorf("the run ended as %+v, want ready on %s", st, head)
	}
	if comments := forge.Comments(t, repo, 1); len(comments) != 2 || !strings.Contains(comments[1].Body, "farewell.txt") {
		t.Errorf("the comments are %+v, want one reply", comments)
	}
	m.git("cat-file", "-e", head+":farewell.txt")
	m.wantCalls("f", "a 1\nb \n")
}

func anOutageEndsAndAMergeFollows(t *testing.T, forge *giteaserver.Server, server *temporalserver.Server) {
	t.Parallel()
	const repo = "troubled"
	remote, mend := giteaserver.Failing(t, forge.CreateRepo(t, repo), "/merge")
	m := newTeam(t, server, remote, "f")
	m.write(".aes/config.yaml", teamConfig+"sandbox: {mode: off}\nfollow: {checks: [], poll: 1s, wait: 4s}\n")
	m.git("commit", "--all", "-m", "Expect no CI")
	m.git("push", "origin", "main")
	m.worker("a")
	m.says(0, "submit", "f", "--merge")
	if st := m.reaches("f", status.Interrupted); !strings.Contains(st.Reason, "merge pull request") {
		t.Errorf("the run ended because %s", st.Reason)
	}
	mend()
	if st := m.asks(0, "submit", "f", "--wait"); st.Readiness.Verdict != status.Merged || forge.Pulls(t, repo)[0].State == "open" {
		t.Errorf("once the forge answers, the run is %+v", st)
	}
	if left := m.git("ls-remote", "origin", "refs/aes-fleet*"); left != "" {
		t.Errorf("the merged run has left %s", left)
	}
}
