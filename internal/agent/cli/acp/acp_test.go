package acp_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/cli/acp"
	"aes/internal/agent/cli/launch"
	"aes/internal/agent/permit"
)

const (
	hello    = "want initialize\nresult {\"protocolVersion\":1}\n"
	session  = "want session/new\nresult {\"sessionId\":\"s\"}\n"
	prompted = hello + session + "want session/prompt\n"
	end      = "\nresult {\"stopReason\":\"end_turn\"}\n"
	done     = "\nsay Done." + end
	login    = hello + "want authenticate cursor_login\n"
	copilot  = `want initialize
		result {"protocolVersion":1,"agentInfo":{"name":"Copilot"}}
		` + session + "want session/prompt\n"
	options = `[{"optionId":"ever","kind":"allow_always","name":""},{"optionId":"yes","kind":"allow_once","name":""},` +
		`{"optionId":"never","kind":"reject_always","name":""},{"optionId":"no","kind":"reject_once","name":""}]`
)

func asks(tool, want string) string {
	return `ask session/request_permission {"toolCall":` + tool + `,"options":` + options + "}\nwant " + want + "\n"
}

type call struct {
	name, script string
	build        func(launch.Program) agent.Agent
	model        string
	req          agent.Request
	want         agent.Kind
	text         string // the reply, or a part of the error
}

func (c call) run(ctx context.Context, t *testing.T) (agent.Result, error) {
	t.Helper()
	t.Setenv(scriptVar, c.script)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if c.build == nil {
		c.build = acp.New
	}
	c.req.Dir, c.req.Timeout = t.TempDir(), time.Minute
	c.req.Permits = permit.Rules{Deny: []string{"deploy"}, ReadOnly: []string{"kept.txt"}, Closed: []string{"closed.txt"}}
	return c.build(launch.Program{Argv: []string{self}, Model: c.model}).Run(ctx, c.req)
}

func check(t *testing.T, calls []call) {
	t.Helper()
	for _, c := range calls {
		t.Run(c.name, func(t *testing.T) {
			res, err := c.run(t.Context(), t)
			if agent.KindOf(err) != c.want || err == nil && res.Text != c.text ||
				err != nil && (!strings.Contains(err.Error(), c.text) || strings.Contains(err.Error(), "OFF SCRIPT")) {
				t.Errorf("got %.200q and the error %q (%v), want %.200q and %q", res.Text, agent.KindOf(err), err, c.text, c.want)
			}
		})
	}
}

var write = agent.Request{Write: true}

func TestReply(t *testing.T) {
	const tool = "\nupdate {\"sessionUpdate\":\"tool_call\",\"toolCallId\":\"1\"}\n"
	check(t, []call{
		{name: "after narration", script: prompted + "say Looking." + tool + "say Do\nsay ne." + end, text: "Done."},
		{name: "only narration", script: prompted + "say Looking." + tool + end},
		{name: "many pieces", script: prompted + "flood x" + end, text: strings.Repeat("x", 5000)},
		{name: "after a banner", script: "print Welcome!\n" + prompted + done, text: "Done."},
		{name: "not a subagent's", text: "Done.", script: prompted + `say Done.
			print {"method":"session/update","params":{"sessionId":"sub","update":{"sessionUpdate":"agent_message_chunk","content":{"text":"x"}}}}` + end},
		{name: "about an error", script: prompted + "say Error: HTTP 401 is handled now" + end, text: "Error: HTTP 401 is handled now"},
		{name: "unknown request", script: prompted + "ask _x/y {}\nwant -32601\nask fs/write_text_file {}\nwant -32601" + done, text: "Done."},
	})
}

func TestFailures(t *testing.T) {
	check(t, []call{
		{name: "not ACP", script: "print usage: tool\nexit", want: agent.Unavailable, text: "usage: tool"},
		{name: "other version", script: "want initialize\nresult {\"protocolVersion\":9}", want: agent.Unavailable, text: "version 9"},
		{name: "dies", script: prompted + "say Half\nexit", want: agent.Failed, text: "exit status 3"},
		{name: "exits 0 mid-turn", script: prompted + "say Half", want: agent.Failed, text: "without a result"},
		{name: "silent", script: "hang", req: agent.Request{Idle: 100 * time.Millisecond}, want: agent.Timeout},
		{name: "token limit", script: prompted + `result {"stopReason":"max_tokens"}`, want: agent.Overflow},
		{name: "refusal", script: prompted + `result {"stopReason":"refusal"}`, want: agent.Failed, text: "refusal"},
		{name: "status in data", script: prompted + `error {"code":-32603,"message":"x","data":{"statusCode":429}}`, want: agent.RateLimit},
		{name: "name in data", script: prompted + `error {"code":-32603,"message":"x","data":{"errorName":"ContextOverflowError"}}`, want: agent.Overflow},
		{name: "notice", script: prompted + "say You've hit your limit" + end, want: agent.RateLimit},
		{name: "Copilot's 401", script: copilot + "say Info: Retrying...\nsay Error: Refused (HTTP 401)." + end, want: agent.Login},
		{name: "Copilot's 500", script: copilot + "say Error: Last error: 500" + end, want: agent.Failed},
		{name: "budget", req: agent.Request{BudgetUSD: 1}, want: agent.Budget, script: prompted +
			`update {"sessionUpdate":"usage_update","cost":{"amount":2,"currency":"USD"}}
			want session/cancel
			result {"stopReason":"cancelled"}`},
	})
}

func TestLogin(t *testing.T) {
	needs := func(methods string) string {
		return "want initialize\nresult {\"protocolVersion\":1,\"authMethods\":" + methods + "}\n" +
			"want session/new\nerror {\"code\":-32000,\"message\":\"Who are you?\"}\n"
	}
	check(t, []call{
		{name: "one method", script: needs(`[{"id":"key"}]`) + "want authenticate key\nresult {}\n" + session + "want prompt" + done, text: "Done."},
		{name: "several", script: needs(`[{"id":"a"},{"id":"b"}]`), want: agent.Login, text: "Who are you?"},
		{name: "needs a terminal", script: needs(`[{"id":"a","type":"terminal"}]`), want: agent.Login},
	})
}

func TestPermissions(t *testing.T) {
	var calls []call
	for _, c := range []struct {
		tool  string
		write bool
		want  string
	}{
		{`{"kind":"read","locations":[{"path":"a.txt"}]}`, false, "yes"},
		{`{"kind":"search"}`, false, "yes"},
		{`{"kind":"read","locations":[{"path":"closed.txt"}]}`, false, "no"},
		{`{"kind":"edit","locations":[{"path":"a.txt"}]}`, false, "no"},
		{`{"kind":"execute","title":"ls"}`, false, "no"},
		{`{"kind":"switch_mode"}`, false, "no"},
		{`{}`, false, "no"},
		{`{"kind":"edit","locations":[{"path":"a.txt"}]}`, true, "yes"},
		{`{"kind":"edit","content":[{"type":"diff","path":"kept.txt"}]}`, true, "no"},
		{`{"kind":"move","locations":[{"path":"a.txt"},{"path":"../b.txt"}]}`, true, "no"},
		{`{"kind":"edit"}`, true, "no"},
		{`{"kind":"execute","title":"deploy","rawInput":{"command":"ls"}}`, true, "yes"},
		{`{"kind":"execute","title":"ls","rawInput":{"command":["sh","-c","ls; deploy"]}}`, true, "no"},
		{"{\"kind\":\"execute\",\"title\":\"`ls`\"}", true, "yes"},
		{`{"kind":"execute","title":"Running: deploy"}`, true, "no"},
	} {
		calls = append(calls, call{name: c.tool, req: agent.Request{Write: c.write}, script: prompted + asks(c.tool, `"`+c.want+`"`) + done, text: "Done."})
	}
	stops := asks(`{"kind":"edit"}`, `"no"`) + end
	check(t, append(calls,
		call{name: "never for ever", req: write, text: "Done.", script: prompted +
			`ask session/request_permission {"toolCall":{"kind":"read"},"options":[{"optionId":"ever","kind":"allow_always","name":""}]}
			want cancelled` + done},
		call{name: "goes on after a refusal", script: prompted + stops + "want session/prompt refused" + done, text: "Done."},
		call{name: "and after Copilot's note of it", text: "Done.", script: copilot + asks(`{}`, `"no"`) +
			"say Info: Operation cancelled by user" + end + "want session/prompt refused" + done},
		call{name: "but not for ever", script: prompted + stops + strings.Repeat("want session/prompt\n"+stops, 3), want: agent.Failed, text: "kept stopping"},
	))
}

func TestModes(t *testing.T) {
	offers := func(modes string) string {
		return hello + "want session/new\nresult {\"sessionId\":\"s\",\"modes\":" + modes + "}\n"
	}
	const set = "\nresult {}\nwant session/prompt" + done
	check(t, []call{
		{name: "plan with no sandbox", script: offers(`{"availableModes":[{"id":"x#plan"}]}`) + "want set_mode x#plan" + set, text: "Done."},
		{name: "leaves yolo", req: write, script: offers(`{"currentModeId":"yolo","availableModes":[{"id":"default"}]}`) + "want set_mode default" + set, text: "Done."},
	})
}

// The scripts for Cursor and Kiro follow their documentation and other clients' reports.
func TestCursor(t *testing.T) {
	const opened = login + `result {}
		want session/new
		result {"sessionId":"s","modes":{"currentModeId":"agent","availableModes":[{"id":"agent"},{"id":"plan"},{"id":"ask"}]},` +
		`"configOptions":[{"id":"m","category":"model","options":[{"value":"default[]","name":"Auto"}]}]}
		`
	check(t, []call{
		{name: "write", build: acp.Cursor, req: write, model: "auto", text: "Done.", script: "args acp\n" + opened + `want set_config_option default[]
			result {}
			want session/prompt
			ask cursor/ask_question {}
			want "result":{"outcome":{"outcome":"skipped"
			ask cursor/create_plan {}
			want "result":{"outcome":{"outcome":"accepted"` + done},
		{name: "read-only", build: acp.Cursor, text: "Done.", script: opened + `want set_mode "ask"
			result {}
			want session/prompt
			ask cursor/create_plan {}
			want rejected` + done},
		{name: "nothing holds it", build: acp.Cursor, script: login + "result {}\n" + session, want: agent.Unavailable, text: "no read-only mode"},
		{name: "signed out", build: acp.Cursor, script: login + `error {"code":-32602,"message":"x"}`, want: agent.Login, text: "cursor-agent login"},
		{name: "out of usage", build: acp.Cursor, req: write, script: opened + "want prompt\nsay Upgrade your plan to continue" + end, want: agent.RateLimit},
	})
}

func TestKiro(t *testing.T) {
	check(t, []call{
		{name: "older model method", build: acp.Kiro, model: "m1", text: "Done.", script: "args acp\n" + hello + session + `want session/set_model "modelId":"m1"
			result {}
			want session/prompt
			print {"jsonrpc":"2.0","method":"_kiro.dev/metadata","params":{}}` + done},
		{name: "unknown model", build: acp.Kiro, model: "m9", want: agent.Unavailable, text: "model m9", script: hello + session + `want set_model
			error {"code":-32602,"message":"x"}`},
		{name: "request gives only an id", build: acp.Kiro, req: write, text: "Done.", script: prompted +
			`update {"sessionUpdate":"tool_call","toolCallId":"1","kind":"execute","rawInput":{"command":"deploy"}}
			` + asks(`{"toolCallId":"1"}`, `"no"`) + done},
		{name: "wants a token", build: acp.Kiro, want: agent.Login, text: "--auth-method=cli", script: prompted + `ask _kiro/auth/getAccessToken {}
			want -32601
			error {"code":-32603,"message":"x"}`},
	})
}

func TestUsage(t *testing.T) {
	for _, usage := range []string{
		`{"inputTokens":140,"outputTokens":20,"cachedReadTokens":40,"totalTokens":160}`,
		`{"inputTokens":100,"outputTokens":20,"cachedReadTokens":40,"totalTokens":160}`,
		`{"inputTokens":100,"outputTokens":15,"thoughtTokens":5,"cachedReadTokens":40,"totalTokens":160}`,
		`{"inputTokens":140,"outputTokens":20,"thoughtTokens":5,"cachedReadTokens":40,"totalTokens":160}`,
	} {
		res, err := call{script: prompted + `result {"stopReason":"end_turn","usage":` + usage + "}"}.run(t.Context(), t)
		if want := (agent.Usage{InputTokens: 140, OutputTokens: 20, CacheReadTokens: 40}); err != nil || res.Usage != want {
			t.Errorf("%s: got %+v, %v", usage, res.Usage, err)
		}
	}
}

// cancelOn is a transcript that cancels a call at a word.
type cancelOn struct {
	strings.Builder
	word   string
	cancel func()
}

func (c *cancelOn) Write(p []byte) (int, error) {
	n, err := c.Builder.Write(p)
	if strings.Contains(c.String(), c.word) {
		c.cancel()
	}
	return n, err
}

func TestCancelTellsTheAgentAndThenEndsIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	transcript := &cancelOn{word: "Working", cancel: cancel}
	_, err := call{script: prompted + "say Working\nwant session/cancel\nsay Heard\nhang", req: agent.Request{Transcript: transcript}}.run(ctx, t)
	if !errors.Is(err, context.Canceled) || !strings.Contains(transcript.String(), "Heard") {
		t.Errorf("got %v after %s", err, transcript)
	}
}
