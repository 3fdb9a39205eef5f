package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aes/internal/forge/adapter"
)

// fixedMarker is the second line of a finding's comment once its fault is gone. It tells a
// thread that aes resolved from one that a person resolved under the same account.
const fixedMarker = markerPrefix + "fixed -->"

// Thread is a finding that `aes review` posted on a line, and what became of it.
type Thread struct {
	ID     string
	Record []byte
	// Own holds if the token's account posted it.
	Own bool
	// Fixed holds once aes has seen that the fault is gone.
	Fixed bool
	// Resolved holds if anybody has resolved it.
	Resolved  bool
	Dismissal Dismissal
}

// Dismissal is a maintainer's decision that a finding needs no fix.
type Dismissal struct {
	// By is "" if there is none.
	By     string
	Reason string
}

func (c *client) Threads(ctx context.Context, number int) ([]Thread, error) {
	s, err := c.account(ctx)
	if err != nil {
		return nil, err
	}
	threads, err := s.threads(ctx, number)
	if err != nil {
		return nil, c.explainReview(fmt.Sprintf("read the comments on pull request #%d of", number), err)
	}
	return threads, nil
}

func (s account) threads(ctx context.Context, number int) ([]Thread, error) {
	all, err := s.api.Remarks(ctx, s.repo, number)
	if err != nil {
		return nil, err
	}
	oldestFirst(all)
	var threads []Thread
	opened := map[string]bool{"": true}
	for _, r := range all {
		record, isFinding := recordOf(r.Body)
		isReply := opened[r.Thread]
		opened[r.Thread] = true
		if !isFinding || isReply {
			continue
		}
		// A stranger could hide a real finding's record in a comment that a maintainer will resolve.
		if !r.Bot {
			trusted, err := s.canWrite(ctx, r.Author)
			if err != nil {
				return nil, err
			}
			if !trusted {
				continue
			}
		}
		thread := Thread{ID: r.Thread, Record: record, Own: s.wrote(r), Fixed: isFixed(r.Body) || resolvedByAES(r, all), Resolved: r.Closed}
		thread.Dismissal, err = s.dismissal(ctx, r, all)
		if err != nil {
			return nil, err
		}
		threads = append(threads, thread)
	}
	return threads, nil
}

// dismissal says who dismissed the thread that first opens: by replying `/aes dismiss`, or by
// resolving it. A pull request's author may resolve threads too, so write access is required.
func (s account) dismissal(ctx context.Context, first adapter.RawRemark, all []adapter.RawRemark) (Dismissal, error) {
	if isFixed(first.Body) || resolvedByAES(first, all) {
		return Dismissal{}, nil
	}
	var candidates []Dismissal
	for _, r := range all {
		verb, reason := Command(r.Body)
		if r.Thread == first.Thread && verb == "dismiss" {
			candidates = append(candidates, Dismissal{r.Author, cmp.Or(adapter.OneLine(reason, maxSummary), "declined")})
		}
	}
	if first.Closed {
		candidates = append(candidates, Dismissal{first.ResolvedBy, "resolved"})
	}
	for _, candidate := range candidates {
		writes, err := s.canWrite(ctx, candidate.By)
		if err != nil {
			return Dismissal{}, err
		}
		if writes {
			return candidate, nil
		}
	}
	return Dismissal{}, nil
}

// resolvedByAES reports whether a thread's resolver is an aes that said so in a comment.
func resolvedByAES(first adapter.RawRemark, all []adapter.RawRemark) bool {
	return first.Closed && slices.ContainsFunc(all, func(r adapter.RawRemark) bool {
		return strings.EqualFold(r.Author, first.ResolvedBy) && firstLine(r.Body) == resolvedMarker(first.Thread)
	})
}

// resolvedMarker starts the reply that stands for fixedMarker in another account's thread.
func resolvedMarker(thread string) string { return replyMarker("resolved-" + thread) }

// Command reads a comment that starts with `/aes VERB`. The verb is "" for any other.
func Command(body string) (verb, rest string) {
	words := strings.Fields(firstLine(strings.TrimSpace(body)))
	if len(words) < 2 || words[0] != "/aes" {
		return "", ""
	}
	_, rest, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(body), "/aes"), words[1])
	return strings.ToLower(words[1]), strings.TrimSpace(rest)
}

func isFixed(body string) bool {
	_, isFinding := recordOf(body)
	_, rest, _ := strings.Cut(body, "\n")
	return isFinding && firstLine(rest) == fixedMarker
}

// withoutRecord returns the visible text of a finding's comment.
func withoutRecord(body string) string {
	if _, isFinding := recordOf(body); isFinding {
		_, body, _ = strings.Cut(body, "\n")
	}
	return strings.TrimSpace(body)
}

func (c *client) Resolve(ctx context.Context, number int, thread, text string) error {
	s, err := c.account(ctx)
	if err != nil {
		return err
	}
	if err := s.resolve(ctx, number, thread, text); err != nil {
		return c.explainReview(fmt.Sprintf("resolve a thread on pull request #%d of", number), err)
	}
	return nil
}

// resolve leaves its mark first, so that a thread is never resolved by aes and taken for dismissed.
func (s account) resolve(ctx context.Context, number int, thread, text string) error {
	all, err := s.api.Remarks(ctx, s.repo, number)
	if err != nil {
		return err
	}
	oldestFirst(all)
	i := slices.IndexFunc(all, func(r adapter.RawRemark) bool { return r.Thread == thread })
	if thread == "" || i < 0 || all[i].Closed {
		return nil
	}
	first := all[i]
	_, isFinding := recordOf(first.Body)
	switch {
	case !isFinding, isFixed(first.Body): // no dismissal is read from other threads
	case s.wrote(first):
		body := fitted(firstLine(first.Body)+"\n"+fixedMarker+"\n\n", text+"\n\n---\n\n"+withoutRecord(first.Body))
		err = s.api.EditInlineComment(ctx, s.repo, number, first.CommentID, body)
	default:
		err = s.reply(ctx, number, first.Remark, resolvedMarker(thread), text)
	}
	if err != nil {
		return err
	}
	err = s.api.ResolveThread(ctx, s.repo, number, thread)
	if errors.Is(err, adapter.ErrNoThread) || adapter.Withheld(err) {
		return nil
	}
	return err
}
