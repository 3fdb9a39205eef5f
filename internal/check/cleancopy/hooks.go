package cleancopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/secret"
	"aes/internal/text"
)

// CommitEvents are the hooks that can refuse or change a commit. A clean merge has all but the first.
var CommitEvents = []string{"pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg"}

// localHookSettings are the settings of hook managers that a user may keep out of git.
var localHookSettings = []string{"{,.}lefthook{,-local}.{yml,yaml,toml,json}", ".lefthook-local", ".pre-commit-config.yaml"}

// exitNotFound is the shell's code for a program that does not exist.
const exitNotFound = 127

// messageFile is where hooks read and write a commit's message.
const messageFile = ".git/COMMIT_EDITMSG"

// hookDirVar names the copy to the hooks that run there.
const hookDirVar = "AES_HOOK_DIR"

// InHook reports whether this process was started in dir by a hook that aes runs.
func InHook(dir string) bool {
	named, err := os.Stat(os.Getenv(hookDirVar))
	if err != nil {
		return false
	}
	here, err := os.Stat(dir)
	return err == nil && os.SameFile(named, here)
}

// Commit is a commit that is about to be made.
type Commit struct {
	Message string
	// Merging is its second parent, if it has one.
	Merging string
	// CleanMerge is set for a merge with no conflict, which git shows to pre-merge-commit in place of pre-commit.
	CleanMerge bool
	// MessageOnly leaves out the hook that judges the files.
	MessageOnly bool
}

// HookOutcome is what hooks made of a commit.
type HookOutcome struct {
	// Message is the commit's message as they left it.
	Message string
	// Tree is the commit's tree with the edits that they staged or, if one refused, with all their edits.
	Tree string
	// Refusal is set if one of them failed.
	Refusal *git.HookError
}

// hookRunner runs the user's hooks in a prepared copy.
type hookRunner struct {
	check.Runner
	hooks git.Hooks
	dir   string // holds the hook files
}

// BeforeCommit runs the user's commit hooks as git would, with the subject's tree staged on its parent.
func (c *Copy) BeforeCommit(ctx context.Context, s Subject, hooks git.Hooks, commit Commit) (HookOutcome, error) {
	runner, err := c.hookRunner(ctx, s, hooks, git.Head{Commit: s.Parent, Branch: s.Branch, Merging: commit.Merging})
	if err != nil {
		return HookOutcome{}, err
	}
	if err := os.WriteFile(filepath.Join(c.Dir(), messageFile), []byte(commit.Message), 0o666); err != nil {
		return HookOutcome{}, err
	}
	first := "pre-commit"
	source := "message"
	if commit.CleanMerge {
		first = "pre-merge-commit"
		source = "merge"
	}
	runner.Env = append(runner.Env, "GIT_INDEX_FILE=.git/index", "GIT_EDITOR=:")
	var outcome HookOutcome
	calls := [][]string{{first}, {"prepare-commit-msg", messageFile, source}, {"commit-msg", messageFile}}
	if commit.MessageOnly {
		calls = calls[1:]
	}
	for _, call := range calls {
		if outcome.Refusal, err = runner.run(ctx, "", call[0], call[1:]...); err != nil {
			return HookOutcome{}, err
		} else if outcome.Refusal != nil {
			break
		}
	}
	staged, err := runner.staged(ctx, s.Tree)
	if err != nil {
		return HookOutcome{}, err
	}
	if outcome.Tree, err = c.hooksTree(ctx, s.Tree, staged, outcome.Refusal != nil); err != nil {
		return HookOutcome{}, fmt.Errorf("see what the hooks changed: %w", err)
	}
	if len(staged) > 0 && outcome.Tree == s.Tree && outcome.Refusal == nil {
		outcome.Refusal = &git.HookError{Event: first, Output: "it staged a version of " + text.Some(staged, 5, ", ") + " that the files do not hold"}
	}
	outcome.Message, err = c.readMessage()
	return outcome, err
}

// hooksTree returns the tree with the staged paths as the copy has them, and with all other edits if asked.
func (c *Copy) hooksTree(ctx context.Context, tree string, staged []string, all bool) (string, error) {
	if len(staged) == 0 && !all {
		return tree, nil
	}
	edited, err := c.edited(ctx, staged...)
	if err != nil || all {
		return edited, err
	}
	isStaged := map[string]bool{}
	for _, name := range staged {
		isStaged[name] = true
	}
	return c.Project.Repo.Trees().PickChanges(ctx, tree, edited, func(change git.Change) bool { return isStaged[change.Path] })
}

func (c *Copy) readMessage() (string, error) {
	root, err := os.OpenRoot(c.Dir()) // a hook could have made the file a link to one that it may not read
	if err != nil {
		return "", err
	}
	defer root.Close()
	if info, err := root.Lstat(messageFile); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("a git hook removed the commit's message")
	}
	message, err := root.ReadFile(messageFile)
	return string(message), err
}

// Hook runs the user's hooks for one event, with the subject's parent checked out, and returns their refusal if one fails.
func (c *Copy) Hook(ctx context.Context, s Subject, hooks git.Hooks, stdin, event string, args ...string) (*git.HookError, error) {
	runner, err := c.hookRunner(ctx, s, hooks, git.Head{Commit: s.Parent, Branch: s.Branch})
	if err != nil {
		return nil, err
	}
	return runner.run(ctx, stdin, event, args...)
}

// hookRunner prepares the copy and installs the user's hooks there anew, in case a check has changed them.
// A set-up that fails is left for the checks to report: many hooks need none.
func (c *Copy) hookRunner(ctx context.Context, s Subject, hooks git.Hooks, head git.Head) (hookRunner, error) {
	plan, err := c.Planner.Plan(s.Tree)
	if err != nil {
		return hookRunner{}, err
	}
	s.anyBuild = true // the tree differs from the checked one only in its ticks
	s.SetAside = nil
	for _, step := range plan.Setup {
		s.SetAside = append(s.SetAside, step.Name)
	}
	runner, _, err := c.prepare(ctx, &s)
	if err != nil {
		return hookRunner{}, err
	}
	if err := c.files.WriteGitFolder(ctx, head); err != nil {
		return hookRunner{}, fmt.Errorf("write the clean copy's git folder: %w", err)
	}
	// Git LFS's hook would upload, which needs a login. aes uploads when it pushes.
	runner.Env = append(runner.Env, "GIT_LFS_SKIP_PUSH=1")
	// These hooks stand in for a person's own commit, and many do nothing where CI is set.
	runner.Env = append(runner.Env, "CI=")
	runner.Env = append(runner.Env, hookDirVar+"="+c.Dir())
	h := hookRunner{Runner: runner, hooks: hooks, dir: filepath.Join(c.Dir(), ".git", "hooks")}
	err = errors.Join(hooks.CopyTo(c.Dir()), CopyLocalFiles(c.Project.Checkout, c.Dir(), localHookSettings))
	switch {
	case err != nil:
	case hooks.Shared:
		h.dir = hooks.Dir
		h.Access.Readable = append(h.Access.Readable, hooks.Dir)
	case hooks.InTree != "":
		h.dir = filepath.Join(c.Dir(), hooks.InTree)
		err = c.carryHooks(ctx, hooks.InTree)
	}
	if err != nil {
		return hookRunner{}, fmt.Errorf("copy the git hooks: %w", err)
	}
	return h, nil
}

// carryHooks replaces what the tree does not hold of a hooks folder with the checkout's, as husky's .husky/_ needs.
func (c *Copy) carryHooks(ctx context.Context, folder string) error {
	untracked, err := c.files.Untracked(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range untracked {
		switch {
		case strings.HasPrefix(name, folder+"/"):
			err = errors.Join(err, root.RemoveAll(strings.TrimSuffix(name, "/")))
		case strings.HasPrefix(folder+"/", name):
			err = errors.Join(err, root.RemoveAll(folder))
		}
	}
	return errors.Join(err, CopyLocalFiles(c.Project.Checkout, c.Dir(), []string{folder}))
}

func (h hookRunner) run(ctx context.Context, stdin, event string, args ...string) (*git.HookError, error) {
	// The sandbox shows the installation of a command's first word.
	h.Access.Command = slices.DeleteFunc(h.hooks.Programs(event), func(program string) bool {
		return strings.HasPrefix(program, "/usr/") || strings.HasPrefix(program, "/bin/")
	})
	for _, command := range h.hooks.Commands(event, h.dir) {
		if h.Watch.Start != nil {
			if err := h.Watch.Start(config.Check{Name: "the " + event + " hook"}); err != nil {
				return nil, err
			}
		}
		said := proc.NewClip(8<<10, 8<<10)
		// As an alias, it gets git's own shell on every system.
		err := h.Start(ctx, proc.Cmd{
			Argv: append([]string{"git", "-c", "alias.aes-hook=!" + command, "aes-hook"}, args...), Dir: h.Access.Workspace,
			Stdin: strings.NewReader(stdin), Stdout: said, Stderr: said,
		})
		if exit, failed := errors.AsType[*proc.ExitError](err); failed {
			refusal := &git.HookError{Event: event, Output: secret.Redact(strings.TrimSpace(said.String()))}
			refusal.Lacks = h.Sandbox.Explain(refusal.Output)
			if refusal.Lacks == "" && (exit.Code == exitNotFound || strings.Contains(refusal.Output, "` not found") || strings.Contains(refusal.Output, "command not found")) {
				refusal.Lacks = "A program that it calls was not found. Install that, or have `setup` install it."
			}
			return refusal, nil
		} else if err != nil {
			return nil, fmt.Errorf("run the %s hook: %w", event, err)
		}
	}
	return nil, nil
}

// staged returns the paths in which the copy's own index differs from a tree. That
// index and its settings are the hooks' to write, so git reads them confined.
func (h hookRunner) staged(ctx context.Context, tree string) ([]string, error) {
	var names bytes.Buffer
	said := proc.NewClip(1<<10, 0)
	err := h.Start(ctx, proc.Cmd{
		Argv: []string{"git", "diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules=all", "-z", tree, "--"},
		Dir:  h.Access.Workspace, Stdout: &names, Stderr: said,
	})
	if err != nil {
		return nil, fmt.Errorf("see what the hooks staged: %w: %s", err, text.Line(said.String(), 200))
	}
	return strings.FieldsFunc(names.String(), func(r rune) bool { return r == 0 }), nil
}
