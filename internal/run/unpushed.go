package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"aes/internal/check/policy"
	"aes/internal/git"
	"aes/internal/project/rules"
)

// A branch that starts from commits which the remote lacks would publish them
// with its own. They are left out where the work does without them. Otherwise
// they are screened for secrets, and the pull request lists them as not reviewed.

// leaveOutUnpushed moves the run's commits off the base's unpushed ones, unless the work needs those.
func (r *Run) leaveOutUnpushed(ctx context.Context, base baseState) error {
	onto, err := r.repo.MergeBase(ctx, r.past.Head, base.remote)
	if err != nil || onto == "" {
		return err
	}
	copied, err := r.copyOnto(ctx, base.held, onto)
	if _, conflict := errors.AsType[*git.ConflictError](err); conflict {
		return nil
	} else if err != nil {
		return err
	}
	standards, err := r.standards(ctx)
	if err != nil {
		return err
	}
	if needed, err := needsUnpushed(ctx, r.repo, r.past, onto, r.specDir(), standards.Rules); needed || err != nil {
		return err
	}
	if passes, err := r.passesChecks(ctx, copied.Head); !passes || err != nil {
		return err
	}
	if err := r.moveBranch(ctx, onto, copied); err != nil {
		return err
	}
	return r.note("the work does not need the commits of %s that are not pushed, so the branch leaves them out", r.past.Branch.Base)
}

// needsUnpushed reports whether a run's work shows that it rests on what its base has
// gained since the commit pushed: a file, a name, the spec, or settings and rules that judge it.
func needsUnpushed(ctx context.Context, repo *git.Repo, h *history, pushed, specDir string, judges rules.Set) (bool, error) {
	const mostNames = 200 // each costs a search; so much in common is a need
	theirs, err := diffCommits(ctx, repo, pushed, h.BaseCommit)
	if err != nil {
		return false, err
	}
	ours, err := diffCommits(ctx, repo, h.BaseCommit, h.Head)
	if err != nil {
		return false, err
	}
	inSpec := func(f git.FileDiff) bool { return strings.HasPrefix(f.Path, specDir+"/") }
	var paths []string
	for _, file := range ours {
		paths = append(paths, file.Path)
	}
	for _, rule := range judges.For(paths) {
		paths = append(paths, rule.Source)
	}
	for _, file := range theirs {
		settings := strings.HasPrefix(file.Path, ".") && strings.Contains(file.Path, "/")
		if settings || inSpec(file) || slices.Contains(paths, file.Path) {
			return true, nil
		}
	}
	used := addedWords(slices.DeleteFunc(slices.Clone(ours), inSpec))
	shared := slices.DeleteFunc(slices.Sorted(maps.Keys(addedWords(theirs))), func(word string) bool { return !used[word] })
	if len(shared) > mostNames {
		return true, nil
	}
	for _, word := range shared {
		if old, err := repo.Mentions(ctx, pushed, word); !old || err != nil {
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

// unpushedCommit is a commit of the base that a push of the branch would publish.
type unpushedCommit struct {
	git.Commit
	files []string
	// secrets are the requests for what it adds, which a later commit may hide but not remove.
	secrets []policy.Request
}

// screenUnpushed reads what each commit changes, and looks for secrets in that and in its message.
func screenUnpushed(ctx context.Context, repo *git.Repo, commits []git.Commit) ([]unpushedCommit, error) {
	var screened []unpushedCommit
	for _, commit := range commits {
		changes, err := ownChanges(ctx, repo, commit)
		if err != nil {
			return nil, err
		}
		found := unpushedCommit{Commit: commit}
		scan := func(name string, before, after []byte) {
			if request, secret := policy.Secrets(name, before, after); secret {
				request.Change = fmt.Sprintf("in the unpushed commit %s, %s", short(commit.ID), request.Change)
				found.secrets = append(found.secrets, request)
			}
		}
		scan("its message", nil, []byte(commit.Message))
		for _, change := range changes {
			found.files = append(found.files, change.Path)
			if change.New.ID == "" || change.New.Mode == git.ModeSubmodule {
				continue
			}
			before, _ := repo.Blob(change.Old) // a new file has none
			var after bytes.Buffer
			if err := repo.Copy(&after, change.New.ID); err != nil {
				return nil, fmt.Errorf("look for secrets in the unpushed commit %s: %w", short(commit.ID), err)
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

// pushUnit is the journal's name for what a person approves when unpushed commits seem to hold a secret.
const pushUnit = "the push"

// askAboutUnpushed returns the stop for the secrets in unpushed commits that nobody has allowed, or nil.
func askAboutUnpushed(name string, h *history, commits []unpushedCommit) *Stop {
	var requests []policy.Request
	for _, commit := range commits {
		requests = append(requests, h.waiting(commit.secrets)...)
	}
	if len(requests) == 0 {
		return nil
	}
	stop := State{Spec: name}.ask(pushUnit, requests...).Stop
	stop.Next = fmt.Sprintf("amend or rebase the secret out of %s or, if it is none: aes approve %s; then: aes run %[2]s", h.Branch.Base, name)
	return &stop
}

// passesChecks tries the branch's checks on a commit, and records no verdict.
func (r *Run) passesChecks(ctx context.Context, id string) (bool, error) {
	commit, err := r.repo.Commit(id)
	if err != nil {
		return false, err
	}
	outcome, err := r.runChecks(ctx, &Unit{Kind: branchUnit, Key: branchKey}, commit.Tree)
	if err != nil && ctx.Err() == nil { // even the set-up may fail without a commit
		return false, r.note("the checks cannot run without the unpushed commits of %s: %v", r.past.Branch.Base, err)
	}
	return outcome.Failure() == nil, err
}
