package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aes/internal/journal"
	"aes/internal/project"
)

// A person's word reaches a live run through files, since only the process that
// holds the journal's lock may write to it.
const (
	inboxDir = "inbox"
	stopFile = "stop"
)

// Answer records a person's word for the work that waits, and gives it new attempts.
func (p *Runs) Answer(ctx context.Context, name, answer string) error {
	if _, err := p.Log(name); err != nil {
		return err
	}
	rec := journal.Record{Type: journal.Answer, Text: answer, By: p.repo.User(ctx), Time: time.Now().UTC().Truncate(time.Millisecond)}
	r := &Run{Runs: p, name: name, dir: p.runDir(name)}
	defer r.close()
	if err := r.lock(); errors.Is(err, journal.ErrLocked) {
		data, err := json.Marshal(rec)
		if err != nil {
			return err
		}
		return project.Store(filepath.Join(r.dir, inboxDir, fmt.Sprintf("%d.json", time.Now().UnixNano())), data, 0o600)
	} else if err != nil {
		return err
	}
	if rec.Unit = r.past.Unit; r.past.Head == "" && r.past.Description == "" {
		rec.Type = journal.Description // the run waits for nothing else
	}
	return r.record(rec)
}

// Halt asks a live run to stop, and reports whether there was one.
func (p *Runs) Halt(name string) (bool, error) {
	dir := p.runDir(name)
	if !journal.Active(dir) {
		_, err := p.Log(name)
		return false, err
	}
	return true, os.WriteFile(filepath.Join(dir, stopFile), nil, 0o600)
}

// watchInbox returns a context that ends when a person asks the run to stop.
func (r *Run) watchInbox(ctx context.Context) (context.Context, func()) {
	request := filepath.Join(r.dir, stopFile)
	_ = os.Remove(request) // it was meant for an earlier session
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				if os.Remove(request) == nil {
					cancel(errors.New("stopped by `aes stop`"))
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// drainInbox records what people said while the run was working.
func (r *Run) drainInbox() error {
	entries, _ := os.ReadDir(filepath.Join(r.dir, inboxDir)) // no folder, no messages
	for _, entry := range entries {
		name := filepath.Join(r.dir, inboxDir, entry.Name())
		if filepath.Ext(name) != ".json" {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		var rec journal.Record
		if err := json.Unmarshal(data, &rec); err != nil || rec.Type != journal.Answer {
			return fmt.Errorf("%s is not an answer: delete it, and answer again", name)
		}
		rec.Unit = r.past.Unit
		if err := r.record(rec); err != nil {
			return err
		}
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
