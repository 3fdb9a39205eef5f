package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/pr"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/ui"
	"aes/internal/ui/notify"
)

// remoteTime bounds a fetch or a push, since a session that hangs still sends heartbeats.
const remoteTime = 30 * time.Minute

// session is one worker's turn at a run.
type session struct {
	*Worker
	order
	log      *slog.Logger
	progress atomic.Pointer[progress]

	project *project.Project
	base    string // the branch that is checked out
	state   state
	commit  string // holds state on the remote, or is "" before the first push
	unsaved bool   // the run holds something that it would not report as a change

	status Status
	cut    bool // the run could have gone on
}

// progress is what a heartbeat carries.
type progress struct {
	Doing string `json:"doing"`
	status.Spending
}

func (s *session) folder() string {
	return filepath.Join(s.Dir, runsDir, project.Digest(s.Job.Repo, s.Job.Spec))
}

// hold takes the run's folder for the session.
func (s *session) hold(ctx context.Context) error {
	folder := s.folder()
	checkout := filepath.Join(folder, "repo")
	unlock, err := lock(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	// A run marks its processes with its journal's folder.
	if err := enter(folder, folder, filepath.Join(checkout, ".git", "aes", "runs", s.Job.Spec)); err != nil {
		return err
	}
	cfg, err := s.fetch(ctx, checkout)
	if s.project != nil {
		defer s.project.Close()
	}
	if err != nil {
		return err
	}
	return errors.Join(s.work(ctx, cfg), leave(folder))
}

// fetch makes the local run equal to the remote's, and returns the base's settings.
func (s *session) fetch(ctx context.Context, checkout string) (cfg *config.Config, err error) {
	ctx, cancel := context.WithTimeout(ctx, remoteTime)
	defer cancel()
	if _, err := os.Stat(checkout); err != nil {
		if err := s.clone(ctx, checkout, s.Job.Repo); err != nil {
			return nil, err
		}
	}
	if s.project, err = project.Open(ctx, checkout); err != nil {
		return nil, err
	}
	s.project.StateDir = filepath.Join(s.folder(), "state")
	usual, err := s.fetchState(ctx)
	if err != nil {
		return nil, err
	}
	if s.state.Serial < s.Serial {
		return nil, refusal{fmt.Errorf("%s on the remote was deleted or set back: restore it, or accept that with `aes-fleet cancel %s`", stateRef(s.Job.Spec), s.Job.Spec)}
	}
	if s.state.Base != "" && cmp.Or(s.Job.Base, s.state.Base) != s.state.Base {
		return nil, refusal{fmt.Errorf("the run began from %s: submit it with --base %[1]s, or under another name", s.state.Base)}
	}
	chosen := cmp.Or(s.state.Base, s.Job.Base)
	if cfg, err = s.checkOut(ctx, cmp.Or(chosen, usual)); err == nil && chosen == "" && cfg.Git.Base != "" {
		cfg, err = s.checkOut(ctx, cfg.Git.Base)
	}
	if err != nil {
		return nil, err
	}
	cfg.Git.Base, cfg.Git.Remote = s.base, git.Origin
	return cfg, run.Unpack(ctx, s.project, s.Job.Spec, s.state.Parcel)
}

// fetchState also returns the remote's default branch.
func (s *session) fetchState(ctx context.Context) (string, error) {
	repo, ref := s.project.Repo, stateRef(s.Job.Spec)
	usual, commit, err := repo.Remotes().Advertised(ctx, ref)
	if err != nil {
		return "", err
	}
	if commit == "" {
		return usual, repo.Remotes().Refresh(ctx)
	}
	if err := repo.Remotes().Refresh(ctx, ref); err != nil {
		return "", err
	}
	if s.commit, err = repo.Resolve(ref); err != nil {
		return "", err
	}
	sealed, err := repo.Objects().CommitBlob(s.commit, maxSealed)
	if err != nil {
		return "", refusal{fmt.Errorf("%s on the remote holds no run: delete it to start again: %w", ref, err)}
	}
	if s.state, err = s.Key.open(s.Job.Spec, sealed); err != nil {
		return "", refusal{err}
	}
	return usual, nil
}

func (s *session) checkOut(ctx context.Context, branch string) (*config.Config, error) {
	if found, err := s.project.Repo.Remotes().Show(ctx, branch); err != nil {
		return nil, err
	} else if !found {
		return nil, refusal{fmt.Errorf("the remote has no %s: push it, or name another with --base", cmp.Or(branch, "default")+" branch")}
	}
	s.base = branch
	cfg, err := config.Load(s.project.Checkout)
	if err != nil {
		return nil, refusal{err}
	}
	provider.LoadGateways(cfg, s.project.ReadFile) // a worker trusts the repositories that it allows
	return cfg, nil
}

// work advances the run until it stops, and hands it over.
func (s *session) work(ctx context.Context, cfg *config.Config) error {
	unheard, err := s.hear(ctx)
	if err != nil {
		return err
	}
	var r *run.Run
	r, err = run.Open(ctx, s.project, s.Job.Spec, cfg, run.Options{
		Request: settings.Request{Description: s.Job.Description, Workflow: s.Job.Workflow, Follow: s.Job.Follow, Merge: s.Job.Merge},
		Yield:   true, Admit: s.admit, Checkpoint: func(ctx context.Context) error { return s.save(ctx, r) },
		OnProgress: func(g status.Progress) { s.progress.Store(&progress{brief(g.Doing), g.Spending}) },
		OnRecord: func(rec journal.Record) {
			if step := ui.Step(rec); step != "" {
				s.log.Info(brief(step))
			}
		},
	})
	if err != nil {
		return refusal{err}
	}
	defer r.Close()
	var stop *status.Stop
	for stop == nil && err == nil {
		stop, err = r.Advance(ctx)
	}
	if errors.Is(err, git.ErrMoved) {
		return fmt.Errorf("another worker has taken the run: %w", err)
	}
	if errors.Is(err, pr.ErrOutage) { // as an error it would go to another worker, to wait all over again
		stop, err = &status.Stop{State: status.Interrupted, Reason: err.Error(), Next: "once it answers: aes-fleet submit " + s.Job.Spec}, nil
	}
	s.cut = stop == nil
	full, err := r.End(ctx, stop, err)
	if r.Changed() || s.unsaved {
		err = errors.Join(err, s.save(ctx, r))
	}
	if err != nil {
		return err
	}
	s.status = Status{Repo: s.Job.Repo, Spec: s.Job.Spec, Worker: s.Name}.with(full)
	if unheard != nil {
		s.status.Reason += "; a word was not taken: " + brief(unheard.Error())
	}
	if !s.cut && !s.status.Active() {
		full.Next = s.status.Next
		if err := notify.Send(ctx, cfg.Notify, s.project.Checkout, full); err != nil {
			s.log.Warn("cannot notify", "error", brief(err.Error()))
		}
	}
	return nil
}

// hear records the words that the state has not taken in. A word on what the
// run no longer asks is dropped, and returned as unheard.
func (s *session) hear(ctx context.Context) (unheard, err error) {
	last := slices.IndexFunc(s.Words, func(said word) bool { return said.ID == s.state.Word })
	for _, said := range s.Words[last+1:] {
		person := run.Person{Project: s.project, Name: said.By}
		var refused error
		switch {
		case said.Kind == Cancel: // what stood here was withdrawn
		case s.commit == "":
			refused = errors.New("the run had not begun")
		case said.Kind == Note:
			if err := person.Note(ctx, s.Job.Spec, said.Text); err != nil {
				return nil, err
			}
		case said.Kind == Answer:
			refused = person.Answer(ctx, s.Job.Spec, said.Text, said.Keys...)
			if refused != nil && !errors.Is(refused, history.ErrAnswerRefused) {
				return nil, refused
			}
		case len(said.Keys) == 0:
			refused = errors.New("it names no request")
		case said.Kind == Approve:
			_, refused = person.Approve(ctx, s.Job.Spec, said.Keys...)
		default:
			_, refused = person.Reject(ctx, s.Job.Spec, said.Text, said.Keys...)
		}
		unheard, s.state.Word, s.unsaved = cmp.Or(refused, unheard), said.ID, true
	}
	return unheard, nil
}

// save pushes the run's state, unless another worker has pushed since this one
// fetched. It outlasts ctx for a while, since a push that is cut short leaves
// the remote's state unknown.
func (s *session) save(ctx context.Context, r *run.Run) error {
	push, cancel := context.WithTimeout(context.WithoutCancel(ctx), remoteTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(handOverTime, cancel) })()

	s.unsaved = true
	parcel, parent, err := r.Pack(push)
	if err != nil {
		return err
	}
	next := state{Serial: s.state.Serial + 1, Word: s.state.Word, Parcel: parcel}
	if parent != "" {
		next.Base = s.base
	}
	sealed, err := s.Key.seal(s.Job.Spec, next)
	if err != nil {
		return refusal{err}
	}
	commit, err := s.project.Repo.Objects().BlobCommit(push, sealed, parent, "Hand over the run of "+s.Job.Spec)
	if err != nil {
		return err
	}
	if err := s.project.Repo.Remotes().Swap(push, stateRef(s.Job.Spec), s.commit, commit); err != nil {
		return err
	}
	s.state, s.commit, s.unsaved = next, commit, false
	return nil
}
