package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// replyMarker escapes key, so that nothing in it can end the HTML comment.
func replyMarker(key string) string { return markerPrefix + "reply " + url.QueryEscape(key) + " -->" }

func (c *client) Reply(ctx context.Context, number int, to Remark, key, text string) error {
	if key == "" || len(key) > maxName || strings.TrimSpace(text) == "" {
		return fmt.Errorf("a reply needs a text, and a key of at most %d bytes", maxName)
	}
	s, err := c.begin(ctx)
	if err != nil {
		return err
	}
	if err := s.reply(ctx, number, to, replyMarker(key), text); err != nil {
		return c.explainReview(fmt.Sprintf("reply on pull request #%d of", number), err)
	}
	return nil
}

func (s session) reply(ctx context.Context, number int, to Remark, marker, text string) error {
	posted := func() (bool, error) {
		all, err := s.api.remarks(ctx, s.repo, number)
		return s.markers(all)[marker], err
	}
	if done, err := posted(); done || err != nil {
		return err
	}
	err := errNoThread
	if to.Thread != "" {
		err = s.api.replyInThread(ctx, s.repo, number, to.Thread, fitted(marker+"\n\n", text))
	}
	// A thread may have been deleted since it was read.
	if _, mayPass := RetryAt(err); errors.Is(err, errNoThread) || statusOf(err) != 0 && !mayPass {
		_, err = s.api.addComment(ctx, s.repo, number, fitted(marker+"\n\n"+linkTo(to), text))
	}
	if mayHaveWorked(err) {
		if done, _ := posted(); done { // the first error is the one to report
			return nil
		}
	}
	return err
}

var errNoThread = errors.New("there is no thread to reply in")

func linkTo(r Remark) string {
	address, err := url.Parse(r.URL)
	if r.ID == "" || err != nil || address.Host == "" {
		return ""
	}
	return "In reply to [this comment](<" + strings.NewReplacer("<", "%3C", ">", "%3E").Replace(address.String()) + ">):\n\n"
}
