// Package installed uses what a project's spec framework has installed: its commands, which
// become prompts, its templates and scripts, and the openspec program.
package installed

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/agent/prompt"
	"aes/internal/project/rules"
	"aes/internal/run/history"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/spec/framework"
)

// ownPrompt replaces aes's prompt for a document that a framework's command writes.
const ownPrompt = "installed"

// Framework is one run's spec framework, as the project has installed it.
type Framework struct {
	*settings.Settings
	History *history.History
	Tell    status.Tell
}

// Render makes an author's prompt, with what the framework has installed for its job.
func (f Framework) Render(ctx context.Context, u *unit.Unit, data prompt.Data) (string, error) {
	name := u.Author.Prompt
	job, known := f.Layout.Framework.Commands.Jobs[name]
	if !known || u.Kind == unit.Branch || f.Prompts.Replaced(name) || strings.EqualFold(path.Base(u.File), "bugfix.md") {
		return f.Prompts.Render(ctx, name, data)
	}
	command, err := f.commandFor(job)
	if err != nil {
		return "", err
	}
	if command.Path == "" {
		data.Guides, err = f.template(job)
	} else {
		_, command.Text = rules.SplitFrontMatter(command.Text)
		data.Installed = f.expand(command, job, u)
		if u.File != "" {
			name = ownPrompt
		}
		if u.Key == "" { // a study's workspace lacks the untracked files
			data.Guides, err = f.untrackedFilesNamedBy(command)
		}
	}
	if err != nil {
		return "", err
	}
	instructions, err := f.instructions(ctx, job.Artifacts)
	if err != nil {
		return "", err
	}
	data.Guides = append(data.Guides, instructions...)
	return f.Prompts.Render(ctx, name, data)
}

func (f Framework) expand(command framework.Installed, job framework.Job, u *unit.Unit) prompt.Installed {
	args := f.call(u.TaskRefs()).Fill(job.Args)
	pkg := f.Layout.Framework.Package
	return prompt.Installed{
		Source:    command.Path,
		Text:      command.Expand(args),
		Arguments: strings.Join(args, " "),
		Job:       u.Author.Prompt,
		Skill:     command.Skill(),
		Dir:       f.Layout.Dir(),
		Package:   pkg,
		Borrowed:  f.Layout.Framework.Installation().Package != pkg && !strings.HasPrefix(command.Path, pkg+"/"),
		Env:       f.Env(),
	}
}

func (f Framework) call(tasks []string) framework.Call {
	dir := strings.TrimPrefix(f.Layout.Dir(), f.Layout.Framework.Installation().Package+"/") // scripts start paths where they are installed
	return framework.Call{Spec: f.Layout.Framework.Within(), Dir: dir, Description: f.History.Description, Tasks: tasks}
}

// Env returns the variables that the framework's scripts need.
func (f Framework) Env() []string { return f.call(nil).Fill(f.Layout.Framework.Commands.Env) }

// commandFor returns the package's command for a job, or else the root's.
func (f Framework) commandFor(job framework.Job) (framework.Installed, error) {
	pkg := f.Layout.Framework.Package
	found, err := f.first(job.Places(pkg))
	if found.Path != "" || err != nil || pkg == "" {
		return found, err
	}
	return f.first(job.Places(""))
}

// first returns the first of some files that is installed. It reads from the base, so that no
// agent writes a later prompt, and else from the checkout, where such files are often untracked.
func (f Framework) first(places []string) (framework.Installed, error) {
	fork, err := f.Repo.TreeAt(f.History.BaseCommit)
	if err != nil {
		return framework.Installed{}, err
	}
	found, err := framework.FirstInstalled(places, fork.Read)
	if found.Path != "" || err != nil {
		return found, err
	}
	return framework.FirstInstalled(places, func(name string) ([]byte, error) {
		data, err := f.Project.ReadFile(name)
		if errors.Is(err, syscall.ENOTDIR) { // Codex leaves an empty file called .codex
			err = fs.ErrNotExist
		}
		return data, err
	})
}

func (f Framework) template(job framework.Job) ([]prompt.Section, error) {
	var places []string
	for _, name := range job.Templates {
		places = append(places, f.Layout.Framework.Installation().Path(name))
	}
	found, err := f.first(places)
	if found.Path == "" {
		return nil, err
	}
	return []prompt.Section{{Name: "The template to fill in, " + found.Path, Text: found.Text}}, nil
}

func (f Framework) untrackedFilesNamedBy(command framework.Installed) ([]prompt.Section, error) {
	var files []prompt.Section
	for _, name := range f.UntrackedFiles() {
		named := slices.ContainsFunc(command.Mentions(), func(mention string) bool {
			return name == path.Join(f.Layout.Framework.Installation().Package, mention) || name == path.Join(command.Skill(), mention)
		})
		if !named {
			continue
		}
		found, err := f.first([]string{name})
		if err != nil {
			return nil, err
		}
		files = append(files, prompt.Section{Name: name, Text: found.Text})
	}
	return files, nil
}

// UntrackedFiles returns the framework's files that only the checkout has. Worktrees get a copy, which is never committed.
func (f Framework) UntrackedFiles() []string {
	var globs []string
	for _, glob := range f.Layout.Framework.Commands.Files {
		globs = append(globs, f.Layout.Framework.Installation().Path(glob))
	}
	for _, job := range f.Layout.Framework.Commands.Jobs {
		command, _ := f.commandFor(job) // one that cannot be read is reported when its turn comes
		if command.Skill() != "" {
			globs = append(globs, command.Skill()+"/**")
		}
	}
	fork, _ := f.Repo.TreeAt(f.History.BaseCommit) // the worktree was made from it
	var names []string
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(f.Repo.Dir), glob, doublestar.WithFilesOnly())
		for _, name := range found {
			if _, err := fork.Read(name); err != nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
