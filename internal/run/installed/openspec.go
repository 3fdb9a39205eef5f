package installed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/agent/prompt"
	"aes/internal/check/cleancopy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/run/unit"
	"aes/internal/sandbox"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

const (
	openSpecName    = "openspec"
	openSpecTimeout = 2 * time.Minute
)

// openSpecReply holds what aes reads of any of the program's replies.
type openSpecReply struct {
	Status []struct{ Message string } // why the command failed

	OutputPath  string
	Instruction string
	Template    string
	Context     string
	Rules       []string

	Items []struct {
		Valid  bool
		Issues []struct {
			Level   string
			Path    string
			Message string
			Line    int
		}
	}
}

// openSpec runs the openspec program on the spec's package in the workspace dir. It returns
// no reply if the program is missing or fails, and tells of a failure: a run needs neither.
func (f Framework) openSpec(ctx context.Context, dir string, args ...string) (*openSpecReply, error) {
	stdout := proc.NewClip(1<<20, 0)
	stderr := proc.NewClip(0, 1<<10)
	err := f.Sandbox.Run(ctx, proc.Cmd{
		Argv:    slices.Concat([]string{openSpecName}, args, []string{"--json"}),
		Dir:     filepath.Join(dir, f.Layout.Framework.Package),
		Env:     f.Env(),
		Stdout:  stdout,
		Stderr:  stderr,
		Timeout: openSpecTimeout,
	}, sandbox.Access{Workspace: dir, Write: args[0] == "archive"})
	if ctx.Err() != nil || errors.Is(err, exec.ErrNotFound) {
		return nil, ctx.Err()
	}
	var reply openSpecReply
	why := cmp.Or(err, json.Unmarshal([]byte(stdout.String()), &reply))
	if why == nil || len(reply.Items) > 0 { // an invalid change exits 1
		return &reply, nil
	}
	said := cmp.Or(strings.TrimSpace(stderr.String()), why.Error())
	if len(reply.Status) > 0 {
		said = reply.Status[0].Message
	}
	f.Tell("going on without `openspec %s`, which failed: %s", args[0], text.Line(said, 300))
	return nil, nil
}

// instructions returns what OpenSpec tells the writer of some artifacts, including the project's own schema, context and rules.
func (f Framework) instructions(ctx context.Context, artifacts []string) ([]prompt.Section, error) {
	dir := f.History.Worktree.Dir
	var guides []prompt.Section
	for _, artifact := range artifacts {
		if err := os.MkdirAll(filepath.Join(dir, f.Layout.Dir()), 0o777); err != nil {
			return nil, err
		}
		reply, err := f.openSpec(ctx, dir, "instructions", artifact, "--change", path.Base(f.Layout.Dir()))
		if reply == nil {
			return guides, err
		}
		file := path.Join(f.Layout.Dir(), reply.OutputPath)
		advice := strings.Join(append([]string{reply.Instruction, reply.Context}, reply.Rules...), "\n\n")
		guides = append(guides,
			prompt.Section{Name: "OpenSpec's instructions for " + file, Text: strings.TrimSpace(advice)},
			prompt.Section{Name: "The template to fill in for " + file, Text: reply.Template})
	}
	return guides, nil
}

// Validate returns what `openspec validate --strict` holds against a unit's
// document. It looks at the whole change, but a planner can mend only its own part.
func (f Framework) Validate(ctx context.Context, u *unit.Unit) ([]finding.Finding, error) {
	if f.Layout.Framework.Name != openSpecName || u.Key != folder.Requirements && u.Key != folder.Tasks {
		return nil, nil
	}
	reply, err := f.openSpec(ctx, f.History.Worktree.Dir, "validate", path.Base(f.Layout.Dir()), "--type", "change", "--strict", "--no-interactive")
	if reply == nil {
		return nil, err
	}
	var found []finding.Finding
	for _, item := range reply.Items {
		for _, issue := range item.Issues {
			if item.Valid || issue.Level == "INFO" || (issue.Path == "tasks.md") != (u.Key == folder.Tasks) {
				continue
			}
			fault := finding.Fault("checks", "openspec validate --strict: "+issue.Message, "")
			fault.Path = path.Join(f.Layout.Dir(), "specs", issue.Path)
			fault.Line = issue.Line
			if _, err := f.Repo.Tree(u.Tree).Find(fault.Path); err != nil {
				fault.Path = u.File
			}
			found = append(found, fault)
		}
	}
	return found, nil
}

// Archive has OpenSpec merge a finished change into the project's specs, if that is configured.
// It returns the files to write and to remove, and none if there is nothing to do.
func (f Framework) Archive(ctx context.Context, docs *folder.Folder) (write map[string][]byte, remove []string, err error) {
	if !f.Config.OpenSpec.Archive || f.Layout.Framework.Name != openSpecName || f.History.ArchivedTree() != "" {
		return nil, nil, nil
	}
	plan, planErr := docs.Plan()
	if planErr != nil || slices.ContainsFunc(plan.Tasks, func(t spec.Task) bool { return !t.Done }) {
		f.Tell("the change is not archived, since it has open tasks")
		return nil, nil, nil //nolint:nilerr // a list that cannot be read is not finished
	}
	before, err := filesUnder(docs.Tree, f.Layout.Framework.Path("."))
	if err != nil {
		return nil, nil, err
	}
	after, err := f.archiveCopy(ctx, before)
	if err != nil {
		return nil, nil, err
	}
	if after == nil {
		f.Tell("the change is not archived, since the openspec program is missing or failed")
		return nil, nil, nil
	}
	for name, data := range before {
		if now, kept := after[name]; !kept {
			remove = append(remove, name)
		} else if bytes.Equal(data, now) {
			delete(after, name)
		}
	}
	return after, remove, nil
}

// filesUnder reads a folder of a tree.
func filesUnder(tree git.Tree, dir string) (map[string][]byte, error) {
	entries, err := tree.Files()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Path, dir+"/") {
			continue
		}
		data, err := tree.Read(entry.Path)
		if errors.Is(err, fs.ErrNotExist) { // a link to a folder, or to nothing
			continue
		} else if err != nil {
			return nil, err
		}
		files[entry.Path] = data
	}
	return files, nil
}

// archiveCopy returns files as the program leaves them, or nil if it does not
// run. It works on a copy, so that a crash leaves nothing half moved.
func (f Framework) archiveCopy(ctx context.Context, files map[string][]byte) (map[string][]byte, error) {
	dir, err := f.Project.ScratchDir("archives", f.Name)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, data := range files {
		if err := project.Store(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	untracked := f.UntrackedFiles()
	if err := cleancopy.CarryPaths(f.Repo.Dir, dir, untracked); err != nil {
		return nil, err
	}
	reply, err := f.openSpec(ctx, dir, "archive", path.Base(f.Layout.Dir()), "--yes")
	if reply == nil {
		return nil, err
	}
	after := map[string][]byte{}
	copied := os.DirFS(dir)
	return after, fs.WalkDir(copied, f.Layout.Framework.Path("."), func(name string, entry fs.DirEntry, err error) error {
		_, tracked := files[name]
		if err == nil && entry.Type().IsRegular() && (tracked || !slices.Contains(untracked, name)) {
			after[name], err = fs.ReadFile(copied, name)
		}
		return err
	})
}
