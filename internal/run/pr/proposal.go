package pr

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/commit"
	"aes/internal/run/history"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// proposal gathers the facts for the pull request from git and the journal, and words them.
func (p *Publisher) proposal(ctx context.Context, unpushed []base.UnpushedCommit) (forge.Proposal, error) {
	docs, err := p.Specs.Committed()
	if err != nil {
		return forge.Proposal{}, err
	}
	branch := p.WholeBranch(docs)
	if err := p.SetTree(branch, docs.Tree.ID); err != nil {
		return forge.Proposal{}, err
	}
	diff, err := p.Repo.Diff(ctx, branch.Base, branch.Tree)
	if err != nil {
		return forge.Proposal{}, err
	}
	taskPanel, _ := p.Panels()
	facts := Facts{
		Book:           p.Specs.Phrases(docs),
		History:        p.History,
		Spec:           docs,
		Diff:           diff,
		Checks:         p.ChecksOn(branch.Tree),
		ChecksDetected: p.Config.Checks == nil,
		Review:         p.History.ReviewVerdict(p.ReviewDigest(branch)),
		NoTaskReview:   len(taskPanel) == 0,
		Steps:          p.steps(docs),
		Unpushed:       unpushed,
		UnbuiltEdits:   p.unbuiltEdits(),
		Attachments:    docs.Attachments(p.Repo.Tree(branch.Base)),
	}
	title := p.History.PullText.Title
	if title == "" { // no reviewer wrote one
		title = cmp.Or(onlyCommitTitle(p.History), firstSentence(p.History.Description), facts.Say("Implement %s", p.Name))
	}
	return forge.Proposal{
		Head:         p.Branch,
		Base:         p.History.Branch.Base,
		Title:        p.Commits.Subject(ctx, commit.TypeOf(branch), title),
		EarlierTitle: p.History.Published.Title,
		Body:         facts.Body(),
		Template:     pullTemplate(p.Repo.Tree(branch.Base)),
		Draft:        p.Config.Forge.Draft,
		Labels:       p.Config.Forge.Labels,
		Reviewers:    p.Config.Forge.Reviewers,
	}, nil
}

// onlyCommitTitle returns the subject of the one commit that holds tasks, if its author worded it. Otherwise it returns "".
func onlyCommitTitle(h *history.History) string {
	built := slices.DeleteFunc(slices.Clone(h.Commits), func(c history.Commit) bool { return len(c.Tasks) == 0 })
	if len(built) != 1 || built[0].Progress.Message == nil {
		return ""
	}
	return built[0].Title
}

// firstSentence returns the opening of a description, without a heading's marks.
func firstSentence(description string) string {
	for _, end := range []string{"\n", ". ", "。"} {
		description, _, _ = strings.Cut(description, end)
	}
	return strings.TrimLeft(description, "# ")
}

// steps returns the workflow's commands that passed, and its approvals that were given.
func (p *Publisher) steps(docs *folder.Folder) []Step {
	var steps []Step
	for i, stage := range p.Workflow {
		_, digest := p.StageSubject(i, docs, docs.Tree.ID)
		if p.History.CommandVerdicts[digest] != nil {
			steps = append(steps, Step{Name: stage.Name, Command: stage.Run})
		} else if approval, ok := p.History.Approvals[digest]; ok {
			steps = append(steps, Step{Name: stage.Name, ApprovedBy: approval.Signature()})
		}
	}
	return steps
}

// unbuiltEdits returns the documents whose prose a person edited after tasks had been built, and for which no task has been built since.
func (p *Publisher) unbuiltEdits() []string {
	var files []string
	built := false
	for i, c := range p.History.Commits {
		if len(c.Tasks) > 0 {
			built = true
		} else if built && c.EditedProse != "" && !p.buildsNewTask(c.Judged, p.History.Commits[i+1:]) {
			files = append(files, c.EditedProse)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// buildsNewTask reports whether any of some commits finishes a task that was not open in a tree.
func (p *Publisher) buildsNewTask(tree string, commits []history.Commit) bool {
	before, err := p.Specs.At(tree)
	return err == nil && slices.ContainsFunc(commits, func(c history.Commit) bool {
		if len(c.Tasks) == 0 {
			return false
		}
		after, err := p.Specs.At(c.Tree)
		return err == nil && folder.HasNewTask(before, after, func(t spec.Task) bool { return slices.Contains(c.Tasks, t.Ref) })
	})
}

// pullTemplate returns the template for pull requests that a tree has, or "".
func pullTemplate(tree git.Tree) string {
	const usual = "pull_request_template.md"
	for _, place := range []string{".github/" + usual, ".gitea/" + usual, ".forgejo/" + usual, ".gitlab/merge_request_templates/default.md", usual, "docs/" + usual} {
		names, _, _ := tree.Dir(path.Dir(place)) // most projects have few of these folders
		for _, name := range names {
			if strings.EqualFold(name, path.Base(place)) {
				data, _ := tree.Read(path.Join(path.Dir(place), name))
				return text.Excerpt(data, folder.MaxSample)
			}
		}
	}
	return ""
}
