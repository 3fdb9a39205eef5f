// Package inbox carries a person's answers, notes and requests to stop to a live run. They
// travel as files, since only the process that holds the journal's lock may write to it.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/store"
)

const (
	messagesDir = "inbox"
	stopFile    = "stop"
	pauseFile   = "pause"
)

// Post leaves an answer or a note for a run.
func Post(dir store.Dir, message event.Event) error {
	data, err := json.Marshal(event.Encode(message))
	if err != nil {
		return err
	}
	return project.Store(dir.File(messagesDir, fmt.Sprintf("%d.json", time.Now().UnixNano())), data, 0o600)
}

// Drain hands each waiting answer and note to take, oldest first, and removes it once it is taken.
func Drain(dir store.Dir, h *history.History, take func(event.Event) error) error {
	entries, _ := os.ReadDir(dir.File(messagesDir)) // no folder, no messages
	for _, entry := range entries {
		name := dir.File(messagesDir, entry.Name())
		if filepath.Ext(name) != ".json" {
			continue
		}
		message, err := read(name, h)
		if err != nil {
			return err
		}
		_, isAnswer := message.(event.Answered)
		takenBefore := !isAnswer && event.Encode(message).Time.Equal(h.LastNoteAt) // a crash left it here
		if !takenBefore {
			if err := take(message); err != nil {
				return err
			}
		}
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// WaitingNotes returns the notes that the run has not taken yet, oldest first.
func WaitingNotes(dir store.Dir) []string {
	var notes []string
	entries, _ := os.ReadDir(dir.File(messagesDir)) // no folder, no messages
	for _, entry := range entries {
		var record journal.Record
		data, err := os.ReadFile(dir.File(messagesDir, entry.Name())) // the run may take it meanwhile
		if err == nil && json.Unmarshal(data, &record) == nil && record.Type == journal.Steer {
			notes = append(notes, record.Text)
		}
	}
	return notes
}

func read(name string, h *history.History) (event.Event, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var record journal.Record
	if json.Unmarshal(data, &record) == nil {
		switch message := event.Decode(record).(type) {
		case event.Answered:
			return h.Deliver(message), nil
		case event.NoteLeft, event.ChangeRequested:
			return message, nil
		}
	}
	return nil, fmt.Errorf("%s is not an answer or a note: delete it, and send it again", name)
}

// RequestStop asks a live run to stop, at once or after the work in hand is committed. It reports whether the run is live.
func RequestStop(runs store.Store, name string, afterCommit bool) (bool, error) {
	dir := runs.Dir(name)
	if !dir.Active() {
		return false, runs.MustExist(name)
	}
	file := stopFile
	if afterCommit {
		file = pauseFile
	}
	return true, os.WriteFile(dir.File(file), nil, 0o600)
}

// TakePause reports whether a person has asked the run to stop after its commit, and removes that request.
func TakePause(dir store.Dir) bool { return os.Remove(dir.File(pauseFile)) == nil }

// WatchForStop returns a context that ends when a person asks the run to stop.
func WatchForStop(ctx context.Context, dir store.Dir) (context.Context, func()) {
	// Any request that is there now was meant for an earlier session.
	_ = os.Remove(dir.File(stopFile))
	_ = os.Remove(dir.File(pauseFile))
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				if os.Remove(dir.File(stopFile)) == nil {
					cancel(errors.New("stopped by `aes stop`"))
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
