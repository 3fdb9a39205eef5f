package backlog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/route"
)

// Options are what a person asks of a backlog.
type Options struct {
	// Label takes the place of backlog.label.
	Label string
	// Watch keeps the passes going when no run is at work.
	Watch bool
	// DryRun makes one pass, which says what it would do and changes nothing.
	DryRun bool
	// Merge has each pull request merged once it is ready.
	Merge bool
	// Trusted is set if the user has vouched for the config, with its forge.url.
	Trusted bool
}

// Open returns a checkout's backlog, which still needs its Runner. Close it after use.
func Open(ctx context.Context, p *project.Project, cfg *config.Config, opts Options, tell func(string)) (*Backlog, error) {
	cfg.Backlog.Label = cmp.Or(strings.TrimSpace(opts.Label), cfg.Backlog.Label)
	if strings.Contains(opts.Label, ",") {
		return nil, fmt.Errorf("--label: want one label with no comma in it, not %.60q", opts.Label)
	}
	if !opts.Trusted {
		if err := route.CheckAddress(ctx, p, cfg); err != nil {
			return nil, err
		}
	}
	found, host, err := route.ForCheckout(ctx, p.Repo, cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot read the issues: %w", err)
	}
	b := &Backlog{
		Forge: host, Config: cfg, Repo: p.Repo, Remote: found.Push, Options: opts, Tell: tell,
		ledger: ledgerStore{repo: p.Repo, remote: found.Push}, said: map[int64]bool{}, told: map[int]string{},
	}
	if err := b.identify(p); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// identify gives the clone its name in the ledger, and makes this process the only one that uses it.
// The name is bound to the clone's folder, so that a copy of the clone is another machine.
func (b *Backlog) identify(p *project.Project) error {
	file := p.DataDir("backlog", "machine")
	if !b.DryRun {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		b.lock = flock.New(file + ".lock")
		free, err := b.lock.TryLock()
		if !free || err != nil {
			return cmp.Or(err, errors.New("another backlog is at work in this clone: let it do the work, or use a second clone"))
		}
	}
	id, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = nil
		if !b.DryRun {
			err = project.Store(file, id, 0o600)
		}
	}
	b.Machine = keyOf(string(id), p.Repo.CommonDir)
	return err
}

// Close lets another process work in the clone.
func (b *Backlog) Close() {
	if b.lock != nil {
		_ = b.lock.Close() // the lock ends with the process anyway
	}
}
