// Package modelserver is a scripted stand-in for a model API, for tests. It
// speaks the vendors' wire formats on loopback, so that real agents can run
// without a model.
package modelserver

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

// Every reply reports this usage.
const (
	InputTokens  = 150 // includes CachedTokens
	CachedTokens = 50
	OutputTokens = 25
)

// A Script chooses the reply to a request. Calls to it never overlap.
type Script func(Request) Step

// Steps returns a script that plays one step for each turn of a conversation,
// going by the tool results so far. The last step repeats.
func Steps(steps ...Step) Script {
	return func(r Request) Step {
		results := len(r.ToolResults)
		for _, step := range steps {
			results -= len(step.parts())
			if results < 0 {
				return step
			}
		}
		return steps[len(steps)-1]
	}
}

// A Server is a running stand-in.
type Server struct {
	// URL is the base address, without /v1.
	URL string

	script Script
	closed chan struct{}
	serial atomic.Int64

	mu       sync.Mutex
	requests []Request
}

// Start starts a server that stops with the test. Requests that offer no tools,
// such as a CLI's request for a title, get a stock reply and are not recorded.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{script: script, closed: make(chan struct{})}
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = web.URL
	t.Cleanup(func() {
		close(s.closed)
		web.Close()
	})
	return s
}

// Requests returns the requests that the script has answered, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// A dialect is one vendor's wire format.
type dialect interface {
	serves(path string) bool
	parse(r *http.Request, body []byte) (Request, error)
	// reply returns a step as one document and as a stream of events. A stream
	// that is cut has the first two. A nil event is sent as [DONE].
	reply(step Step, id, model string) (whole object, events []object)
	// refusal returns an error's body, or its events if the API reports it in a stream.
	refusal(step Step) (body object, events []object)
}

// dialects lists the formats that the server speaks.
func dialects() []dialect { return []dialect{messages{}, responses{}, chat{}, gemini{}} }

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	all := dialects()
	i := slices.IndexFunc(all, func(api dialect) bool { return api.serves(r.URL.Path) })
	if i < 0 || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	api := all[i]
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req, err := api.parse(r, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	broken := brokenModelRule(api, req)
	if broken != "" {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(encode(object{"error": object{"type": "invalid_request_error", "message": broken}}))
		return
	}

	step := s.next(req)
	status, build := http.StatusOK, func() (object, []object) {
		return api.reply(step, strconv.FormatInt(s.serial.Add(1), 10), req.Model)
	}
	if step.status != 0 {
		status = step.status
		build = func() (object, []object) { return api.refusal(step) }
	}
	whole, events := build()
	if step.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(step.retryAfter.Seconds())))
	}
	if step.endEarly {
		writeEvents(w, events[:2])
		return
	}
	if step.cut || step.stall {
		writeEvents(w, events[:2])
		if step.stall {
			select {
			case <-r.Context().Done():
			case <-s.closed:
			}
		}
		panic(http.ErrAbortHandler) // drops the connection
	}
	if req.stream && events != nil {
		writeEvents(w, events)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(whole))
}

func (s *Server) next(req Request) Step {
	if len(req.Tools) == 0 {
		return Text("Untitled")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	return s.script(req)
}

// writeEvents ignores write errors: a client may hang up whenever it likes.
func writeEvents(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		data := encode(event)
		if event == nil {
			data = []byte("[DONE]")
		}
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	_ = http.NewResponseController(w).Flush()
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("modelserver: the script's step is not JSON: %v", err))
	}
	return data
}
