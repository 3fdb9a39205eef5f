// Package github is the adapter for github.com and GitHub Enterprise.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

// APIPath is where the API is, below a server's web root.
const APIPath = "/api/v3"

// API is the adapter for github.com and GitHub Enterprise.
type API struct {
	client    *sdk.Client
	graphQL   string       // that API's address
	anonymous *http.Client // sends no token

	refusals sync.Map // by route: the last refusal that would only be repeated
	edits    sync.Map // by issue and update: the edits of its text
}

// New returns the API of the server whose web root is site.
func New(site url.URL, secret string, httpClient *http.Client) (*API, error) {
	base := site.String() + APIPath + "/"
	graphQL := site.String() + "/api/graphql"
	if Hosted(site.Host) {
		base = "https://api." + site.Host + "/"
		graphQL = base + "graphql"
	}
	anonymous := *httpClient
	client, err := sdk.NewClient(
		sdk.WithHTTPClient(httpClient),
		sdk.WithURLs(&base, &base),
		sdk.WithAuthToken(secret),
		sdk.WithUserAgent("aes"),
		// The transport deals with rate limits.
		sdk.WithDisableRateLimitCheck(),
		sdk.WithRateLimitRedirectionalEndpoints(),
	)
	if err != nil {
		return nil, err
	}
	return &API{client: client, graphQL: graphQL, anonymous: &anonymous}, nil
}

// Locate implements [adapter.API].
func (g *API) Locate(ctx context.Context, r adapter.Repository) (adapter.Repository, error) {
	found, _, err := g.client.Repositories.Get(ctx, r.Owner, r.Name)
	if err != nil {
		return adapter.Repository{}, statusError(err)
	}
	located := adapter.Repository{
		Owner: found.GetOwner().GetLogin(), Name: found.GetName(), ID: found.GetID(), Parent: found.GetParent().GetFullName(),
		// An app's token is told of no right at all, not even to read.
		ReadOnly: found.Permissions.GetPull() && !found.Permissions.GetPush(),
	}
	if found.AllowMergeCommit != nil {
		located.Methods = adapter.AllowedMethods(found.GetAllowMergeCommit(), found.GetAllowSquashMerge(), found.GetAllowRebaseMerge())
	}
	return located, nil
}

// FindPull implements [adapter.API].
func (g *API) FindPull(ctx context.Context, r, from adapter.Repository, head string) (*adapter.ExistingPull, error) {
	opts := &sdk.PullRequestListOptions{
		State: "all", Head: from.Owner + ":" + head, Sort: "created", Direction: "desc",
		ListOptions: sdk.ListOptions{PerPage: 100},
	}
	var closed *adapter.ExistingPull
	for range adapter.MaxPages {
		page, resp, err := g.client.PullRequests.List(ctx, r.Owner, r.Name, opts)
		if err != nil {
			return nil, statusError(err)
		}
		for _, pr := range page {
			// The filter names only an owner, who may also own a fork.
			if pr.GetHead().GetRef() != head || pr.GetHead().GetRepo().GetID() != from.ID {
				continue
			}
			found := &adapter.ExistingPull{Pull: pullOf(pr), Title: pr.GetTitle(), Body: pr.GetBody()}
			if found.State == adapter.StateOpen {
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
	return nil, adapter.ErrEndlessList
}

// CreatePull implements [adapter.API].
func (g *API) CreatePull(ctx context.Context, r, from adapter.Repository, p adapter.Proposal) (adapter.Pull, error) {
	request := sdk.CreatePullRequest{Head: p.Head, Base: p.Base, Title: &p.Title, Body: &p.Body, Draft: &p.Draft}
	if from.ID != r.ID {
		request.Head = from.Owner + ":" + p.Head
	}
	if from.ID != r.ID && strings.EqualFold(from.Owner, r.Owner) {
		request.HeadRepo = &from.Name
	}
	pr, _, err := g.client.PullRequests.Create(ctx, r.Owner, r.Name, request)
	if err != nil {
		return adapter.Pull{}, statusError(err)
	}
	return pullOf(pr), nil
}

// SetPullText implements [adapter.API].
func (g *API) SetPullText(ctx context.Context, r adapter.Repository, number int, title, body string) error {
	_, _, err := g.client.PullRequests.Edit(ctx, r.Owner, r.Name, number, &sdk.PullRequest{Title: &title, Body: &body})
	return statusError(err)
}

// AddLabels looks each name up, because GitHub would create a misspelt label.
func (g *API) AddLabels(ctx context.Context, r adapter.Repository, number int, labels []string) error {
	known, err := listAll(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return g.client.Issues.ListLabels(ctx, r.Owner, r.Name, &page)
	})
	if err != nil {
		return err
	}
	for _, name := range labels {
		if !slices.ContainsFunc(known, func(l *sdk.Label) bool { return strings.EqualFold(l.GetName(), name) }) {
			return adapter.ErrNoLabel
		}
	}
	// The SDK sends a bare list, which GitHub's description does not allow.
	return g.post(ctx, fmt.Sprintf("repos/%s/issues/%d/labels", r, number), map[string][]string{"labels": labels})
}

func (g *API) post(ctx context.Context, path string, body any) error {
	req, err := g.client.NewRequest(ctx, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	_, err = g.client.Do(req, nil)
	return statusError(err)
}

// RequestReview implements [adapter.API].
func (g *API) RequestReview(ctx context.Context, r adapter.Repository, number int, logins []string) error {
	people, teams := adapter.SplitTeams(logins)
	_, _, err := g.client.PullRequests.RequestReviewers(ctx, r.Owner, r.Name, number, sdk.ReviewersRequest{Reviewers: people, TeamReviewers: teams})
	return statusError(err)
}

// listAll reads every page of a list.
func listAll[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	var all []T
	opts := sdk.ListOptions{PerPage: 100}
	for range adapter.MaxPages {
		page, resp, err := list(opts)
		if err != nil {
			return nil, statusError(err)
		}
		all = append(all, page...)
		if resp.NextPage == 0 {
			return all, nil
		}
		opts.Page = resp.NextPage
	}
	return nil, adapter.ErrEndlessList
}

func pullOf(pr *sdk.PullRequest) adapter.Pull {
	pull := adapter.Pull{Number: pr.GetNumber(), URL: pr.GetHTMLURL(), State: pr.GetState()}
	// Lists leave out the field "merged".
	if pr.MergedAt != nil {
		pull.State = adapter.StateMerged
	}
	return pull
}

func statusError(err error) error {
	// GitHub reports both of its rate limits as 403, like a missing permission.
	if limit, ok := errors.AsType[*sdk.RateLimitError](err); ok {
		return &adapter.StatusError{Status: http.StatusTooManyRequests, Message: limit.Message}
	}
	if limit, ok := errors.AsType[*sdk.AbuseRateLimitError](err); ok {
		return &adapter.StatusError{Status: http.StatusTooManyRequests, Message: limit.Message}
	}
	if moved, ok := errors.AsType[*sdk.RedirectionError](err); ok {
		return &adapter.StatusError{Status: moved.StatusCode, Message: "moved"}
	}
	refusal, ok := errors.AsType[*sdk.ErrorResponse](err)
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
	return &adapter.StatusError{Status: refusal.Response.StatusCode, Message: message}
}

// Hosted reports whether GitHub itself runs a host, whose API is then on a host of its own.
func Hosted(host string) bool {
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}

// Address returns where requests go.
func (g *API) Address() string { return g.client.BaseURL() }

// refusalLife is how long a refusal of a route is taken to hold.
const refusalLife = time.Hour

type refusal struct {
	err error
	at  time.Time
}

// unlessRefused calls a route, unless GitHub withheld it of late. A refusal has
// no ETag, so asking again at each look would count against the rate limit.
func (g *API) unlessRefused(route string, call func() error) error {
	if known, ok := g.refusals.Load(route); ok && time.Since(known.(refusal).at) < refusalLife {
		return known.(refusal).err
	}
	err := call()
	if adapter.Withheld(err) {
		g.refusals.Store(route, refusal{err, time.Now()})
	}
	return err
}

// isRefused reports whether GitHub withheld a route of late.
func (g *API) isRefused(route string) bool {
	known, ok := g.refusals.Load(route)
	return ok && time.Since(known.(refusal).at) < refusalLife
}
