package builtin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/config"
	"aes/internal/testkit/modelserver"
)

func TestOpenAIChoosesItsAPI(t *testing.T) {
	for _, c := range []struct {
		model     string
		official  bool
		responses bool
		reasoning bool
	}{
		{model: "gpt-5.5", official: true, responses: true, reasoning: true},
		{model: "gpt-4o", official: true, responses: true},
		{model: "gpt-5.6", responses: true, reasoning: true},     // the server refuses Chat Completions
		{model: "gpt-6-astra", responses: true, reasoning: true}, // the library does
		{model: "gpt-4o"},
	} {
		server := modelserver.Start(t, inOrder(read("big.txt"), modelserver.Text("Done.")))
		v := Vendors()[1]
		v.connect = func(to endpoint) model {
			to.official = c.official
			return newOpenAI(to)
		}
		res, err := run(t, v, config.Agent{Model: c.model, BaseURL: server.URL + "/v1"}, agent.Request{})
		if err != nil || res.Text != "Done." || res.Usage.CacheReadTokens != 2*modelserver.CachedTokens {
			t.Fatalf("%+v: got %+v, %v", c, res, err)
		}
		body := server.Requests()[1].Body
		if strings.Contains(body, `"store":false`) != c.responses || strings.Contains(body, "reasoning.encrypted_content") != c.reasoning {
			t.Errorf("%+v: the second request was %.300s", c, body)
		}
	}
}

// response is a Responses stream of finished items.
func response(end, members string, items ...string) string {
	var s strings.Builder
	for _, item := range items {
		s.WriteString(event("response.output_item.done", `"item":`+item))
	}
	return s.String() + event("response."+end, `"response":{`+members+`}`)
}

func TestResponsesStreams(t *testing.T) {
	const (
		thought = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SEALED"}`
		call    = `{"type":"function_call","id":"fc_1","call_id":"a","name":"plan","arguments":"{\"steps\":[{\"step\":\"one\"}]}"}`
		cutCall = `{"type":"function_call","call_id":"a","name":"plan","arguments":"{\"st"}`
		aside   = `{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
		answer  = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
		limit   = `"incomplete_details":{"reason":"max_output_tokens"}`
	)
	for name, c := range map[string]struct {
		stream  string
		sent    []string // in the second request; with none, the call fails
		notSent []string
	}{
		"reasoning and a call": {
			stream:  response("completed", "", thought, aside, call),
			sent:    []string{"SEALED", `"phase":"commentary"`, `"call_id":"a","output":"- [ ] one`, `"strict":false`},
			notSent: []string{"rs_1", "fc_1"},
		},
		"reasoning that is not sealed": {response("completed", "", `{"type":"reasoning"}`, call), []string{"[ ] one"}, []string{`"reasoning"`}},
		"cut off in thought":           {response("incomplete", limit, thought), []string{"length limit"}, []string{"SEALED"}},
		"cut off in a call":            {response("incomplete", limit, cutCall), []string{"Not run", `"arguments":"{}"`}, nil},
		"completed at the limit":       {response("completed", `"usage":{"output_tokens":9}`, call), []string{"Not run"}, nil},
		"failed":                       {response("failed", `"error":{"code":"server_error"}`), []string{"THE_REQUEST"}, nil},
		"error event":                  {event("error", `"code":"server_error"`), []string{"THE_REQUEST"}, nil},
		"content filter":               {stream: response("incomplete", `"incomplete_details":{"reason":"content_filter"}`)},
		"refusal":                      {stream: response("completed", "", `{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := record(t, c.stream, response("completed", "", aside, answer))
			res, err := run(t, Vendors()[1], config.Agent{Model: "gpt-6-astra", BaseURL: rec.url, OutputTokens: 9}, agent.Request{})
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
			for _, words := range c.notSent {
				if strings.Contains(rec.bodies[1], words) {
					t.Errorf("%s is in %s", words, rec.bodies[1])
				}
			}
		})
	}
}

// llama.cpp drops the tools without an error if the model's chat template has no place for them.
func TestLlamaCppTemplateWithoutTools(t *testing.T) {
	for _, c := range []struct {
		props string
		write bool
		want  agent.Kind
	}{
		{`{"chat_template_caps":{"supports_tools":false,"supports_tool_calls":false}}`, true, agent.Unavailable},
		{`{"chat_template_caps":{"supports_tools":false,"supports_tool_calls":false}}`, false, ""},
		{`{"chat_template_caps":{"supports_tools":true,"supports_tool_calls":true}}`, true, ""},
		{`{}`, true, ""},
	} {
		mux := http.NewServeMux()
		mux.HandleFunc("GET /props", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.props) })
		mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `data: {"choices":[],"timings":{}}`+"\n\n"+completion("stop", `{"content":"Done."}`))
		})
		server := httptest.NewServer(mux)
		_, err := run(t, Vendors()[1], config.Agent{BaseURL: server.URL + "/v1"}, agent.Request{Write: c.write})
		server.Close()
		if agent.KindOf(err) != c.want || err != nil && !strings.Contains(err.Error(), "--chat-template-file") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
