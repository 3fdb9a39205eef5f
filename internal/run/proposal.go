package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	verify "aes/internal/check"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/text"
)

// maxRows is the most rows that one list of the pull request shows.
const maxRows = 100

// proposal writes the pull request from git and the journal. No agent's
// account of its own work is in it.
func (r *Run) proposal(ctx context.Context, unpushed []unpushedCommit) (forge.Proposal, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return forge.Proposal{}, err
	}
	last, _ := r.flow.Next(0, workflow.Review)
	branch := r.branchUnit(last)
	if err := r.assess(branch, docs, docs.tree.ID); err != nil {
		return forge.Proposal{}, err
	}
	check, review := deref(r.past.Verdicts[r.checkDigest(baseUnit, branch.Tree)]), deref(r.past.Verdicts[r.reviewDigest(branch)])
	w := r.wording(docs)
	files, err := r.changedFiles(ctx, w, branch)
	if err != nil {
		return forge.Proposal{}, err
	}
	var body strings.Builder
	for _, section := range [][2]string{
		{"Goal", r.goal(docs)},
		{"Changed Files", files},
		{"Verification", verification(w, check, r.past.Head) + "\n\n" + r.trace(docs, review)},
		{"Evidence / Approval", r.evidence(w, review, unpushed)},
		{"Remaining Gaps", r.gaps(docs, check, review, unpushed)},
	} {
		fmt.Fprintf(&body, "## %s\n\n%s\n\n", w.of(section[0]), strings.TrimSpace(section[1]))
	}
	title, _, _ := strings.Cut(r.past.Description, "\n")
	if title = strings.TrimLeft(title, "# "); title == "" {
		title = w.say("Implement %s", r.name)
	}
	return forge.Proposal{
		Head: r.branch(), Base: r.past.Branch.Base, Title: r.subject(ctx, branch.changeType(), title), Body: strings.TrimSpace(body.String()) + "\n",
		Template: r.pullTemplate(), Draft: r.cfg.Forge.Draft, Labels: r.cfg.Forge.Labels, Reviewers: r.cfg.Forge.Reviewers,
	}, nil
}

// rows joins lines, up to maxRows of them.
func (w wording) rows(lines []string) string {
	if len(lines) > maxRows {
		lines = append(lines[:maxRows:maxRows], "\n"+w.say("… and %d more.", len(lines)-maxRows))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r *Run) goal(docs *documents) string {
	w := r.wording(docs)
	var goal string
	if r.past.Description != "" {
		goal = text.Markdown(text.Line(r.past.Description, 1000)) + "\n\n"
	}
	if r.past.Issue > 0 {
		goal += w.say("Refs #%d.", r.past.Issue) + "\n\n"
	}
	var titles []string
	for _, requirement := range docs.requirements() {
		titles = append(titles, "- "+text.Markdown(strings.TrimSuffix(w.say("Requirement %s", requirement.ID)+": "+requirement.Title, ": ")))
	}
	return goal + w.say("Builds the spec in %s.", text.Code(docs.dir)) + "\n\n" + w.rows(titles)
}

func (r *Run) changedFiles(ctx context.Context, w wording, branch *Unit) (string, error) {
	files, err := r.repo.Diff(ctx, branch.Base, branch.Tree)
	var lines []string
	for _, file := range files {
		added, deleted := file.Lines()
		size := fmt.Sprintf("+%d −%d", added, deleted)
		if file.Binary {
			size = w.of("binary")
		}
		lines = append(lines, "- "+text.Code(file.Path)+" "+size)
	}
	return w.rows(lines), err
}

// verified reports whether any check of a verdict found something to run.
func verified(check journal.Record) bool {
	return slices.ContainsFunc(check.Checks, func(result verify.Result) bool { return !result.NoTests && !result.SetAside })
}

func verification(w wording, check journal.Record, head string) string {
	if !verified(check) {
		return w.of("This change is **not verified**: the project has no checks that aes could run.")
	}
	opening := "aes ran these checks on the code at %s."
	if check.FromNothing {
		opening = "aes ran these checks on the code at %s, in a clean copy that was set up from nothing."
	}
	lines := []string{w.say(opening, short(head)), "", w.of("| Check | Command | Result | Time |"), "| --- | --- | --- | --- |"}
	for _, result := range check.Checks {
		command := strings.ReplaceAll(text.Code(text.Line(result.Line(), 200)), "|", `\|`)
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |", text.Markdown(result.Name), command, w.outcome(result), result.Duration.Round(100*time.Millisecond)))
	}
	return w.rows(lines)
}

func (r *Run) evidence(w wording, review journal.Record, unpushed []unpushedCommit) string {
	var lines []string
	for _, landed := range r.past.Landed {
		checks, reviewed := "not verified", "not reviewed"
		switch commit := landed.Commit; {
		case commit.Memory:
			checks, reviewed = "–", "lessons, for you to review"
		case commit.Unit == "" && commit.BaseCommit == "":
			checks, reviewed = "–", "written by a person"
		case commit.Unit == "":
			checks, reviewed = "with the branch", "with the branch"
		case slices.Contains(documentNames, commit.Unit):
			checks = "well formed"
		case verified(deref(landed.Check)):
			checks = "passed"
		}
		if names := deref(landed.Review).Reviewers; len(names) > 0 {
			reviewed = w.say("passed (%s)", text.Markdown(strings.Join(names, ", ")))
		}
		if n := len(landed.Blocked); n > 0 {
			reviewed = w.say("%s after %s", w.of(reviewed), w.count(n, "block"))
		}
		lines = append(lines, fmt.Sprintf("| %s %s | %s | %d | %s | %s |",
			short(landed.Commit.Head), text.Markdown(landed.Commit.Title), text.Markdown(strings.Join(landed.Commit.Tasks, ", ")), landed.Total, w.of(checks), w.of(reviewed)))
	}
	var out strings.Builder
	if len(lines) > 0 {
		out.WriteString(w.of("| Commit | Tasks | Attempts | Checks | Review |") + "\n| --- | --- | --- | --- | --- |\n" + w.rows(lines) + "\n")
	}
	if len(review.Reviewers) > 0 && len(unpushed) > 0 {
		fmt.Fprintf(&out, "- %s\n", w.say("The commits above passed a blind review as a whole (%s).", text.Markdown(strings.Join(review.Reviewers, ", "))))
	} else if len(review.Reviewers) > 0 {
		fmt.Fprintf(&out, "- %s\n", w.say("The whole branch passed a blind review (%s).", text.Markdown(strings.Join(review.Reviewers, ", "))))
	}
	out.WriteString(r.stepEvidence(w) + r.allowances(w))
	for _, decision := range r.past.Decisions {
		fmt.Fprintf(&out, "- %s\n", w.say("A person decided: %s", text.Markdown(text.Line(strings.TrimSpace(decision.Question+" "+decision.Answer), 500))))
	}
	fmt.Fprintf(&out, "- %s\n", w.say("%s.", w.spend(r.status(Stop{}).Spending)))
	return out.String()
}

func (r *Run) gaps(docs *documents, check, review journal.Record, unpushed []unpushedCommit) string {
	w := r.wording(docs)
	var lines []string
	add := func(format string, args ...any) {
		if line := "- " + w.say(format, args...); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if !verified(check) {
		add("No check ran. Add `checks` to `.aes/config.yaml`.")
	}
	if len(review.Reviewers) == 0 {
		add("The branch was not reviewed as a whole.")
	}
	for _, commit := range unpushed {
		add("Not reviewed: the unpushed commit %s of %s, %s (%s)",
			short(commit.ID), text.Code(r.past.Branch.Base), text.Markdown(text.Line(commit.Subject(), 100)), text.Markdown(some(commit.files)))
	}
	if plan, err := docs.plan(); err == nil {
		for _, task := range plan.Held() {
			add("Task left open: %s (%s)", text.Markdown(strings.TrimSpace(task.ID+" "+task.Title)), text.Markdown(text.Line(task.Held, 300)))
		}
		for _, warning := range plan.Warnings {
			add("Line %d of the tasks: %s", warning.Line, text.Markdown(warning.Message))
		}
		for _, group := range plan.Groups {
			for _, task := range group.Open(true) {
				add("Optional task not built: %s", text.Markdown(strings.TrimSpace(task.ID+" "+task.Title)))
			}
		}
		for _, problem := range spec.Uncovered(docs.linked(plan), plan) {
			add("Not covered: %s", text.Markdown(problem.Message))
		}
		if dangling := spec.Dangling(docs.requirements(), plan); len(dangling) > 0 {
			add("The tasks have %s of requirements that do not exist, the first on line %d.", w.count(len(dangling), "citation"), dangling[0].Line)
		}
	}
	for _, result := range check.Checks {
		if result.Flaky || result.Known || result.Skipped && !verified(check) {
			add("The check %s: %s.", text.Code(result.Name), w.outcome(result))
		}
		if result.Known && r.cfg.Checks == nil {
			add("%s fails on the base too, so whatever it would run after those failures is not verified.", text.Code(text.Line(result.Line(), 200)))
		}
	}
	for _, result := range r.past.SetAside {
		add("Set aside, since it fails on the base too: %s (%s)", text.Code(text.Line(result.Line(), 200)), text.Markdown(result.Cause))
	}
	for _, landed := range r.past.Landed {
		for _, gap := range deref(deref(landed.Screen).Checklist).Gaps() {
			add("%s: %s", short(landed.Commit.Head), text.Markdown(text.Line(gap, 300)))
		}
	}
	for _, name := range r.unbuiltEdits() {
		add("%s was edited after the code was built, and no task followed from the edit.", text.Code(name))
	}
	for _, name := range slices.Concat(review.Paths, r.besideSpec(docs)) {
		add("Not reviewed: %s", text.Code(name))
	}
	for _, name := range r.past.LeftOut {
		add("Left in the worktree, but ignored by git, so neither checked nor committed: %s", text.Code(name))
	}
	for _, proposal := range r.past.Proposals {
		add("Proposed by the reflection: %s", text.Markdown(proposal))
	}
	advice := finding.Advice(review.Findings)
	for _, landed := range r.past.Landed {
		advice = append(advice, finding.Advice(deref(landed.Review).Findings)...)
	}
	for _, f := range advice {
		note := text.Markdown(text.Line(f.Title, 300))
		if f.Path != "" {
			note += " (" + text.Code(f.Place()) + ")"
		}
		if f.Demoted != "" {
			note = w.say("%s; does not block because %s", note, text.Markdown(f.Demoted))
		}
		add("Advice: %s", note)
	}
	if len(lines) == 0 {
		return w.of("None that aes knows of.")
	}
	return w.rows(lines)
}
