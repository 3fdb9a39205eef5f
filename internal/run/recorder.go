package run

import (
	"errors"
	"fmt"
	"sync"

	"aes/internal/run/bundle"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/store"
	"aes/internal/secret"
)

// recorder writes a run's journal, and keeps the history in step with it. It is safe for concurrent use.
type recorder struct {
	mu      sync.Mutex // guards the journal and the history, since calls can run side by side
	journal *journal.Journal
	history *history.History
	// changed is set once a record is worth handing over to another machine.
	changed bool

	onRecord  func(journal.Record)
	failpoint func()
}

// lock takes a run's journal for writing.
func lock(runs store.Store, name string) (*recorder, error) {
	opened, records, err := journal.Open(string(runs.Dir(name)))
	if errors.Is(err, journal.ErrLocked) {
		return nil, fmt.Errorf("%w: follow it with `aes status %s`, or end it with `aes stop %[2]s`", err, name)
	} else if err != nil {
		return nil, err
	}
	return &recorder{journal: opened, history: history.Fold(records)}, nil
}

func (r *recorder) close() { r.journal.Close() }

// record writes an event to the journal, and then tells the history and the watcher.
func (r *recorder) record(e event.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recordLocked(e)
}

func (r *recorder) recordLocked(e event.Event) error {
	if r.failpoint != nil {
		r.failpoint()
		defer r.failpoint()
	}
	record := event.Encode(e)
	if err := r.journal.Append(&record); err != nil {
		return err
	}
	r.history.Apply(record)
	r.changed = r.changed || bundle.IsChange(record)
	if r.onRecord != nil {
		r.onRecord(record)
	}
	return nil
}

// recordResult records what a step returned, unless it failed or returned no event.
func (r *recorder) recordResult(e event.Event, err error) error {
	if err != nil || e == nil {
		return err
	}
	return r.record(e)
}

// recordAll records some events whether or not their step failed, and then returns its error.
func (r *recorder) recordAll(events []event.Event, err error) error {
	for _, e := range events {
		if err := r.record(e); err != nil {
			return err
		}
	}
	return err
}

// tell gives the user a piece of news, once in a run.
func (r *recorder) tell(format string, args ...any) {
	news := fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.history.Noted[secret.Redact(news)] {
		_ = r.recordLocked(event.Noted{Text: news}) // a journal that cannot be written fails the record that follows
	}
}
