// Package git drives the git program, so that signing and credentials
// behave as the user set them. Reading goes through plumbing commands, which
// the user's diff and colour settings cannot change.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/proc"
)

// Repo is one working tree of a repository. It reads commits, trees and refs itself, and
// has the other jobs in Remotes, Trees, History, Merges, Objects and Worktrees. Close it after use.
type Repo struct {
	Dir       string // the top of the working tree
	GitDir    string // this working tree's own git directory
	CommonDir string // the git directory that all working trees share

	objects *objects
	drivers []string // for a working tree of aes's own; see driversFromHere
	aliases sync.Map // addresses, by name
}

// Open finds the working tree that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := command{dir: dir}.text(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed: aes needs git 2.38 or later on the PATH")
	}
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Output, "not a git repository") {
		return nil, fmt.Errorf("%s is not in a git repository: change to your project, or run `git init`", dir)
	}
	if err != nil {
		return nil, err
	}
	paths := strings.Split(filepath.FromSlash(out), "\n")
	if len(paths) != 3 {
		return nil, fmt.Errorf("cannot locate the repository of %s: aes needs git 2.38 or later", dir)
	}
	return &Repo{Dir: paths[0], GitDir: paths[1], CommonDir: paths[2], objects: newObjects(paths[2])}, nil
}

// Close ends the process that serves the repository's objects.
func (r *Repo) Close() { r.objects.close() }

// Error is a git command that ran and failed.
type Error struct {
	Command string
	Code    int
	Output  string
}

func (e *Error) Error() string {
	if e.Output == "" {
		return fmt.Sprintf("git %s failed with exit code %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Output)
}

// exitedWith reports whether err is git's exit with the given code.
func exitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// Settings for the folders and indexes that aes owns.
const (
	// parallelCheckout has git write files on every core when it has many to write.
	parallelCheckout = "checkout.workers=0"
	// watchEveryFile keeps git from flagging the files that it writes or adds as ones that never change.
	watchEveryFile = "core.ignoreStat=false"
)

// command is how one git process starts.
type command struct {
	dir     string
	env     []string
	config  []string // key=value
	drivers []string // the same, kept when config is replaced
	stdin   io.Reader
	hooks   bool // it runs the user's programs, such as to sign or log in, whose words and leftovers matter
}

func (r *Repo) git() command {
	return command{dir: r.Dir, env: []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + r.Dir}, drivers: r.drivers}
}

// porcelain starts git as the user would, for commands that sign or reach a remote.
func (r *Repo) porcelain() command { return command{dir: r.Dir, hooks: true} }

// Linked returns another working tree of the repository, in which agents may write. It is closed with r.
func (r *Repo) Linked(ctx context.Context, dir, gitDir string) (*Repo, error) {
	drivers, err := driversFromHere(ctx, r)
	return &Repo{Dir: dir, GitDir: gitDir, CommonDir: r.CommonDir, objects: r.objects, drivers: drivers}, err
}

// stream runs git with its output going to stdout, and returns what it said on stderr.
func (c command) stream(ctx context.Context, stdout io.Writer, args ...string) (string, error) {
	argv := []string{"git"}
	if args[0] != "config" { // a hook may run what an agent wrote; see Hooks
		argv = append(argv, "-c", "core.hooksPath="+noHooksFolder())
	}
	for _, setting := range slices.Concat(c.drivers, c.config) {
		argv = append(argv, "-c", setting)
	}
	env := slices.Concat([]string{"GIT_TERMINAL_PROMPT=0"}, absolutePath(), c.env)
	if !c.hooks {
		env = append(env, "LC_ALL=C", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1")
	}
	stderr := proc.NewClip(8<<10, 8<<10)
	if stdout == nil {
		stdout = stderr
	}
	err := proc.Run(ctx, proc.Cmd{
		Argv: append(argv, args...), Dir: c.dir, Env: env, Unset: []string{"GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"},
		Stdin: c.stdin, Stdout: stdout, Stderr: stderr, Trusted: true,
	})
	said := strings.TrimSpace(stderr.String())
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return said, &Error{Command: args[0], Code: exit.Code, Output: said}
	}
	if err != nil {
		return said, fmt.Errorf("git %s: %w", args[0], err)
	}
	return said, nil
}

func (c command) run(ctx context.Context, args ...string) error {
	_, err := c.stream(ctx, nil, args...)
	return err
}

func (c command) bytes(ctx context.Context, args ...string) ([]byte, error) {
	var out bytes.Buffer
	_, err := c.stream(ctx, &out, args...)
	return out.Bytes(), err
}

func (c command) text(ctx context.Context, args ...string) (string, error) {
	out, err := c.bytes(ctx, args...)
	return strings.TrimRight(string(out), "\r\n"), err
}

// list returns the NUL-separated items that git prints.
func (c command) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := c.bytes(ctx, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// Init makes dir a new repository whose first commit holds all its files. The
// settings go into the repository's own config.
func Init(ctx context.Context, dir, message string, settings map[string]string) error {
	git := command{dir: dir}
	if err := git.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
		return err
	}
	for key, value := range settings {
		if err := git.run(ctx, "config", key, value); err != nil {
			return err
		}
	}
	if err := git.run(ctx, "add", "--all"); err != nil {
		return err
	}
	return git.run(ctx, "commit", "--quiet", "--message", message)
}
