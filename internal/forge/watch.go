package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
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

// CheckState is how far a check has come.
type CheckState string

// The states of a [Check].
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
	CheckSkipped CheckState = "skipped"
)

// Check is a CI job or a commit status.
type Check struct {
	Name    string     `json:"name"`
	State   CheckState `json:"state"`
	Summary string     `json:"summary,omitempty"`
	URL     string     `json:"url,omitempty"`
	// Job is the job whose log the forge keeps, or 0.
	Job int64 `json:"-"`
}

// Remark is a comment, or the body of a review.
type Remark struct {
	// ID is stable and unique on the pull request, such as comment-12, inline-7 or review-3.
	ID                string
	Author, Body, URL string
	// Path and Line place an inline comment.
	Path string
	Line int
	// Thread is where a reply goes, or "".
	Thread string
}

// remark is anybody's Remark, as the forge holds it.
type remark struct {
	Remark
	at      time.Time
	bot     bool
	settled bool // resolved, or an approving or dismissed review
}

const (
	maxName    = 255
	maxSummary = 2000

	missingReview = "a required review is missing"
)

func changesAsked(login string) string { return login + " asked for changes" }
func reviewAsked(name string) string   { return name + "'s review is requested" }

func (c *client) Watch(ctx context.Context, number int) (Situation, error) {
	pull, err := c.Pull(ctx, number)
	if err != nil || pull.State != StateOpen {
		return Situation{Change: pull}, err
	}
	s, err := c.begin(ctx)
	if err != nil {
		return Situation{}, err
	}
	fail := func(what string, err error) (Situation, error) {
		action := fmt.Sprintf("read the %s of pull request #%d of", what, number)
		if withheld(err) {
			return Situation{}, c.explainWith(action, err, "let the token from "+c.token.source+" read them")
		}
		return Situation{}, c.explainReview(action, err)
	}
	now := Situation{Change: pull}
	if now.Checks, err = s.api.checks(ctx, s.repo, pull); err != nil {
		return fail("checks and statuses", err)
	}
	if now.Required, err = s.api.required(ctx, s.repo, pull); err != nil {
		return fail("required checks", err)
	}
	if now.Remarks, now.Ignored, err = s.openRemarks(ctx, number); err != nil {
		return fail("comments", err)
	}
	if now.Awaiting, err = s.api.awaiting(ctx, s.repo, pull); err != nil {
		return fail("reviews", err)
	}
	for i, name := range now.Required {
		now.Required[i] = oneLine(name, maxName)
	}
	slices.Sort(now.Required)
	now.Checks, now.Required, now.Awaiting = byName(now.Checks), slices.Compact(now.Required), oneLine(now.Awaiting, maxSummary)
	return now, nil
}

// byName keeps the worst of the checks that share a name, so that none hides another's failure.
func byName(checks []Check) []Check {
	worstFirst := []CheckState{CheckFailed, CheckPending, CheckPassed, CheckSkipped}
	for i, c := range checks {
		checks[i].Name, checks[i].Summary, checks[i].URL = oneLine(c.Name, maxName), oneLine(c.Summary, maxSummary), oneLine(c.URL, maxSummary)
	}
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State))
	})
	return slices.CompactFunc(checks, func(a, b Check) bool { return a.Name == b.Name })
}

// openRemarks asks about each author's access anew, since it may have been taken away.
func (s session) openRemarks(ctx context.Context, number int) (open []Remark, ignored []string, err error) {
	all, err := s.api.remarks(ctx, s.repo, number)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(all, func(a, b remark) int { return a.at.Compare(b.at) })
	posted := s.markers(all)
	writes := map[string]bool{}
	for _, r := range all {
		if r.bot || r.settled || r.Author == "" || strings.TrimSpace(r.Body) == "" || s.wrote(r) || posted[replyMarker(r.ID)] {
			continue
		}
		if _, asked := writes[r.Author]; !asked {
			if writes[r.Author], err = s.api.canWrite(ctx, s.repo, r.Author); err != nil {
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
func (s session) wrote(r remark) bool {
	return strings.EqualFold(r.Author, s.login) && (strings.HasPrefix(firstLine(r.Body), markerPrefix) || sameText(r.Body, reviewBody))
}

// markers returns the first line of each comment that aes wrote.
func (s session) markers(all []remark) map[string]bool {
	lines := map[string]bool{}
	for _, r := range all {
		if s.wrote(r) {
			lines[firstLine(r.Body)] = true
		}
	}
	return lines
}

// peopleAndTeams tells a team, written as organisation/team, from a login.
func peopleAndTeams(names []string) (people, teams []string) {
	for _, name := range names {
		if _, team, ok := strings.Cut(name, "/"); ok {
			teams = append(teams, team)
		} else {
			people = append(people, name)
		}
	}
	return people, teams
}
