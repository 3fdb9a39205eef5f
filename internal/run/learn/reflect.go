package learn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// maxFacts bounds each kind of fact that a reflection is given.
const maxFacts = 20

// SubjectAt returns what the stage at position i looks back on, or "" if there is
// nothing to look back on: that was done already, or aes had no part in it.
func (l Learner) SubjectAt(i int) string {
	subject := cmp.Or(l.Workflow[l.Workflow.Subject(i)].Makes, history.WholeRun)
	worked := l.History.HasCommit(func(c history.Commit) bool {
		return c.Unit == subject || subject == history.WholeRun && len(c.Tasks) > 0
	})
	reflected := l.History.Reflected[subject] && (subject != history.WholeRun || !l.hasRepeatedRequest())
	if !worked || reflected || l.History.CapReached(l.Config.Limits) != "" {
		return ""
	}
	return subject
}

// Reflect asks what a part of the run taught. It redoes nothing, and its failure stops nothing.
func (l Learner) Reflect(ctx context.Context, learner agent.Agent, stage workflow.Stage, subject string, docs *folder.Folder) (event.Reflected, error) {
	done := event.Reflected{Phase: stage.Name, Subject: subject}
	data, err := l.Brief.ForAuthor(ctx, &unit.Unit{Author: workflow.Phase{Needs: folder.Documents}, Spec: docs})
	if err != nil {
		return done, err
	}
	data.DropCode() // it was found for the idea, and says nothing of how the work went
	data.Target = "the writing of the " + subject
	data.Facts = l.facts(subject)
	if subject == history.WholeRun {
		data.Target = "the work on the code, and its review"
		data.FillFindings(l.Config.Context, l.recurring())
	}
	answer, err := l.ask(ctx, learner, stage.Phase, docs.Tree.ID, data)
	if err != nil {
		done.Failure = "going on without a reflection: " + text.Line(err.Error(), 200)
		return done, ctx.Err()
	}
	for _, proposal := range answer.Proposals[:min(len(answer.Proposals), maxLessons)] {
		done.Proposals = append(done.Proposals, text.Line(proposal, 500))
	}
	done.Lessons, err = l.newLessons(docs.Tree, answer, "reflection on "+subject, nil)
	return done, err
}

// concerns reports whether a unit belongs to the subject of a reflection.
func concerns(subject, key string) bool {
	return key == subject || subject == history.WholeRun && key != "" && !slices.Contains(folder.Documents, key)
}

// facts words what the journal says of a part of the run.
func (l Learner) facts(subject string) []string {
	var retries, details, searches []string
	firstTime := 0
	for _, c := range l.History.Commits {
		tried := c.Progress.Tried()
		if concerns(subject, c.Unit) && len(tried) > 0 {
			retries = append(retries, fmt.Sprintf("%s took %s; %s", c.Unit, text.Count(c.Progress.TotalAttempts, "attempt"), strings.Join(tried, "; ")))
			details = append(details, failureDetails(c)...)
		} else if concerns(subject, c.Unit) {
			firstTime++
		}
	}
	for _, item := range requests(l.History) {
		if subject == history.WholeRun {
			details = append(details, fmt.Sprintf("on the pull request, %s asked for this, which was done: %s", item.Remark.Author, cmp.Or(item.Findings[0].Fix, requestOf(item).Title)))
		}
	}
	var spent status.Spending
	for _, share := range l.History.Shares.ByTask {
		if concerns(subject, share.Name) {
			spent.Calls += share.Calls
			spent.InputTokens += share.InputTokens
		}
	}
	for _, call := range l.History.AuthorCalls {
		if !concerns(subject, call.Unit) || len(searches) >= maxFacts {
			continue
		}
		queries := l.searches(call.Call.N)
		if len(queries) > 0 {
			searches = append(searches, fmt.Sprintf("%s searched %s: %s", call.Unit, text.Count(len(queries), "time"), text.Few(queries)))
		}
	}
	total := fmt.Sprintf("%s passed at the first attempt; the work took %s", text.Count(firstTime, "commit"), text.Count(spent.Calls, "call"))
	if spent.InputTokens > 0 {
		total += fmt.Sprintf(", which read %d tokens", spent.InputTokens)
	}
	return slices.Concat([]string{total}, retries[:min(len(retries), maxFacts)], details[:min(len(details), maxFacts)], searches)
}

// failureDetails says what went wrong in each of a commit's failed attempts, where a title may only name a check.
func failureDetails(c history.Commit) []string {
	var lines []string
	for _, f := range finding.WithoutRepeats(slices.Concat(c.Progress.Failures...)) {
		details := slices.DeleteFunc([]string{f.Place(), f.Trigger, f.Consequence, f.Output}, func(s string) bool { return s == "" })
		if len(details) > 0 {
			lines = append(lines, fmt.Sprintf("%s, %s: %s", c.Unit, text.Line(f.Title, 100), text.Line(strings.Join(details, "; "), 400)))
		}
	}
	return lines
}

// searches returns what a call looked for, where its agent keeps an audit log.
func (l Learner) searches(call int) []string {
	log, _ := os.ReadFile(l.Dir.CallFile(call, ".log")) // a lost log has no facts
	var queries []string
	for line := range bytes.Lines(log) {
		var audit struct {
			Tool  string
			Input json.RawMessage
		}
		if bytes.HasPrefix(line, []byte(`{"type":"tool"`)) && json.Unmarshal(line, &audit) == nil && strings.Contains(audit.Tool, "search") {
			queries = append(queries, text.Line(string(audit.Input), 80))
		}
	}
	return queries
}
