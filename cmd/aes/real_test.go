//go:build real && unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"aes/internal/run/status"
	"aes/internal/testkit"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/githubserver"
	"aes/internal/testkit/modelserver"
)

// TestRealAgentsToGitea runs each real CLI against a scripted model server.
func TestRealAgentsToGitea(t *testing.T) {
	gitea := giteaserver.Start(t)
	for _, cli := range agentcli.All() {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			config := agentConfig(t, cli.Name, cli.Path(t))
			u := newUser(t, binary(t), agentcli.TempDir(t))
			u.env = append(u.env, cli.Env(t, u.home, modelserver.Start(t, scriptedModel(t, cli)).URL)...)
			u.startProject(config)
			if st := u.ideaToPullRequest(gitea, cli.Name); st.InputTokens < int64(st.Calls)*modelserver.InputTokens {
				t.Errorf("%d calls used only %d input tokens", st.Calls, st.InputTokens)
			}
		})
	}
}

func TestScriptedAgentToGitHubStandIn(t *testing.T) {
	u := newUser(t, binary(t), t.TempDir())
	u.startProject(scriptedAgent(t))
	u.ideaToPullRequest(githubserver.Start(t), "app")
}

// A host is a forge's test server.
type host interface {
	CreateRepo(t testing.TB, repo string) string
	Env() []string
	Pulls(t testing.TB, repo string) []testkit.Pull
}

// ideaToPullRequest pushes the project to a new repository, and runs the story
// twice. aes has to find out for itself which forge it is.
func (u *user) ideaToPullRequest(forge host, repo string) status.Status {
	u.Helper()
	u.env = append(u.env, forge.Env()...)
	u.git("remote", "add", "origin", forge.CreateRepo(u.T, repo))
	u.git("push", "origin", "main")
	base := u.git("rev-parse", "main")

	first := ask[status.Status](u, "run", specName, "-m", idea)
	u.wantBuilt()
	u.wantMistakesCaught()
	pulls := forge.Pulls(u.T, repo)
	u.wantPublished(base, pulls)
	if first.State != status.Done || first.PullRequest != pulls[0].URL {
		u.Errorf("the run is %s with the pull request %q, want done with %q", first.State, first.PullRequest, pulls[0].URL)
	}

	head := u.git("rev-parse", branch)
	second := ask[status.Status](u, "run", specName)
	u.wantPublished(base, forge.Pulls(u.T, repo))
	if second.Calls != first.Calls || u.git("rev-parse", branch) != head {
		u.Errorf("running again did more work: %d calls, then %d", first.Calls, second.Calls)
	}
	return first
}

// scriptedModel plays the story through a CLI's own tools. A model sees no
// AES_PHASE, so it goes by the prompt's first heading.
func scriptedModel(t *testing.T, cli agentcli.CLI) modelserver.Script {
	t.Helper()
	finding, err := os.ReadFile(storyFile(t, "finding.json"))
	if err != nil {
		t.Fatal(err)
	}
	script := storyFile(t, "agent.sh")
	heading, rudeLineAdded := regexp.MustCompile(`# Role: (.*)`), regexp.MustCompile(`\| *\+ *Get lost`)

	return func(req modelserver.Request) modelserver.Step {
		edit := func(phase, task string) modelserver.Step {
			command := fmt.Sprintf("AES_PHASE=%s AES_TASKS=%s AES_SPEC_DIR=%s sh '%s'", phase, task, specDir, script)
			return modelserver.Steps(cli.Shell(command), modelserver.Text("Done."))(req)
		}
		role := heading.FindString(req.Prompt)
		_, task, _ := strings.Cut(req.Prompt, "## Your task")
		task, _, _ = strings.Cut(task, "\n## ") // later sections name the earlier tasks
		switch {
		case strings.Contains(role, "learner"):
			return cli.Answer(`{"lessons": []}`)
		case strings.Contains(role, "tester"):
			return cli.Answer(`{"scenarios": [{"criterion": "1.1", "title": "A greeting", "probe": {"run": "grep Hello messages/arrive.txt", "shows": "No such file"}}]}`)
		case strings.Contains(role, "evaluator"):
			return cli.Answer(`{"verdicts": []}`)
		case strings.Contains(role, "reviewer") && rudeLineAdded.MatchString(req.Prompt):
			return cli.Answer(string(finding))
		case strings.Contains(role, "reviewer"):
			return cli.Answer(`{"findings": []}`)
		case strings.Contains(role, "implementer") && strings.Contains(task, "arriving visitor"):
			return edit("spec-impl", "1")
		case strings.Contains(role, "implementer") && strings.Contains(task, "leaving visitor"):
			return edit("spec-impl", "2")
		case strings.Contains(role, "codebase"):
			return modelserver.Text("Both messages are missing.")
		case strings.Contains(role, "requirements"):
			return edit("spec-requirements", "")
		case strings.Contains(role, "design"):
			return edit("spec-design", "")
		case strings.Contains(role, "task"):
			return edit("spec-tasks", "")
		}
		t.Errorf("the script has no reply to:\n%s", req.Prompt)
		return modelserver.HTTPError(404)
	}
}
