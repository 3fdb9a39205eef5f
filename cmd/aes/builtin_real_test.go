//go:build real && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aes/internal/cli/demo"
	"aes/internal/run/status"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/githubserver"
	"aes/internal/testkit/modelserver"
)

// TestBuiltinAgentBuildsTheDemo takes the demo's idea to a pull request over each wire format.
func TestBuiltinAgentBuildsTheDemo(t *testing.T) {
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"anthropic", "openai"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, forge := modelserver.Start(t, demoModel(t)), githubserver.Start(t)
			u := demoUser(t, fmt.Sprintf("agents:\n  default: {provider: %s, model: scripted, base_url: %q, prices: {input: 3, output: 15}}\n"+
				"checks:\n  - {name: test, run: go test ./...}\n", name, server.URL+"/v1"))
			u.env = slices.Concat(u.env, forge.Env(), []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOPROXY=off", "GOTOOLCHAIN=local"})
			u.git("remote", "add", "origin", forge.CreateRepo(t, "app"))
			u.git("push", "origin", "main")

			st := ask[status.Status](u, "run", demo.Spec, "-m", demo.Idea)
			pulls := forge.Pulls(t, "app")
			if st.State != status.Done || len(pulls) != 1 || st.PullRequest != pulls[0].URL {
				t.Fatalf("the run ended as %+v, with the pull requests %v", st, pulls)
			}
			wantSections(t, pulls[0].Body)
			if code := u.git("show", "origin/"+pulls[0].Head+":web/cancel.go"); !strings.Contains(code, ".Owner") {
				t.Errorf("the branch lacks the fix for the reviewer's finding:\n%s", code)
			}
			if want := int64(len(server.Requests())) * modelserver.InputTokens; st.InputTokens != want {
				t.Errorf("the run counted %d input tokens, want %d", st.InputTokens, want)
			}
		})
	}
}

// demoUser has the demo's app committed.
func demoUser(t *testing.T, config string) *user {
	t.Helper()
	u := newUser(t, binary(t), agentcli.TempDir(t))
	if err := demo.CreateApp(u.checkout); err != nil {
		t.Fatal(err)
	}
	u.write(filepath.Join(u.checkout, ".aes", "config.yaml"), config)
	u.git("init")
	u.git("add", ".")
	u.git("commit", "-m", "Start")
	return u
}

// demoModel lets the demo's script work in a copy of the app, and turns what it
// changed there into calls of the agent's own file tool.
func demoModel(t *testing.T) modelserver.Script {
	t.Helper()
	twin, heading := demoUser(t, ""), regexp.MustCompile(`# Role: (\w+)(?:, writing (?:the )?(\w+))?.*`)
	output := func(argv ...string) string {
		out, err := twin.try(argv[0], argv[1:]...)
		if err != nil {
			t.Errorf("%q: %v: %s", argv, err, out.stderr)
		}
		return out.stdout
	}
	var task, reply string
	return func(req modelserver.Request) modelserver.Step {
		if len(req.ToolResults) > 0 {
			return modelserver.Text(reply)
		}
		match := heading.FindStringSubmatch(req.Prompt)
		role, phase := match[1], "validate-impl"
		switch _, given, _ := strings.Cut(req.Prompt, "## Your task"); {
		case strings.Contains(match[0], "codebase"):
			phase = "validate-gap"
		case role == "planner":
			phase = "spec-" + strings.Replace(match[2], "task", "tasks", 1)
		case role == "implementer" && strings.Contains(given, "Let the owner cancel"):
			task = "2"
		case role == "implementer":
			task = "1"
		}
		reply = output("env", "AES_ROLE="+role, "AES_PHASE="+phase, "AES_TASKS="+task, "AES_SPEC_DIR=.kiro/specs/"+demo.Spec, twin.program, "demo-agent")

		calls := []modelserver.Step{modelserver.Call("read", map[string]string{"path": "go.mod"})}
		for path := range strings.FieldsSeq(output("git", "ls-files", "--modified", "--others")) {
			content, err := os.ReadFile(filepath.Join(twin.checkout, path))
			if err != nil {
				t.Error(err)
			}
			calls = append(calls, modelserver.Call("write", map[string]string{"path": path, "content": string(content)}))
		}
		output("git", "add", ".")
		return modelserver.Parallel(calls...)
	}
}
