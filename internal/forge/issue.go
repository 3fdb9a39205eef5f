package forge

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// Issue is what someone reported or asked for.
type Issue struct {
	Number      int
	Title, Body string

	isPull bool
}

func (c *client) Issue(ctx context.Context, ref string) (Issue, error) {
	number, err := c.issueNumber(ref)
	if err != nil {
		return Issue{}, err
	}
	issue, err := c.api.issue(ctx, c.repo, number)
	if err != nil {
		return Issue{}, c.explainReview(fmt.Sprintf("read issue #%d of", number), err)
	}
	if issue.isPull {
		return Issue{}, fmt.Errorf("#%d is a pull request, not an issue: review it with `aes review --pr %[1]d`", number)
	}
	issue.Number = number
	return issue, nil
}

// issueNumber takes only the number from an address, which is never fetched.
func (c *client) issueNumber(ref string) (int, error) {
	digits := strings.TrimPrefix(ref, "#")
	if u, err := url.Parse(ref); err == nil && u.Host != "" {
		path := strings.NewReplacer("/-/issues/", "/issues/", "/-/work_items/", "/issues/").Replace(strings.TrimRight(u.Path, "/")) // GitLab's
		before, after, _ := strings.Cut(strings.ToLower(path), strings.ToLower("/"+c.repo.String()+"/issues/"))
		if digits = after; site(u.Scheme, u.Host, before).Host != c.host || after == "" {
			return 0, fmt.Errorf("that address is not an issue of %s on %s: save its text in a file, and name that", c.repo, c.host)
		}
	}
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 {
		return 0, fmt.Errorf("%.60q is not an issue's number; they start at 1", digits)
	}
	return number, nil
}

func (g *githubAPI) issue(ctx context.Context, r repository, number int) (Issue, error) {
	found, _, err := g.sdk.Issues.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return Issue{}, githubError(err)
	}
	return Issue{Title: found.GetTitle(), Body: found.GetBody(), isPull: found.IsPullRequest()}, nil
}

func (g *giteaAPI) issue(ctx context.Context, r repository, number int) (Issue, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return Issue{}, err
	}
	found, resp, err := sdk.GetIssue(r.owner, r.name, int64(number))
	if err != nil {
		return Issue{}, giteaError(resp, err)
	}
	return Issue{Title: found.Title, Body: found.Body, isPull: found.PullRequest != nil}, nil
}
