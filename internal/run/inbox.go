package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/secret"
)

// A person's word reaches a live run through files, since only the process that
// holds the journal's lock may write to it.
const (
	inboxDir  = "inbox"
	stopFile  = "stop"
	pauseFile = "pause"
)

type authorKey struct{}

// WithAuthor names who gives the words that are recorded under the context, in place of git's user.
func WithAuthor(ctx context.Context, by string) context.Context {
	return context.WithValue(ctx, authorKey{}, by)
}

func (p *Runs) author(ctx context.Context) string {
	if by, _ := ctx.Value(authorKey{}).(string); by != "" {
		return by
	}
	return p.repo.User(ctx)
}

// RedactCarried makes the values of the carried files count as secrets, for a
// command that stores or shows text without opening a run.
func (p *Runs) RedactCarried() {
	if cfg, err := p.project.Config(); err == nil { // a run reports a broken config
		secret.AddCarried(p.repo.Dir, cfg.Carry)
	}
}

// Answer records a person's word for the work that waits, and gives it new attempts.
// If the key of the question that the person was shown is given, the run must still ask that one.
func (p *Runs) Answer(ctx context.Context, name, answer string, shown ...string) error {
	if err := p.exists(name); err != nil {
		return err
	}
	p.RedactCarried()
	rec := journal.Record{Type: journal.Answer, Text: secret.Redact(answer), By: p.author(ctx), Time: time.Now().UTC().Truncate(time.Millisecond)}
	r := p.bare(name)
	defer r.Close()
	if err := r.lock(); errors.Is(err, journal.ErrLocked) {
		return p.postAnswer(name, rec, shown)
	} else if err != nil {
		return err
	}
	if err := r.past.address(&rec, shown); err != nil {
		return err
	}
	if r.past.Head == "" && r.past.Description == "" {
		rec.Type = journal.Description // the run waits for nothing else
	}
	return r.record(rec)
}

// postAnswer sends an answer to a live run.
func (p *Runs) postAnswer(name string, answer journal.Record, shown []string) error {
	live, err := p.reader(name)
	if err != nil {
		return err
	}
	if err := live.past.address(&answer, shown); err != nil {
		return err
	}
	return p.post(name, answer)
}

// Steer leaves a note for the next maker's call, whether or not the run is live.
func (p *Runs) Steer(ctx context.Context, name, note string) error {
	if err := p.exists(name); err != nil {
		return err
	}
	p.RedactCarried()
	return p.post(name, journal.Record{Type: journal.Steer, Text: secret.Redact(note), By: p.author(ctx), Time: time.Now().UTC()})
}

func (p *Runs) post(name string, rec journal.Record) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	return project.Store(filepath.Join(p.runDir(name), inboxDir, fmt.Sprintf("%d.json", time.Now().UnixNano())), data, 0o600)
}

// steering holds the notes that no maker has seen through to the end of a call.
type steering struct {
	Steers []string
	told   int       // how many of them the call in hand was given
	latest time.Time // of the last one, which a crash may have left in the inbox
}

func (s *steering) steer(r journal.Record) {
	switch r.Type {
	case journal.Steer:
		s.Steers, s.latest = append(s.Steers, r.Text), r.Time
	case journal.AttemptStart, journal.DraftStart:
		if r.Judged == "" { // taking up a draft calls nobody
			s.told = len(s.Steers)
		}
	case journal.Attempt, journal.Draft:
		if r.Outcome == journal.Finished {
			s.Steers = s.Steers[s.told:]
		}
		s.told = 0
	}
}

func (s *steering) notices() []string {
	var notices []string
	for _, note := range s.Steers {
		notices = append(notices, "The person who runs this work left you a note: "+note)
	}
	return notices
}

// Halt asks a live run to stop, and reports whether there was one.
func (p *Runs) Halt(name string) (bool, error) { return p.request(name, stopFile) }

// Pause is Halt once the work in hand is committed.
func (p *Runs) Pause(name string) (bool, error) { return p.request(name, pauseFile) }

func (r *Run) pauseAsked() bool { return os.Remove(filepath.Join(r.dir, pauseFile)) == nil }

func (p *Runs) request(name, file string) (bool, error) {
	dir := p.runDir(name)
	if !journal.Active(dir) {
		return false, p.exists(name)
	}
	return true, os.WriteFile(filepath.Join(dir, file), nil, 0o600)
}

// watchInbox returns a context that ends when a person asks the run to stop.
func (r *Run) watchInbox(ctx context.Context) (context.Context, func()) {
	request := filepath.Join(r.dir, stopFile)
	_ = os.Remove(request) // it was meant for an earlier session
	_ = os.Remove(filepath.Join(r.dir, pauseFile))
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
		if err := json.Unmarshal(data, &rec); err != nil || rec.Type != journal.Answer && rec.Type != journal.Steer {
			return fmt.Errorf("%s is not an answer or a note: delete it, and send it again", name)
		}
		if rec.Type == journal.Answer {
			rec = r.past.delivered(rec)
		}
		if rec.Type != journal.Steer || !rec.Time.Equal(r.past.latest) {
			if err := r.record(rec); err != nil {
				return err
			}
		}
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
