// Package query defines, once, the tools with which an agent asks about a
// repository. The built-in agent calls them directly, and `aes mcp` serves them.
package query

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"aes/internal/agent"
	"aes/internal/agent/permit"
	"aes/internal/agent/tool"
	"aes/internal/index"
	"aes/internal/project"
	"aes/internal/project/rules"
)

// A Scope is what the tools may show. It reaches a server as JSON.
type Scope struct {
	agent.QueryScope
	// Workspace is where the agent works. With a Tree, the files that it lacks are hidden.
	Workspace string
	Permits   permit.Rules
	// Write says that the agent may edit the workspace.
	Write bool
}

// ScopeOf returns the scope of a request.
func ScopeOf(req agent.Request) Scope {
	dir, _ := filepath.Abs(req.Dir) // without it, a blind scope shows nothing
	return Scope{req.QueryScope, dir, req.Permits, req.Write}
}

// Blind reports whether the scope is a reviewer's.
func (s Scope) Blind() bool { return s.Tree != "" }

func (s Scope) hidden(name string) bool {
	if s.Blind() {
		info, err := os.Lstat(filepath.Join(s.Workspace, filepath.FromSlash(name)))
		if err != nil || info.IsDir() {
			return true
		}
	}
	return s.Permits.Name(name, false) != nil
}

// A Set holds the tools of one scope. It opens nothing until one is called. Close it after use.
type Set struct {
	scope Scope

	mu      sync.Mutex
	project *project.Project
	index   *index.Index
	blind   *index.View // a tree does not change
}

// New returns the tools of a scope.
func New(scope Scope) *Set { return &Set{scope: scope} }

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool {
	if s.scope.Repo == "" {
		return nil
	}
	tools := append(s.codeTools(), tool.New("spec", "List the sections of a spec's documents, or read some of them.", s.spec),
		tool.New("memory_search", "Find the lessons that were learned in this project about some work or error. The best match is first.", s.memorySearch))
	// A reviewer's rules are the base's, and are in its prompt. The change may have weakened those of its tree.
	if !s.scope.Blind() {
		tools = append(tools, tool.New("rules", "Read the project's rules that apply to some files, which need not exist yet.", s.rules))
	}
	return tools
}

// Close closes the index and the repository. No tool may be running.
func (s *Set) Close() {
	if s.index != nil {
		s.index.Close()
	}
	if s.project != nil {
		s.project.Close()
	}
}

// open opens the repository and its index, unless they are open. The caller holds s.mu.
func (s *Set) open(ctx context.Context) (err error) {
	if s.project == nil {
		// The repository outlives the call that opens it.
		s.project, err = project.Open(context.WithoutCancel(ctx), s.scope.Repo)
		if err != nil {
			return fmt.Errorf("open the repository: %w", err)
		}
	}
	if s.index == nil {
		s.index, err = index.Open(s.project)
		if err != nil {
			return fmt.Errorf("open the code index: %w", err)
		}
	}
	return nil
}

func (s *Set) view(ctx context.Context) (*index.View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	if !s.scope.Blind() {
		return s.index.Checkout(ctx, s.scope.hidden)
	}
	if s.blind == nil {
		view, err := s.index.View(ctx, s.scope.Tree, s.scope.hidden)
		if err != nil {
			return nil, err
		}
		view.NoHistory = true
		s.blind = view
	}
	return s.blind, nil
}

// files returns the files in scope.
func (s *Set) files(ctx context.Context) (files visibleFiles, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err = s.open(ctx); err != nil {
		return files, err
	}
	var all rules.Source
	if s.scope.Blind() {
		all, err = s.project.Repo.Tree(s.scope.Tree).List()
	} else {
		all, err = s.project.Repo.Checkout(ctx)
	}
	if err != nil {
		return files, err
	}
	return visibleFiles{s.scope, slices.DeleteFunc(slices.Clone(all.Paths()), s.scope.hidden)}, nil
}

// visibleFiles are the files of a workspace that are in scope.
type visibleFiles struct {
	scope Scope
	paths []string
}

func (f visibleFiles) Paths() []string { return f.paths }

// Read returns a file's content. It refuses a closed file, also behind a link.
func (f visibleFiles) Read(name string) ([]byte, error) {
	const limit = 4 << 20
	target, err := f.scope.Permits.Resolve(f.scope.Workspace, name, false)
	if err != nil {
		return nil, err
	}
	full := filepath.Join(f.scope.Workspace, filepath.FromSlash(target))
	info, err := os.Stat(full)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is over %d MB", name, limit>>20)
	}
	return os.ReadFile(full)
}

// path returns a name as a path from the top of the workspace.
func (s *Set) path(name string) (string, error) {
	name, err := s.scope.Permits.Resolve(s.scope.Workspace, name, false)
	if err != nil {
		return "", &tool.Error{Kind: tool.Permission, Message: err.Error()}
	}
	return name, nil
}
