// Package gitea is the adapter for Gitea and Forgejo.
package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
)

const (
	// APIPath is where the API is, below a server's web root.
	APIPath = "/api/v1"
	// draftPrefix in a title is all that makes a draft on Gitea.
	draftPrefix = "WIP: "
)

// API is the adapter for Gitea and Forgejo.
type API struct {
	site  string
	token string
	http  *http.Client
}

// New returns the API of the server whose web root is site.
func New(site url.URL, secret string, httpClient *http.Client) *API {
	escaping := *httpClient
	escaping.Transport = asciiJSON{httpClient.Transport}
	return &API{site: site.String(), token: secret, http: &escaping}
}

// client makes a client for one call, because the SDK keeps the context in it.
func (g *API) client(ctx context.Context) (*sdk.Client, error) {
	return sdk.NewClient(g.site,
		sdk.SetContext(ctx),
		sdk.SetHTTPClient(g.http),
		sdk.SetToken(g.token),
		sdk.SetUserAgent("aes"),
		// No version check: it costs a request, and Forgejo counts differently.
		sdk.SetGiteaVersion(""),
	)
}

// Locate implements [adapter.API].
func (g *API) Locate(ctx context.Context, r adapter.Repository) (adapter.Repository, error) {
	client, err := g.client(ctx)
	if err != nil {
		return adapter.Repository{}, err
	}
	found, resp, err := client.GetRepo(r.Owner, r.Name)
	if err != nil {
		return adapter.Repository{}, statusError(resp, err)
	}
	if found.Owner == nil {
		return adapter.Repository{}, errors.New("the reply is not a Gitea repository")
	}
	located := adapter.Repository{
		Owner: found.Owner.UserName, Name: found.Name, ID: found.ID, ReadOnly: found.Permissions != nil && !found.Permissions.Push,
		Methods: adapter.AllowedMethods(found.AllowMerge, found.AllowSquash, found.AllowRebase),
	}
	if found.Parent != nil {
		located.Parent = found.Parent.FullName
	}
	return located, nil
}

// FindPull reads the few open pull requests before the many closed ones, since
// Gitea cannot filter the list by head branch.
func (g *API) FindPull(ctx context.Context, r, from adapter.Repository, head string) (*adapter.ExistingPull, error) {
	found, err := g.newest(ctx, r, from, head, sdk.StateOpen)
	if found != nil || err != nil {
		return found, err
	}
	return g.newest(ctx, r, from, head, sdk.StateClosed)
}

func (g *API) newest(ctx context.Context, r, from adapter.Repository, head string, state sdk.StateType) (*adapter.ExistingPull, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	opts := sdk.ListPullRequestsOptions{State: state, ListOptions: sdk.ListOptions{Page: 1, PageSize: 50}}
	for range adapter.MaxPages {
		page, err := afterPush(ctx, func() ([]*sdk.PullRequest, *sdk.Response, error) {
			return client.ListRepoPullRequests(r.Owner, r.Name, opts)
		})
		if err != nil {
			return nil, err
		}
		for _, pr := range page {
			// Name outlives the branch; Ref becomes refs/pull/N/head without it.
			if pr != nil && pr.Head != nil && pr.Base != nil && pr.Head.Name == head && pr.Head.RepoID == from.ID {
				return &adapter.ExistingPull{Pull: pullOf(pr), Title: pr.Title, Body: pr.Body}, nil
			}
		}
		// Only an empty page is a sure end, since a server may cap the page size.
		if len(page) == 0 {
			return nil, nil
		}
		opts.Page++
	}
	return nil, adapter.ErrEndlessList
}

// CreatePull implements [adapter.API].
func (g *API) CreatePull(ctx context.Context, r, from adapter.Repository, p adapter.Proposal) (adapter.Pull, error) {
	client, err := g.client(ctx)
	if err != nil {
		return adapter.Pull{}, err
	}
	if from.ID != r.ID {
		p.Head = from.Owner + ":" + p.Head
	}
	if p.Draft {
		p.Title = adapter.OneLine(draftPrefix+p.Title, adapter.MaxTitle)
	}
	pr, err := afterPush(ctx, func() (*sdk.PullRequest, *sdk.Response, error) {
		return client.CreatePullRequest(r.Owner, r.Name, sdk.CreatePullRequestOption{
			Head: p.Head, Base: p.Base, Title: p.Title, Body: p.Body,
		})
	})
	if err != nil {
		return adapter.Pull{}, err
	}
	return pullOf(pr), nil
}

// SetPullText implements [adapter.API].
func (g *API) SetPullText(ctx context.Context, r adapter.Repository, number int, title, body string) error {
	client, err := g.client(ctx)
	if err != nil {
		return err
	}
	_, resp, err := client.EditPullRequest(r.Owner, r.Name, int64(number), sdk.EditPullRequestOption{Title: title, Body: &body})
	return statusError(resp, err)
}

// afterPush repeats a call for about eight seconds while it finds nothing.
// Gitea takes in a push in the background, and until then a repository that
// was empty answers 404 on every pull request route.
func afterPush[T any](ctx context.Context, call func() (T, *sdk.Response, error)) (T, error) {
	var result T
	err := retry.Briefly(ctx, func() (bool, error) {
		found, resp, err := call()
		result = found
		err = statusError(resp, err)
		return adapter.StatusOf(err) != http.StatusNotFound, err
	})
	return result, err
}

func pullOf(pr *sdk.PullRequest) adapter.Pull {
	pull := adapter.Pull{Number: int(pr.Index), URL: pr.HTMLURL, State: string(pr.State)}
	if pr.HasMerged {
		pull.State = adapter.StateMerged
	}
	return pull
}

func statusError(resp *sdk.Response, err error) error {
	if err == nil || resp == nil || resp.StatusCode < http.StatusMultipleChoices {
		return err
	}
	return &adapter.StatusError{Status: resp.StatusCode, Message: err.Error()}
}

// asciiJSON rewrites a request's JSON with \u escapes. Gitea 1.25 damages a raw
// multi-byte character that straddles two of its reads, so a Japanese text of a
// few kilobytes would be stored with replacement characters in it.
type asciiJSON struct{ next http.RoundTripper }

func (a asciiJSON) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil {
		return a.next.RoundTrip(req)
	}
	defer req.Body.Close()
	raw, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	var escaped []byte
	for _, unit := range utf16.Encode(bytes.Runes(raw)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	out := req.Clone(req.Context())
	out.Body = io.NopCloser(bytes.NewReader(escaped))
	out.GetBody = nil
	out.ContentLength = int64(len(escaped))
	return a.next.RoundTrip(out)
}

// Address returns where requests go.
func (g *API) Address() string { return g.site }

// AddLabels implements [adapter.API].
func (g *API) AddLabels(ctx context.Context, r adapter.Repository, number int, labels []string) error {
	// Gitea takes names, an organisation's labels too, and passes over one that it does not know.
	body, err := json.Marshal(map[string][]string{"labels": labels})
	if err != nil {
		return err
	}
	var reply bytes.Buffer
	if err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("issues/%d/labels", number), bytes.NewReader(body), &reply); err != nil {
		return err
	}
	var set []sdk.Label
	if err := json.Unmarshal(reply.Bytes(), &set); err != nil {
		return err
	}
	for _, name := range labels {
		if !slices.ContainsFunc(set, func(l sdk.Label) bool { return strings.EqualFold(l.Name, name) }) {
			return adapter.ErrNoLabel
		}
	}
	return nil
}

// RequestReview implements [adapter.API].
func (g *API) RequestReview(ctx context.Context, r adapter.Repository, number int, logins []string) error {
	client, err := g.client(ctx)
	if err != nil {
		return err
	}
	people, teams := adapter.SplitTeams(logins)
	return statusError(client.CreateReviewRequests(r.Owner, r.Name, int64(number), sdk.PullReviewRequestOptions{Reviewers: people, TeamReviewers: teams}))
}
