package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

func (c *client) Merge(ctx context.Context, number int, head, method string) error {
	if !slices.Contains([]string{"merge", "squash", "rebase"}, method) {
		return fmt.Errorf("unknown merge method %q; use merge, squash or rebase", method)
	}
	pull, err := c.Pull(ctx, number)
	switch {
	case err != nil:
		return err
	case pull.HeadSHA != head:
		return fmt.Errorf("cannot merge %s: its head is now %.12s, not %.12s; check the new commits first", pull.URL, pull.HeadSHA, head)
	case pull.State == StateMerged:
		return nil
	case pull.State != StateOpen:
		return fmt.Errorf("cannot merge %s: it is closed; reopen it first", pull.URL)
	}
	repo, err := c.api.locate(ctx, c.repo)
	if err != nil {
		return c.explain("read the repository", err)
	}
	if err = c.api.merge(ctx, repo, number, head, method); err == nil {
		return nil
	}
	// Only the reply may have been lost, or somebody else may have been quicker.
	if now, readErr := c.api.change(ctx, repo, number); readErr == nil && now.State == StateMerged && now.HeadSHA == head {
		return nil
	}
	action := fmt.Sprintf("merge pull request #%d of", number)
	if status := statusOf(err); status > http.StatusUnauthorized && !temporary(status) {
		return c.explainWith(action, err, "see on its page what stands in the way, and check that the token from "+c.token.source+" may "+method)
	}
	return c.explain(action, err)
}
