package run

import (
	"cmp"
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
	"aes/internal/spec/framework"
)

// installedPrompt replaces aes's own for a document that a framework's command writes.
const installedPrompt = "installed"

// render makes a maker's prompt, with what the project's framework has installed for its job.
func (r *Run) render(ctx context.Context, u *Unit, data prompt.Data) (string, error) {
	name := u.Maker.Prompt
	job, known := r.framework.Commands.Jobs[name]
	if !known || u.Kind == branchUnit || r.prompts.Replaced(name) || strings.EqualFold(path.Base(u.File), "bugfix.md") {
		return r.prompts.Render(ctx, name, data)
	}
	command, err := r.jobCommand(job)
	if err != nil {
		return "", err
	}
	if command.Path != "" {
		_, command.Text = rules.SplitFrontMatter(command.Text)
		args, pkg := r.commandCall(u).Fill(job.Args), r.framework.Package
		data.Installed = prompt.Installed{
			Source: command.Path, Text: command.Expand(args), Arguments: strings.Join(args, " "),
			Skill: command.Skill(), Dir: r.specDir(), Env: r.commandEnv(), Job: name,
			Package: pkg, Borrowed: r.framework.Installation().Package != pkg && !strings.HasPrefix(command.Path, pkg+"/"),
		}
		if u.File != "" {
			name = installedPrompt
		}
	}
	switch {
	case command.Path == "":
		data.Guides, err = r.template(job)
	case u.Key == "": // a study's workspace lacks what is lent
		data.Guides, err = r.lentTo(command)
	}
	if err != nil {
		return "", err
	}
	instructions, err := r.instructions(ctx, job.Artifacts)
	if err != nil {
		return "", err
	}
	data.Guides = append(data.Guides, instructions...)
	return r.prompts.Render(ctx, name, data)
}

func (r *Run) commandCall(u *Unit) framework.Call {
	dir := strings.TrimPrefix(r.specDir(), r.framework.Installation().Package+"/") // scripts start paths where they are installed
	return framework.Call{Spec: r.framework.Within(), Dir: dir, Description: r.past.Description, Tasks: u.refs()}
}

// commandEnv returns the variables that the framework's scripts need.
func (r *Run) commandEnv() []string { return r.commandCall(&Unit{}).Fill(r.framework.Commands.Env) }

// jobCommand returns the package's command for a job, or else the root's.
func (r *Run) jobCommand(job framework.Job) (framework.Installed, error) {
	found, err := r.installed(job.Places(r.framework.Package))
	if found.Path != "" || err != nil || r.framework.Package == "" {
		return found, err
	}
	return r.installed(job.Places(""))
}

// installed reads from the base, so that no agent writes a later prompt, and
// else from the checkout, where such files are often untracked.
func (r *Run) installed(places []string) (framework.Installed, error) {
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return framework.Installed{}, err
	}
	if found, err := framework.FirstInstalled(places, r.repo.Tree(base.Tree).Read); found.Path != "" || err != nil {
		return found, err
	}
	return framework.FirstInstalled(places, func(name string) ([]byte, error) {
		data, err := r.project.ReadFile(name)
		if errors.Is(err, syscall.ENOTDIR) { // Codex leaves an empty file called .codex
			err = fs.ErrNotExist
		}
		return data, err
	})
}

func (r *Run) template(job framework.Job) ([]prompt.Section, error) {
	var places []string
	for _, name := range job.Templates {
		places = append(places, r.framework.Installation().Path(name))
	}
	found, err := r.installed(places)
	if found.Path == "" {
		return nil, err
	}
	return []prompt.Section{{Name: "The template to fill in, " + found.Path, Text: found.Text}}, nil
}

// lentTo returns the lent files that a command names.
func (r *Run) lentTo(command framework.Installed) (files []prompt.Section, err error) {
	mentions := command.Mentions()
	for _, name := range r.lent() {
		if slices.ContainsFunc(mentions, func(m string) bool {
			return name == path.Join(r.framework.Installation().Package, m) || name == path.Join(command.Skill(), m)
		}) {
			found, readErr := r.installed([]string{name})
			files, err = append(files, prompt.Section{Name: name, Text: found.Text}), cmp.Or(err, readErr)
		}
	}
	return files, err
}

// lent returns the framework's files that only the checkout has. Worktrees get
// a copy, which is never committed.
func (r *Run) lent() (names []string) {
	var globs []string
	for _, glob := range r.framework.Commands.Files {
		globs = append(globs, r.framework.Installation().Path(glob))
	}
	for _, job := range r.framework.Commands.Jobs {
		// A command that cannot be read is reported when its turn comes.
		if command, _ := r.jobCommand(job); command.Skill() != "" {
			globs = append(globs, command.Skill()+"/**")
		}
	}
	base, _ := r.repo.Commit(r.past.BaseCommit) // the worktree was made from it
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(r.repo.Dir), glob, doublestar.WithFilesOnly())
		for _, name := range found {
			if _, err := r.repo.Tree(base.Tree).Read(name); err != nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lentGlobs returns globs that match just the lent files.
func (r *Run) lentGlobs() []string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	names := r.lent()
	for i, name := range names {
		names[i] = escape.Replace(name)
	}
	return names
}
