//go:build unix

package provider_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
)

func TestNew(t *testing.T) {
	for _, c := range []struct {
		installed, key  string
		cfg             config.Agent
		name, complaint string
	}{
		{installed: "codex claude", name: "claude"},
		{installed: "codex", name: "codex"},
		{installed: "claude codex", cfg: config.Agent{Provider: "Codex"}, name: "codex"},
		{installed: "claude mine", cfg: config.Agent{Command: []string{"mine"}}, name: "command"},
		{installed: "mine", cfg: config.Agent{Provider: "claude", Command: []string{"mine"}}, name: "claude"},
		{complaint: "no coding agent is installed"},
		{key: "OPENAI_API_KEY", cfg: config.Agent{Model: "m"}, name: "openai"},
		{key: "ANTHROPIC_API_KEY", complaint: "anthropic provider has no model"},
		{key: "ANTHROPIC_API_KEY", installed: "codex", name: "codex"},
		{installed: "codex", cfg: config.Agent{BaseURL: "http://localhost/v1"}, complaint: "base_url but no provider"},
		{cfg: config.Agent{Provider: "openai", Model: "m", BaseURL: "localhost:11434"}, complaint: "no usable address"},
		{installed: "codex", cfg: config.Agent{Provider: "claude"}, complaint: "npm install"},
		{cfg: config.Agent{Provider: "clod"}, complaint: "command, anthropic, openai"},
		{cfg: config.Agent{Provider: "command"}, complaint: "has no command"},
		{cfg: config.Agent{Provider: "command", Command: []string{"./absent"}}, complaint: "./absent"},
	} {
		bin := t.TempDir()
		t.Setenv("PATH", bin)
		for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"} {
			t.Setenv(name, map[string]string{c.key: "dummy"}[name])
		}
		for name := range strings.FieldsSeq(c.installed) {
			if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		_, name, err := provider.New(c.cfg)
		if name != c.name || (err != nil) != (c.complaint != "") || err != nil && !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%+v: got %q, %v", c, name, err)
		}
	}
}

// runScript runs a shell script in the place of a provider's program.
func runScript(t *testing.T, name, script string, req agent.Request) (agent.Result, error) {
	t.Helper()
	a, _, err := provider.New(config.Agent{Provider: name, Command: []string{"sh", "-c", script, "sh"}})
	if err != nil {
		t.Fatal(err)
	}
	req.Dir = t.TempDir()
	return a.Run(t.Context(), req)
}

func emit(events ...string) string { return "cat <<'END'\n" + strings.Join(events, "\n") + "\nEND\n" }

func codexFails(message string) string {
	return emit(`{"type":"turn.failed","error":{"message":"` + message + `"}}`)
}

const (
	claudeInit = `{"type":"system","subtype":"init"}`
	claudeDone = `{"subtype":"success","result":"Done.","type":"result"}`
	claude401  = `{"type":"system","subtype":"api_retry","error_status":401}`
	claudeSays = `{"type":"assistant"}`
	codexInit  = `{"type":"thread.started"}`
	codexSays  = `{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}`
	codexDone  = `{"type":"turn.completed"}`
	hang       = "sleep 600"
)

func TestOutcomes(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, c := range []struct {
		provider, name, script string
		want                   agent.Kind
	}{
		{"command", "warning beside an answer", "echo 'Rate limit reached' >&2; echo Done.", ""},
		{"command", "failure", "exit 3", agent.Failed},
		{"command", "try later", "exit 75", agent.RateLimit},
		{"command", "notice with exit 0", "echo 'Usage limit reached'", agent.RateLimit},
		{"command", "notice with exit 1", "echo 'Usage limit reached' >&2; exit 1", agent.RateLimit},
		{"command", "login", "echo 'Invalid API key · Please run /login'; exit 1", agent.Login},
		{"command", "silence", hang, agent.Timeout},
		{"claude", "never exits", emit(claudeDone) + hang, ""},
		{"claude", "noise", emit("warning", "{torn", `{"type":"new","message":7}`, claudeDone), ""},
		{"claude", "recovers", emit(`{"type":"system","subtype":"api_retry","error_status":429}`, claudeDone), ""},
		{"claude", "exit 0 without a result", emit(claudeInit), agent.Failed},
		{"claude", "exit 1 with a result", emit(claudeDone) + "exit 1", agent.Failed},
		{"claude", "interrupted", emit(`{"type":"result","subtype":"error_during_execution","is_error":true}`), agent.Failed},
		{"claude", "retrying a bad key", emit(claude401, claudeInit, claude401, claude401) + hang, agent.Login},
		{"claude", "login renewed twice", emit(claude401, claude401, claudeSays, claude401, claudeDone), ""},
		{"claude", "exit after a refusal", emit(claude401) + "exit 1", agent.Login},
		{"codex", "no credits", codexFails("Your workspace is out of credits. Add credits to continue."), agent.RateLimit},
		{"codex", "spend cap", codexFails("You hit your spend cap set in your workspace. Increase your spend cap to continue."), agent.RateLimit},
		{"codex", "free plan", codexFails("To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus."), agent.RateLimit},
		{"claude", "waiting out a limit", emit(`{"type":"system","subtype":"api_retry","error_status":429}`) + hang, agent.RateLimit},
		{"claude", "schema retries", emit(`{"type":"result","subtype":"error_max_structured_output_retries"}`), agent.Unusable},
		{"claude", "nested", "echo 'Error: Claude Code cannot be launched inside another Claude Code session.' >&2; exit 1", agent.Unavailable},
		{"codex", "never exits", emit(codexSays, codexDone) + hang, ""},
		{"codex", "recovers", emit(`{"type":"error","message":"last status: 429"}`, codexSays, codexDone), ""},
		{"codex", "exit 0 without a result", emit(codexInit, codexSays), agent.Failed},
		{"codex", "401 in an address", emit(`{"type":"turn.failed","error":{"message":"status 500, url: http://localhost:401"}}`), agent.Failed},
		{"codex", "bad settings", "echo 'Error loading config.toml' >&2; exit 1", agent.Unavailable},
	} {
		t.Run(c.provider+"/"+c.name, func(t *testing.T) {
			var req agent.Request
			if c.want == agent.Timeout || c.want == agent.RateLimit && strings.HasSuffix(c.script, hang) {
				req.Idle = time.Second
			}
			res, err := runScript(t, c.provider, c.script, req)
			if agent.KindOf(err) != c.want || c.want == "" && (err != nil || strings.TrimSpace(res.Text) != "Done.") {
				t.Errorf("got %q and the error %q (%v), want %q", res.Text, agent.KindOf(err), err, c.want)
			}
		})
	}
}

func TestCommandProtocol(t *testing.T) {
	t.Setenv("AES_REVIEWER", "inherited")
	res, err := runScript(t, "command", `echo "$AES_ROLE|$AES_PHASE|$AES_SPEC_DIR|$AES_TASKS|$AES_REVIEWER"; cat "$AES_SCHEMA" -
		echo '{"input_tokens": 7.0, "output_tokens": 2, "cost_usd": 0.5}' >"$AES_USAGE"; exit 1`,
		agent.Request{Role: "r", Phase: "p", SpecDir: "s", Tasks: []string{"1", "1.2"}, Schema: []byte("{}"), Prompt: "日本\xff"})
	usage, _ := json.Marshal(res.Usage)
	if agent.KindOf(err) != agent.Failed || res.Text != "r|p|s|1,1.2|\n{}日本\uFFFD" ||
		string(usage) != `{"input_tokens":7,"output_tokens":2,"cost_usd":0.5}` {
		t.Errorf("got %q, %s, %v", res.Text, usage, err)
	}
}

func TestClaudeCutShortKeepsTokens(t *testing.T) {
	const message = `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":1,"cache_read_input_tokens":2,"output_tokens":4}}}`
	res, err := runScript(t, "claude", emit(message, message), agent.Request{})
	if err == nil || res.Usage != (agent.Usage{InputTokens: 3, OutputTokens: 4, CacheReadTokens: 2}) {
		t.Errorf("got %+v, %v", res.Usage, err)
	}
}

func TestClaudeTellsEstimatesFromBills(t *testing.T) {
	const (
		keyless = `{"type":"system","subtype":"init","apiKeySource":"none"}`
		keyed   = `{"type":"system","subtype":"init","apiKeySource":"ANTHROPIC_API_KEY"}`
		overage = `{"type":"rate_limit_event","rate_limit_info":{"isUsingOverage":true}}`
		result  = `{"type":"result","subtype":"success","total_cost_usd":2,"usage":{"output_tokens":1},` +
			`"modelUsage":{"main":{"outputTokens":1},"helper":{"outputTokens":4}}}`
	)
	for _, c := range []struct {
		name, variable, events string
		chosenCap, budgetFlag  bool
		estimated              float64
	}{
		{name: "subscription", events: emit(keyless), estimated: 2},
		{name: "subscription with the user's cap", events: emit(keyless), chosenCap: true, budgetFlag: true, estimated: 2},
		{name: "beyond the subscription", events: emit(keyless, overage)},
		{name: "key", variable: "ANTHROPIC_API_KEY", events: emit(keyed), budgetFlag: true},
		{name: "gateway", variable: "ANTHROPIC_AUTH_TOKEN", events: emit(keyless), budgetFlag: true},
		{name: "cloud", variable: "CLAUDE_CODE_USE_BEDROCK", events: emit(keyless), budgetFlag: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CONFIG_DIR"} {
				t.Setenv(name, map[string]string{c.variable: "1"}[name])
			}
			var transcript strings.Builder
			res, err := runScript(t, "claude", `echo "$@"; `+c.events+emit(result),
				agent.Request{BudgetUSD: 5, BilledOnly: !c.chosenCap, Transcript: &transcript})
			if err != nil || res.Usage.EstimatedUSD != c.estimated || res.Usage.OutputTokens != 5 {
				t.Errorf("got %+v, %v", res.Usage, err)
			}
			if strings.Contains(transcript.String(), "--max-budget-usd 5") != c.budgetFlag {
				t.Errorf("the arguments were %s", &transcript)
			}
		})
	}
}

func TestClaudeResetTime(t *testing.T) {
	_, err := runScript(t, "claude", emit(
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1790000000}}`,
		`{"type":"result","subtype":"success","is_error":true,"api_error_status":429}`), agent.Request{})
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.RetryAt.Unix() != 1790000000 {
		t.Errorf("got %#v", err)
	}
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func TestHugeLine(t *testing.T) {
	const size = 70 << 20
	for name, end := range map[string]string{"command": "printf Done.", "claude": emit(claudeDone), "codex": emit(codexSays, codexDone)} {
		var logged counter
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		res, err := runScript(t, name, "head -c 73400320 /dev/zero; echo\n"+end, agent.Request{Transcript: &logged})
		runtime.ReadMemStats(&after)
		if err != nil || !strings.HasSuffix(res.Text, "Done.") || len(res.Text) > agent.MaxText+100 {
			t.Errorf("%s: got %d bytes, %v", name, len(res.Text), err)
		}
		if logged < agent.MaxTranscript || logged > agent.MaxTranscript+100 {
			t.Errorf("%s: the transcript has %d bytes", name, logged)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/2 {
			t.Errorf("%s: allocated %d MiB", name, allocated>>20)
		}
	}
}
