// Package gitlab is the adapter for GitLab.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
)

// APIPath is where the API is, below a server's web root.
const APIPath = "/api/v4"

// API is the adapter for GitLab. A pull request is a merge request, and
// a repository's owner is the whole path of its group.
type API struct {
	client *sdk.Client

	mu   sync.Mutex
	bots map[int64]bool // by user, for those already asked about
}

// New returns the API of the server whose web root is site.
func New(site url.URL, secret string, httpClient *http.Client) (*API, error) {
	client, err := sdk.NewClient(secret,
		sdk.WithBaseURL(site.String()+APIPath),
		sdk.WithHTTPClient(httpClient),
		sdk.WithUserAgent("aes"),
		sdk.WithoutRetries(),
		sdk.WithCustomLimiter(unpaced{}),
	)
	return &API{client: client, bots: map[int64]bool{}}, err
}

// unpaced leaves rate limits to the HTTP client that all forges share.
type unpaced struct{}

func (unpaced) Wait(context.Context) error { return nil }

// Locate implements [adapter.API].
func (g *API) Locate(ctx context.Context, r adapter.Repository) (adapter.Repository, error) {
	project, _, err := g.client.Projects.GetProject(r.String(), nil, sdk.WithContext(ctx))
	if err != nil {
		return adapter.Repository{}, statusError(err)
	}
	found, ok := adapter.RepositoryAt(strings.Split(project.PathWithNamespace, "/"))
	if !ok {
		return adapter.Repository{}, errors.New("the reply is not a GitLab project")
	}
	// With neither level, access may still come from an invited group or from being an administrator.
	var level sdk.AccessLevelValue
	access := cmp.Or(project.Permissions, &sdk.Permissions{})
	if access.ProjectAccess != nil {
		level = access.ProjectAccess.AccessLevel
	}
	if access.GroupAccess != nil {
		level = max(level, access.GroupAccess.AccessLevel)
	}
	found.ID = project.ID
	if project.ForkedFromProject != nil {
		found.Parent = project.ForkedFromProject.PathWithNamespace
	}
	unsquashed := project.SquashOption != sdk.SquashOptionAlways
	found.Methods = adapter.AllowedMethods(unsquashed, project.SquashOption != sdk.SquashOptionNever, unsquashed && project.MergeMethod == sdk.FastForwardMerge)
	found.ReadOnly = project.Archived || level > sdk.NoPermissions && level < sdk.DeveloperPermissions
	return found, nil
}

// FindPull implements [adapter.API].
func (g *API) FindPull(ctx context.Context, r, from adapter.Repository, head string) (*adapter.ExistingPull, error) {
	newestFirst, err := listAll(func(page sdk.ListOptions) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
		opts := &sdk.ListProjectMergeRequestsOptions{ListOptions: page, SourceBranch: &head, State: new("all")}
		return g.client.MergeRequests.ListProjectMergeRequests(r.String(), opts, sdk.WithContext(ctx))
	})
	var found *adapter.ExistingPull
	for _, mr := range newestFirst {
		if mr.SourceProjectID != from.ID {
			continue
		}
		existing := &adapter.ExistingPull{Pull: pullOf(mr), Title: mr.Title, Body: mr.Description}
		if existing.State == adapter.StateOpen {
			return existing, nil
		}
		if found == nil {
			found = existing
		}
	}
	return found, err
}

// CreatePull asks the source project, as GitLab requires for a fork.
func (g *API) CreatePull(ctx context.Context, r, from adapter.Repository, p adapter.Proposal) (adapter.Pull, error) {
	if p.Draft {
		p.Title = adapter.OneLine("Draft: "+p.Title, adapter.MaxTitle)
	}
	opts := &sdk.CreateMergeRequestOptions{SourceBranch: &p.Head, TargetBranch: &p.Base, Title: &p.Title, Description: &p.Body, TargetProjectID: &r.ID}
	mr, _, err := g.client.MergeRequests.CreateMergeRequest(from.String(), opts, sdk.WithContext(ctx))
	if err != nil {
		return adapter.Pull{}, statusError(err)
	}
	return pullOf(&mr.BasicMergeRequest), nil
}

// SetPullText implements [adapter.API].
func (g *API) SetPullText(ctx context.Context, r adapter.Repository, number int, title, body string) error {
	_, err := g.edit(ctx, r, number, sdk.UpdateMergeRequestOptions{Title: &title, Description: &body})
	return err
}

// AddLabels implements [adapter.API].
func (g *API) AddLabels(ctx context.Context, r adapter.Repository, number int, labels []string) error {
	_, err := g.edit(ctx, r, number, sdk.UpdateMergeRequestOptions{AddLabels: new(sdk.LabelOptions(labels))})
	return err
}

// RequestReview keeps the present reviewers, since the request replaces the list.
func (g *API) RequestReview(ctx context.Context, r adapter.Repository, number int, logins []string) error {
	mr, err := g.mergeRequest(ctx, r, number)
	if err != nil {
		return err
	}
	var ids []int64
	for _, reviewer := range mr.Reviewers {
		ids = append(ids, reviewer.ID)
	}
	for _, login := range logins {
		id, err := g.userID(ctx, login)
		if err != nil {
			return err
		}
		if id != 0 && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(ids) > len(mr.Reviewers) {
		mr, err = g.edit(ctx, r, number, sdk.UpdateMergeRequestOptions{ReviewerIDs: &ids})
		if err != nil {
			return err
		}
	}
	// GitLab drops, without a word, whom it does not take.
	missing := slices.DeleteFunc(slices.Clone(logins), func(login string) bool {
		return slices.ContainsFunc(mr.Reviewers, func(u *sdk.BasicUser) bool { return strings.EqualFold(u.Username, login) })
	})
	if len(missing) > 0 {
		return fmt.Errorf("GitLab did not take %s: a reviewer is a user who can see the project, and the Free tier allows one", strings.Join(missing, ", "))
	}
	return nil
}

// userID returns 0 if nobody has that name.
func (g *API) userID(ctx context.Context, login string) (int64, error) {
	users, _, err := g.client.Users.ListUsers(&sdk.ListUsersOptions{Username: &login}, sdk.WithContext(ctx))
	for _, user := range users {
		if user != nil && strings.EqualFold(user.Username, login) {
			return user.ID, nil
		}
	}
	return 0, statusError(err)
}

// Change waits about eight seconds for the commits, which GitLab works out in
// the background after a merge request is opened.
func (g *API) Change(ctx context.Context, r adapter.Repository, number int) (adapter.Change, error) {
	var mr *sdk.MergeRequest
	err := retry.Briefly(ctx, func() (bool, error) {
		var err error
		mr, err = g.mergeRequest(ctx, r, number)
		if err != nil || mr.DiffRefs.StartSha != "" {
			return true, err
		}
		return false, &adapter.StatusError{Status: http.StatusServiceUnavailable, Message: "GitLab is still preparing the merge request"}
	})
	if err != nil {
		return adapter.Change{}, err
	}
	return adapter.Change{
		Pull: pullOf(&mr.BasicMergeRequest), Draft: mr.Draft, Base: mr.TargetBranch,
		BaseSHA: mr.DiffRefs.StartSha, HeadSHA: cmp.Or(mr.SHA, mr.DiffRefs.HeadSha),
		HeadRef: fmt.Sprintf("refs/merge-requests/%d/head", number),
	}, nil
}

func (g *API) mergeRequest(ctx context.Context, r adapter.Repository, number int) (*sdk.MergeRequest, error) {
	mr, _, err := g.client.MergeRequests.GetMergeRequest(r.String(), int64(number), nil, sdk.WithContext(ctx))
	return mr, statusError(err)
}

func (g *API) edit(ctx context.Context, r adapter.Repository, number int, opts sdk.UpdateMergeRequestOptions) (*sdk.MergeRequest, error) {
	mr, _, err := g.client.MergeRequests.UpdateMergeRequest(r.String(), int64(number), &opts, sdk.WithContext(ctx))
	return mr, statusError(err)
}

func pullOf(mr *sdk.BasicMergeRequest) adapter.Pull {
	pull := adapter.Pull{Number: int(mr.IID), URL: mr.WebURL, State: mr.State}
	// It is locked while a merge is under way, which may yet fail.
	if mr.State == "opened" || mr.State == "locked" {
		pull.State = adapter.StateOpen
	}
	return pull
}

// listAll reads every page of a list, or returns nothing.
func listAll[T any](list func(sdk.ListOptions) ([]*T, *sdk.Response, error)) ([]*T, error) {
	var all []*T
	opts := sdk.ListOptions{PerPage: 100}
	for range adapter.MaxPages {
		page, resp, err := list(opts)
		if err != nil {
			return nil, statusError(err)
		}
		all = append(all, slices.DeleteFunc(page, func(item *T) bool { return item == nil })...)
		if resp.NextPage == 0 {
			return all, nil
		}
		opts.Page = resp.NextPage
	}
	return nil, adapter.ErrEndlessList
}

func statusError(err error) error {
	refusal, ok := errors.AsType[*sdk.ErrorResponse](err)
	if !ok {
		return err
	}
	return &adapter.StatusError{Status: refusal.StatusCode, Message: cmp.Or(refusal.Message, http.StatusText(refusal.StatusCode))}
}

// Address returns where requests go.
func (g *API) Address() string { return g.client.BaseURL().String() }

// CanWrite counts membership through a parent or an invited group too.
func (g *API) CanWrite(ctx context.Context, r adapter.Repository, login string) (bool, error) {
	id, err := g.userID(ctx, login)
	if id == 0 {
		return false, err
	}
	member, _, err := g.client.ProjectMembers.GetInheritedProjectMember(r.String(), id, sdk.WithContext(ctx))
	err = statusError(err)
	if adapter.StatusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && member.State == "active" && member.AccessLevel >= sdk.DeveloperPermissions, err
}
