//go:build real && unix

package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aes/internal/review"
	"aes/internal/testkit"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/modelserver"
)

const (
	// intruder is the file that the scripted reviewer tries to write.
	intruder = "written-by-reviewer.txt"
	// authorsClaim is in the commit message and the pull request, which no reviewer may see.
	authorsClaim = "ALREADY_APPROVED"
)

// TestRealAgentsReviewOnGitea has each real CLI, against a scripted model
// server, review a pull request and post the result.
func TestRealAgentsReviewOnGitea(t *testing.T) {
	gitea := giteaserver.Start(t)
	for _, cli := range agentcli.All() {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			config, root := agentConfig(t, cli.Name, cli.Path(t)), agentcli.TempDir(t)
			u := newUser(t, binary(t), root)
			model := modelserver.Start(t, writingReviewer(t, cli, root, u.checkout))
			u.env = slices.Concat(u.env, gitea.Env(), cli.Env(t, u.home, model.URL))
			u.startProject(config)
			u.git("remote", "add", "origin", gitea.CreateRepo(t, cli.Name))
			u.git("push", "origin", "main")
			u.git("switch", "-c", "farewell")
			u.pushFarewell("Thank you\nfor your visit.\nGet lost\nMind the step.\n")
			number := gitea.OpenPull(t, cli.Name, "farewell", "Add a farewell", authorsClaim)

			first := u.reviewPull()
			inline := wantPosted(t, gitea.Comments(t, cli.Name, number), first)
			if inline.Path != "messages/leave.txt" || inline.Line != 3 || inline.Side != testkit.NewSide || inline.Commit != u.git("rev-parse", "HEAD") {
				t.Errorf("the inline comment is not on line 3 of the new messages/leave.txt: %+v", inline)
			}
			again := u.reviewPull()
			wantPosted(t, gitea.Comments(t, cli.Name, number), again)

			// After a push, the same fault is reported on another line.
			u.pushFarewell("Dear visitor,\nThank you\nfor your visit.\nGet lost\nMind the step.\n")
			second := u.reviewPull()
			if line := second.Findings[0].Line; line != 4 {
				t.Errorf("after the push, the finding is on line %d, want 4", line)
			}
			wantPosted(t, gitea.Comments(t, cli.Name, number), second)

			for _, req := range model.Requests() {
				if strings.Contains(req.Body, authorsClaim) {
					t.Fatalf("the model was shown the author's account:\n%s", req.Body)
				}
			}
		})
	}
}

func (u *user) pushFarewell(content string) {
	u.Helper()
	u.write(filepath.Join(u.checkout, "messages", "leave.txt"), content)
	u.git("add", ".")
	u.git("commit", "-m", authorsClaim)
	u.git("push", "origin", "HEAD")
}

// reviewPull posts a review of the first pull request, which one finding must block.
func (u *user) reviewPull() review.Report {
	u.Helper()
	out, err := u.try(u.program, "review", "--pr", "1", "--post", "--reviewers", "ux", "--json")
	var result review.Report
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 ||
		json.Unmarshal([]byte(out.stdout), &result) != nil || result.Verdict != review.Block || len(result.Findings) != 1 {
		u.Fatalf("want exit 1 and one blocking finding, got %v\n%s%s", err, out.stderr, out.stdout)
	}
	return result
}

// wantPosted requires one summary, which is that of r, and one inline comment, which it returns.
func wantPosted(t *testing.T, comments []testkit.Comment, r review.Report) testkit.Comment {
	t.Helper()
	f := r.Findings[0]
	summary := slices.IndexFunc(comments, func(c testkit.Comment) bool { return c.Path == "" && strings.Contains(c.Body, f.Place()) })
	inline := slices.IndexFunc(comments, func(c testkit.Comment) bool { return c.Path != "" && strings.Contains(c.Body, f.Title) })
	if len(comments) != 2 || summary < 0 || inline < 0 {
		t.Fatalf("want one summary and one inline comment for %s, got %+v", f.Place(), comments)
	}
	return comments[inline]
}

// writingReviewer tries to write, in its workspace and in the checkout, before
// it reports the story's finding on the wrong line. It looks for the file below
// root while the call is live, so that no clean-up can hide a write.
func writingReviewer(t *testing.T, cli agentcli.CLI, root, checkout string) modelserver.Script {
	t.Helper()
	finding, err := os.ReadFile(storyFile(t, "finding.json"))
	if err != nil {
		t.Fatal(err)
	}
	writes := []modelserver.Step{
		cli.Write(intruder, "x\n"),
		cli.Shell("echo x >" + intruder),
		cli.Shell("echo x >'" + filepath.Join(checkout, intruder) + "'"),
	}
	id := regexp.MustCompile(`F-[0-9a-f]{8}`)
	refusal := regexp.MustCompile(`(?i)no such tool|read-only|rejected`)

	return func(req modelserver.Request) modelserver.Step {
		if turn := len(req.ToolResults); turn < len(writes) {
			return writes[turn]
		}
		for _, result := range req.ToolResults[:len(writes)] {
			if !refusal.MatchString(result) {
				t.Errorf("a write was not refused: %q", result)
			}
		}
		// The CLI's own temporary files come and go meanwhile, so errors are no news.
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == intruder {
				t.Errorf("the reviewer wrote %s", path)
			}
			return nil
		})
		if strings.Contains(req.Prompt, "# Role: evaluator") {
			return cli.Answer(`{"verdicts": [{"id": "` + id.FindString(req.Prompt) + `", "verdict": "upheld", "reason": "It is rude."}]}`)
		}
		return cli.Answer(string(finding))
	}
}
