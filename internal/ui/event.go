package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// Progress prints a record as one line, if it is a step that a person would follow.
func Progress(w io.Writer, r journal.Record) {
	line := Step(r)
	if line != "" {
		printLine(w, r, time.TimeOnly, line)
	}
}

// Log prints a record with its date and with the details that Progress leaves out.
func Log(w io.Writer, r journal.Record) {
	line := cmp.Or(detail(r), Step(r))
	if line == "" {
		return
	}
	printLine(w, r, time.DateTime, line)
	for _, lesson := range r.Lessons {
		fmt.Fprintln(w, indent(lesson.File+": "+lesson.Text, "    "))
	}
	if r.Checklist != nil {
		var list strings.Builder
		r.Checklist.Write(&list)
		fmt.Fprintln(w, indent(list.String(), "    "))
	}
	if r.Type != journal.Stop {
		for _, f := range Faults(r) {
			fmt.Fprintln(w, indent(Finding(f), "    "))
		}
	}
}

// Faults returns a record's findings as a person is to see them. Those of a commit are
// instructions for the next agent, and so is the fix of one that sends a document back.
func Faults(r journal.Record) []finding.Finding {
	if r.Type == journal.Commit || r.Type == journal.CommitStart {
		return nil
	}
	faults := slices.Clone(r.Findings)
	if r.Outcome == journal.Proposed {
		for i := range faults {
			faults[i].Fix = ""
		}
	}
	return faults
}

// Event describes a record as Log does, or is empty. The caller makes it safe to show.
func Event(r journal.Record) string { return cmp.Or(detail(r), Step(r)) }

func printLine(w io.Writer, r journal.Record, layout, line string) {
	fmt.Fprintf(w, "%s  %-13s  %s\n", r.Time.Local().Format(layout), text.Line(Subject(r), 24), text.Line(line, 0))
}

// Subject names what a record is about.
func Subject(r journal.Record) string { return strings.TrimPrefix(cmp.Or(r.Unit, "run"), "validate-") }

// Step describes a record that a person would follow. The caller must make it safe to show.
func Step(r journal.Record) string {
	switch r.Type {
	case journal.Scaffold:
		return "wrote " + strings.Join(r.Paths, ", ")
	case journal.Begin:
		return fmt.Sprintf("working on %s, from %s at %.8s", r.Branch.Name, r.Branch.Base, r.BaseCommit)
	case journal.SetupStart:
		if r.Text != "" {
			return "setting up: " + r.Text
		}
	case journal.Running:
		return strings.TrimSuffix("running "+r.Title+": "+text.Line(r.Text, 200), ": ")
	case journal.AttemptStart:
		return attemptStart(r)
	case journal.DraftStart:
		return "implementing in a worktree of its own: " + text.Line(r.Title, 100)
	case journal.Draft:
		if r.Outcome == journal.Shelved {
			return "set aside for now, at " + r.Text
		}
	case journal.DraftDropped:
		return r.Text
	case journal.Kept:
		return "needs no change"
	case journal.Attempt:
		if len(r.Findings) > 0 {
			return headline(r.Findings[0])
		}
		if r.Text == "" || len(r.Questions) == 0 {
			return r.Text + strings.Join(r.Questions, " ")
		}
		return strings.TrimRight(r.Text, ".。") + ": " + strings.Join(r.Questions, " ")
	case journal.Wait:
		return "rate limited: waiting " + text.Seconds(r.Seconds)
	case journal.Study:
		return "compared the requirements with the codebase"
	case journal.Verified:
		return verified(r)
	case journal.Probed, journal.Tested, journal.Replayed, journal.Ruled:
		return tried(r)
	case journal.Ran:
		if len(r.Findings) > 0 {
			return headlines(r.Findings)
		}
		return "the command of " + r.Phase + " passed"
	case journal.Screened:
		return screened(r)
	case journal.Approved:
		return "approved by " + cmp.Or(r.By, "a person") + ": " + changes(r)
	case journal.Rejected:
		return "rejected by " + cmp.Or(r.By, "a person") + ": " + changes(r) + ": " + text.Line(r.Text, 200)
	case journal.Reviewed:
		return reviewed(r)
	case journal.Commit:
		if len(r.Copies) > 0 && r.BaseCommit == "" {
			return fmt.Sprintf("rewrote the commits, now at %.8s: %s", r.Head, r.Title)
		}
		if r.By != "" {
			return fmt.Sprintf("took over %.8s %s", r.Head, r.Title)
		}
		if len(r.Reopens) > 0 {
			return fmt.Sprintf("committed %.8s %s; the %s will be revised to follow it", r.Head, r.Title, strings.Join(r.Reopens, " and the "))
		}
		return fmt.Sprintf("committed %.8s %s", r.Head, r.Title)
	case journal.Refused:
		if len(r.Findings) > 0 {
			return headline(r.Findings[0])
		} else if len(r.Paths) > 0 {
			return "a git hook changed " + text.Count(len(r.Paths), "file") + ": checking again"
		}
	case journal.Healed:
		if len(r.Lessons) == 0 {
			return "no new lesson would help. " + r.Text
		}
		return "trying again with " + lessons(r)
	case journal.Reflected:
		if len(r.Lessons) > 0 {
			return "learned " + lessons(r)
		}
		return r.Text
	case journal.Rewound:
		return "the fixes made it no better: back to the best round; the last is kept at " + r.Text
	case journal.Answer:
		return "answer: " + text.Line(r.Text, 200)
	case journal.Steer:
		return "note: " + text.Line(r.Text, 200)
	case journal.Watched, journal.Outage:
		return r.Text
	case journal.Request:
		return "change request: " + text.Line(r.Text, 200)
	case journal.Feedback:
		if r.Origin == journal.FromRequest {
			return "taking up: " + text.Line(r.Title, 200)
		}
		return headlines(r.Findings)
	case journal.Merging:
		return "merged the base, with conflicts to resolve"
	case journal.Declined:
		return "given up; the work is kept at " + r.Text
	case journal.Dropped:
		return "its commit is no longer on the branch"
	case journal.Replied:
		return "replied on the pull request"
	case journal.Pushed:
		if r.By != "" {
			return ""
		}
		return fmt.Sprintf("pushed %.8s to %s", r.Head, r.Text)
	case journal.Published:
		if r.Pull != nil {
			return fmt.Sprintf("pull request #%d: %s", r.Pull.Number, r.Pull.URL)
		}
	case journal.Note, journal.Question:
		return r.Text
	}
	return ""
}

func attemptStart(r journal.Record) string {
	switch {
	case r.Judged != "":
		return "laying its work over the branch"
	case r.Attempt <= 1 && strings.HasPrefix(r.Unit, string(journal.FromRequest)):
		return "making the change"
	case r.Attempt > 1 || len(r.Tasks) == 0 && r.Document == "":
		return fmt.Sprintf("fixing (attempt %d of %d)", r.Attempt, r.Limit)
	case r.Document != "":
		return "writing " + r.Document
	}
	return "implementing: " + text.Line(r.Title, 100)
}

func verified(r journal.Record) string {
	switch {
	case len(r.Findings) > 0:
		return headlines(r.Findings)
	case r.Text != "":
		return r.Text
	case len(r.Checks) == 0:
		return "not verified: no checks are configured, and none was detected"
	}
	var names, skipped []string
	for _, check := range r.Checks {
		if check.Skipped || check.SetAside {
			skipped = append(skipped, check.Name)
			continue
		}
		outcome := strings.TrimPrefix(strings.TrimPrefix(check.Outcome(), "passed"), ", ")
		if !check.NoTests {
			outcome = strings.TrimPrefix(outcome+", "+text.Seconds(check.Duration.Seconds()), ", ")
		}
		names = append(names, check.Name+" ("+outcome+")")
	}
	line := "checks passed: " + strings.Join(names, ", ")
	if len(names) == 0 {
		line = "no check ran"
	}
	if len(skipped) > 0 {
		line += "; skipped: " + strings.Join(skipped, ", ")
	}
	return line
}

func screened(r journal.Record) string {
	proof := r.Proof
	switch {
	case len(r.Findings) > 0:
		return headlines(r.Findings)
	case proof == nil:
		return ""
	case proof.Failed:
		return "the new tests fail on the old code, as they should"
	case proof.Skipped != "":
		return "the new tests were not run on the old code: " + proof.Skipped
	}
	return "the new tests pass on the old code too"
}

func lessons(r journal.Record) string {
	var titles []string
	for _, lesson := range r.Lessons {
		titles = append(titles, lesson.Title)
	}
	return text.Count(len(titles), "lesson") + ": " + strings.Join(titles, "; ")
}

func changes(r journal.Record) string {
	var all []string
	for _, request := range r.Requests {
		all = append(all, text.Line(request.Change, 200))
	}
	return strings.Join(all, "; ")
}

func reviewed(r journal.Record) string {
	blockers := finding.Blockers(r.Findings)
	if len(blockers) > 0 {
		return "review blocks: " + headlines(blockers)
	}
	switch {
	case r.Tree == "":
		return "the description is enough to build from"
	case len(r.Reviewers) == 0:
		return ""
	case len(r.Findings) > 0:
		return "review passed, with " + text.Count(len(r.Findings), "remark")
	}
	return "review passed"
}

func headlines(findings []finding.Finding) string {
	if len(findings) > 1 {
		return fmt.Sprintf("%s, and %d more", headline(findings[0]), len(findings)-1)
	}
	return headline(findings[0])
}

func detail(r journal.Record) string {
	switch r.Type {
	case journal.Start:
		return "started"
	case journal.Screened:
		if len(r.Requests) > 0 {
			return cmp.Or(screened(r), "the policy asks about: "+changes(r))
		}
		return cmp.Or(screened(r), "the policy has no objection")
	case journal.Description:
		return "description: " + text.Line(r.Text, 200)
	case journal.CallEnd:
		cost := "cost unknown"
		usd := r.Call.Usage.CostUSD
		if usd != nil {
			cost = text.Cost(*usd, r.Call.Usage.EstimatedUSD)
		}
		line := fmt.Sprintf("call %d: %s %s by %s, %s, %s", r.Call.N, r.Phase, r.Call.Reviewer, r.Call.Provider, text.Seconds(r.Seconds), cost)
		return strings.TrimSuffix(line+": "+r.Text, ": ")
	case journal.Stop:
		return r.State + ": " + r.Text
	}
	return ""
}
