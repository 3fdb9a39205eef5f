package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/text"
)

// subjectOf says what a command or an approval is about: the unit that answers
// for it, and a key that changes with the work. After the tasks that is the
// branch's tree. Before them it is the documents so far, which no task changes.
func (r *Run) subjectOf(i int, docs *documents, tree string) (unit, key string) {
	parts := []string{string(r.flow[i].Kind), r.flow[i].Name, r.flow[i].Run}
	for _, stage := range r.flow[:i] {
		switch stage.Kind {
		case workflow.Write:
			unit, parts = stage.Makes, append(parts, gateKey(docs, stage.Makes))
		case workflow.Implement:
			return branchKey, digest(append(parts, r.judged(tree))...)
		default:
		}
	}
	return unit, digest(parts...)
}

// observeCommand reports whether a command has passed on the work as it is.
func (r *Run) observeCommand(s *State, i int, docs *documents, tree string) (bool, error) {
	_, key := r.subjectOf(i, docs, tree)
	verdict := r.past.Verdicts[key]
	if verdict == nil {
		s.Command = &journal.Record{Type: journal.Ran, Phase: s.Stage.Name, Unit: s.Stage.Name, Tree: tree, Digest: key}
		if s.Stage.Fixes() {
			s.Command.Unit = branchKey
		}
		return false, nil
	}
	if len(verdict.Findings) == 0 {
		return true, nil
	}
	if !s.Stage.Fixes() {
		s.Failed = verdict.Findings
		return false, nil
	}
	review, _ := r.flow.Next(i, workflow.Review)
	s.Unit, s.Question = r.branchUnit(review), r.past.unit(branchKey).Question
	err := r.assess(s.Unit, docs, tree)
	s.Unit.Findings = slices.Concat(verdict.Findings, s.Unit.Findings)
	return false, err
}

// command runs a stage's command in the clean copy, so that nothing it does to the files is kept.
func (r *Run) command(ctx context.Context, stage workflow.Stage, verdict journal.Record) error {
	r.unitInHand = verdict.Unit
	check := config.Check{Name: stage.Name, Run: stage.Run, Timeout: cmp.Or(stage.Timeout, r.cfg.Limits.CheckTimeout)}
	checks, err := r.checks(verdict.Tree)
	if err != nil {
		return err
	}
	result, err := r.trial(ctx, verdict.Tree, check, checks, nil)
	if err != nil {
		return err
	}
	fillVerdict(&verdict, cleancopy.Outcome{Results: []verify.Result{result}})
	return r.record(verdict)
}

func (h *history) ran(r *journal.Record) {
	if h.Verdicts[r.Digest] = r; len(r.Findings) > 0 {
		h.failedChecks = append(h.failedChecks, r.Digest)
	}
}

// observeApproval reports whether a person has approved the work as it is.
func (r *Run) observeApproval(s *State, i int, docs *documents, tree string) bool {
	unit, key := r.subjectOf(i, docs, docs.tree.ID)
	// The branch's review has a fix to finish first, and then this is asked.
	mending := unit == branchKey && (tree != docs.tree.ID || r.past.unit(branchKey).Owed)
	if mending || r.past.Approvals[key] != nil {
		return true
	}
	work := "the spec in " + docs.dir
	if unit == branchKey {
		work = r.branch() + " at " + short(r.past.Head)
	}
	s.Stage.Makes, s.Gate = unit, &policy.Request{ // a rejection goes to that unit's maker
		Entry: "gate", Effect: policy.Approve, Files: docs.paths(documentNames), Key: key,
		Change: s.Stage.Name + ": go on from " + work, Reason: "the workflow " + r.flowName + " asks for it",
		Alternative: "look at the work in " + r.past.Worktree.Dir,
	}
	return false
}

// stepEvidence lists the commands that passed and the approvals that were given.
func (r *Run) stepEvidence(w wording) string {
	var out strings.Builder
	if task, _ := r.flow.Panels(r.cfg.Review.TaskReviewers(), nil); len(task) == 0 {
		fmt.Fprintf(&out, "- %s\n", w.of("Review of each task is switched off."))
	}
	for i, stage := range r.flow {
		_, key := r.subjectOf(i, r.committed, r.committed.tree.ID)
		if r.past.Verdicts[key] != nil {
			fmt.Fprintf(&out, "- %s\n", w.say("%s: %s passed.", text.Markdown(stage.Name), text.Code(text.Line(stage.Run, 200))))
		} else if word := r.past.Approvals[key]; word != nil {
			fmt.Fprintf(&out, "- %s\n", w.say("%s.", text.Markdown(stage.Name+": "+w.say("approved by %s", signature(word)))))
		}
	}
	return out.String()
}

// transcribe commits the description as a task list with one task.
func (r *Run) transcribe(ctx context.Context) error {
	docs, err := r.readTree(r.committed.dir, r.committed.tree.ID)
	if err != nil {
		return err
	}
	file, report := docs.path(tasksDoc), r.past.Description
	if report == "" {
		report = "See " + strings.Join(docs.paths(documentNames), ", ") + "."
	}
	heading, _, _ := strings.Cut(r.past.Description, "\n")
	// Words of the report must not be read as a mark, such as that of an optional task.
	for _, title := range []string{text.Line(strings.Trim(heading, "# "), 60), ""} {
		list := "# Report\n\n" + text.Fence(report, "text") + "\n\n## Tasks\n\n- [ ] 1. Fix the reported bug"
		if title != "" {
			list = strings.TrimSuffix(list, "the reported bug") + `"` + title + `"`
		}
		docs.files[file] = []byte(list + "\n")
		plan, err := spec.ParseTasks(file, docs.files[file])
		if err == nil && len(plan.Tasks) == 1 && len(plan.Ready(false)) == 1 {
			break
		}
	}
	return r.commitSpec(ctx, r.committed, docs, []string{file})
}

// yardstick returns the document that code is judged by: the requirements or,
// where a workflow has none, the task list with what stands above it.
func (d *documents) yardstick() string {
	if !d.written(requirementsDoc) && d.written(tasksDoc) {
		return tasksDoc
	}
	return requirementsDoc
}

// waiver starts the answer by which a person lets a bug fix pass without a failing test.
const waiver = "waive the proof"

func (h *history) waived() bool {
	for _, decision := range h.Decisions {
		if strings.HasPrefix(strings.ToLower(strings.Join(strings.Fields(decision.Answer), " ")), waiver) {
			return true
		}
	}
	return false
}
