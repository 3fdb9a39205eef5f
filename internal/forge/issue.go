package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"aes/internal/forge/adapter"
)

func (c *client) Issue(ctx context.Context, ref string) (Issue, error) {
	number, err := c.issueNumber(ref)
	if err != nil {
		return Issue{}, err
	}
	issue, err := c.api.Issue(ctx, c.repo, number)
	if err != nil {
		return Issue{}, c.explainReview(fmt.Sprintf("read issue #%d of", number), err)
	}
	if issue.IsPull {
		return Issue{}, fmt.Errorf("#%d is a pull request, not an issue: review it with `aes review --pr %[1]d`", number)
	}
	issue.Number = number
	return issue, nil
}

// issueNumber takes only the number from an address, which is never fetched.
func (c *client) issueNumber(ref string) (int, error) {
	digits := strings.TrimPrefix(ref, "#")
	u, err := url.Parse(ref)
	if err == nil && u.Host != "" {
		path := strings.NewReplacer("/-/issues/", "/issues/", "/-/work_items/", "/issues/").Replace(strings.TrimRight(u.Path, "/")) // GitLab's
		before, after, _ := strings.Cut(strings.ToLower(path), strings.ToLower("/"+c.repo.String()+"/issues/"))
		digits = after
		if site(u.Scheme, u.Host, before).Host != c.host || after == "" {
			return 0, fmt.Errorf("that address is not an issue of %s on %s: save its text in a file, and name that", c.repo, c.host)
		}
	}
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 {
		return 0, fmt.Errorf("%.60q is not an issue's number; they start at 1", digits)
	}
	return number, nil
}

func (c *client) FileIssue(ctx context.Context, title, body string) (string, error) {
	title = adapter.OneLine(title, adapter.MaxTitle)
	if title == "" {
		return "", errors.New("an issue needs a title")
	}
	body = fitted("", body)
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return "", c.explainReview("read the repository", err)
	}
	url, err := c.api.CreateIssue(ctx, repo, title, body)
	if err == nil {
		return url, nil
	}
	if adapter.MayHaveWorked(err) {
		issues, _ := c.api.NewestIssues(ctx, repo) // the first error is the one to report
		for _, issue := range issues {
			if issue.Title == title && adapter.SameText(issue.Body, body) {
				return issue.URL, nil
			}
		}
	}
	return "", c.explainReview("open an issue in", err)
}
