package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/proc"
	"aes/internal/sandbox"
	"aes/internal/secret"
)

func (r *Registry) gitTools() []Tool {
	return []Tool{
		New("git_status", "List the files that are changed or new since the last commit.", func(ctx context.Context, _ struct{}) (string, error) {
			return r.git(ctx, "status", "--short", "--branch", "--ignore-submodules=dirty")
		}),
		New("git_diff", "Show how the tracked files differ from a commit. New files are in git_status.", r.gitDiff),
		New("git_log", "List commits, newest first.", r.gitLog),
		New("git_show", "Show a commit with its diff or, given a path, that file as it was in the commit.", r.gitShow),
	}
}

// hasGit reports whether the workspace itself is a working tree, and not only inside one.
func (r *Registry) hasGit() bool {
	_, err := os.Lstat(filepath.Join(r.env.Dir, ".git"))
	return err == nil
}

// runGit runs git on the workspace's own repository, where it can write nothing.
func (r *Registry) runGit(ctx context.Context, stdout io.Writer, args ...string) error {
	stderr := proc.NewClip(1<<10, 1<<10)
	err := r.env.Sandbox.Run(ctx, proc.Cmd{
		Argv: append([]string{
			"git", "--no-pager", "--no-optional-locks", "--git-dir=" + filepath.Join(r.env.Dir, ".git"), "--work-tree=" + r.env.Dir,
			"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "color.ui=false", "-c", "log.showSignature=false",
		}, args...),
		Dir: r.env.Dir, Env: []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0"},
		Unset:  []string{"GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS"},
		Stdout: stdout, Stderr: stderr,
	}, sandbox.Access{Workspace: r.env.Dir})
	if _, ok := errors.AsType[*proc.ExitError](err); ok {
		return fmt.Errorf("git %s failed: %s. git_log lists the commits", args[0], strings.TrimSpace(stderr.String()))
	}
	return err
}

func (r *Registry) git(ctx context.Context, args ...string) (string, error) {
	kept := proc.NewClip(maxOutput*3/4, maxOutput/4)
	output := secret.NewWriter(kept)
	err := r.runGit(ctx, output, args...)
	_ = output.Close() // a Clip never fails
	if kept.Cut() {
		return kept.String() + "\n[The middle was cut. Use git_diff with a path, or read, to see it.]", err
	}
	return kept.String(), err
}

// commit returns the id of the commit that a model named. Only ids reach other
// git commands, so a name can be neither an option nor a closed file's blob.
func (r *Registry) commit(ctx context.Context, name string) (string, error) {
	name = cmp.Or(name, "HEAD")
	if strings.HasPrefix(name, "-") || strings.ContainsAny(name, ": \n\x00") || strings.Contains(name, "..") {
		return "", invalid("%.100q does not name one commit. Give an id, a branch or a name like HEAD~1, and any file as path", name)
	}
	var id strings.Builder
	err := r.runGit(ctx, &id, "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	return strings.TrimSpace(id.String()), err
}

// gitPath returns a path as git knows it, which is without following links.
func (r *Registry) gitPath(name string) (string, error) {
	rel, err := r.resolve(name, false)
	if err == nil && filepath.IsLocal(name) {
		rel = path.Clean(filepath.ToSlash(name))
	}
	return rel, err
}

// patch runs a command that prints a diff, without the closed files.
func (r *Registry) patch(ctx context.Context, within string, args ...string) (string, error) {
	args = append(args, "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--submodule=short", "--ignore-submodules=dirty")
	paths := []string{"--", ":(literal)" + within}
	var names strings.Builder
	if err := r.runGit(ctx, &names, slices.Concat(args, []string{"--name-only", "-z", "--format="}, paths)...); err != nil {
		return "", err
	}
	note := ""
	for name := range strings.SplitSeq(names.String(), "\x00") {
		if r.env.Permits.Name(name, false) != nil {
			paths = append(paths, ":(exclude,literal)"+name)
			note = note + "[" + name + " changed too, and is closed.]\n"
		}
	}
	out, err := r.git(ctx, append(args, paths...)...)
	return out + note, err
}

type diffInput struct {
	From string `json:"from,omitempty" jsonschema:"a commit; HEAD by default"`
	To   string `json:"to,omitempty" jsonschema:"a commit; by default the files as they are now"`
	Path string `json:"path,omitempty" jsonschema:"only this file or folder"`
}

func (r *Registry) gitDiff(ctx context.Context, in diffInput) (string, error) {
	name, err := r.gitPath(in.Path)
	if err != nil {
		return "", err
	}
	from, err := r.commit(ctx, in.From)
	if err != nil {
		return "", err
	}
	if in.To == "" {
		return r.patch(ctx, name, "diff", from)
	}
	to, err := r.commit(ctx, in.To)
	if err != nil {
		return "", err
	}
	return r.patch(ctx, name, "diff", from, to)
}

type logInput struct {
	Commit string `json:"commit,omitempty" jsonschema:"where to start; HEAD by default"`
	Path   string `json:"path,omitempty" jsonschema:"only commits that touch this file or folder"`
	Count  uint32 `json:"count,omitempty" jsonschema:"20 by default, 200 at most"`
}

func (r *Registry) gitLog(ctx context.Context, in logInput) (string, error) {
	name, err := r.gitPath(in.Path)
	if err != nil {
		return "", err
	}
	id, err := r.commit(ctx, in.Commit)
	if err != nil {
		return "", err
	}
	return r.git(ctx, "log", fmt.Sprint("--max-count=", min(cmp.Or(in.Count, 20), 200)), "--format=%h %as %an: %s", id, "--", ":(literal)"+name)
}

type showInput struct {
	Commit string `json:"commit,omitempty" jsonschema:"HEAD by default"`
	Path   string `json:"path,omitempty" jsonschema:"a file, to see it as it was"`
}

func (r *Registry) gitShow(ctx context.Context, in showInput) (string, error) {
	name, err := r.gitPath(in.Path)
	if err != nil {
		return "", err
	}
	id, err := r.commit(ctx, in.Commit)
	if err != nil {
		return "", err
	}
	if name != "." {
		return r.git(ctx, "cat-file", "-p", id+":"+name)
	}
	message, err := r.git(ctx, "log", "--max-count=1", "--format=medium", id, "--")
	if err != nil {
		return "", err
	}
	diff, err := r.patch(ctx, name, "show", "--format=", "--diff-merges=first-parent", id)
	return message + "\n" + diff, err
}
