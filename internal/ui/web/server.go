package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/text"
)

const maxWord = 100 << 10

// Server shows a checkout's runs to whoever holds its token.
type Server struct {
	listener net.Listener
	token    string
	routes   *http.ServeMux

	mu sync.Mutex // one request reads the repository at a time
	source
	known map[string]summary
}

// summary is a run in the list. The page asks for more when Stamp changes.
type summary struct {
	Spec  string       `json:"spec"`
	Stamp string       `json:"stamp"`
	State status.State `json:"state"`
	Done  int          `json:"done"`
	Tasks int          `json:"tasks"`
}

// Listen takes a loopback port: any free one if port is 0.
func Listen(ctx context.Context, p *project.Project, port uint16) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	s := &Server{listener: listener, token: rand.Text(), routes: http.NewServeMux(), source: newSource(p), known: map[string]summary{}}
	route(s, "GET /api/runs", func(r *http.Request, _ string) ([]summary, error) { return s.list(r.Context()), nil })
	route(s, "GET /api/evals", func(*http.Request, string) ([]measurement, error) { return s.evals(), nil })
	route(s, "GET /api/runs/{run}/view", func(r *http.Request, name string) (view, error) { return s.view(r.Context(), name) })
	route(s, "GET /api/runs/{run}/diff", func(r *http.Request, name string) (change, error) { return s.change(r.Context(), name) })
	route(s, "GET /api/runs/{run}/calls/{n}", func(r *http.Request, name string) (exchange, error) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil {
			return exchange{}, errors.New("a call is named by its number")
		}
		return s.exchange(name, n)
	})
	route(s, "POST /api/runs/{run}/{verb}", s.hear)
	return s, nil
}

// URL opens the page. It holds the token.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/?token=" + s.token }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(s.listener)
	s.mu.Lock() // a word that is being recorded is finished first
	defer s.mu.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// ServeHTTP guards every route. The token travels in a header, since a browser
// would send a cookie to every other port of this host too.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "frame-ancestors 'none'")
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	origin := r.Header.Get("Origin")
	switch {
	case r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port:
		http.Error(w, "This is not the address that aes serve printed.", http.StatusForbidden)
	case origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet):
		http.Error(w, "Only the page of aes serve may ask this.", http.StatusForbidden)
	case r.URL.Path == "/":
		// The page holds no data. After a reload it has the token, and the address does not.
		h.Set("Content-Type", "text/html; charset=utf-8")
		if !s.admits(r.URL.Query().Get("token")) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(page(nil))
	case !s.admits(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		http.Error(w, "Open the whole address that aes serve printed, with its token.", http.StatusUnauthorized)
	default:
		r.Body = http.MaxBytesReader(w, r.Body, 8*maxWord)
		s.routes.ServeHTTP(w, r)
	}
}

func (s *Server) admits(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1
}

// route answers with JSON. A name reaches answer only if a run has it.
func route[T any](s *Server, pattern string, answer func(r *http.Request, name string) (T, error)) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("run")
		if name != "" && !slices.Contains(s.runs.Names(), name) {
			http.Error(w, "There is no such run.", http.StatusNotFound)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var data []byte
		value, err := answer(r, name)
		if err == nil {
			data, err = encode(value)
		}
		if err != nil {
			http.Error(w, secret.Redact(err.Error()), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data)
	})
}

// list reads only the runs that have changed, since the page asks every second.
func (s *Server) list(ctx context.Context) []summary {
	all := []summary{}
	for _, name := range s.runs.Names() {
		if stamp := s.runs.Stamp(name); s.known[name].Stamp != stamp {
			st, err := s.status(context.WithoutCancel(ctx), name)
			if err != nil {
				st.State = "unreadable" // its own page says why
			}
			s.known[name] = summary{name, stamp, st.State, st.TasksDone(), len(st.Tasks)}
		}
		all = append(all, s.known[name])
	}
	return all
}

// hear records a person's word, and says what to do next.
func (s *Server) hear(r *http.Request, name string) (string, error) {
	var word struct {
		Text  string   `json:"text"`
		Shown []string `json:"shown"`
	}
	if err := json.NewDecoder(r.Body).Decode(&word); err != nil {
		return "", fmt.Errorf("the request cannot be read: %w", err)
	}
	ctx, verb, typed := r.Context(), r.PathValue("verb"), strings.TrimSpace(text.Valid(word.Text))
	var err error
	switch {
	case verb != "approve" && (typed == "" || len(typed) > maxWord):
		err = errors.New("this needs some text, and at most 100 KB of it")
	case verb == "answer":
		err = run.Person{Project: s.runs.Project}.Answer(ctx, name, typed, word.Shown...)
	case len(word.Shown) == 0:
		err = errors.New("a decision must name the requests that it is for")
	case verb == "approve":
		_, err = run.Person{Project: s.runs.Project}.Approve(ctx, name, word.Shown...)
	case verb == "reject":
		_, err = run.Person{Project: s.runs.Project}.Reject(ctx, name, typed, word.Shown...)
	default:
		err = errors.New("a run can be approved, rejected or answered")
	}
	return "Recorded. To go on: aes run " + name, err
}
