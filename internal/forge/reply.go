package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"aes/internal/forge/adapter"
)

// replyMarker escapes key, so that nothing in it can end the HTML comment.
func replyMarker(key string) string { return markerPrefix + "reply " + url.QueryEscape(key) + " -->" }

func (c *client) Reply(ctx context.Context, number int, to Remark, key, text string) error {
	if key == "" || len(key) > maxName || strings.TrimSpace(text) == "" {
		return fmt.Errorf("a reply needs a text, and a key of at most %d bytes", maxName)
	}
	s, err := c.account(ctx)
	if err != nil {
		return err
	}
	if err := s.reply(ctx, number, to, replyMarker(key), text); err != nil {
		return c.explainReview(fmt.Sprintf("reply on pull request #%d of", number), err)
	}
	return nil
}

func (s account) reply(ctx context.Context, number int, to Remark, marker, text string) error {
	posted := func() (bool, error) {
		all, err := s.api.Remarks(ctx, s.repo, number)
		return s.markers(all)[marker], err
	}
	done, err := posted()
	if done || err != nil {
		return err
	}
	err = adapter.ErrNoThread
	if to.Thread != "" {
		err = s.api.ReplyInThread(ctx, s.repo, number, to.Thread, fitted(marker+"\n\n", text))
	}
	// A thread may have been deleted since it was read.
	_, mayPass := RetryAt(err)
	if errors.Is(err, adapter.ErrNoThread) || adapter.StatusOf(err) != 0 && !mayPass {
		_, err = s.api.AddComment(ctx, s.repo, number, fitted(marker+"\n\n"+linkTo(to), text))
	}
	if adapter.MayHaveWorked(err) {
		done, _ := posted() // the first error is the one to report
		if done {
			return nil
		}
	}
	return err
}

func linkTo(r Remark) string {
	address, err := url.Parse(r.URL)
	if r.ID == "" || err != nil || address.Host == "" {
		return ""
	}
	return "In reply to [this comment](<" + strings.NewReplacer("<", "%3C", ">", "%3E").Replace(address.String()) + ">):\n\n"
}
