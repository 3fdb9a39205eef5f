package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aes/internal/check/policy"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/inbox"
	"aes/internal/run/journal"
	"aes/internal/run/store"
	"aes/internal/secret"
)

// Person gives a person's decisions to a checkout's runs.
type Person struct {
	Project *project.Project
	// Name is who decides. If it is "", that is git's user.
	Name string
}

// words returns what the person says to a run that exists, without secrets.
func (p Person) words(ctx context.Context, name, said string) (event.Words, error) {
	runs := store.In(p.Project)
	runs.RedactCarried()
	by := p.Name
	if by == "" {
		by = p.Project.Repo.User(ctx)
	}
	return event.Words{Time: time.Now().UTC(), By: by, Text: secret.Redact(said)}, runs.MustExist(name)
}

// Answer records an answer for the work that waits, and gives it new attempts. To a finished run, it is a change request.
// If the key of the question that the person was shown is given, the run must still ask that one.
func (p Person) Answer(ctx context.Context, name, answer string, shown ...string) error {
	words, err := p.words(ctx, name, answer)
	if err != nil {
		return err
	}
	return p.send(name, func(h *history.History, live bool) (event.Event, error) {
		if h.IsFinished() {
			return event.ChangeRequested{Words: words}, cmp.Or(history.SameQuestion(h.QuestionKey(), shown...), h.CanChange())
		}
		answered, err := h.AnswerWith(words, shown)
		if h.Head == "" && h.Description == "" && !live { // the run waits for nothing else
			return event.Described{Text: words.Text, By: words.By}, err
		}
		return answered, err
	})
}

// Note leaves a note for the next author's call. To a finished run, it is a change request.
func (p Person) Note(ctx context.Context, name, note string) error {
	words, err := p.words(ctx, name, note)
	if err != nil {
		return err
	}
	h, err := store.In(p.Project).History(name)
	if err != nil {
		return err
	}
	if h.IsFinished() {
		return p.send(name, func(h *history.History, _ bool) (event.Event, error) {
			return event.ChangeRequested{Words: words}, h.CanChange()
		})
	}
	return inbox.Post(store.In(p.Project).Dir(name), event.NoteLeft{Words: words})
}

// send records the event that message makes of a run's history or, if the run is live, posts it to its inbox.
func (p Person) send(name string, message func(h *history.History, live bool) (event.Event, error)) error {
	runs := store.In(p.Project)
	log, err := lock(runs, name)
	if err == nil {
		defer log.close()
		return log.recordResult(message(log.history, false))
	} else if !errors.Is(err, journal.ErrLocked) {
		return err
	}
	h, err := runs.History(name)
	if err != nil {
		return err
	}
	e, err := message(h, true)
	if err != nil {
		return err
	}
	return inbox.Post(runs.Dir(name), e)
}

// Approve allows the changes that the run last asked about, and returns them.
// If the keys of the requests that the person was shown are given, they must be those.
func (p Person) Approve(ctx context.Context, name string, shown ...string) ([]policy.Request, error) {
	return p.decide(ctx, name, "", shown, func(words event.Words, open history.OpenRequests) event.Event {
		return event.Approved{Words: words, Unit: open.Unit, Requests: open.Requests}
	})
}

// Reject sends the changes that the run last asked about back to their author, and returns them.
func (p Person) Reject(ctx context.Context, name, why string, shown ...string) ([]policy.Request, error) {
	return p.decide(ctx, name, why, shown, func(words event.Words, open history.OpenRequests) event.Event {
		return event.Rejected{Words: words, Unit: open.Unit, Requests: open.Requests}
	})
}

// decide records a decision on what the person was shown, whatever the worktree holds by now.
func (p Person) decide(ctx context.Context, name, said string, shown []string, decision func(event.Words, history.OpenRequests) event.Event) ([]policy.Request, error) {
	words, err := p.words(ctx, name, said)
	if err != nil {
		return nil, err
	}
	nothingWaits := fmt.Errorf("nothing in %s waits for approval: see `aes status %[1]s`", name)
	log, err := lock(store.In(p.Project), name)
	if errors.Is(err, journal.ErrLocked) {
		return nil, nothingWaits
	} else if err != nil {
		return nil, err
	}
	defer log.close()
	open := log.history.OpenRequests
	if len(open.Requests) == 0 {
		return nil, nothingWaits
	}
	if len(shown) > 0 && !slices.EqualFunc(open.Requests, shown, func(q policy.Request, key string) bool { return q.Key == key }) {
		return nil, fmt.Errorf("%s now asks about other changes: read them, and decide again", name)
	}
	return open.Requests, log.record(decision(words, open))
}
