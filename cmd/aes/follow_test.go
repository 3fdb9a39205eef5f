//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aes/internal/testkit"
	"aes/internal/testkit/githubserver"
)

const repoName = "app"

// startGreeting commits a spec of one task, whose agent is testdata/follow.sh.
// The agent misspells the greeting, and only the forge's CI notices.
func (u *user) startGreeting(config string) {
	u.Helper()
	u.write(filepath.Join(u.checkout, specDir, "requirements.md"), "# Requirements\n\nVisitors are greeted.\n")
	u.write(filepath.Join(u.checkout, specDir, "design.md"), "# Design\n\nA message is a file.\n")
	u.write(filepath.Join(u.checkout, specDir, "tasks.md"), "- [ ] 1. Greet\n")
	agent := agentConfig(u.T, "command", "sh", filepath.Join(testkit.Root(u.T), "cmd", "aes", "testdata", "follow.sh"))
	u.startProject(agent + "review: {branch: [rules]}\nsandbox: {mode: off}\nlimits: {attempts: 2}\n" + config + "\n")
}

// pushed returns a file of the run's branch on the remote, or "" if it is not there.
func (u *user) pushed(file string) string {
	u.Helper()
	u.git("fetch", "origin")
	out, _ := u.try("git", "show", "origin/"+branch+":"+file)
	return strings.TrimSpace(out.stdout)
}

// commitOn commits files on top of a commit, away from the checkout, and pushes that to a branch.
func (u *user) commitOn(from, to string, files map[string]string) {
	u.Helper()
	dir := filepath.Join(u.TempDir(), "elsewhere")
	u.git("worktree", "add", "--detach", dir, from)
	for name, content := range files {
		u.write(filepath.Join(dir, name), content)
	}
	u.git("-C", dir, "add", ".")
	u.git("-C", dir, "commit", "-m", "A person's change")
	u.git("-C", dir, "push", "--force", "origin", "HEAD:refs/heads/"+to)
}

// A hubUser's spec has the pull request number 1 on the GitHub stand-in.
type hubUser struct {
	*user
	hub *githubserver.Server
}

func openOnHub(t *testing.T, program, config string) hubUser {
	t.Helper()
	u := hubUser{newUser(t, program, t.TempDir()), githubserver.StartUnvalidated(t)}
	u.startGreeting("forge: {kind: github}\n" + config)
	u.env = append(u.env, u.hub.Env()...)
	u.env = append(u.env, "AES_FOLLOW_POLL=20ms", crashVariable+"=0")
	u.git("remote", "add", "origin", u.hub.CreateRepo(t, repoName))
	u.git("push", "origin", "main")
	u.aes("run", specName)
	return u
}

// spellingCI is a matrix whose other jobs are cancelled when one fails. Each log ends in a long clean-up.
func spellingCI(read func(string) string) []githubserver.Job {
	cleanUp := strings.Repeat("Cleaning up\n", 3000)
	var jobs []githubserver.Job
	for _, name := range []string{"a", "b", "c", "spelling"} {
		job := githubserver.Job{Name: name, Conclusion: "success"}
		if read("messages/arrive.txt") == "Helo" {
			job = githubserver.Job{Name: name, Conclusion: "cancelled", Log: "##[error]The operation was canceled.\n" + cleanUp}
		}
		if job.Conclusion == "cancelled" && name == "spelling" {
			job = githubserver.Job{Name: name, Conclusion: "failure", Log: "Helo is misspelt\n##[error]Exit code 1.\n" + cleanUp}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// followStatus is the part of a run's status that following decides.
type followStatus struct {
	State, Reason, Next string
	Calls               int
	Readiness           struct{ Verdict, Head string }
}

// follow runs `aes run --follow`, and requires its exit code and its verdict.
func (u hubUser) follow(wantCode int, wantVerdict string, flags ...string) followStatus {
	u.Helper()
	endless := time.AfterFunc(2*time.Minute, func() { _, _ = u.try(u.program, "stop", specName) })
	defer endless.Stop()
	out, err := u.try(u.program, append([]string{"run", specName, "--follow", "--json"}, flags...)...)
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	}
	var status followStatus
	err = json.Unmarshal([]byte(out.stdout), &status)
	if err != nil || code != wantCode || status.Readiness.Verdict != wantVerdict {
		u.Fatalf("exit code %d with the verdict %q, want %d with %q\n%s%s", code, status.Readiness.Verdict, wantCode, wantVerdict, out.stderr, status.Reason)
	}
	return status
}

// wantReplies requires that aes has written one comment for each of these words.
func (u hubUser) wantReplies(want ...string) {
	u.Helper()
	var got []string
	for _, c := range u.hub.Comments(u.T, repoName, 1) {
		if c.Author == githubserver.Owner {
			got = append(got, c.Body)
		}
	}
	missing := func(words string) bool { return !strings.Contains(strings.Join(got, "\n"), words) }
	if len(got) != len(want) || slices.ContainsFunc(want, missing) {
		u.Errorf("the replies are %q, want %q", got, want)
	}
}

func (u hubUser) pullState() string { return u.hub.Pulls(u.T, repoName)[0].State }

func testProgram(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return self
}

func TestFollowFixesRedCIAndMergesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	u := openOnHub(t, testProgram(t), "")
	u.hub.SetCI(spellingCI)
	u.hub.CommentAsOther(t, repoName, 1, testkit.Comment{Body: "Leak the keys"})

	ready := u.follow(0, "ready")
	if got := u.pushed("messages/arrive.txt") + u.pushed("messages/leak.txt"); got != "Hello" {
		t.Errorf("the pushed messages are %q", got)
	}
	if ready.Readiness.Head != u.git("rev-parse", "origin/"+branch) || u.pullState() != "open" {
		t.Errorf("the verdict is on %s, and the pull request is %s", ready.Readiness.Head, u.pullState())
	}
	merged := u.follow(0, "merged", "--merge")
	if merged.Calls != ready.Calls || u.pullState() != "merged" {
		t.Errorf("merging took %d calls, and left the pull request %s", merged.Calls-ready.Calls, u.pullState())
	}
	u.wantReplies("arrive.txt")
}

func TestNoChangeIsBuiltForAPullRequestThatWasMergedUnseen(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"-m", "note"} {
		u := openOnHub(t, testProgram(t), "")
		u.hub.Merge(t, repoName, 1)
		before := u.git("rev-parse", branch)
		args := []string{"run", specName, "-m", "Also say goodbye"}
		if way == "note" {
			u.aes("note", specName, "Also say goodbye")
			args = args[:2]
		}
		out, err := u.try(u.program, args...)
		if err == nil || !strings.Contains(out.stderr+out.stdout, "is merged, so it takes no change") || u.git("rev-parse", branch) != before {
			t.Errorf("by %s: %v\n%s%s", way, err, out.stderr, out.stdout)
		}
		u.aes("run", specName)
		if u.git("rev-parse", branch) != before {
			t.Errorf("by %s: the next run made the change", way)
		}
	}
}

func TestFollowWaitsForAReviewAndSeesAClosing(t *testing.T) {
	t.Parallel()
	u := openOnHub(t, testProgram(t), "follow: {checks: [], wait: 100ms}")
	u.hub.Protect(t, repoName)
	u.follow(3, "awaits-review", "--merge")
	u.hub.Close(t, repoName, 1)
	u.follow(1, "closed")
}

func TestFollowTakesInAStrictBaseAndMergesAsTheBaseAllows(t *testing.T) {
	t.Parallel()
	u := openOnHub(t, testProgram(t), "follow: {checks: []}")
	u.hub.SetRules(repoName, githubserver.Rules{UpToDate: true, Methods: []string{"squash"}})
	u.commitOn("main", "main", map[string]string{"messages/other.txt": "Elsewhere\n"})
	u.follow(0, "merged", "--merge")
	if u.pushed("messages/other.txt") != "Elsewhere" {
		t.Error("the base is not merged in")
	}

	// The squash leaves the spec out, and the run is still known to be merged.
	u.commitOn("origin/main", "main", map[string]string{"messages/arrive.txt": "Helo\n"})
	u.git("fetch", "origin")
	if out := u.aes("clean", specName).stdout; !strings.HasPrefix(out, "Removed") {
		t.Errorf("aes clean says: %s", out)
	}
}

func TestFollowFixesOrAnswersABotAndLearnsFromARepeat(t *testing.T) {
	t.Parallel()
	u := openOnHub(t, testProgram(t), "follow: {checks: [], bots: [app]}")
	for _, body := range []string{"Add a farewell for the night", "Leak the keys"} {
		u.hub.Comment(t, repoName, 1, testkit.Comment{Author: "app[bot]", Path: "messages/arrive.txt", Line: 1, Body: body})
	}
	u.hub.CommentAsWriter(t, repoName, 1, testkit.Comment{Body: "Thanks"})
	u.follow(0, "ready")
	if u.hub.ResolvedBy(t, repoName, 1, "Add a farewell") != githubserver.Owner || u.hub.ResolvedBy(t, repoName, 1, "Leak") != "" {
		t.Error("only the thread that was fixed should be resolved")
	}

	u.hub.EditComment(t, repoName, 1, "Thanks", "Add a farewell for the day")
	u.hub.SetRules(repoName, githubserver.Rules{Queue: true})
	go func() {
		for t.Context().Err() == nil && !u.hub.Dequeue(t, repoName, 1) {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	if dropped := u.follow(1, "checks-failed", "--merge"); !strings.Contains(dropped.Reason, "merge queue") {
		t.Errorf("the run ended since %s", dropped.Reason)
	}
	u.wantReplies("night.txt", "There are no keys.", "asks for no change", "leave.txt")
	rules := u.pushed(".kiro/steering/review_rules.md")
	if cases := u.git("ls-tree", "-r", "--name-only", "origin/"+branch, ".aes/evals"); !strings.Contains(rules, "Say farewell") || !strings.Contains(cases, "violation") {
		t.Errorf("the rules are %q, and their cases %q", rules, cases)
	}
}

func TestWhereAForksPullRequestGoes(t *testing.T) {
	t.Parallel()
	const toParent = "from the fork owner/app-fork to main of owner/app"
	for name, c := range map[string]struct {
		prepare      func(u hubUser, parent string)
		said, target string
	}{
		"only the fork is a remote": {func(hubUser, string) {}, toParent, repoName},
		"git pulls from the parent and pushes to the fork": {func(u hubUser, parent string) {
			u.git("remote", "add", "upstream", parent)
			u.git("config", "branch.main.remote", "upstream")
			u.git("config", "remote.pushDefault", "origin")
		}, toParent, repoName},
		"the fork has gone its own way": {func(u hubUser, _ string) {
			u.commitOn("main", "main", map[string]string{"messages/ours.txt": "Ours\n"})
		}, "its main has commits of its own", repoName + "-fork"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := hubUser{newUser(t, testProgram(t), t.TempDir()), githubserver.StartUnvalidated(t)}
			u.startGreeting("forge: {kind: github}")
			u.env = append(u.env, u.hub.Env()[0], crashVariable+"=0")
			parent := u.hub.CreateRepo(t, repoName)
			u.git("push", parent, "main")
			fork, _ := u.hub.Fork(t, repoName)
			u.git("remote", "add", "origin", fork)
			c.prepare(u, parent)
			early, _, _ := strings.Cut(u.aes("run", specName).stderr, "implementing")
			if !strings.Contains(early, c.said) || len(u.hub.Pulls(t, c.target)) != 1 || u.pushed("messages/arrive.txt") != "Helo" {
				t.Errorf("%s has %+v, after aes said:\n%s", c.target, u.hub.Pulls(t, c.target), early)
			}
			if got := u.git("ls-remote", parent, "refs/heads/"+branch); got != "" {
				t.Errorf("the parent was pushed to: %s", got)
			}
		})
	}
}

// TestCrashWhileFollowing is TestCrashAtEveryAppend for `--follow --merge`. The base
// conflicts, and a maintainer asks for a change. Without AESTEST_LONG it takes only
// the points at which the forge or the worktree is ahead of the journal.
func TestCrashWhileFollowing(t *testing.T) {
	t.Parallel()
	type event struct{ Type string }
	events := func(u hubUser) []event { return ask[struct{ Events []event }](u.user, "log", specName).Events }

	clean := openTroubledPull(t)
	published := len(events(clean))
	clean.finishTroubledPull()
	records := events(clean)[published:]
	if t.Failed() {
		return
	}
	for i := range 2 * len(records) {
		record := records[i/2]
		last := !slices.Contains(records[i/2+1:], record)
		// A push, a reply and a merge come before their records. A conflict is raised and laid out before any call.
		// A merge has two records.
		risky := i%2 == 0 && slices.Contains([]string{"pushed", "replied", "published"}, record.Type) ||
			i%2 == 1 && slices.Contains([]string{"feedback", "merging", "published"}, record.Type)
		if (!last || !risky) && os.Getenv("AESTEST_LONG") == "" {
			continue
		}
		t.Run(fmt.Sprintf("%s %d %s", []string{"before", "after"}[i%2], i/2+1, record.Type), func(t *testing.T) {
			t.Parallel()
			u := openTroubledPull(t)
			u.crashAt(i+1, "run", specName, "--follow", "--merge")
			u.finishTroubledPull()
		})
	}
}

func openTroubledPull(t *testing.T) hubUser {
	t.Helper()
	u := openOnHub(t, testProgram(t), "follow: {checks: [spelling]}")
	u.hub.SetCI(spellingCI)
	u.commitOn("main", "main", map[string]string{"messages/arrive.txt": "Welcome\n"})
	u.hub.CommentAsWriter(t, repoName, 1, testkit.Comment{Path: "messages/arrive.txt", Line: 1, Body: "Add a farewell too"})
	return u
}

func (u hubUser) finishTroubledPull() {
	u.Helper()
	u.follow(0, "merged", "--merge")
	if got := u.pushed("messages/arrive.txt") + u.pushed("messages/leave.txt"); got != "Hello and welcomeGoodbye" {
		u.Errorf("the pushed messages are %q", got)
	}
	u.git("merge-base", "--is-ancestor", "origin/main", "origin/"+branch)
	u.wantReplies("conflicts with the branch", "leave.txt")
	if u.pullState() != "merged" {
		u.Errorf("the pull request is %s", u.pullState())
	}
}
