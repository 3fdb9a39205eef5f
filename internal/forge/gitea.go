package forge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"code.gitea.io/sdk/gitea"
)

const (
	giteaAPIPath = "/api/v1"
	// draftPrefix in a title is all that makes a draft on Gitea.
	draftPrefix = "WIP: "
)

// giteaAPI is the adapter for Gitea and Forgejo.
type giteaAPI struct {
	site, token string
	http        *http.Client
}

func newGiteaAPI(site url.URL, secret string, httpClient *http.Client) *giteaAPI {
	escaping := *httpClient
	escaping.Transport = asciiJSON{httpClient.Transport}
	return &giteaAPI{site: site.String(), token: secret, http: &escaping}
}

// sdk makes a client for one call, because the SDK keeps the context in it.
func (g *giteaAPI) sdk(ctx context.Context) (*gitea.Client, error) {
	return gitea.NewClient(g.site,
		gitea.SetContext(ctx),
		gitea.SetHTTPClient(g.http),
		gitea.SetToken(g.token),
		gitea.SetUserAgent("aes"),
		// No version check: it costs a request, and Forgejo counts differently.
		gitea.SetGiteaVersion(""),
	)
}

func (g *giteaAPI) locate(ctx context.Context, r repository) (repository, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return repository{}, err
	}
	found, resp, err := sdk.GetRepo(r.owner, r.name)
	if err != nil {
		return repository{}, giteaError(resp, err)
	}
	if found.Owner == nil {
		return repository{}, errors.New("the reply is not a Gitea repository")
	}
	return repository{owner: found.Owner.UserName, name: found.Name, readOnly: found.Permissions != nil && !found.Permissions.Push}, nil
}

// find reads the few open pull requests before the many closed ones, since
// Gitea cannot filter the list by head branch.
func (g *giteaAPI) find(ctx context.Context, r repository, head string) (*described, error) {
	if found, err := g.newest(ctx, r, head, gitea.StateOpen); found != nil || err != nil {
		return found, err
	}
	return g.newest(ctx, r, head, gitea.StateClosed)
}

func (g *giteaAPI) newest(ctx context.Context, r repository, head string, state gitea.StateType) (*described, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	opts := gitea.ListPullRequestsOptions{State: state, ListOptions: gitea.ListOptions{Page: 1, PageSize: 50}}
	for range maxPages {
		page, err := afterPush(ctx, func() ([]*gitea.PullRequest, *gitea.Response, error) {
			return sdk.ListRepoPullRequests(r.owner, r.name, opts)
		})
		if err != nil {
			return nil, err
		}
		for _, pr := range page {
			// Name outlives the branch; Ref becomes refs/pull/N/head without it.
			if pr != nil && pr.Head != nil && pr.Base != nil && pr.Head.Name == head && pr.Head.RepoID == pr.Base.RepoID {
				return &described{giteaPull(pr), pr.Body}, nil
			}
		}
		// Only an empty page is a sure end, since a server may cap the page size.
		if len(page) == 0 {
			return nil, nil
		}
		opts.Page++
	}
	return nil, errEndlessList
}

func (g *giteaAPI) create(ctx context.Context, r repository, p Proposal) (Pull, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return Pull{}, err
	}
	if p.Draft {
		p.Title = oneLine(draftPrefix+p.Title, maxTitle)
	}
	pr, err := afterPush(ctx, func() (*gitea.PullRequest, *gitea.Response, error) {
		return sdk.CreatePullRequest(r.owner, r.name, gitea.CreatePullRequestOption{
			Head: p.Head, Base: p.Base, Title: p.Title, Body: p.Body,
		})
	})
	if err != nil {
		return Pull{}, err
	}
	return giteaPull(pr), nil
}

func (g *giteaAPI) setBody(ctx context.Context, r repository, number int, body string) error {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return err
	}
	_, resp, err := sdk.EditPullRequest(r.owner, r.name, int64(number), gitea.EditPullRequestOption{Body: &body})
	return giteaError(resp, err)
}

// afterPush repeats a call for about eight seconds while it finds nothing.
// Gitea takes in a push in the background, and until then a repository that
// was empty answers 404 on every pull request route.
func afterPush[T any](ctx context.Context, call func() (T, *gitea.Response, error)) (T, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		result, resp, err := call()
		if err == nil || resp == nil || resp.StatusCode != http.StatusNotFound || pause > 4*time.Second {
			return result, giteaError(resp, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return result, err
		}
	}
}

func giteaPull(pr *gitea.PullRequest) Pull {
	pull := Pull{Number: int(pr.Index), URL: pr.HTMLURL, State: string(pr.State)}
	if pr.HasMerged {
		pull.State = StateMerged
	}
	return pull
}

func giteaError(resp *gitea.Response, err error) error {
	if err == nil || resp == nil || resp.StatusCode < http.StatusMultipleChoices {
		return err
	}
	return &statusError{status: resp.StatusCode, message: err.Error()}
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
	out.Body, out.GetBody, out.ContentLength = io.NopCloser(bytes.NewReader(escaped)), nil, int64(len(escaped))
	return a.next.RoundTrip(out)
}
