// Package run takes a spec to a pull request.
//
// It is one loop: observe the spec, git and the journal; choose the next action
// with a pure function; do it. No position is stored, so resuming is running
// again, and every verdict is keyed by a digest of what it judged, so nothing
// that has changed since is taken as passed.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/agent/provider"
	"aes/internal/check/cleancopy"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/index"
	"aes/internal/memory"
	"aes/internal/review"
	"aes/internal/review/blind"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/sandbox"
	"aes/internal/secret"
	"aes/internal/spec/framework"
)

// Options are what a person asks of one `aes run`.
type Options struct {
	Description string
	// Issue is the number of the forge's issue that Description came from, or 0.
	Issue int
	// Workflow takes the place of the one that the run has followed, or the configured one.
	Workflow string
	// Until names the phase after whose stage the run pauses.
	Until string
	// AcceptHead takes over commits that someone else put on the branch.
	AcceptHead bool
	// Follow drives the pull request to green, and Merge then merges it.
	Follow, Merge bool
	// Yield makes a rate limit end Advance, which would otherwise wait it out.
	Yield bool
	// Admit is asked before each call, and holds it back until its provider has room.
	Admit func(ctx context.Context, provider string) (release func(), err error)
	// Checkpoint is called between steps once there is spending or a commit to
	// hand over, and before anything is pushed or posted.
	Checkpoint func(context.Context) error
	// Watch sees each record once it is on disk.
	Watch func(journal.Record)
	// Glance sees each step before it is taken, and Acting each tool call of an agent. Neither is journalled.
	Glance func(Glance)
	Acting func(call int, action string)
	// Output sees each line that a check or a step of set-up prints. It is not journalled.
	Output func(line string)
	// Failpoint is called before and after each record is written, so that a
	// test can crash there.
	Failpoint func()
}

// Run is one spec's run, as this process sees it.
type Run struct {
	*Runs
	name string
	dir  string // holds the journal, prompts and logs
	cfg  *config.Config
	opts Options

	setting
	session
	cached

	mu      sync.Mutex // guards the journal and the history, since calls can run side by side
	journal *journal.Journal
	past    *history

	work  *git.Worktree
	copy  *cleancopy.Copy
	sides []journal.Location // where independent groups are made side by side
}

// setting is what a run reads from the checkout when it is loaded.
type setting struct {
	framework framework.Framework // with the spec's folder
	templates func() [][]byte     // its installed blank documents
	newBranch string              // what git.branch gives

	flow               workflow.Workflow
	flowName, flowFile string
	until              int // the stage after which to pause
	prompts            *prompt.Set

	policy       *policy.Policy
	policyDigest string
	relay        *provider.Fallback
	sandbox      *sandbox.Sandbox
}

// session is what holds from Open to Close, and is of no use after a crash.
type session struct {
	started  bool
	synced   bool // a person's edits of the spec have joined
	resumed  bool // no maker has been told yet where an earlier session left off
	unprobed bool // the base may have drifted into conflict since that session
	behind   bool // the base may have commits that the branch lacks
	changed  bool // since the last Pack

	limited   *agent.Error // the rate limit that the step in hand has met
	budget    agent.SharedBudget
	checkRuns atomic.Int64 // numbers the logs

	firstRecord int    // how many records the journal had when it was locked
	unitInHand  string // what the step in hand is for
}

// cached is what has been read or opened, kept until it may have changed.
type cached struct {
	tree         string // the worktree's
	checkout     *documents
	committed    *documents
	parsed       parsed
	conventional *bool // the project's commit subjects start with a type
	memory       struct {
		at string
		*memory.Memory
	}
	judge struct {
		at string // the base commit
		review.Standards
	}
	plans       *cleancopy.Planner
	environment *cleancopy.Environment
	hooks       *git.Hooks
	remotes     map[string]string // by base
	host        forge.Forge
	embedder    *index.Embedder
	copies      *blind.Copies
	index       *index.Index
}

func (r *Run) do(ctx context.Context, action Action, s State) error {
	r.unitInHand = deref(s.Unit).Key
	switch action.Verb {
	case doScaffold:
		return r.scaffold(s.Stage)
	case doPrepare:
		return r.prepare(ctx)
	case doSettle:
		return r.settle(ctx)
	case doAccept:
		return r.acceptHead(ctx)
	case doSetup:
		return r.setup(ctx)
	case doImport:
		return r.importSpec(ctx)
	case doQuestion:
		return r.question(ctx, s.Stage)
	case doStudy:
		return r.study(ctx, s.Stage)
	case doTranscribe:
		return r.transcribe(ctx)
	case doCommand:
		return r.command(ctx, s.Stage, *s.Command)
	case doBaseline:
		return r.baseline(ctx)
	case doMake:
		return r.attempt(ctx, s.Unit)
	case doFanOut:
		return r.fanOut(ctx, s.Unit.Wave)
	case doAdopt:
		return r.adopt(ctx, s.Unit)
	case doShelve:
		return r.shelve(ctx, s.Unit)
	case doVerify:
		return r.verify(ctx, s.Unit)
	case doScreen:
		if s.Unit.Kind == documentUnit {
			return r.screenDocument(s.Unit)
		}
		return r.screen(ctx, s.Unit)
	case doProbe:
		return r.probeBase(ctx)
	case doMerge:
		return r.catchUp(ctx)
	case doReview:
		return r.review(ctx, s.Unit)
	case doHeal:
		return r.heal(ctx, s.Unit)
	case doReflect:
		return r.reflect(ctx, s.Stage, s.Reflection)
	case doRemember:
		return r.remember(ctx)
	case doRewind:
		return r.rewind(ctx, s.Unit)
	case doCommit:
		return r.commit(ctx, s.Unit)
	case doPublish:
		return r.publish(ctx, s.Stage)
	case doWatch:
		return r.watch(ctx)
	case doReply:
		return r.reply(ctx, r.past.feedbackOn(s.Unanswered))
	case doLayMerge:
		return r.layMerge(ctx, s.Unit)
	case doDecline:
		return r.decline(ctx, s.Unit)
	}
	return fmt.Errorf("unknown action %q", action.Verb)
}

// lock takes the journal for writing.
func (r *Run) lock() error {
	j, records, err := journal.Open(r.dir)
	if errors.Is(err, journal.ErrLocked) {
		return fmt.Errorf("%w: follow it with `aes status %s`, or end it with `aes stop %[2]s`", err, r.name)
	}
	if err != nil {
		return err
	}
	r.journal, r.past = j, replay(records)
	r.firstRecord = len(records)
	return nil
}

// Close releases the run's lock and its processes.
func (r *Run) Close() {
	if r.copies != nil {
		r.copies.Close()
	}
	if r.index != nil {
		r.index.Close()
	}
	if r.copy != nil {
		r.copy.Close()
	}
	r.closeWorktree()
	if r.journal != nil {
		r.journal.Close()
	}
}

// looking reports whether the run is only looked at, as by a status or a preview, and holds no lock.
func (r *Run) looking() bool { return r.journal == nil }

// record writes to the journal, and then tells the history and the watcher.
func (r *Run) record(rec journal.Record) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recordLocked(rec)
}

func (r *Run) recordLocked(rec journal.Record) error {
	if r.opts.Failpoint != nil {
		r.opts.Failpoint()
		defer r.opts.Failpoint()
	}
	if err := r.journal.Append(&rec); err != nil {
		return err
	}
	r.past.apply(rec)
	r.changed = r.changed || !idle(rec)
	if r.opts.Watch != nil {
		r.opts.Watch(rec)
	}
	return nil
}

// note tells the user something, once in a run.
func (r *Run) note(format string, args ...any) error {
	text := fmt.Sprintf(format, args...)
	if r.past.Noted[secret.Redact(text)] || r.looking() {
		return nil
	}
	return r.record(journal.Record{Type: journal.Note, Text: text})
}
