package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/forge/adapter"
)

// Situation is where a pull request stands. Of a closed or merged one, only the Change is read.
type Situation struct {
	Change
	// Checks holds the latest run of each check on HeadSHA, by name.
	Checks []Check
	// Required names the checks that the base's protection requires, as far as
	// the token may read it. Gitea's may be glob patterns.
	Required []string
	// Remarks holds what people with write access wrote and is still open, oldest
	// first. One is closed by resolving its thread, or by a reply whose key is its ID.
	Remarks []Remark
	// Ignored names those who commented without write access.
	Ignored []string
	// Awaiting says why the forge waits for a person, or is "".
	Awaiting string
}

const (
	maxName    = 255
	maxSummary = 2000
)

func (c *client) Watch(ctx context.Context, number int) (Situation, error) {
	pull, err := c.Pull(ctx, number)
	if err != nil || pull.State != StateOpen {
		return Situation{Change: pull}, err
	}
	s, err := c.account(ctx)
	if err != nil {
		return Situation{}, err
	}
	fail := func(what string, err error) (Situation, error) {
		action := fmt.Sprintf("read the %s of pull request #%d of", what, number)
		if adapter.Withheld(err) {
			return Situation{}, c.explainWith(action, err, "let the token from "+c.token.source+" read them")
		}
		return Situation{}, c.explainReview(action, err)
	}
	now := Situation{Change: pull}
	if now.Checks, err = s.api.Checks(ctx, s.repo, pull); err != nil {
		return fail("checks and statuses", err)
	}
	if now.Required, err = s.api.RequiredChecks(ctx, s.repo, pull); err != nil {
		return fail("required checks", err)
	}
	if now.Remarks, now.Ignored, err = s.openRemarks(ctx, number); err != nil {
		return fail("comments", err)
	}
	if now.Awaiting, err = s.api.Awaiting(ctx, s.repo, pull); err != nil {
		return fail("reviews", err)
	}
	for i, name := range now.Required {
		now.Required[i] = adapter.OneLine(name, maxName)
	}
	slices.Sort(now.Required)
	now.Checks, now.Required, now.Awaiting = byName(now.Checks), slices.Compact(now.Required), adapter.OneLine(now.Awaiting, maxSummary)
	return now, nil
}

// byName keeps the worst of the checks that share a name, so that none hides another's failure.
func byName(checks []Check) []Check {
	worstFirst := []CheckState{CheckFailed, CheckPending, CheckPassed, CheckSkipped}
	for i, c := range checks {
		checks[i].Name = adapter.OneLine(c.Name, maxName)
		checks[i].Summary = adapter.OneLine(c.Summary, maxSummary)
		checks[i].URL = adapter.OneLine(c.URL, maxSummary)
	}
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State))
	})
	return slices.CompactFunc(checks, func(a, b Check) bool { return a.Name == b.Name })
}

// openRemarks asks about each author's access anew, since it may have been taken away.
func (s account) openRemarks(ctx context.Context, number int) (open []Remark, ignored []string, err error) {
	all, err := s.api.Remarks(ctx, s.repo, number)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(all, func(a, b adapter.RawRemark) int { return a.At.Compare(b.At) })
	posted := s.markers(all)
	writes := map[string]bool{}
	for _, r := range all {
		if r.Bot || r.Closed || r.Author == "" || strings.TrimSpace(r.Body) == "" || s.wrote(r) || posted[replyMarker(r.ID)] {
			continue
		}
		if _, asked := writes[r.Author]; !asked {
			if writes[r.Author], err = s.api.CanWrite(ctx, s.repo, r.Author); err != nil {
				return nil, nil, err
			}
			if !writes[r.Author] {
				ignored = append(ignored, r.Author)
			}
		}
		if writes[r.Author] {
			open = append(open, r.Remark)
		}
	}
	return open, ignored, nil
}

// wrote tells aes's comments from those of a person who shares its account.
func (s account) wrote(r adapter.RawRemark) bool {
	return strings.EqualFold(r.Author, s.login) && (strings.HasPrefix(firstLine(r.Body), markerPrefix) || adapter.SameText(r.Body, adapter.ReviewBody))
}

// markers returns the first line of each comment that aes wrote.
func (s account) markers(all []adapter.RawRemark) map[string]bool {
	lines := map[string]bool{}
	for _, r := range all {
		if s.wrote(r) {
			lines[firstLine(r.Body)] = true
		}
	}
	return lines
}
