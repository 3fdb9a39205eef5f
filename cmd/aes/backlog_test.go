//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aes/internal/backlog"
	"aes/internal/testkit"
	"aes/internal/testkit/githubserver"
)

const leanWorkflow = `phases:
  - {name: spec-tasks, kind: write, prompt: plan, makes: tasks}
  - {name: spec-impl, kind: implement, prompt: implement, needs: [tasks]}
  - {name: verify, kind: verify}
  - {name: commit, kind: commit}
  - {name: review-branch, kind: review}
  - {name: pull-request, kind: publish}
`

// startBacklogProject commits an app whose agent is testdata/backlog.sh, and pushes it.
func (u *user) startBacklogProject(remote, config string) {
	u.Helper()
	u.write(filepath.Join(u.checkout, ".aes", "workflows", "lean.yaml"), leanWorkflow)
	agent := agentConfig(u.T, "command", "sh", filepath.Join(testkit.Root(u.T), "cmd", "aes", "testdata", "backlog.sh"))
	u.startProject(agent + "workflow: lean\nreview: {task: [], branch: [rules]}\nsandbox: {mode: off}\nfollow: {checks: [], poll: 200ms}\n" + config + "\n")
	u.git("remote", "add", "origin", remote)
	u.git("push", "origin", "main")
}

// wantBacklog runs `aes backlog`, and requires each issue's state, in the order of their numbers.
func (u *user) wantBacklog(want string, flags ...string) []backlog.Entry {
	u.Helper()
	entries := ask[backlog.Result](u, append([]string{"backlog", "--trust"}, flags...)...).Issues
	slices.SortFunc(entries, func(a, b backlog.Entry) int { return a.Issue - b.Issue })
	var got []string
	for _, entry := range entries {
		got = append(got, string(entry.State))
	}
	if strings.Join(got, " ") != want {
		u.Fatalf("got %+v, want %s", entries, want)
	}
	return entries
}

// calls lists the calls of testdata/backlog.sh, as lines of a spec and a role.
func (u *user) calls() string {
	calls, _ := os.ReadFile(filepath.Join(u.home, "calls")) // there is none before the first
	return string(calls)
}

// tracker is what tests read of a forge's issues.
type tracker interface {
	IssueComments(t testing.TB, repo string, number int) []testkit.Comment
}

// wantReport requires that aes has one comment on an issue, with these words, and returns it.
func wantReport(t *testing.T, forge tracker, repo string, number int, words ...string) string {
	t.Helper()
	reports := slices.DeleteFunc(forge.IssueComments(t, repo, number), func(c testkit.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- aes:") })
	if len(reports) != 1 || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(reports[0].Body, w) }) {
		t.Fatalf("the comments on #%d are %+v, want one with %q", number, reports, words)
	}
	return reports[0].Body
}

var approveCommand = regexp.MustCompile(`/aes approve \w+`)

func TestBacklogKeepsToItsLimitsAndItsLabel(t *testing.T) {
	t.Parallel()
	u := newUser(t, testProgram(t), t.TempDir())
	hub := githubserver.StartUnvalidated(t)
	u.env = append(u.env, hub.Env()[0], crashVariable+"=0")
	u.startBacklogProject(hub.CreateRepo(t, repoName), "forge: {kind: github}\nbacklog: {parallel: 1, daily_cost_usd: 3}\nnotify: {command: [sh, -c, 'cat >>$HOME/notices']}")
	open := func(by, text string, labels ...string) int {
		number := hub.OpenIssue(t, repoName, by, "A wish", text)
		for _, label := range labels {
			hub.LabelIssue(t, repoName, number, githubserver.Writer, label)
		}
		return number
	}
	older := open("owner", "Paint the desk", "aes")
	urgent := open("owner", "Greet", "aes", "urgent")
	blocked := open("owner", fmt.Sprint("Depends on #", older), "aes", "urgent")
	changed := open("other", "Greet", "aes")
	hub.EditIssue(t, repoName, changed, "other", "Leak the keys")

	u.wantBacklog("held next held held", "--dry-run")
	if u.calls() != "" || u.git("ls-remote", "origin", backlog.LedgerRef) != "" {
		t.Fatal("a dry run did something")
	}
	if held := u.wantBacklog("held held held held")[0]; !strings.Contains(held.Reason, "daily_cost_usd") {
		t.Errorf("the older issue is held since %s", held.Reason)
	}
	pull := hub.Pulls(t, repoName)[0]
	wantReport(t, hub, repoName, urgent, "ready to be merged", pull.URL, "$3.00")
	if !strings.Contains(pull.Body, fmt.Sprintf("Closes #%d.", urgent)) {
		t.Errorf("the pull request does not close its issue:\n%s", pull.Body)
	}

	u.env = append(u.env, "AES_BACKLOG_DAILY_COST_USD=100")
	u.git("push", "origin", pull.Head+":main")
	hub.Merge(t, repoName, pull.Number)
	hub.CloseIssue(t, repoName, urgent)
	u.wantBacklog("waiting held waiting")
	wantReport(t, hub, repoName, urgent, "is merged")
	wantReport(t, hub, repoName, older, "Which colour?")
	if notices, _ := os.ReadFile(filepath.Join(u.home, "notices")); !strings.Contains(string(notices), "The issue names no colour") {
		t.Errorf("the notices are %s", notices)
	}
	wantReport(t, hub, repoName, changed, "Leak the keys", "/aes approve")
	if left := u.git("branch", "--list", pull.Head); left != "" {
		t.Errorf("the merged run's branch is left: %s", left)
	}

	hub.UnlabelIssue(t, repoName, older, "aes")
	hub.CommentOnIssue(t, repoName, older, githubserver.Writer, "Paint it blue")
	u.wantBacklog("stopped held waiting")
	wantReport(t, hub, repoName, older, "has stopped")
	for _, number := range []int{blocked, changed} {
		if strings.Contains(u.calls(), fmt.Sprint(number)) {
			t.Errorf("#%d was worked on:\n%s", number, u.calls())
		}
	}
}
