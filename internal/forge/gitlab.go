package forge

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
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

const gitlabAPIPath = "/api/v4"

// gitlabAPI is the adapter for GitLab. A pull request is a merge request, and
// a repository's owner is the whole path of its group.
type gitlabAPI struct {
	sdk *gitlab.Client

	mu   sync.Mutex
	bots map[int64]bool // by user, for those already asked about
}

func newGitLabAPI(site url.URL, secret string, httpClient *http.Client) (*gitlabAPI, error) {
	sdk, err := gitlab.NewClient(secret,
		gitlab.WithBaseURL(site.String()+gitlabAPIPath),
		gitlab.WithHTTPClient(httpClient),
		gitlab.WithUserAgent("aes"),
		gitlab.WithoutRetries(),
		gitlab.WithCustomLimiter(unpaced{}),
	)
	return &gitlabAPI{sdk: sdk, bots: map[int64]bool{}}, err
}

// unpaced leaves rate limits to the HTTP client that all forges share.
type unpaced struct{}

func (unpaced) Wait(context.Context) error { return nil }

func (g *gitlabAPI) locate(ctx context.Context, r repository) (repository, error) {
	project, _, err := g.sdk.Projects.GetProject(r.String(), nil, gitlab.WithContext(ctx))
	if err != nil {
		return repository{}, gitlabError(err)
	}
	found, ok := repositoryAt(strings.Split(project.PathWithNamespace, "/"))
	if !ok {
		return repository{}, errors.New("the reply is not a GitLab project")
	}
	// With neither level, access may still come from an invited group or from being an administrator.
	var level gitlab.AccessLevelValue
	if p := project.Permissions; p != nil && p.ProjectAccess != nil {
		level = p.ProjectAccess.AccessLevel
	}
	if p := project.Permissions; p != nil && p.GroupAccess != nil {
		level = max(level, p.GroupAccess.AccessLevel)
	}
	found.readOnly = project.Archived || level > gitlab.NoPermissions && level < gitlab.DeveloperPermissions
	return found, nil
}

func (g *gitlabAPI) find(ctx context.Context, r repository, head string) (*described, error) {
	newestFirst, err := gitlabList(func(page gitlab.ListOptions) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		opts := &gitlab.ListProjectMergeRequestsOptions{ListOptions: page, SourceBranch: &head, State: new("all")}
		return g.sdk.MergeRequests.ListProjectMergeRequests(r.String(), opts, gitlab.WithContext(ctx))
	})
	var found *described
	for _, mr := range newestFirst {
		if mr.SourceProjectID != mr.TargetProjectID {
			continue
		}
		if pull := gitlabPull(mr); pull.State == StateOpen {
			return &described{pull, mr.Description}, nil
		} else if found == nil {
			found = &described{pull, mr.Description}
		}
	}
	return found, err
}

func (g *gitlabAPI) create(ctx context.Context, r repository, p Proposal) (Pull, error) {
	if p.Draft {
		p.Title = oneLine("Draft: "+p.Title, maxTitle)
	}
	mr, _, err := g.sdk.MergeRequests.CreateMergeRequest(r.String(), &gitlab.CreateMergeRequestOptions{
		SourceBranch: &p.Head, TargetBranch: &p.Base, Title: &p.Title, Description: &p.Body,
	}, gitlab.WithContext(ctx))
	if err != nil {
		return Pull{}, gitlabError(err)
	}
	return gitlabPull(&mr.BasicMergeRequest), nil
}

func (g *gitlabAPI) setBody(ctx context.Context, r repository, number int, body string) error {
	_, err := g.edit(ctx, r, number, gitlab.UpdateMergeRequestOptions{Description: &body})
	return err
}

func (g *gitlabAPI) label(ctx context.Context, r repository, number int, labels []string) error {
	_, err := g.edit(ctx, r, number, gitlab.UpdateMergeRequestOptions{AddLabels: new(gitlab.LabelOptions(labels))})
	return err
}

// askReview keeps the present reviewers, since the request replaces the list.
func (g *gitlabAPI) askReview(ctx context.Context, r repository, number int, logins []string) error {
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
		if mr, err = g.edit(ctx, r, number, gitlab.UpdateMergeRequestOptions{ReviewerIDs: &ids}); err != nil {
			return err
		}
	}
	// GitLab drops, without a word, whom it does not take.
	missing := slices.DeleteFunc(slices.Clone(logins), func(login string) bool {
		return slices.ContainsFunc(mr.Reviewers, func(u *gitlab.BasicUser) bool { return strings.EqualFold(u.Username, login) })
	})
	if len(missing) > 0 {
		return fmt.Errorf("GitLab did not take %s: a reviewer is a user who can see the project, and the Free tier allows one", strings.Join(missing, ", "))
	}
	return nil
}

// userID returns 0 if nobody has that name.
func (g *gitlabAPI) userID(ctx context.Context, login string) (int64, error) {
	users, _, err := g.sdk.Users.ListUsers(&gitlab.ListUsersOptions{Username: &login}, gitlab.WithContext(ctx))
	for _, user := range users {
		if user != nil && strings.EqualFold(user.Username, login) {
			return user.ID, nil
		}
	}
	return 0, gitlabError(err)
}

// change waits about eight seconds for the commits, which GitLab works out in
// the background after a merge request is opened.
func (g *gitlabAPI) change(ctx context.Context, r repository, number int) (Change, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		mr, err := g.mergeRequest(ctx, r, number)
		if err != nil {
			return Change{}, err
		}
		if mr.DiffRefs.StartSha != "" {
			return Change{
				Pull: gitlabPull(&mr.BasicMergeRequest), Draft: mr.Draft, Base: mr.TargetBranch,
				BaseSHA: mr.DiffRefs.StartSha, HeadSHA: cmp.Or(mr.SHA, mr.DiffRefs.HeadSha),
				HeadRef: fmt.Sprintf("refs/merge-requests/%d/head", number),
			}, nil
		}
		if pause > 4*time.Second {
			return Change{}, &statusError{status: http.StatusServiceUnavailable, message: "GitLab is still preparing the merge request"}
		}
		if err := sleep(ctx, pause); err != nil {
			return Change{}, err
		}
	}
}

// merge can choose only whether to squash. The rest is the project's setting.
func (g *gitlabAPI) merge(ctx context.Context, r repository, number int, head, method string) error {
	if method == "rebase" {
		project, _, err := g.sdk.Projects.GetProject(r.String(), nil, gitlab.WithContext(ctx))
		if err != nil {
			return gitlabError(err)
		}
		if project.MergeMethod != gitlab.FastForwardMerge {
			return &statusError{status: http.StatusMethodNotAllowed, message: "on GitLab, rebase needs a project whose merge method is fast-forward"}
		}
	}
	opts := &gitlab.AcceptMergeRequestOptions{SHA: &head, Squash: new(method == "squash")}
	_, _, err := g.sdk.MergeRequests.AcceptMergeRequest(r.String(), int64(number), opts, gitlab.WithContext(ctx))
	return gitlabError(err)
}

func (g *gitlabAPI) mergeRequest(ctx context.Context, r repository, number int) (*gitlab.MergeRequest, error) {
	mr, _, err := g.sdk.MergeRequests.GetMergeRequest(r.String(), int64(number), nil, gitlab.WithContext(ctx))
	return mr, gitlabError(err)
}

func (g *gitlabAPI) edit(ctx context.Context, r repository, number int, opts gitlab.UpdateMergeRequestOptions) (*gitlab.MergeRequest, error) {
	mr, _, err := g.sdk.MergeRequests.UpdateMergeRequest(r.String(), int64(number), &opts, gitlab.WithContext(ctx))
	return mr, gitlabError(err)
}

func gitlabPull(mr *gitlab.BasicMergeRequest) Pull {
	pull := Pull{Number: int(mr.IID), URL: mr.WebURL, State: mr.State}
	// It is locked while a merge is under way, which may yet fail.
	if mr.State == "opened" || mr.State == "locked" {
		pull.State = StateOpen
	}
	return pull
}

// gitlabList reads every page of a list, or returns nothing.
func gitlabList[T any](list func(gitlab.ListOptions) ([]*T, *gitlab.Response, error)) ([]*T, error) {
	var all []*T
	opts := gitlab.ListOptions{PerPage: 100}
	for range maxPages {
		page, resp, err := list(opts)
		if err != nil {
			return nil, gitlabError(err)
		}
		all = append(all, slices.DeleteFunc(page, func(item *T) bool { return item == nil })...)
		if resp.NextPage == 0 {
			return all, nil
		}
		opts.Page = resp.NextPage
	}
	return nil, errEndlessList
}

func gitlabError(err error) error {
	refusal, ok := errors.AsType[*gitlab.ErrorResponse](err)
	if !ok {
		return err
	}
	return &statusError{status: refusal.StatusCode, message: cmp.Or(refusal.Message, http.StatusText(refusal.StatusCode))}
}
