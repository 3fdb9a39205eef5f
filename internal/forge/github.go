package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

const githubAPIPath = "/api/v3"

// githubAPI is the adapter for github.com and GitHub Enterprise.
type githubAPI struct {
	sdk       *github.Client
	graphQL   string       // that API's address
	anonymous *http.Client // sends no token
}

func newGitHubAPI(site url.URL, secret string, httpClient *http.Client) (*githubAPI, error) {
	base, graphQL := site.String()+githubAPIPath+"/", site.String()+"/api/graphql"
	if hostedByGitHub(site.Host) {
		base = "https://api." + site.Host + "/"
		graphQL = base + "graphql"
	}
	anonymous := *httpClient
	sdk, err := github.NewClient(
		github.WithHTTPClient(httpClient),
		github.WithURLs(&base, &base),
		github.WithAuthToken(secret),
		github.WithUserAgent("aes"),
		// The transport deals with rate limits.
		github.WithDisableRateLimitCheck(),
		github.WithRateLimitRedirectionalEndpoints(),
	)
	if err != nil {
		return nil, err
	}
	return &githubAPI{sdk, graphQL, &anonymous}, nil
}

func (g *githubAPI) locate(ctx context.Context, r repository) (repository, error) {
	found, _, err := g.sdk.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return repository{}, githubError(err)
	}
	return repository{owner: found.GetOwner().GetLogin(), name: found.GetName(), readOnly: found.Permissions != nil && !found.Permissions.GetPush()}, nil
}

func (g *githubAPI) find(ctx context.Context, r repository, head string) (*described, error) {
	opts := &github.PullRequestListOptions{
		State: "all", Head: r.owner + ":" + head, Sort: "created", Direction: "desc",
		ListOptions: github.ListOptions{PerPage: 100},
	}
	var closed *described
	for range maxPages {
		page, resp, err := g.sdk.PullRequests.List(ctx, r.owner, r.name, opts)
		if err != nil {
			return nil, githubError(err)
		}
		for _, pr := range page {
			// The filter names only an owner, who may also own a fork.
			if pr.GetHead().GetRef() != head || pr.GetHead().GetRepo().GetID() != pr.GetBase().GetRepo().GetID() {
				continue
			}
			found := &described{githubPull(pr), pr.GetBody()}
			if found.State == StateOpen {
				return found, nil
			}
			if closed == nil {
				closed = found
			}
		}
		if resp.NextPage == 0 {
			return closed, nil
		}
		opts.Page = resp.NextPage
	}
	return nil, errEndlessList
}

func (g *githubAPI) create(ctx context.Context, r repository, p Proposal) (Pull, error) {
	pr, _, err := g.sdk.PullRequests.Create(ctx, r.owner, r.name, github.CreatePullRequest{
		Head: p.Head, Base: p.Base, Title: &p.Title, Body: &p.Body, Draft: &p.Draft,
	})
	if err != nil {
		return Pull{}, githubError(err)
	}
	return githubPull(pr), nil
}

func (g *githubAPI) setBody(ctx context.Context, r repository, number int, body string) error {
	_, _, err := g.sdk.PullRequests.Edit(ctx, r.owner, r.name, number, &github.PullRequest{Body: &body})
	return githubError(err)
}

// label looks each name up, because GitHub would create a misspelt label.
func (g *githubAPI) label(ctx context.Context, r repository, number int, labels []string) error {
	known, err := githubList(func(page github.ListOptions) ([]*github.Label, *github.Response, error) {
		return g.sdk.Issues.ListLabels(ctx, r.owner, r.name, &page)
	})
	if err != nil {
		return err
	}
	for _, name := range labels {
		if !slices.ContainsFunc(known, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), name) }) {
			return errNoLabel
		}
	}
	// The SDK sends a bare list, which GitHub's description does not allow.
	return g.post(ctx, fmt.Sprintf("repos/%s/issues/%d/labels", r, number), map[string][]string{"labels": labels})
}

func (g *githubAPI) post(ctx context.Context, path string, body any) error {
	req, err := g.sdk.NewRequest(ctx, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	_, err = g.sdk.Do(req, nil)
	return githubError(err)
}

func (g *githubAPI) askReview(ctx context.Context, r repository, number int, logins []string) error {
	people, teams := peopleAndTeams(logins)
	_, _, err := g.sdk.PullRequests.RequestReviewers(ctx, r.owner, r.name, number, github.ReviewersRequest{Reviewers: people, TeamReviewers: teams})
	return githubError(err)
}

func (g *githubAPI) merge(ctx context.Context, r repository, number int, head, method string) error {
	result, _, err := g.sdk.PullRequests.Merge(ctx, r.owner, r.name, number, "", &github.PullRequestOptions{SHA: head, MergeMethod: method})
	if err == nil && !result.GetMerged() {
		return &statusError{status: http.StatusMethodNotAllowed, message: result.GetMessage()}
	}
	return githubError(err)
}

// githubList reads every page of a list.
func githubList[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	opts := github.ListOptions{PerPage: 100}
	for range maxPages {
		page, resp, err := list(opts)
		if err != nil {
			return nil, githubError(err)
		}
		if all = append(all, page...); resp.NextPage == 0 {
			return all, nil
		}
		opts.Page = resp.NextPage
	}
	return nil, errEndlessList
}

func githubPull(pr *github.PullRequest) Pull {
	pull := Pull{Number: pr.GetNumber(), URL: pr.GetHTMLURL(), State: pr.GetState()}
	// Lists leave out the field "merged".
	if pr.MergedAt != nil {
		pull.State = StateMerged
	}
	return pull
}

func githubError(err error) error {
	// GitHub reports both of its rate limits as 403, like a missing permission.
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return &statusError{status: http.StatusTooManyRequests, message: limit.Message}
	}
	if limit, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return &statusError{status: http.StatusTooManyRequests, message: limit.Message}
	}
	if moved, ok := errors.AsType[*github.RedirectionError](err); ok {
		return &statusError{status: moved.StatusCode, message: "moved"}
	}
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err
	}
	message := refusal.Message
	if message == "" {
		message = http.StatusText(refusal.Response.StatusCode)
	}
	for _, detail := range refusal.Errors {
		if detail.Message != "" {
			message += ": " + detail.Message
		} else {
			message += ": " + detail.Field + " is " + detail.Code
		}
	}
	return &statusError{status: refusal.Response.StatusCode, message: message}
}
