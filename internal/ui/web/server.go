package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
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
	"aes/internal/secret"
)

// Server shows a checkout's runs to whoever holds its token.
type Server struct {
	listener net.Listener
	token    string
	routes   *http.ServeMux
	starter  *starter

	mu sync.Mutex // one request reads the repository at a time
	source
	known map[string]*summary
}

// Listen takes a loopback port: any free one if port is 0. program is aes itself, with which the page starts runs.
func Listen(ctx context.Context, p *project.Project, port uint16, program string) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	s := &Server{
		listener: listener,
		token:    rand.Text(),
		routes:   http.NewServeMux(),
		starter:  newStarter(ctx, program, p.Checkout),
		source:   newSource(p),
		known:    map[string]*summary{},
	}
	s.addRoutes()
	return s, nil
}

func (s *Server) addRoutes() {
	route(s, "GET /api/runs", func(r *http.Request, _ string) ([]summary, error) {
		return s.list(r.Context(), r.URL.Query().Get("open"), r.URL.Query().Has("expire")), nil
	})
	route(s, "GET /api/evals", func(*http.Request, string) ([]measurement, error) { return s.evals(), nil })
	route(s, "GET /api/runs/{run}/view", func(r *http.Request, name string) (view, error) {
		v, err := s.view(r.Context(), name)
		v.Start = s.starter.last(name, s.runs.Stamp(name))
		return v, err
	})
	route(s, "GET /api/runs/{run}/spec", func(r *http.Request, name string) (specView, error) { return s.spec(r.Context(), name) })
	route(s, "GET /api/runs/{run}/pull", func(_ *http.Request, name string) (document, error) { return s.pullRequest(name) })
	route(s, "GET /api/runs/{run}/diff/{since}", func(r *http.Request, name string) (change, error) {
		return s.change(r.Context(), name, r.PathValue("since"))
	})
	route(s, "GET /api/runs/{run}/outputs/{key}", func(r *http.Request, name string) (excerpt, error) { return s.output(name, r.PathValue("key")) })
	route(s, "GET /api/runs/{run}/calls/{n}", func(r *http.Request, name string) (exchange, error) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil {
			return exchange{}, errors.New("a call is named by its number")
		}
		return s.exchange(name, n)
	})
	route(s, "GET /api/runs/{run}/pictures/{file...}", func(r *http.Request, name string) (picture, error) { return s.picture(name, r.PathValue("file")) })
	route(s, "POST /api/runs/{run}/{verb}", s.act)
}

// URL opens the page. It holds the token.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/?token=" + s.token }

// Serve answers requests until ctx ends. The runs that it started are then interrupted, as by Ctrl-C.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(s.listener)
	s.mu.Lock() // a word that is being recorded is finished first
	defer s.mu.Unlock()
	s.starter.close()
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
