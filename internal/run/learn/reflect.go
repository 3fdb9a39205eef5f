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
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// maxFacts bounds each kind of fact that a reflection is given.
const maxFacts = 40

// SubjectAt returns what the stage at position i looks back on, or "" if there is nothing to learn from.
// A document is looked back on only until other work begins. Its facts then wait for a later reflection.
func (l Learner) SubjectAt(i int) string {
	h := l.History
	subject := cmp.Or(l.Workflow[l.Workflow.Subject(i)].Makes, history.WholeRun)
	due := subject == history.WholeRun && h.BuiltTasks() || subject == h.LastCommittedUnit() && h.Pending.Unit == ""
	hasLessons := len(h.Facts) > 0 || subject == history.WholeRun && l.hasRepeatedRequest()
	if !due || !hasLessons || h.CapReached(l.Config.Limits) != "" {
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
	data.Target = "the writing of the " + subject
	data.Facts = slices.Concat(l.History.Facts[:min(len(l.History.Facts), maxFacts)], l.searchFacts(subject))
	if subject == history.WholeRun {
		data.Target = "the work on the code, and its review"
		data.Facts = append(data.Facts, l.requestFacts()...)
		data.FillFindings(l.Config.Context, l.recurring())
	}
	answer, err := l.ask(ctx, learner, stage.Phase, docs.Tree.ID, data)
	if err != nil {
		done.Failure = "going on without a reflection: " + text.Line(err.Error(), 200)
		return done, ctx.Err()
	}
	for _, proposal := range answer.Proposals[:min(len(answer.Proposals), maxLessons)] {
		done.Proposals = append(done.Proposals, text.Line(proposal, 500))
		l.Tell("the reflection proposes: %s", text.Line(proposal, 500))
	}
	done.Lessons, err = l.newLessons(docs.Tree, answer, "reflection on "+subject, nil)
	return done, err
}

// concerns reports whether a unit belongs to the subject of a reflection.
func concerns(subject, key string) bool {
	return key == subject || subject == history.WholeRun && key != "" && !slices.Contains(folder.Documents, key)
}

// requestFacts says what people asked for on the pull request, and got.
func (l Learner) requestFacts() []string {
	var facts []string
	for _, item := range requests(l.History) {
		asked := cmp.Or(item.Findings[0].Fix, requestOf(item).Title)
		facts = append(facts, fmt.Sprintf("on the pull request, %s asked for this, which was done: %s", item.Remark.Author, asked))
	}
	return facts
}

// searchFacts says what the authors of a part of the run looked for.
func (l Learner) searchFacts(subject string) []string {
	var facts []string
	for _, call := range l.History.AuthorCalls {
		if !concerns(subject, call.Unit) || len(facts) >= maxFacts {
			continue
		}
		queries := l.searches(call.Call.N)
		if len(queries) > 0 {
			facts = append(facts, fmt.Sprintf("%s searched %s: %s", call.Unit, text.Count(len(queries), "time"), text.Few(queries)))
		}
	}
	return facts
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
