package builtin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/config"
)

// A recorder plays raw streams, one for each request, and keeps what it was sent.
type recorder struct {
	url string

	mu      sync.Mutex
	bodies  []string
	headers []http.Header
}

func record(t *testing.T, streams ...string) *recorder {
	t.Helper()
	rec := &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		rec.mu.Lock()
		defer rec.mu.Unlock()
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, streams[min(len(rec.bodies), len(streams)-1)])
		rec.bodies, rec.headers = append(rec.bodies, string(body)), append(rec.headers, r.Header)
	}))
	t.Cleanup(server.Close)
	rec.url = server.URL
	return rec
}

func event(kind, members string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q,%s}\n\n", kind, members)
}

// message is a Messages stream. Each block is its start, then its deltas.
func message(stop string, blocks ...[]string) string {
	var s strings.Builder
	s.WriteString(event("message_start", `"message":{"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":4}}`))
	for i, block := range blocks {
		s.WriteString(event("content_block_start", fmt.Sprintf(`"index":%d,"content_block":%s`, i, block[0])))
		for _, delta := range block[1:] {
			s.WriteString(event("content_block_delta", fmt.Sprintf(`"index":%d,"delta":%s`, i, delta)))
		}
		s.WriteString(event("content_block_stop", fmt.Sprintf(`"index":%d`, i)))
	}
	return s.String() + event("message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q},"usage":{"output_tokens":8}`, stop))
}

// completion is a Chat Completions stream with no usage.
func completion(finish string, deltas ...string) string {
	var s strings.Builder
	for _, delta := range deltas {
		fmt.Fprintf(&s, ": keep-alive\n\ndata: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	return s.String() + fmt.Sprintf("data: {\"choices\":[{\"delta\":{},\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", finish)
}

func piece(members, name, arguments string) string {
	return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, members, name, arguments)
}

func TestStreams(t *testing.T) {
	const one, two = `{"steps":[{"step":"one"}]}`, `{"steps":[{"step":"two"}]}`
	var (
		messages, chat = Vendors()[0], Vendors()[1]
		text           = []string{`{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`}
		done           = map[string]string{messages.Name: message("end_turn", text), chat.Name: completion("stop", `{"content":"Done."}`)}
		both           = []string{"[ ] one", "[ ] two"}
	)
	use := func(id, input string) []string {
		return []string{`{"type":"tool_use","name":"plan","input":{},"id":"` + id + `"}`, fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input)}
	}
	for name, c := range map[string]struct {
		vendor Vendor
		stream string
		sent   []string // in the second request; with none, the call fails
	}{
		"thinking": {messages, message("tool_use",
			[]string{`{"type":"thinking","thinking":""}`, `{"type":"signature_delta","signature":"SIGNED"}`},
			[]string{`{"type":"redacted_thinking","data":"HIDDEN"}`}, use("a", one),
		), []string{"SIGNED", `"thinking":""`, "HIDDEN", `"input_schema":{"type":"object"`}},
		"max_tokens in a call": {messages, message("max_tokens", use("a", one), use("b", two[:9])), []string{"[ ] one", "Not run", `"is_error":true`}},
		"max_tokens in text":   {messages, message("max_tokens", text), []string{"length limit"}},
		"pause_turn":           {messages, message("pause_turn", text), []string{"Go on."}},
		"refusal":              {messages, message("refusal", use("a", one)), nil},
		"overloaded":           {messages, event("error", `"error":{"type":"overloaded_error"}`), []string{"THE_REQUEST"}},

		"interleaved": {chat, completion("tool_calls",
			piece(`"index":0,"id":"a",`, "plan", ""), piece(`"index":1,"id":"b",`, "plan", two[:5]),
			piece(`"index":0,`, "", one), piece(`"index":1,`, "", two[5:])), both},
		"one index, stop":  {chat, completion("stop", piece(`"index":0,"id":"a",`, "plan", one), piece(`"index":0,"id":"b",`, "plan", two)), both},
		"no index, no id":  {chat, completion("stop", piece("", "plan", one), piece("", "plan", two)), append(both, `"tool_call_id":"`)},
		"repeated name":    {chat, completion("stop", piece(`"id":"a",`, "plan", one[:5]), piece(`"id":"a",`, "plan", one[5:])), both[:1]},
		"broken arguments": {chat, completion("tool_calls", piece("", "plan", "{oops")), []string{`"arguments":"{}"`, "validation"}},
		"length in a call": {chat, completion("length", piece("", "plan", one[:9])), []string{"Not run"}},
		"reasoning":        {chat, completion("stop", `{"reasoning_content":"HM"}`, piece("", "plan", one)), []string{`"reasoning_content":"HM"`}},
		"vendor's fields": {chat, completion("stop",
			`{"reasoning_details":[{"data":"A"}],"channel":"analysis"}`, `{"reasoning_details":[{"data":"B"}]}`,
			piece(`"id":"a","extra_content":{"signature":"S"},`, "plan", one[:5]), piece(`"id":"a","extra_content":null,`, "", one[5:]),
		), []string{`{"reasoning_details":[{"data":"A"},{"data":"B"}],"role":"assistant","tool_calls":[{"extra_content":{"signature":"S"},`}},
		"content_filter": {chat, completion("content_filter", `{"content":"So"}`), nil},
		"refusal field":  {chat, completion("stop", `{"refusal":"No."}`), nil},
		"error event":    {chat, "data: {\"error\":{\"message\":\"busy\",\"code\":502}}\n\n", []string{"THE_REQUEST"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := record(t, c.stream, done[c.vendor.Name])
			res, err := run(t, c.vendor, config.Agent{BaseURL: rec.url}, agent.Request{})
			if res.Usage.InputTokens == 0 || res.Usage.CostUSD != nil {
				t.Errorf("the usage is %+v", res.Usage)
			}
			if c.sent == nil {
				if agent.KindOf(err) != agent.Failed || !strings.Contains(err.Error(), "refused") {
					t.Errorf("got %v", err)
				}
				return
			}
			if err != nil || res.Text != "Done." || len(rec.bodies) != 2 {
				t.Fatalf("got %q, %v after %d requests", res.Text, err, len(rec.bodies))
			}
			for _, words := range c.sent {
				if !strings.Contains(rec.bodies[1], words) {
					t.Errorf("%s is not in %s", words, rec.bodies[1])
				}
			}
		})
	}
}

func TestCacheMarksMove(t *testing.T) {
	step := message("tool_use", []string{`{"type":"tool_use","id":"a","name":"plan","input":{"steps":[]}}`})
	rec := record(t, step)
	res, _ := run(t, Vendors()[0], config.Agent{BaseURL: rec.url}, agent.Request{Steps: 4})
	if want := (agent.Usage{InputTokens: 28, OutputTokens: 32, CacheReadTokens: 8, CacheWriteTokens: 16}); res.Usage != want {
		t.Errorf("the usage is %+v", res.Usage)
	}
	var sent struct{ System, Messages []json.RawMessage }
	if err := json.Unmarshal([]byte(rec.bodies[3]), &sent); err != nil {
		t.Fatal(err)
	}
	var marked []int
	for i, part := range append(sent.System, sent.Messages...) {
		if strings.Contains(string(part), `"cache_control":{"type":"ephemeral"}`) {
			marked = append(marked, i)
		}
	}
	if fmt.Sprint(marked) != "[0 5 7]" {
		t.Errorf("the marks are at %v in %s", marked, rec.bodies[3])
	}
}

func TestOutputLimitName(t *testing.T) {
	for to, want := range map[endpoint]string{
		{model: "gpt-5"}: `"max_completion_tokens":9`,
		{model: "qwen3"}: `"max_tokens":9`,
	} {
		to.outputTokens = 9
		body, err := json.Marshal(chat{to}.request(conversation{}))
		if err != nil || !strings.Contains(string(body), want) || strings.Count(string(body), `"max_`) != 1 {
			t.Errorf("%+v: got %s, %v", to, body, err)
		}
	}
}

func TestKeyGoesOnlyWhereItIsSent(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Other: dummy-header")
	for _, v := range Vendors() {
		t.Setenv(v.KeyEnv, "dummy-key")
		for keyEnv, want := range map[string]int{"": 0, v.KeyEnv: 1} {
			rec := record(t, map[string]string{"anthropic": message("refusal"), "openai": completion("content_filter")}[v.Name])
			_, _ = run(t, v, config.Agent{BaseURL: rec.url, KeyEnv: keyEnv}, agent.Request{})
			if sent := fmt.Sprint(rec.headers); len(rec.headers) != 1 || strings.Count(sent, "dummy-") != want {
				t.Errorf("%s with key_env %q sent %s", v.Name, keyEnv, sent)
			}
		}

		elsewhere := record(t, "")
		redirect := httptest.NewServer(http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect))
		_, err := run(t, v, config.Agent{BaseURL: redirect.URL, KeyEnv: v.KeyEnv}, agent.Request{})
		redirect.Close()
		if agent.KindOf(err) != agent.Unavailable || len(elsewhere.bodies) > 0 {
			t.Errorf("%s followed a redirect: %v", v.Name, err)
		}
	}
}

// No request is made here.
func TestDefaultKeyIsForTheVendor(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("OPENAI_API_KEY", "dummy")
	for url, want := range map[string]string{
		"": "dummy", "https://API.openai.com/v1/": "dummy",
		"http://api.openai.com/v1": "", "https://api.openai.com.example.invalid/v1": "", "https://api.openai.com@example.invalid": "",
	} {
		a, err := Vendors()[1].New(config.Agent{Model: "m", BaseURL: url}, nil)
		if err != nil || a.(*builtin).model.(*openAI).key != want {
			t.Errorf("%q: got %+v, %v", url, a, err)
		}
	}
}

func TestServerErrors(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		want      agent.Kind
		temporary bool
	}{
		{429, `{"code":"insufficient_quota"}`, agent.Login, false},
		{400, `Your credit balance is too low`, agent.Login, false},
		{429, `{"error_code":"enforced_spend_limit_reached"}`, agent.RateLimit, false},
		{429, `Request too large for gpt-4o on tokens per min (TPM): Limit 30000 (rate_limit_exceeded)`, agent.Overflow, false},
		{429, `Rate limit reached for gpt-4o on tokens per min (TPM)`, agent.RateLimit, true},
		{200, `{"type":"overloaded_error"}`, agent.RateLimit, true},
		{400, `request (4476 tokens) exceeds the available context size`, agent.Overflow, false},
		{400, `'max_tokens' is too large. This model's maximum context length is 4096 tokens`, agent.Overflow, false},
		{200, `the reply filled the context window`, agent.Overflow, false},
		{413, ``, agent.Overflow, false},
		{400, `gemma does not support tools`, agent.Unavailable, false},
		{502, `<html>`, agent.Failed, true},
		{400, `bad`, agent.Failed, false},
	} {
		if kind, temporary := (&serverError{status: c.status, body: c.body}).kind(); kind != c.want || temporary != c.temporary {
			t.Errorf("%d %s: got %s, %v", c.status, c.body, kind, temporary)
		}
	}
	date := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	if got := retryAfter(http.Header{"Retry-After": {date.Format(http.TimeFormat)}}); !got.Equal(date) || !retryAfter(nil).IsZero() {
		t.Errorf("got %v for a date, and %v for no header", got, retryAfter(nil))
	}
}
