package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"aes/internal/review"
	"aes/internal/run"
	"aes/internal/run/inbox"
	"aes/internal/run/status"
	"aes/internal/text"
)

const maxWord = 100 << 10

// word is what a person sends from the page.
type word struct {
	Text string `json:"text"`
	// Shown holds the keys of the question or the requests that the person saw.
	Shown []string `json:"shown"`
	// Path, Line and Quote say what a note is about, if it is a comment on a line.
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
	// Finding is the id of the finding to dismiss.
	Finding string `json:"finding"`
	// As is the reason for dismissing it: wontfix or wrong.
	As string `json:"as"`
}

// act does what a person asks of a run, and says what was done.
func (s *Server) act(r *http.Request, name string) (string, error) {
	var w word
	if err := json.NewDecoder(r.Body).Decode(&w); err != nil {
		return "", fmt.Errorf("the request cannot be read: %w", err)
	}
	w.Text = strings.TrimSpace(text.Valid(w.Text))
	verb := r.PathValue("verb")
	if text.OneOf(verb, "answer", "reject", "note") && (w.Text == "" || len(w.Text) > maxWord) {
		return "", errors.New("this needs some text, and at most 100 KB of it")
	}
	if text.OneOf(verb, "answer", "approve", "reject") && len(w.Shown) == 0 {
		return "", errors.New("a decision must name the question or the requests that it is for")
	}
	ctx := context.WithoutCancel(r.Context())
	person := run.Person{Project: s.runs.Project}
	switch verb {
	case "answer":
		return "Your answer is recorded.", s.answer(ctx, person, name, w)
	case "approve":
		_, err := person.Approve(ctx, name, w.Shown...)
		return "Approved.", err
	case "reject":
		_, err := person.Reject(ctx, name, w.Text, w.Shown...)
		return "Rejected.", err
	case "note":
		return "Saved for the next author.", person.Note(ctx, name, w.note())
	case "dismiss":
		return "Dismissed.", s.dismiss(ctx, w)
	case "run":
		return "Started.", s.goOn(name)
	case "stop":
		return "Asked to stop.", s.stop(name, false)
	case "pause":
		return "The run will stop after its next commit.", s.stop(name, true)
	}
	return "", fmt.Errorf("the page has no action %q", text.Line(verb, 40))
}

// note words a comment for the author, with the place that it is about.
func (w word) note() string {
	if w.Path == "" {
		return w.Text
	}
	place := text.Line(w.Path, 300)
	if w.Line > 0 {
		place += fmt.Sprint(":", w.Line)
	}
	quote := text.Line(w.Quote, 200)
	if quote != "" {
		place += ", which reads " + text.Code(quote)
	}
	return "On " + place + ": " + w.Text
}

func (s *Server) answer(ctx context.Context, person run.Person, name string, w word) error {
	v, err := s.view(ctx, name)
	if err != nil {
		return err
	}
	if v.Wants.Cap != "" && !v.Wants.Answer {
		return fmt.Errorf("an answer does not help, since %s: raise that limit in .aes/config.yaml", v.Wants.Cap)
	}
	return person.Answer(ctx, name, w.Text, w.Shown...)
}

// dismiss does what `aes review resolve` does.
func (s *Server) dismiss(ctx context.Context, w word) error {
	if w.As != review.WontFix && w.As != review.Wrong {
		return errors.New("a finding is dismissed as wontfix or wrong")
	}
	seen, err := review.Lookup(s.project, w.Finding)
	if err != nil {
		return err
	}
	return review.Resolve(s.project, seen, review.Resolution{As: w.As, By: s.project.Repo.User(ctx)})
}

// goOn starts the command that the run's status suggests.
func (s *Server) goOn(name string) error {
	if s.runs.Dir(name).Active() {
		return errors.New("the run is working already")
	}
	h, err := s.runs.History(name)
	if err != nil {
		return err
	}
	args := strings.Fields("run" + status.NewHints(name, h.Spec.Follow, h.Spec.Merge).Flags)
	return s.starter.run(name, append(args, "--", name), func() string { return s.runs.Stamp(name) })
}

func (s *Server) stop(name string, afterCommit bool) error {
	live, err := inbox.RequestStop(s.runs, name, afterCommit)
	if err == nil && !live {
		return errors.New("the run is not working")
	}
	return err
}
