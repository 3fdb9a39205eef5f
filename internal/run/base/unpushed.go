package base

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"aes/internal/check/policy"
	"aes/internal/git"
	"aes/internal/project/rules"
	"aes/internal/run/history"
)

// A branch that starts from commits which the remote lacks would publish them
// with its own. They are left out where the work does without them. Otherwise
// they are screened for secrets, and the pull request lists them as not reviewed.

// NeedsUnpushed reports whether a run's work shows that it rests on what its base has
// gained since the commit pushed: a file, a name, the spec, or settings and rules that judge it.
func (t *Tracker) NeedsUnpushed(ctx context.Context, pushed string, judges rules.Set) (bool, error) {
	const mostNames = 200 // each costs a search; so much in common is a need
	theirs, err := diffCommits(ctx, t.Repo, pushed, t.History.BaseCommit)
	if err != nil {
		return false, err
	}
	ours, err := diffCommits(ctx, t.Repo, t.History.BaseCommit, t.History.Head)
	if err != nil {
		return false, err
	}
	inSpec := func(f git.FileDiff) bool { return t.Layout.Contains(f.Path) }
	var touched []string
	for _, file := range ours {
		touched = append(touched, file.Path)
	}
	for _, rule := range judges.For(touched) {
		touched = append(touched, rule.Source)
	}
	for _, file := range theirs {
		isSettings := strings.HasPrefix(file.Path, ".") && strings.Contains(file.Path, "/")
		if isSettings || inSpec(file) || slices.Contains(touched, file.Path) {
			return true, nil
		}
	}
	used := addedWords(slices.DeleteFunc(slices.Clone(ours), inSpec))
	shared := slices.DeleteFunc(slices.Sorted(maps.Keys(addedWords(theirs))), func(word string) bool { return !used[word] })
	if len(shared) > mostNames {
		return true, nil
	}
	for _, word := range shared {
		if old, err := t.Repo.Mentions(ctx, pushed, word); !old || err != nil {
			return true, err
		}
	}
	return false, nil
}

func diffCommits(ctx context.Context, repo *git.Repo, from, to string) ([]git.FileDiff, error) {
	before, err := repo.Commit(from)
	if err != nil {
		return nil, err
	}
	after, err := repo.Commit(to)
	if err != nil {
		return nil, err
	}
	return repo.Diff(ctx, before.Tree, after.Tree)
}

// addedWords returns the identifiers in a change's added lines and in the names of its files.
func addedWords(diff []git.FileDiff) map[string]bool {
	words := map[string]bool{}
	add := func(s string) {
		for word := range strings.FieldsFuncSeq(s, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' }) {
			if len(word) > 2 && !unicode.IsDigit(rune(word[0])) {
				words[word] = true
			}
		}
	}
	for _, file := range diff {
		add(strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path)))
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if !line.Old() {
					add(line.Line)
				}
			}
		}
	}
	return words
}

// UnpushedCommit is a commit of the base that a push of the branch would publish.
type UnpushedCommit struct {
	git.Commit
	Files []string
	// secrets are the requests for what it adds, which a later commit may hide but not remove.
	secrets []policy.Request
}

// screenUnpushed reads what each commit changes, and looks for secrets in that and in its message.
func screenUnpushed(ctx context.Context, repo *git.Repo, commits []git.Commit) ([]UnpushedCommit, error) {
	var screened []UnpushedCommit
	for _, commit := range commits {
		changes, err := ownChanges(ctx, repo, commit)
		if err != nil {
			return nil, err
		}
		found := UnpushedCommit{Commit: commit}
		scan := func(name string, before, after []byte) {
			if request, has := policy.Secrets(name, before, after); has {
				request.Change = fmt.Sprintf("in the unpushed commit %s, %s", git.Short(commit.ID), request.Change)
				found.secrets = append(found.secrets, request)
			}
		}
		scan("its message", nil, []byte(commit.Message))
		for _, change := range changes {
			found.Files = append(found.Files, change.Path)
			if change.New.ID == "" || change.New.Mode == git.ModeSubmodule {
				continue
			}
			before, _ := repo.Blob(change.Old) // a new file has none
			var after bytes.Buffer
			if err := repo.Copy(&after, change.New.ID); err != nil {
				return nil, fmt.Errorf("look for secrets in the unpushed commit %s: %w", git.Short(commit.ID), err)
			}
			scan(change.Path, before, after.Bytes())
		}
		screened = append(screened, found)
	}
	return screened, nil
}

// ownChanges returns the files in which a commit differs from each of its parents.
func ownChanges(ctx context.Context, repo *git.Repo, commit git.Commit) ([]git.Change, error) {
	if len(commit.Parents) == 0 {
		empty, err := repo.EmptyTree(ctx)
		if err != nil {
			return nil, err
		}
		return repo.Changes(empty, commit.Tree)
	}
	var own []git.Change
	for i, id := range commit.Parents {
		parent, err := repo.Commit(id)
		if err != nil {
			return nil, err
		}
		changes, err := repo.Changes(parent.Tree, commit.Tree)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			own = changes
			continue
		}
		own = slices.DeleteFunc(own, func(c git.Change) bool {
			return !slices.ContainsFunc(changes, func(other git.Change) bool { return other.Path == c.Path })
		})
	}
	return own, nil
}

// ScreenUnpushed returns the base's commits that a push would publish. Its error is a Stop if one seems to hold a secret that nobody has allowed.
func (t *Tracker) ScreenUnpushed(ctx context.Context, now State) ([]UnpushedCommit, error) {
	return t.screen(ctx, now.Unpushed, t.History.Branch.Base, "")
}

// ScreenForeign stops for a secret in a commit that someone else put on the branch, and that a push would publish.
func (t *Tracker) ScreenForeign(ctx context.Context, now State) error {
	commits, _, err := t.Outgoing(ctx, now)
	if err != nil {
		return err
	}
	foreign := slices.DeleteFunc(commits, func(c git.Commit) bool { return t.History.OwnCommits[c.ID] })
	_, err = t.screen(ctx, foreign, t.Branch+" in "+t.History.Worktree.Dir, " --accept-head")
	return err
}

// screen asks about the secrets in some commits. place says where a person would take them out, and flag how the run then goes on.
func (t *Tracker) screen(ctx context.Context, commits []git.Commit, place, flag string) ([]UnpushedCommit, error) {
	screened, err := screenUnpushed(ctx, t.Repo, commits)
	var requests []policy.Request
	for _, commit := range screened {
		requests = append(requests, t.History.Unapproved(commit.secrets)...)
	}
	if len(requests) == 0 {
		return screened, err
	}
	stop := t.Hints.AskApproval(history.PushUnit, requests...)
	stop.Next = t.Hints.Then("amend or rebase the secret out of "+place+" or, if it is none: "+t.Hints.Approve()) + flag
	return nil, stop
}
