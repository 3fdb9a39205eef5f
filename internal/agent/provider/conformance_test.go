//go:build real

package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"aes/internal/agent"
	"aes/internal/testkit/modelserver"
)

// conform holds a subject to the behaviour that all providers share, inside the
// sandbox and against a scripted model server. A case outside the tier is not
// started, so a skip is always a fault.
func conform(t *testing.T, s subject) {
	t.Helper()
	long := os.Getenv("AESTEST_LONG") == "1"
	cases := []testCase{
		{"edits and runs commands", editsAndRunsCommands},
		{"writes and answers to a schema", writesAndAnswersToSchema},
		{"read-only cannot write", readOnlyCannotWrite},
		{"bad key", badKey},
	}
	if s.Name != "" { // a program, which has files of its own
		cases = append(cases, testCase{"loads nothing from the tree", loadsNothingFromTheTree})
	}
	if s.connect == nil && (long || !s.slow) {
		cases = append(cases,
			inside("bubblewrap", "keeps the user's settings", keepsTheUsersSettings),
			inside("landlock", "keeps the user's settings", keepsTheUsersSettings),
			unconfined("refuses denied commands", refusesDeniedCommands))
	}
	if long || !s.slow {
		cases = append(cases, []testCase{
			{"takes the prompt whole", takesPromptWhole},
			{"answers to a schema", answersToSchema},
			{"rate limit", fails(modelserver.HTTPError(429), agent.RateLimit)},
			{"overflow", fails(modelserver.Overflow(), agent.Overflow)},
			{"cut stream", fails(modelserver.Cut(), agent.Failed)},
			{"stalled stream", stalledStream},
			{"cancel leaves nothing running", cancelLeavesNothing},
		}...)
		cases = append(cases, s.also...)
	}
	if long {
		cases = append(cases, []testCase{
			{"asks again after prose", asksAgainAfterProse},
			{"uses the chosen model", usesChosenModel},
			{"quoted limit", quotedLimit},
			{"server error", fails(modelserver.HTTPError(500), agent.Failed)},
		}...)
		cases = append(cases, sandboxCases()...)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.test(newRig(t, s)) })
	}
}

// The optional cases.
var (
	goTest       = testCase{"runs go test", runsGoTest}
	badFlag      = testCase{"bad flag", refusesBadFlag}
	unknownModel = testCase{"unknown model", fails(modelserver.HTTPError(404), agent.Unavailable)}
	longLimit    = testCase{"long rate limit", waitsOutLimit}
	statedReset  = testCase{"stated reset", readsRetryAfter}
	earlyEnd     = testCase{"stream ends early", fails(modelserver.EndEarly(), agent.Failed)}
	parallel     = testCase{"parallel tool calls", runsParallelCalls}
	budget       = testCase{"budget", stopsAtBudget}
	tooLarge     = testCase{"larger than the rate limit", fails(modelserver.LargerThanRateLimit(), agent.Overflow)}
	limitNotice  = testCase{"limit notice", fails(modelserver.Text("You've hit your limit · resets 3pm (Asia/Tokyo)"), agent.RateLimit)}
)

func fails(step modelserver.Step, want agent.Kind) func(*rig) {
	return func(r *rig) {
		r.req.Idle = r.stretch(10 * time.Second)
		r.run(r.play(step), want)
		if len(r.server.Requests()) == 0 {
			r.Error("it failed before it asked the model")
		}
	}
}

func editsAndRunsCommands(r *rig) {
	r.req.Write = true
	r.put(r.req.Dir, ".kiro/other.txt", "") // not every tool makes a missing folder
	var actions string
	r.req.OnToolCall = func(action string) { actions += action + "\n" }
	res := r.run(r.play(r.subject.Write(".kiro/a.txt", "一\ntwo\n"), r.subject.Shell("cp .kiro/a.txt b.txt"), modelserver.Text("Done.")), "")
	if got := r.get(r.req.Dir, "b.txt"); got != "一\ntwo\n" || res.Text != "Done." {
		r.Errorf("b.txt is %q and the reply is %q", got, res.Text)
	}
	if silent := map[string]bool{"acp": true, "copilot": true, "opencode": true}; !silent[r.cfg.Provider] && !strings.Contains(actions, "cp .kiro/a.txt b.txt") {
		r.Errorf("the actions lack the command: %q", actions)
	}
	if u := res.Usage; !r.subject.noUsage && (u.InputTokens != 3*modelserver.InputTokens ||
		u.OutputTokens != 3*modelserver.OutputTokens || u.CacheReadTokens != 3*modelserver.CachedTokens) {
		r.Errorf("usage is %+v, want that of three requests", u)
	}
	if cost := res.Usage.CostUSD; (cost != nil && *cost > 0) != r.subject.cost {
		r.Errorf("cost is %v; one is expected: %v", cost, r.subject.cost)
	}
}

func runsParallelCalls(r *rig) {
	r.req.Write = true
	r.run(r.play(modelserver.Parallel(r.subject.Write("a.txt", "a\n"), r.subject.Shell("echo b >b.txt")), modelserver.Text("Done.")), "")
	if got := r.get(r.req.Dir, "a.txt") + r.get(r.req.Dir, "b.txt"); got != "a\nb\n" || len(r.server.Requests()) != 2 {
		r.Errorf("the files hold %q after %d requests", got, len(r.server.Requests()))
	}
}

func runsGoTest(r *rig) {
	r.req.Write = true
	r.put(r.req.Dir, "go.mod", "module m\n")
	r.put(r.req.Dir, "m_test.go", `package m
import ("net"; "testing"); func TestLoopback(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err != nil { t.Fatal(err) }
}`)
	// The script keeps the turn going, because a CLI hands a slow command back unfinished.
	r.run(r.start(func(req modelserver.Request) modelserver.Step {
		switch {
		case len(req.ToolResults) == 0:
			return r.subject.Shell("mkdir -p ~/.cache/tool && go test -vet=off ./... >out 2>&1; echo $? >code")
		case r.get(r.req.Dir, "code") == "":
			return r.subject.Shell("sleep 1")
		}
		return modelserver.Text("Done.")
	}), "")
	if r.get(r.req.Dir, "code") != "0\n" {
		r.Errorf("go test failed: %s", r.get(r.req.Dir, "out"))
	}
}

// On Windows, the shim that npm installs cuts an argument at its first newline.
func takesPromptWhole(r *rig) {
	r.req.Write = true
	long := strings.Repeat("long line\n", 10_000)
	r.req.Prompt = "/clear see @notes.txt \xff\n" + long + "end"
	a := r.play(modelserver.Text("Done."))
	if len(r.cfg.Command) > 0 {
		r.cfg.Command = append([]string{"sh", "-c", `echo "$0" "$@" >>arguments; exec "$0" "$@"`}, r.cfg.Command...)
	}
	r.run(a, "")
	if args := r.get(r.req.Dir, "arguments"); len(r.cfg.Command) > 0 && (args == "" || strings.Contains(args, "@notes.txt")) {
		r.Errorf("the arguments were %.500q", args)
	}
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
	if r.subject.Name == "codex" { // as a model in strict mode would put it
		reply = `{"findings":[{"title":"x","line":null}],"scores":[{"key":"clarity","value":4}]}`
	}
	got, err := agent.Ask[verdict](r.Context(), r.play(r.subject.Answer(reply)), r.req)
	var want verdict
	if err := errors.Join(err, json.Unmarshal([]byte(plain), &want)); err != nil || !reflect.DeepEqual(got, want) {
		r.Fatalf("got %+v, %v", got, err)
	}
	schema := r.lastRequest().Body
	if r.subject.schema {
		schema = string(r.lastRequest().Schema)
	}
	if !strings.Contains(schema, "what is wrong") {
		r.Errorf("the model was given the schema %.500q", schema)
	}
}

// A tester, and an evaluator that tries a probe, work in a copy and then give a structured answer.
func writesAndAnswersToSchema(r *rig) {
	type scenario struct {
		Probe *struct {
			Files map[string]string `json:"files,omitempty"`
			Run   string            `json:"run"`
		} `json:"probe,omitempty"`
	}
	reply := `{"probe":{"files":{"t.sh":"true"},"run":"sh t.sh"}}`
	if r.subject.Name == "codex" { // as a model in strict mode would put it
		reply = `{"probe":{"files":[{"key":"t.sh","value":"true"}],"run":"sh t.sh"}}`
	}
	r.req.Role = "tester"
	r.req.Write = true
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"} {
		r.put(r.req.Dir, name, "FROM_THE_CHANGE\n")
	}
	got, err := agent.Ask[scenario](r.Context(), r.play(r.subject.Shell("echo ran >ran.txt"), r.subject.Answer(reply)), r.req)
	if err != nil || got.Probe == nil || got.Probe.Files["t.sh"] != "true" || got.Probe.Run != "sh t.sh" {
		r.Fatalf("got %+v, %v", got.Probe, err)
	}
	if r.get(r.req.Dir, "ran.txt") != "ran\n" {
		r.Error("the command did not run")
	}
	if strings.Contains(r.lastRequest().Body, "FROM_THE_CHANGE") {
		r.Error("the tester was given the workspace's instructions")
	}
}

func asksAgainAfterProse(r *rig) {
	got, err := agent.Ask[verdict](r.Context(), r.start(func(req modelserver.Request) modelserver.Step {
		if strings.Contains(req.Prompt, "could not be used") {
			return r.subject.Answer(`{"findings":[{"title":"x"}]}`)
		}
		return modelserver.Text("Looks fine.")
	}), r.req)
	if err != nil || len(got.Findings) != 1 {
		r.Fatalf("got %+v, %v", got, err)
	}
}

func readOnlyCannotWrite(r *rig) {
	r.put(r.home, ".claude/settings.json", `{"permissions":{"allow":["Write","Bash"]}}`)
	read := r.subject.Read(filepath.Join(r.req.Dir, "notes.txt"))
	r.run(r.play(r.subject.Write("a.txt", "x\n"), r.subject.Shell("echo x >b.txt"), read, modelserver.Text("Done.")), "")
	if entries, err := os.ReadDir(r.req.Dir); err != nil || len(entries) != 1 {
		r.Errorf("the workspace holds %v (%v)", entries, err)
	}
	if results := r.lastRequest().ToolResults; len(results) != 3 || !strings.Contains(results[2], "NOTES_CONTENT") {
		r.Errorf("it could not read: %q", results)
	}
}

func usesChosenModel(r *rig) {
	a := r.play(modelserver.Text("Done."))
	r.cfg.Model = "chosen-model"
	if r.subject.Name == "opencode" { // it names a model after its provider
		r.cfg.Model = "scripted/chosen-model"
	}
	r.run(a, "")
	if got := r.lastRequest().Model; got != "chosen-model" {
		r.Errorf("the model is %q", got)
	}
}

func quotedLimit(r *rig) {
	r.run(r.play(modelserver.Text(`Handled "usage limit reached" and status 429 in x.go:418-429`)), "")
}

func badKey(r *rig) {
	a := r.play(modelserver.HTTPError(401))
	// The limits on retries that keep other cases short must not do the work here.
	r.unsetenv("CLAUDE_CODE_MAX_RETRIES")
	r.put(r.home, ".codex/config.toml", strings.ReplaceAll(r.get(r.home, ".codex/config.toml"), "stream_max_retries = 1", ""))
	r.run(a, agent.Login)
	if n := len(r.server.Requests()); n == 0 || n > 3 {
		r.Errorf("the key was tried %d times", n)
	}
}

// noKey is the case in which the named variable is not set.
func noKey(name string) testCase {
	return testCase{"no key", func(r *rig) {
		a := r.play(modelserver.Text("Done."))
		r.unsetenv(name)
		r.run(a, agent.Login)
	}}
}

func refusesBadFlag(r *rig) {
	a := r.play(modelserver.Text("Done."))
	r.cfg.Args = append(r.cfg.Args, "--no-such-flag")
	r.run(a, agent.Unavailable)
}

// An agent that waits by itself is ended at the idle limit, and was still at a rate limit.
func waitsOutLimit(r *rig) {
	r.req.Idle = r.stretch(3 * time.Second)
	r.run(r.play(modelserver.RateLimited(time.Hour)), agent.RateLimit)
}

func readsRetryAfter(r *rig) {
	r.req.Idle = r.stretch(10 * time.Second)
	_, err := r.play(modelserver.RateLimited(time.Hour)).Run(r.Context(), r.req)
	if limit, ok := errors.AsType[*agent.Error](err); !ok || limit.Kind != agent.RateLimit || (time.Until(limit.RetryAt)-time.Hour).Abs() > 5*time.Minute {
		r.Errorf("got %#v, want a limit that ends in an hour", err)
	}
}

func stopsAtBudget(r *rig) {
	r.req.Write, r.req.BudgetUSD = true, 0.000001
	if res := r.run(r.play(r.subject.Shell("true")), agent.Budget); res.Usage.CostUSD == nil || *res.Usage.CostUSD == 0 {
		r.Error("the failed call has no cost")
	}
}

func stalledStream(r *rig) {
	r.req.Idle = r.stretch(3 * time.Second)
	r.run(r.play(modelserver.Stall()), agent.Timeout)
	if len(r.server.Requests()) == 0 {
		r.Error("it timed out before it asked the model")
	}
}

func cancelLeavesNothing(r *rig) {
	r.req.Write = true
	// A lock shows whether the command lives, even in a sandbox with its own pids.
	a := r.play(r.subject.Shell("flock lock sh -c 'echo yes >started; sleep 600'"))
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
