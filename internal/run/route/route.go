// Package route works out where a run's branch is pushed, and which repository gets its pull request.
// The two differ for a contributor with a fork.
package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/journal"
)

// parentAlias names a fork's parent in git's commands, where no remote of the user's does.
const parentAlias = "fork-parent"

const fetchTimeout = 2 * time.Minute

// Route is two remotes.
type Route struct {
	// Base has the base branch, and gets the pull request. It is "" if the repository has no remote.
	Base string
	// Push gets the run's branch.
	Push string
}

// Of returns the route of a branch, from git's settings and from what [Discover] has put in the branch. It asks no server.
func Of(ctx context.Context, repo *git.Repo, cfg *config.Config, branch journal.Branch) (Route, error) {
	route := Route{Base: cfg.Git.Remote, Push: cfg.Git.Remote}
	if cfg.Git.Remote == "" {
		pulled, err := repo.Remotes().ForBranch(ctx, branch.Base)
		if err != nil || pulled == "" {
			return Route{}, err
		}
		route = Route{Base: pulled, Push: cmp.Or(branch.PushTo, pulled)}
	}
	if branch.Parent == "" {
		return route, nil
	}
	fork, err := repo.Remotes().URL(ctx, route.Push)
	if err != nil {
		return Route{}, err
	}
	route.Base = remoteFor(ctx, repo, withLoginOf(fork, branch.Parent))
	return route, nil
}

// remoteFor returns the user's remote for an address or, if there is none, an alias.
func remoteFor(ctx context.Context, repo *git.Repo, address string) string {
	remotes, _ := repo.Remotes().Names(ctx) // the alias does without them
	for _, name := range remotes {
		known, err := repo.Remotes().URL(ctx, name)
		if err == nil && forge.SameRepository(known, address) {
			return name
		}
	}
	repo.Remotes().Alias(parentAlias, address)
	return parentAlias
}

// withLoginOf gives an HTTP address the user name and the password of another, which may have none.
func withLoginOf(other, address string) string {
	from, fromErr := url.Parse(other)
	to, toErr := url.Parse(address)
	if fromErr != nil || toErr != nil || !strings.HasPrefix(to.Scheme, "http") {
		return address
	}
	to.User = nil
	if from.Host == to.Host && from.Scheme == to.Scheme {
		to.User = from.User
	}
	return to.String()
}

// Open returns the forge of a remote.
func Open(ctx context.Context, repo *git.Repo, cfg *config.Config, remote string) (forge.Forge, error) {
	address, err := repo.Remotes().URL(ctx, remote)
	if err != nil {
		return nil, err
	}
	return forge.Open(ctx, address, cfg.Forge.Kind, cfg.Forge.URL)
}

// Discover looks for a fork, and returns the branch with what it found. The note says why a fork keeps its pull request.
// Without a forge or a token, only git's settings count.
func Discover(ctx context.Context, repo *git.Repo, cfg *config.Config, branch journal.Branch) (found journal.Branch, note string, err error) {
	branch.PushTo = ""
	branch.Parent = ""
	route, err := Of(ctx, repo, cfg, branch)
	if err != nil || route.Base == "" {
		return branch, "", err
	}
	address, err := repo.Remotes().URL(ctx, route.Base)
	if err != nil {
		return branch, "", err
	}
	configured := repo.Remotes().ForPush(ctx, branch.Base)
	if cfg.Git.Remote == "" && configured != "" && configured != route.Base {
		other, err := repo.Remotes().URL(ctx, configured)
		if err != nil || forge.Guess(address) == "" || forge.SameHost(address, other) {
			branch.PushTo = configured
			return branch, "", err
		}
		note = fmt.Sprintf("git pushes to %s, which is on another server than %s, so no pull request could be opened from there", configured, route.Base)
	}
	host, err := Open(ctx, repo, cfg, route.Base)
	if errors.Is(err, forge.ErrNoForge) || errors.Is(err, forge.ErrNoToken) {
		return branch, note, nil
	} else if err != nil {
		return branch, note, err
	}
	fork, err := host.Fork(ctx)
	if err != nil {
		return branch, note, err
	}
	if fork.ReadOnly && cfg.Git.Remote == "" {
		branch.PushTo = ownFork(ctx, repo, cfg, route.Base, fork.Name)
	}
	if branch.PushTo != "" || fork.Parent == "" || cfg.Forge.InFork {
		return branch, note, nil
	}
	why, err := whyNotParent(ctx, repo, route.Base, remoteFor(ctx, repo, fork.ParentURL), branch.Base)
	if err != nil {
		return branch, note, fmt.Errorf("cannot read %s, the parent of %s: %w; to keep the pull request in the fork, set forge.in_fork", fork.Parent, fork.Name, err)
	}
	if why != "" {
		return branch, fmt.Sprintf("the pull request stays in the fork %s, and does not go to its parent %s, since %s", fork.Name, fork.Parent, why), nil
	}
	branch.Parent = withLoginOf("", fork.ParentURL)
	return branch, note, nil
}

// ownFork returns a remote that is a fork of the repository parent, and that the token may push to, or "".
func ownFork(ctx context.Context, repo *git.Repo, cfg *config.Config, parentRemote, parent string) string {
	remotes, _ := repo.Remotes().Names(ctx)
	parentAddress, _ := repo.Remotes().URL(ctx, parentRemote)
	for _, name := range remotes {
		address, _ := repo.Remotes().URL(ctx, name)
		if name == parentRemote || !forge.SameHost(address, parentAddress) { // no other server is sent the token
			continue
		}
		host, err := Open(ctx, repo, cfg, name)
		if err != nil {
			continue
		}
		fork, err := host.Fork(ctx)
		if err == nil && !fork.ReadOnly && strings.EqualFold(fork.Parent, parent) {
			return name
		}
	}
	return ""
}

// whyNotParent says why a fork is a project of its own, or returns "". Its base then
// has commits that the parent lacks, which a pull request there would offer too.
func whyNotParent(ctx context.Context, repo *git.Repo, fork, parent, base string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	theirs, err := repo.Remotes().Tip(ctx, parent, base)
	if err != nil || theirs == "" {
		return "the parent has no branch " + base, err
	}
	ours, err := repo.Remotes().Tip(ctx, fork, base)
	if err != nil || ours == "" || ours == theirs {
		return "", err
	}
	for _, remote := range []string{parent, fork} {
		if _, err := repo.Remotes().Fetch(ctx, remote, git.BranchRef(base)); err != nil {
			return "", err
		}
	}
	contained, err := repo.IsAncestor(ctx, ours, theirs)
	if contained || err != nil {
		return "", err
	}
	return "its " + base + " has commits of its own", nil
}

// ForCheckout returns the route and the forge that a new run in a checkout would have. Its issues are that forge's.
func ForCheckout(ctx context.Context, repo *git.Repo, cfg *config.Config) (Route, forge.Forge, error) {
	checkedOut, err := repo.Branch(ctx)
	if err != nil {
		return Route{}, nil, err
	}
	branch := journal.Branch{Base: cmp.Or(cfg.Git.Base, checkedOut)}
	route, err := Of(ctx, repo, cfg, branch)
	if err != nil || route.Base == "" {
		return route, nil, cmp.Or(err, errors.New("the repository has no remote: add the forge's with `git remote add origin URL`"))
	}
	if branch.Base == "" {
		branch.Base, err = repo.DefaultBranch(ctx, route.Base)
	}
	if err == nil {
		branch, _, err = Discover(ctx, repo, cfg, branch)
	}
	if err == nil {
		route, err = Of(ctx, repo, cfg, branch)
	}
	if err != nil {
		return route, nil, err
	}
	host, err := Open(ctx, repo, cfg, route.Base)
	return route, host, err
}

// CheckAddress fails if forge.url was written by someone else. --trust does not vouch for it here,
// since that flag stands for the base's config, and a change under review may have brought the address.
func CheckAddress(ctx context.Context, p *project.Project, cfg *config.Config) error {
	address := slices.DeleteFunc(cfg.TrustedSettings(false), func(setting config.TrustedSetting) bool { return setting.Key != "forge.url" })
	if os.Getenv("AES_FORGE_URL") == "" && p.CheckTrust(ctx, address, "") != nil {
		return errors.New("forge.url in .aes/config.yaml was written by someone else, and would receive your token: confirm it by setting AES_FORGE_URL")
	}
	return nil
}
