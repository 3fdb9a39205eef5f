package run

import (
	"context"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/journal"
)

// lineage is what the journal knows of where the branch's commits and spec files came from.
type lineage struct {
	// Own holds the commits that aes made, and the copies that hold nothing else.
	Own map[string]bool
	// Advised are the base's commits that a person was told to bring into the branch by hand.
	Advised []string
	// Revised holds the spec files of which a person has given more than one version.
	Revised map[string]bool
	// FromBase holds the imported files that the base had when they were imported.
	FromBase map[string]bool

	given map[string]bool // the files that were committed for a person
}

func newLineage() lineage {
	return lineage{Own: map[string]bool{}, Revised: map[string]bool{}, FromBase: map[string]bool{}, given: map[string]bool{}}
}

func (l *lineage) descend(r journal.Record) {
	switch {
	case r.Type == journal.Note && r.BaseCommit != "":
		l.Advised = append(l.Advised, r.BaseCommit)
	case r.Type == journal.CommitStart && r.Unit == "" && !r.Memory:
		for _, file := range r.Paths {
			l.Revised[file], l.given[file] = l.Revised[file] || l.given[file], true
		}
	case r.Type == journal.Commit && len(r.Copies) > 0:
		mixed := map[string]bool{}
		for old, copied := range r.Copies {
			mixed[copied] = mixed[copied] || !l.Own[old]
		}
		for copied := range mixed {
			// A commit that was dropped names its parent, which may be anyone's and have no copy.
			l.Own[copied] = !mixed[copied] && !l.seenForeign(copied)
		}
	case r.Type == journal.Commit:
		l.Own[r.Head] = r.By == ""
	}
}

func (l *lineage) seenForeign(id string) bool {
	own, seen := l.Own[id]
	return seen && !own
}

// imported takes in an import, in which a file with no digest was withdrawn.
func (h *history) imported(r journal.Record) {
	for file, sum := range r.Files {
		h.Revised[file] = h.Revised[file] || h.Imported[file] != ""
		h.Imported[file], h.FromBase[file] = sum, slices.Contains(r.Paths, file)
		if sum == "" {
			delete(h.Imported, file)
		}
	}
}

// broughtByHand returns the newest commits that a person brought into the branch from
// its base, and that the base has lost since. It looks no further than the known ones.
func broughtByHand(ctx context.Context, repo *git.Repo, h *history, remote string, known []string) ([]string, error) {
	commits, err := repo.CommitsNotIn(ctx, []string{h.Head}, known...)
	if err != nil {
		return nil, err
	}
	// What builds on the run's work is the branch's, even if the base held it for a while.
	ours := map[string]bool{}
	var others []string
	for _, commit := range commits {
		ours[commit.ID] = h.Own[commit.ID] || strings.Contains(commit.Message, "\n"+specTrailer+h.Spec.Name+"\n") ||
			slices.ContainsFunc(commit.Parents, func(id string) bool { return ours[id] })
		if !ours[commit.ID] {
			others = append(others, commit.ID)
		}
	}
	if len(others) == 0 {
		return nil, nil
	}
	former := slices.Concat(
		slices.DeleteFunc(slices.Clone(h.Advised), func(id string) bool { return !hasCommit(repo, id) }),
		repo.FormerTips(ctx, git.BranchRef(h.Branch.Base), h.Bases[0]),
		repo.FormerTips(ctx, "refs/remotes/"+remote+"/"+h.Branch.Base, h.Bases[0]),
	)
	never, err := repo.CommitsNotIn(ctx, others, slices.Concat(former, known)...)
	if err != nil {
		return nil, err
	}
	for _, commit := range never {
		ours[commit.ID] = true
	}
	var newest []string
	for _, commit := range commits {
		if !ours[commit.ID] {
			newest = append(slices.DeleteFunc(newest, func(id string) bool { return slices.Contains(commit.Parents, id) }), commit.ID)
		}
	}
	return newest, nil
}

// hasCommit reports whether git has yet to prune a commit.
func hasCommit(repo *git.Repo, id string) bool {
	found, _ := repo.Resolve(id + "^{commit}")
	return found != ""
}

// outgoing returns the branch's commits, other than the base's, that the remote lacks, and those that they build on.
func (r *Run) outgoing(ctx context.Context, base baseState) (commits []git.Commit, beneath []string, err error) {
	byHand, err := r.repo.Resolve("refs/remotes/" + base.remoteName + "/" + r.branch())
	if err != nil {
		return nil, nil, err
	}
	beneath = slices.DeleteFunc(append([]string{base.remote, r.past.Pushed, byHand}, base.held...), func(id string) bool { return id == "" || !hasCommit(r.repo, id) })
	commits, err = r.repo.CommitsNotIn(ctx, []string{r.past.Head}, beneath...)
	return commits, beneath, err
}

// screenOthers stops for a secret in a commit that someone else put on the branch, and that a push would publish.
func (r *Run) screenOthers(ctx context.Context, base baseState) error {
	commits, _, err := r.outgoing(ctx, base)
	if err != nil {
		return err
	}
	screened, err := screenUnpushed(ctx, r.repo, slices.DeleteFunc(commits, func(c git.Commit) bool { return r.past.Own[c.ID] }))
	if err != nil {
		return err
	}
	if stop := askAboutUnpushed(r.name, r.past, screened); stop != nil {
		stop.Next = "amend or rebase the secret out of " + r.branch() + " in " + r.past.Worktree.Dir +
			" or, if it is none: aes approve " + r.name + "; then: " + r.again() + " --accept-head"
		return stop
	}
	return nil
}
