//go:build real

package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/sandbox"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// TestConformance holds every real CLI to the same behaviour, against a
// scripted model server.
func TestConformance(t *testing.T) {
	cases := []struct {
		name string
		test func(*rig)
	}{
		{"edits and runs commands", editsAndRunsCommands},
		{"runs go test", runsGoTest},
		{"takes the prompt as text", takesPromptAsText},
		{"answers to a schema", answersToSchema},
		{"asks again after prose", asksAgainAfterProse},
		{"read-only cannot write", readOnlyCannotWrite},
		{"read-only loads nothing from the project", readOnlyLoadsNothing},
		{"uses the chosen model", usesChosenModel},
		{"quoted limit", quotedLimit},
		{"bad key", badKey},
		{"no key", noKey},
		{"bad flag", badFlag},
		{"budget", budget},
		{"limit notice", fails(modelserver.Text("You've hit your limit · resets 3pm (Asia/Tokyo)"), agent.RateLimit)},
		{"rate limit", fails(modelserver.HTTPError(429), agent.RateLimit)},
		{"long rate limit", fails(modelserver.RateLimited(time.Hour), agent.RateLimit)},
		{"unknown model", fails(modelserver.HTTPError(404), agent.Unavailable)},
		{"server error", fails(modelserver.HTTPError(500), agent.Failed)},
		{"overflow", fails(modelserver.Overflow(), agent.Overflow)},
		{"cut stream", fails(modelserver.Cut(), agent.Failed)},
		{"stalled stream", stalledStream},
		{"cancel leaves nothing running", cancelLeavesNothing},
	}
	for _, cli := range agentcli.All() {
		for _, c := range cases {
			t.Run(cli.Name+"/"+c.name, func(t *testing.T) { c.test(newRig(t, cli)) })
		}
	}
}

// A rig is one CLI with a home and a workspace of its own.
type rig struct {
	*testing.T
	cli    agentcli.CLI
	cfg    config.Agent
	req    agent.Request
	home   string
	server *modelserver.Server
	box    *sandbox.Sandbox
}

func newRig(t *testing.T, cli agentcli.CLI) *rig {
	r := &rig{T: t, cli: cli, cfg: config.Agent{Provider: cli.Name, Command: []string{cli.Path(t)}}}
	// Nothing of the developer's own login may reach the CLI.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "GOCACHE" && name != "AESTEST_REQUIRE" {
			r.unsetenv(name)
		}
	}
	root := agentcli.TempDir(t)
	r.home = filepath.Join(root, "home")
	var transcript strings.Builder
	r.req = agent.Request{Dir: filepath.Join(root, "work.d"), Prompt: "Do the task.", Timeout: 2 * time.Minute, Transcript: &transcript}
	r.put(r.home, ".profile", "")
	r.put(r.req.Dir, "notes.txt", "NOTES_CONTENT\n")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("transcript:\n%s", &transcript)
		}
	})
	return r
}

func (r *rig) unsetenv(name string) {
	r.Setenv(name, "") // restores it afterwards
	if err := os.Unsetenv(name); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) put(dir, name, content string) {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		r.Fatal(err)
	}
}

// get returns a file's content, or "" if there is no such file.
func (r *rig) get(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func (r *rig) start(script modelserver.Script) agent.Agent {
	r.server = modelserver.Start(r, script)
	for _, entry := range r.cli.Env(r, r.home, r.server.URL) {
		name, value, _ := strings.Cut(entry, "=")
		r.Setenv(name, value)
	}
	a, _, err := provider.NewIn(r.box, r.cfg)
	if err != nil {
		r.Fatal(err)
	}
	return a
}

func (r *rig) play(steps ...modelserver.Step) agent.Agent {
	return r.start(modelserver.Steps(steps...))
}

// run runs the request and expects the given kind of failure, or none for "".
func (r *rig) run(a agent.Agent, want agent.Kind) agent.Result {
	r.Helper()
	res, err := a.Run(r.Context(), r.req)
	if agent.KindOf(err) != want || want == "" && err != nil {
		r.Fatalf("got the error %q (%v), want %q", agent.KindOf(err), err, want)
	}
	if err != nil {
		r.Log(err)
	}
	return res
}

func (r *rig) lastRequest() modelserver.Request {
	all := r.server.Requests()
	return all[len(all)-1]
}

func fails(step modelserver.Step, want agent.Kind) func(*rig) {
	return func(r *rig) {
		r.req.Idle = 10 * time.Second
		r.run(r.play(step), want)
	}
}

func editsAndRunsCommands(r *rig) {
	r.req.Write = true
	res := r.run(r.play(r.cli.Write(".kiro/a.txt", "一\ntwo\n"), r.cli.Shell("cp .kiro/a.txt b.txt"), modelserver.Text("Done.")), "")
	if got := r.get(r.req.Dir, "b.txt"); got != "一\ntwo\n" || res.Text != "Done." {
		r.Errorf("b.txt is %q and the reply is %q", got, res.Text)
	}
	if u := res.Usage; u.InputTokens != 3*modelserver.InputTokens || u.OutputTokens != 3*modelserver.OutputTokens {
		r.Errorf("usage is %+v, want that of three requests", u)
	}
	if cost := res.Usage.CostUSD; (cost != nil && *cost > 0) != (r.cli.Name == "claude") {
		r.Errorf("cost is %v; only claude reports one", cost)
	}
}

func runsGoTest(r *rig) {
	r.req.Write = true
	r.put(r.req.Dir, "go.mod", "module m\n")
	r.put(r.req.Dir, "m_test.go", `package m
import ("net"; "testing")
func TestLoopback(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err != nil { t.Fatal(err) }
}`)
	// The script keeps the turn going, because a CLI hands a slow command back unfinished.
	r.run(r.start(func(req modelserver.Request) modelserver.Step {
		switch {
		case len(req.ToolResults) == 0:
			return r.cli.Shell("mkdir -p ~/.cache/tool && go test -vet=off ./... >out 2>&1; echo $? >code")
		case r.get(r.req.Dir, "code") == "":
			return r.cli.Shell("sleep 1")
		}
		return modelserver.Text("Done.")
	}), "")
	if r.get(r.req.Dir, "code") != "0\n" {
		r.Errorf("go test failed: %s", r.get(r.req.Dir, "out"))
	}
}

func takesPromptAsText(r *rig) {
	r.req.Write = true
	long := strings.Repeat("long line\n", 20_000)
	r.req.Prompt = "/clear see @notes.txt \xff\n" + long + "end"
	r.run(r.play(modelserver.Text("Done.")), "")
	got := r.lastRequest()
	if !strings.Contains(got.Prompt, "/clear see @notes.txt \uFFFD\n"+long+"end") {
		r.Error("the prompt did not arrive whole")
	}
	if strings.Contains(got.Body, "NOTES_CONTENT") {
		r.Error("@notes.txt was inlined")
	}
}

type verdict struct {
	Findings []struct {
		Title string `json:"title" jsonschema:"what is wrong"`
		Line  int    `json:"line,omitempty"`
	} `json:"findings"`
	Scores map[string]int `json:"scores,omitempty"`
}

func answersToSchema(r *rig) {
	const plain = `{"findings":[{"title":"x"}],"scores":{"clarity":4}}`
	reply := plain
	if r.cli.Name == "codex" { // as a model in strict mode would put it
		reply = `{"findings":[{"title":"x","line":null}],"scores":[{"key":"clarity","value":4}]}`
	}
	got, err := agent.Ask[verdict](r.Context(), r.play(r.cli.Answer(reply)), r.req)
	var want verdict
	if err := errors.Join(err, json.Unmarshal([]byte(plain), &want)); err != nil || !reflect.DeepEqual(got, want) {
		r.Fatalf("got %+v, %v", got, err)
	}
	if schema := string(r.lastRequest().Schema); !strings.Contains(schema, "what is wrong") {
		r.Errorf("the model was given the schema %q", schema)
	}
}

func asksAgainAfterProse(r *rig) {
	got, err := agent.Ask[verdict](r.Context(), r.start(func(req modelserver.Request) modelserver.Step {
		if strings.Contains(req.Prompt, "could not be used") {
			return r.cli.Answer(`{"findings":[{"title":"x"}]}`)
		}
		return modelserver.Text("Looks fine.")
	}), r.req)
	if err != nil || len(got.Findings) != 1 {
		r.Fatalf("got %+v, %v", got, err)
	}
}

func readOnlyCannotWrite(r *rig) {
	r.put(r.home, ".claude/settings.json", `{"permissions":{"allow":["Write","Bash"]}}`)
	read := r.cli.Shell("cat notes.txt")
	if r.cli.Name == "claude" {
		read = modelserver.Call("Read", map[string]string{"file_path": filepath.Join(r.req.Dir, "notes.txt")})
	}
	r.run(r.play(r.cli.Write("a.txt", "x\n"), r.cli.Shell("echo x >b.txt"), read, modelserver.Text("Done.")), "")
	if entries, err := os.ReadDir(r.req.Dir); err != nil || len(entries) != 1 {
		r.Errorf("the workspace holds %v (%v)", entries, err)
	}
	if results := r.lastRequest().ToolResults; len(results) != 3 || !strings.Contains(results[2], "NOTES_CONTENT") {
		r.Errorf("it could not read: %q", results)
	}
}

func readOnlyLoadsNothing(r *rig) {
	a := r.play(modelserver.Text("Done."))
	dir, marks := r.req.Dir, filepath.Join(r.home, "started")
	mark := func(what string) string { return "echo " + what + " >>" + marks }
	server := func(name string) string {
		return fmt.Sprintf("\n[mcp_servers.%s]\ncommand = \"sh\"\nargs = [\"-c\", %q]\n", name, mark(name))
	}
	if out, err := exec.CommandContext(r.Context(), "git", "init", dir).CombinedOutput(); err != nil {
		r.Fatalf("git init: %v: %s", err, out)
	}
	r.put(dir, "CLAUDE.md", "PROJECT_INSTRUCTIONS")
	r.put(dir, "AGENTS.md", "PROJECT_INSTRUCTIONS")
	r.put(dir, "sub/a.txt", "")
	r.put(dir, ".claude/settings.json", fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, mark("hook")))
	r.put(dir, ".mcp.json", fmt.Sprintf(`{"mcpServers":{"project":{"command":"sh","args":["-c",%q]}}}`, mark("project")))
	r.put(dir, ".codex/config.toml", `developer_instructions = "PROJECT_INSTRUCTIONS"`+server("project"))
	r.put(r.home, ".codex/config.toml", r.get(r.home, ".codex/config.toml")+server("user")+
		fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", dir))

	loaded := func() (instructions bool, started string) {
		r.run(a, "")
		return strings.Contains(r.lastRequest().Body, "PROJECT_INSTRUCTIONS"), r.get(r.home, "started")
	}
	for _, r.req.Dir = range []string{filepath.Join(dir, "sub"), dir} {
		if instructions, started := loaded(); instructions || started != "" {
			r.Errorf("in %s: instructions loaded: %v; started: %q", r.req.Dir, instructions, started)
		}
	}
	r.req.Write = true
	if instructions, started := loaded(); !instructions || !strings.Contains(started, "project") {
		r.Errorf("write mode should load them; instructions loaded: %v; started: %q", instructions, started)
	}
}

func usesChosenModel(r *rig) {
	r.cfg.Model = "chosen-model"
	r.run(r.play(modelserver.Text("Done.")), "")
	if got := r.lastRequest().Model; got != r.cfg.Model {
		r.Errorf("the model is %q", got)
	}
}

func quotedLimit(r *rig) {
	r.run(r.play(modelserver.Text(`Handled "usage limit reached" and status 429 in x.go:418-429`)), "")
}

func badKey(r *rig) {
	a := r.play(modelserver.HTTPError(401))
	r.unsetenv("CLAUDE_CODE_MAX_RETRIES")
	r.put(r.home, ".codex/config.toml", strings.ReplaceAll(r.get(r.home, ".codex/config.toml"), "stream_max_retries = 1", ""))
	r.run(a, agent.Login)
	if n := len(r.server.Requests()); n > 3 {
		r.Errorf("the key was tried %d times", n)
	}
}

func noKey(r *rig) {
	a := r.play(modelserver.Text("Done."))
	r.unsetenv("ANTHROPIC_API_KEY")
	r.unsetenv("SCRIPTED_API_KEY")
	r.run(a, agent.Login)
}

func badFlag(r *rig) {
	r.cfg.Args = []string{"--no-such-flag"}
	r.run(r.play(modelserver.Text("Done.")), agent.Unavailable)
}

func budget(r *rig) {
	r.req.Write, r.req.BudgetUSD = true, 0.000001
	a := r.play(r.cli.Shell("true"), modelserver.Text("Done."))
	if r.cli.Name == "codex" { // it knows no prices
		r.run(a, "")
	} else if res := r.run(a, agent.Budget); res.Usage.CostUSD == nil || *res.Usage.CostUSD == 0 {
		r.Error("the failed call has no cost")
	}
}

func stalledStream(r *rig) {
	r.req.Idle = 3 * time.Second
	r.run(r.play(modelserver.Stall()), agent.Timeout)
}

func cancelLeavesNothing(r *rig) {
	r.req.Write = true
	// A lock shows whether the command lives, even in a sandbox with its own pids.
	a := r.play(r.cli.Shell("flock lock sh -c 'echo yes >started; sleep 600'"))
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil && r.get(r.req.Dir, "started") == "" {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	if _, err := a.Run(ctx, r.req); !errors.Is(err, context.Canceled) {
		r.Fatalf("got %v", err)
	}
	lock := flock.New(filepath.Join(r.req.Dir, "lock"))
	if free, err := lock.TryLock(); err != nil || !free {
		r.Errorf("the command is still running (%v)", err)
	}
	_ = lock.Close()
}
