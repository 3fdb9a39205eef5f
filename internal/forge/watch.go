package forge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"aes/internal/forge/adapter"
)

// Situation is where a pull request stands. Of a closed or merged one, only the Change is read.
type Situation struct {
	Change
	MergeGate
	// Checks holds the latest run of each check on HeadSHA, by name.
	Checks []Check
	// Required names the checks that the base's protection requires, as far as
	// the token may read it. Gitea's may be glob patterns.
	Required []string
	// Remarks holds what people with write access, the named bots and `aes review` wrote and
	// is still open, oldest first. One is closed by resolving its thread, or by a reply whose key is its ID.
	Remarks []Remark
	// Ignored names those who commented without write access.
	Ignored []string
	// Dismissed holds the threads that a person with write access has resolved or declined.
	Dismissed []string
}

const (
	maxName    = 255
	maxSummary = 2000
)

func (c *client) Watch(ctx context.Context, number int, bots ...string) (Situation, error) {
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
	now.Checks, err = s.api.Checks(ctx, s.repo, pull)
	if err != nil {
		return fail("checks and statuses", err)
	}
	now.Required, err = s.api.RequiredChecks(ctx, s.repo, pull)
	if err != nil {
		return fail("required checks", err)
	}
	remarks, gate, err := s.api.ReviewState(ctx, s.repo, pull)
	if err == nil {
		err = s.sortRemarks(ctx, &now, remarks, bots)
	}
	if err != nil {
		return fail("comments and reviews", err)
	}
	for i, name := range now.Required {
		now.Required[i] = adapter.OneLine(name, maxName)
	}
	slices.Sort(now.Required)
	now.Required = slices.Compact(now.Required)
	now.Checks = byName(now.Checks)
	now.MergeGate = gate
	now.Awaiting = adapter.OneLine(gate.Awaiting, maxSummary)
	if pull.Draft {
		now.Awaiting = cmp.Or(now.Awaiting, adapter.IsDraft)
	}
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

// sortRemarks fills in a situation's open remarks, ignored authors and dismissed threads.
func (s account) sortRemarks(ctx context.Context, now *Situation, all []adapter.RawRemark, bots []string) error {
	oldestFirst(all)
	posted := s.markers(all)
	opened := map[string]bool{}
	for _, r := range all {
		opens := r.Thread != "" && !opened[r.Thread]
		opened[r.Thread] = true
		if opens {
			dismissal, err := s.dismissal(ctx, r, all)
			if err != nil {
				return err
			}
			if dismissal.By != "" {
				now.Dismissed = append(now.Dismissed, r.Thread)
			}
		}
		remark := r.Remark
		remark.ID = versionID(r)
		// A reply may name the comment alone, and then stands for any text of it.
		answered := posted[replyMarker(remark.ID)] || posted[replyMarker(r.ID)]
		if answered || r.Closed || isFixed(r.Body) || strings.TrimSpace(r.Body) == "" || slices.Contains(now.Dismissed, r.Thread) {
			continue
		}
		_, isFinding := recordOf(r.Body)
		if isNamed(r.Author, bots) || isFinding && s.wrote(r) {
			// A bot's summaries and its answers to replies are no findings, and answering them would never end.
			if opens {
				remark.Finding = true
				remark.Body = withoutRecord(r.Body)
				now.Remarks = append(now.Remarks, remark)
			}
			continue
		}
		if r.Bot || r.Author == "" || isOwnText(r.Body) {
			continue
		}
		writes, err := s.canWrite(ctx, r.Author)
		switch {
		case err != nil:
			return err
		case writes:
			now.Remarks = append(now.Remarks, remark)
		case !slices.Contains(now.Ignored, r.Author):
			now.Ignored = append(now.Ignored, r.Author)
		}
	}
	return nil
}

func oldestFirst(all []adapter.RawRemark) {
	slices.SortStableFunc(all, func(a, b adapter.RawRemark) int { return a.At.Compare(b.At) })
}

// versionID adds a digest of a remark's text to its ID, after a dot.
func versionID(r adapter.RawRemark) string {
	return fmt.Sprintf("%s.%.4x", r.ID, sha256.Sum256([]byte(strings.TrimSpace(r.Body))))
}

// CommentOf returns the part of a remark's ID that stays the same when its comment is edited.
func CommentOf(remarkID string) string {
	comment, _, _ := strings.Cut(remarkID, ".")
	return comment
}

// isNamed reports whether login is among bots, which may leave out GitHub's suffix.
func isNamed(login string, bots []string) bool {
	return slices.ContainsFunc(bots, func(name string) bool {
		return strings.EqualFold(login, name) || strings.EqualFold(login, name+"[bot]")
	})
}

// isOwnText reports whether a text looks like one that aes posts, under whichever account.
func isOwnText(body string) bool {
	return strings.HasPrefix(firstLine(body), markerPrefix) || adapter.SameText(body, adapter.ReviewBody)
}

// wrote tells aes's comments from those of a person who shares its account.
func (s account) wrote(r adapter.RawRemark) bool {
	return strings.EqualFold(r.Author, s.login) && isOwnText(r.Body)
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
