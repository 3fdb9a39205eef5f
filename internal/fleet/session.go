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

	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/handover"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/pr"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/ui"
	"aes/internal/ui/notify"
)

// session is one worker's turn at a run.
type session struct {
	*Worker
	sessionInput
	log      *slog.Logger
	progress atomic.Pointer[progress]

	project *project.Project
	base    string // the branch that is checked out
	store   handover.Store
	unsaved bool // the run holds something that it would not report as a change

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
	ctx, cancel := context.WithTimeout(ctx, handover.RemoteTime)
	defer cancel()
	if _, err := os.Stat(checkout); err != nil {
		if err := s.clone(ctx, checkout, s.Job.Repo); err != nil {
			return nil, err
		}
	}
	s.project, err = project.Open(ctx, checkout)
	if err != nil {
		return nil, err
	}
	s.project.StateDir = filepath.Join(s.folder(), "state")
	usual, err := s.fetchState(ctx)
	if err != nil {
		return nil, err
	}
	if s.store.Serial < s.Serial {
		return nil, refusal{fmt.Errorf("%s on the remote was deleted or set back: restore it, or accept that with `aes-fleet cancel %s`", handover.Ref(s.Job.Spec), s.Job.Spec)}
	}
	if s.store.Base != "" && cmp.Or(s.Job.Base, s.store.Base) != s.store.Base {
		return nil, refusal{fmt.Errorf("the run began from %s: submit it with --base %[1]s, or under another name", s.store.Base)}
	}
	chosen := cmp.Or(s.store.Base, s.Job.Base)
	cfg, err = s.checkOut(ctx, cmp.Or(chosen, usual))
	if err == nil && chosen == "" && cfg.Git.Base != "" {
		cfg, err = s.checkOut(ctx, cfg.Git.Base)
	}
	if err != nil {
		return nil, err
	}
	cfg.Git.Base = s.base
	cfg.Git.Remote = git.Origin
	return cfg, run.Unpack(ctx, s.project, s.Job.Spec, s.store.Parcel)
}

// fetchState also returns the remote's default branch.
func (s *session) fetchState(ctx context.Context) (string, error) {
	repo := s.project.Repo
	usual, _, err := repo.Remotes().Advertised(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if err := repo.Remotes().Refresh(ctx); err != nil {
		return "", err
	}
	s.store = handover.Store{Repo: repo, Remote: git.Origin, Key: s.Key, Spec: s.Job.Spec}
	return usual, s.store.Fetch(ctx)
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
		Request: settings.Request{
			Description: s.Job.Description, Workflow: s.Job.Workflow, Follow: s.Job.Follow, Merge: s.Job.Merge,
			Issue: s.Job.Issue, ClosesIssue: s.Job.Issue != 0,
		},
		Yield: true, Admit: s.admit, Checkpoint: func(ctx context.Context) error { return s.save(ctx, r) },
		OnProgress: func(g status.Progress) { s.progress.Store(&progress{brief(g.Doing), g.Spending}) },
		OnRecord: func(rec journal.Record) {
			step := ui.Step(rec)
			if step != "" {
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
		stop = &status.Stop{State: status.Interrupted, Reason: err.Error(), Next: "once it answers: aes-fleet submit " + s.Job.Spec}
		err = nil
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
	if full.Readiness.Verdict == status.Merged {
		s.forget(ctx)
	}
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
	last := slices.IndexFunc(s.Words, func(said userSignal) bool { return said.ID == s.store.Word })
	for _, said := range s.Words[last+1:] {
		person := run.Person{Project: s.project, Name: said.By}
		var refused error
		switch {
		case said.Kind == Cancel: // what stood here was withdrawn
		case s.store.Commit == "":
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
			vouched, err := hasPushedApproval(ctx, s.project.Repo, s.Job.Spec, said)
			if err != nil {
				return nil, err
			}
			refused = errUnvouched
			if vouched {
				_, refused = person.Approve(ctx, s.Job.Spec, said.Keys...)
			}
		default:
			_, refused = person.Reject(ctx, s.Job.Spec, said.Text, said.Keys...)
		}
		unheard = cmp.Or(refused, unheard)
		s.store.Word = said.ID
		s.unsaved = true
	}
	return unheard, nil
}

// save pushes the run's state, unless another worker has pushed since this one fetched.
func (s *session) save(ctx context.Context, r *run.Run) error {
	err := s.store.Push(ctx, s.base, r.Pack)
	s.unsaved = err != nil
	return err
}

// forget deletes the state of a merged run. If that fails, the state only takes up room.
func (s *session) forget(ctx context.Context) {
	if err := DeleteState(ctx, s.project.Repo, git.Origin, s.Job.Spec); err != nil {
		s.log.Warn("cannot delete the state of a merged run", "error", brief(err.Error()))
		return
	}
	s.store.State = handover.State{}
}
