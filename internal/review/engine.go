package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/index"
	"aes/internal/paths"
	"aes/internal/project"
	"aes/internal/sandbox"
)

// Engine reviews changes to one repository, one at a time. Close it after use.
type Engine struct {
	// Agent makes the calls. New sets one that keeps to the configured limits; a
	// run puts in its own, which also keeps the journal.
	Agent agent.Agent

	repo   *git.Repo
	cfg    *config.Config
	roster provider.Router
	store  store

	sandbox *sandbox.Sandbox

	project *project.Project
	opening sync.Once
	index   *index.Index

	dir        string // holds the workspaces
	lock       *flock.Flock
	workspaces map[string]*workspace
	warming    sync.WaitGroup
	redactions redactions // of the review in hand
}

// New returns an engine whose workspaces are kept under the given name.
func New(p *project.Project, cfg *config.Config, name string) (*Engine, error) {
	dir, err := p.ScratchDir("reviews", name)
	if err != nil {
		return nil, err
	}
	e := &Engine{project: p, repo: p.Repo, cfg: cfg, store: storeOf(p), sandbox: sandbox.New(cfg.Sandbox, p)}
	e.roster = provider.Router{Config: cfg, Root: p.Checkout, Sandbox: e.sandbox}
	e.Agent = agent.WithRetry((&provider.Fallback{Router: e.roster}).Wrap(e.capped()), cfg.Limits.Wait, nil)
	// Reviews that run at the same time each take a place of their own.
	for slot := 0; ; slot++ {
		e.dir = filepath.Join(dir, strconv.Itoa(slot))
		if err := os.MkdirAll(e.dir, 0o700); err != nil {
			return nil, err
		}
		e.lock = flock.New(filepath.Join(e.dir, "lock"))
		if locked, err := e.lock.TryLock(); locked || err != nil {
			return e, err
		}
	}
}

// Close keeps the workspaces ready for the next process.
func (e *Engine) Close() {
	for _, w := range e.workspaces {
		w.abandoned.Store(true)
		e.warming.Wait()
		w.save()
	}
	if e.index != nil {
		e.index.Close()
	}
	if e.lock != nil {
		_ = e.lock.Unlock()
	}
}

// Notices returns what the user should know about how reviewers are confined. It
// fails if a sandbox is required and there is none.
func (e *Engine) Notices(ctx context.Context) ([]string, error) {
	return e.roster.Notices(ctx, "reviewer", "evaluator")
}

// capped is the roster, refusing calls once a spending cap is reached.
func (e *Engine) capped() agent.Agent {
	var mu sync.Mutex
	var cost float64
	var calls int
	left := func() float64 {
		mu.Lock()
		defer mu.Unlock()
		return e.cfg.Limits.CostUSD - cost
	}
	counted := agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		mu.Lock()
		calls++
		spent := req.BudgetUSD <= 0 || calls > e.cfg.Limits.Calls
		mu.Unlock()
		if spent {
			return agent.Result{}, &agent.Error{Kind: agent.Budget, Message: "a spending cap was reached", Remedy: "raise limits.cost_usd or limits.calls"}
		}
		result, err := e.roster.Run(ctx, req)
		if result.Usage.CostUSD != nil {
			mu.Lock()
			cost += e.cfg.Limits.Counted(*result.Usage.CostUSD, result.Usage.EstimatedUSD)
			mu.Unlock()
		}
		return result, err
	})
	return new(agent.SharedBudget).Over(counted, left)
}

// TakeAgentsFrom makes paths such as ./my-agent lead into a tree, not the
// checkout, which may hold the very change under review.
func (e *Engine) TakeAgentsFrom(tree string) error {
	for _, a := range e.cfg.Agents {
		if slices.ContainsFunc(a.Candidates(), func(a config.Agent) bool { return len(a.Command) > 0 }) {
			files, err := e.repo.Tree(tree).Files()
			if err == nil {
				e.roster.Root, err = e.view(".agents", files, func(string) bool { return false })
			}
			return err
		}
	}
	return nil
}

// sharedView is the workspace of the reviewers that hide nothing of their own.
const sharedView = ".all"

// Workspace returns a folder that holds the blind copy of a tree.
func (e *Engine) Workspace(tree string) (string, error) {
	files, err := e.repo.Tree(tree).Files()
	if err != nil {
		return "", err
	}
	return e.view(sharedView, files, e.hidden)
}

// Warm starts to make the blind copy of a tree, so that the first review need not wait for all of it.
func (e *Engine) Warm(tree string) {
	w := e.workspace(sharedView)
	e.warming.Go(func() {
		if files, err := e.repo.Tree(tree).Files(); err == nil {
			_ = w.sync(e.repo, files, e.hidden) // a review syncs again, and reports what fails
		}
	})
}

func (e *Engine) workspace(name string) *workspace {
	e.warming.Wait()
	if e.workspaces == nil {
		e.workspaces = map[string]*workspace{}
	}
	w := cmp.Or(e.workspaces[name], &workspace{dir: filepath.Join(e.dir, name)})
	e.workspaces[name] = w
	return w
}

func (e *Engine) view(name string, files []git.Entry, hidden func(string) bool) (string, error) {
	w := e.workspace(name)
	w.held = nil
	return e.refresh(w, files, hidden)
}

// reviewView is view, with no scan for meddling where there can have been none.
func (e *Engine) reviewView(req Request, name string, files []git.Entry, hidden func(string) bool) (string, error) {
	if !req.Sealed {
		return e.view(name, files, hidden)
	}
	return e.refresh(e.workspace(name), files, hidden)
}

func (e *Engine) refresh(w *workspace, files []git.Entry, hidden func(string) bool) (string, error) {
	files, w.texts = e.redactions.apply(files)
	if err := w.sync(e.repo, files, hidden); err != nil {
		return "", fmt.Errorf("prepare the reviewers' copy: %w", err)
	}
	return w.dir, nil
}

func (e *Engine) hidden(name string) bool { return Hidden(e.cfg.Review.Hide, name) }

// failureRecords tell how work was made, which no reviewer is to know.
const failureRecords = ".kiro/memory/failures.md"

// Hidden reports whether reviewers are kept from a path, given the globs to hide.
func Hidden(globs []string, name string) bool {
	return strings.HasPrefix(name, ".aes/evals/") || name == failureRecords || slices.ContainsFunc(globs, func(glob string) bool {
		return paths.MatchFromRoot(glob, name)
	})
}

// Sandbox returns what confines the reviewers.
func (e *Engine) Sandbox() *sandbox.Sandbox { return e.sandbox }
