package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"aes/internal/forge/adapter"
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
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return c.explain("read the repository", err)
	}
	err = c.api.Merge(ctx, repo, number, head, method)
	if err == nil {
		return nil
	}
	// Only the reply may have been lost, or somebody else may have been quicker.
	now, readErr := c.api.Change(ctx, repo, number)
	if readErr == nil && now.State == StateMerged && now.HeadSHA == head {
		return nil
	}
	action := fmt.Sprintf("merge pull request #%d of", number)
	status := adapter.StatusOf(err)
	if status > http.StatusUnauthorized && !adapter.Temporary(status) {
		return c.explainWith(action, err, "see on its page what stands in the way, and check that the token from "+c.token.source+" may "+method)
	}
	return c.explain(action, err)
}

func (c *client) Enqueue(ctx context.Context, number int, head, method string) error {
	repo, err := c.api.Locate(ctx, c.repo)
	if err != nil {
		return c.explain("read the repository", err)
	}
	err = c.api.Enqueue(ctx, repo, number, head, method)
	if err == nil {
		return nil
	}
	action := fmt.Sprintf("add pull request #%d to the merge queue of", number)
	status := adapter.StatusOf(err)
	if status >= http.StatusBadRequest && status != http.StatusUnauthorized && !adapter.Temporary(status) {
		return c.explainWith(action, err, "see on its page what stands in the way, and check that the token from "+c.token.source+" may merge")
	}
	return c.explain(action, err)
}
