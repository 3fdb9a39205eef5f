package base

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/text"
)

// Tips is where the base branch is. A commit is "" where there is no such branch.
type Tips struct {
	Local  string
	Remote string
	// Newest is Remote if that is ahead of Local, and else Local.
	Newest     string
	RemoteName string
	// PushRemote is the remote that gets the run's branch. For a fork it is not RemoteName.
	PushRemote string
	// FetchErr is why Remote is only where the branch was last seen.
	FetchErr error
}

// Fetched reports whether Remote is where the remote has the base now.
func (t Tips) Fetched() bool { return t.Remote != "" && t.FetchErr == nil }

// State says which commits of the base the run's branch holds.
type State struct {
	Tips
	// Held are the commits that the branch started from or has merged.
	Held []string
	// LastHeld is the one of them that it took last.
	LastHeld string
	// Rewritten is set if they lead to a commit that has been amended, rebased or reset out of the base.
	Rewritten bool
	// Unpushed are the commits that they lead to and the remote's base lacks, oldest first.
	Unpushed []git.Commit
}

// Fetch finds the base branch in the repository and on its remote.
func (t *Tracker) Fetch(ctx context.Context) (Tips, error) {
	found, err := t.routeOf(ctx, t.History.Branch)
	if err != nil {
		return Tips{}, err
	}
	remote := found.Base
	tips := Tips{RemoteName: remote, PushRemote: found.Push}
	tips.Local, err = t.Repo.Tip(t.History.Branch.Base, remote)
	if err == nil && remote != "" {
		err = t.fetchRemote(ctx, &tips)
	}
	if err != nil {
		return tips, err
	}
	tips.Newest, err = newest(ctx, t.Repo, tips.Local, tips.Remote)
	return tips, err
}

func (t *Tracker) fetchRemote(ctx context.Context, tips *Tips) error {
	name := t.History.Branch.Base
	limited, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	tips.Remote, tips.FetchErr = t.Repo.Remotes().Fetch(limited, tips.RemoteName, git.BranchRef(name))
	if tips.FetchErr != nil { // a remote that cannot be reached stops the push, and nothing before it
		seen, err := t.Repo.Remotes().LastFetched(tips.RemoteName, name)
		tips.Remote = seen
		tips.Local = cmp.Or(tips.Local, seen)
		return err
	}
	tips.Local = cmp.Or(tips.Local, tips.Remote)
	tracked, err := t.Repo.Resolve("refs/remotes/" + tips.RemoteName + "/" + name)
	if err != nil || tracked == "" {
		return err
	}
	// A local branch that only copies the remote's says nothing of its own, even if the remote was rewritten since.
	copied, err := t.Repo.IsAncestor(ctx, tips.Local, tracked)
	if copied {
		tips.Local = tips.Remote
	}
	return err
}

// Compare holds the commits that the branch took from its base against the base as it is now.
func (t *Tracker) Compare(ctx context.Context, tips Tips) (State, error) {
	state := State{Tips: tips, LastHeld: t.History.BaseCommit}
	if tips.Local == "" {
		return state, nil
	}
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(t.History.Bases))) {
		if !t.Repo.HasCommit(commit) {
			continue
		}
		held, err := t.Repo.IsAncestor(ctx, commit, t.History.Head)
		if err != nil {
			return state, err
		}
		if held {
			state.Held = append(state.Held, commit)
		}
	}
	if len(state.Held) > 0 {
		lost, err := t.broughtByHand(ctx, tips.RemoteName, append([]string{tips.Local, tips.Remote}, state.Held...))
		if err != nil {
			return state, err
		}
		for _, commit := range lost {
			state.Held = append(state.Held, commit)
			state.LastHeld = commit
		}
	}
	if len(state.Held) == 1 && state.Held[0] == tips.Local && (tips.Remote == "" || tips.Remote == tips.Local) {
		return state, nil
	}
	dropped, err := t.Repo.History().CommitsNotIn(ctx, state.Held, tips.Local, tips.Remote)
	state.Rewritten = len(dropped) > 0
	if err == nil && tips.Remote != "" {
		state.Unpushed, err = t.Repo.History().CommitsNotIn(ctx, state.Held, tips.Remote)
	}
	return state, err
}

// broughtByHand returns the newest commits that a person brought into the branch from
// its base, and that the base has lost since. It looks no further than the known ones.
func (t *Tracker) broughtByHand(ctx context.Context, remote string, known []string) ([]string, error) {
	h := t.History
	commits, err := t.Repo.History().CommitsNotIn(ctx, []string{h.Head}, known...)
	if err != nil {
		return nil, err
	}
	// What builds on the run's work is the branch's, even if the base held it for a while.
	ours := map[string]bool{}
	var others []string
	for _, commit := range commits {
		ours[commit.ID] = h.OwnCommits[commit.ID] || strings.Contains(commit.Message, "\n"+t.Trailer()+"\n") ||
			slices.ContainsFunc(commit.Parents, func(id string) bool { return ours[id] })
		if !ours[commit.ID] {
			others = append(others, commit.ID)
		}
	}
	if len(others) == 0 {
		return nil, nil
	}
	former := slices.Concat(
		t.existing(h.AdvisedBases),
		t.Repo.History().FormerTips(ctx, git.BranchRef(h.Branch.Base), h.Bases[0]),
		t.Repo.History().FormerTips(ctx, "refs/remotes/"+remote+"/"+h.Branch.Base, h.Bases[0]),
	)
	neverInBase, err := t.Repo.History().CommitsNotIn(ctx, others, slices.Concat(former, known)...)
	if err != nil {
		return nil, err
	}
	for _, commit := range neverInBase {
		ours[commit.ID] = true
	}
	var tips []string
	for _, commit := range commits {
		if !ours[commit.ID] {
			tips = slices.DeleteFunc(tips, func(id string) bool { return slices.Contains(commit.Parents, id) })
			tips = append(tips, commit.ID)
		}
	}
	return tips, nil
}

// existing returns those of some commits that git has not pruned.
func (t *Tracker) existing(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !t.Repo.HasCommit(id) })
}

// Outgoing returns the branch's commits, other than the base's, that the remote lacks, and those that they build on.
func (t *Tracker) Outgoing(ctx context.Context, now State) (commits []git.Commit, beneath []string, err error) {
	pushedByHand, err := t.Repo.Resolve("refs/remotes/" + now.PushRemote + "/" + t.Branch)
	if err != nil {
		return nil, nil, err
	}
	beneath = t.existing(append([]string{now.Remote, t.History.Pushed, pushedByHand}, now.Held...))
	commits, err = t.Repo.History().CommitsNotIn(ctx, []string{t.History.Head}, beneath...)
	return commits, beneath, err
}

// TipToMerge returns the commit of the base that finished work is brought up to. Sound work
// that has done without unpushed commits gets none. Failing work may get its fix from one.
func (t *Tracker) TipToMerge(now State) string {
	if now.Fetched() && len(now.Unpushed) == 0 && len(t.History.Unit(history.BranchUnit).Findings) == 0 {
		return now.Remote
	}
	return now.Newest
}

// Advice returns the event, unless it is recorded already, that a person is about to be told to bring a commit of the base into the branch.
func (t *Tracker) Advice(tip string) []event.Event {
	if slices.Contains(t.History.AdvisedBases, tip) {
		return nil
	}
	return []event.Event{event.MergeAdvised{Text: fmt.Sprintf("%s is at %s", t.History.Branch.Base, git.Short(tip)), BaseCommit: tip}}
}

// MergeConflict returns the stop for a commit of the base that a person has to merge.
func (t *Tracker) MergeConflict(tip string, files []string) *status.Stop {
	byHand := fmt.Sprintf("git -C %q merge --autostash %s, resolve and commit", t.History.Worktree.Dir, git.Short(tip))
	return &status.Stop{
		State:  status.Blocked,
		Reason: fmt.Sprintf("%s has moved on, and conflicts with the branch in %s", t.History.Branch.Base, text.Few(files)),
		Next:   t.Hints.Then(byHand) + " --accept-head; or leave it to the agent with --follow",
	}
}

// RebaseConflict returns the stop for a rewritten base that a person has to move the branch onto.
func (t *Tracker) RebaseConflict(now State, files []string) *status.Stop {
	byHand := fmt.Sprintf("git -C %q rebase --onto %s %s, resolve and continue", t.History.Worktree.Dir, git.Short(now.Newest), git.Short(now.LastHeld))
	return &status.Stop{
		State:  status.Blocked,
		Reason: fmt.Sprintf("%s was rewritten, and the run's commits conflict with it in %s", t.History.Branch.Base, text.Few(files)),
		Next:   t.Hints.Then(byHand) + " --accept-head",
	}
}
