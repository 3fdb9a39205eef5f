package forge

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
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
