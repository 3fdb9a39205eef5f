package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/proc"
	"aes/internal/sandbox"
	"aes/internal/text"
)

const (
	openSpecName    = "openspec"
	openSpecTimeout = 2 * time.Minute
)

// openSpecReply holds what aes reads of any of the program's replies.
type openSpecReply struct {
	Status []struct{ Message string } // why the command failed

	OutputPath, Instruction, Template, Context string
	Rules                                      []string

	Items []struct {
		Valid  bool
		Issues []struct {
			Level, Path, Message string
			Line                 int
		}
	}
}

// openSpec runs the openspec program on the spec's package in the workspace dir. It returns
// no reply if the program is missing or fails, and logs a failure: a run needs neither.
func (r *Run) openSpec(ctx context.Context, dir string, args ...string) (*openSpecReply, error) {
	stdout, stderr := proc.NewClip(1<<20, 0), proc.NewClip(0, 1<<10)
	err := r.sandbox.Run(ctx, proc.Cmd{
		Argv: append(append([]string{openSpecName}, args...), "--json"), Dir: filepath.Join(dir, r.framework.Package), Env: r.commandEnv(),
		Stdout: stdout, Stderr: stderr, Timeout: openSpecTimeout,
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
	return nil, r.note("going on without `openspec %s`, which failed: %s", args[0], text.Line(said, 300))
}

// instructions returns what OpenSpec tells the writer of some artifacts,
// including the project's own schema, context and rules.
func (r *Run) instructions(ctx context.Context, artifacts []string) (guides []prompt.Section, err error) {
	for _, artifact := range artifacts {
		if err := os.MkdirAll(filepath.Join(r.work.Dir, r.specDir()), 0o777); err != nil {
			return nil, err
		}
		reply, err := r.openSpec(ctx, r.work.Dir, "instructions", artifact, "--change", path.Base(r.specDir()))
		if reply == nil {
			return guides, err
		}
		file := path.Join(r.specDir(), reply.OutputPath)
		advice := strings.Join(append([]string{reply.Instruction, reply.Context}, reply.Rules...), "\n\n")
		guides = append(guides,
			prompt.Section{Name: "OpenSpec's instructions for " + file, Text: strings.TrimSpace(advice)},
			prompt.Section{Name: "The template to fill in for " + file, Text: reply.Template})
	}
	return guides, nil
}

// strictFindings returns what `openspec validate --strict` holds against a unit's
// document. It looks at the whole change, but a planner can mend only its own part.
func (r *Run) strictFindings(ctx context.Context, u *Unit) (found []finding.Finding, err error) {
	if r.framework.Name != openSpecName || u.Key != requirementsDoc && u.Key != tasksDoc {
		return nil, nil
	}
	reply, err := r.openSpec(ctx, r.work.Dir, "validate", path.Base(r.specDir()), "--type", "change", "--strict", "--no-interactive")
	for _, item := range deref(reply).Items {
		for _, issue := range item.Issues {
			if item.Valid || issue.Level == "INFO" || (issue.Path == "tasks.md") != (u.Key == tasksDoc) {
				continue
			}
			f := finding.Fault("checks", "openspec validate --strict: "+issue.Message, "")
			f.Path, f.Line = path.Join(r.specDir(), "specs", issue.Path), issue.Line
			if _, err := r.repo.Tree(u.Tree).Find(f.Path); err != nil {
				f.Path = u.File
			}
			found = append(found, f)
		}
	}
	return found, err
}
