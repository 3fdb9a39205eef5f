package fix

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/secret"
	"aes/internal/text"
)

// task is what the implementer is asked in one attempt. It has either blockers or advice.
type task struct {
	blockers []finding.Finding
	advice   []finding.Finding
	attempt  int
	// tree is what the attempt starts from.
	tree string
	// faults say why the attempt before it was refused.
	faults []finding.Finding
}

func (t task) String() string {
	if len(t.blockers) > 0 {
		return text.Count(len(t.blockers), "blocking finding")
	}
	return text.Count(len(t.advice), "remark")
}

// answer is the implementer's word on one finding.
type answer struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// leaves reports whether the implementer chose not to mend the finding.
func (a answer) leaves() bool { return a.Outcome == review.FollowUp || a.Outcome == review.Declined }

type adviceReply struct {
	Advice []answer `json:"advice"`
}

type stopReply struct {
	Stop struct {
		Reason    string   `json:"reason,omitempty"`
		Questions []string `json:"questions,omitempty"`
	} `json:"stop"`
}

// openWorkspace takes the copy in which the implementer works. No evidence is gathered there.
func (f *fixer) openWorkspace(ctx context.Context) (err error) {
	opts := f.Copy
	opts.Name = filepath.Join(opts.Name, "implementer")
	f.workspace, err = cleancopy.Open(ctx, opts)
	if err != nil {
		return fmt.Errorf("open the implementer's copy: %w", err)
	}
	return nil
}

// write calls the implementer once, and returns the tree that it leaves.
func (f *fixer) write(ctx context.Context, t task) (string, error) {
	subject := f.gate.subject(t.tree)
	subject.FromNothing = f.Copy.Foreign
	subject.NewCaches = f.Copy.Foreign
	runner, failed, err := f.workspace.SetUp(ctx, subject)
	if err != nil {
		return "", fmt.Errorf("prepare the implementer's copy: %w", err)
	}
	if failed != nil && t.tree == f.passed.tree { // otherwise the last attempt broke it, and this one may mend that
		return "", setUpError(*failed)
	}
	words, err := f.Request.Prompts.Render(ctx, Phase, f.brief(t))
	if err != nil {
		return "", fmt.Errorf("write the implementer's prompt: %w", err)
	}
	result, err := f.Request.Agent.Run(ctx, agent.Request{
		Role: "implementer", Phase: Phase, Attempt: t.attempt, Dir: f.workspace.Dir(), Write: true,
		Prompt: secret.Redact(words), Env: runner.Env, Permits: f.Request.Permits,
		Checks: func(ctx context.Context) (string, error) {
			results, err := runner.Suite(ctx, f.gate.checks, check.From(f.gate.baseline))
			return check.Describe(results), err
		},
	})
	if err != nil {
		return "", fmt.Errorf("call the implementer: %w", err)
	}
	said := secret.Redact(result.Text)
	reply, _ := agent.Extract[stopReply](said) // a reply with no such object did not stop
	question := strings.TrimSpace(reply.Stop.Reason + " " + strings.Join(reply.Stop.Questions, " "))
	if question != "" {
		return "", fmt.Errorf("the implementer stopped: %s", strings.TrimSuffix(text.Line(question, 1000), "."))
	}
	for _, blocker := range t.blockers { // only the last attempt's word counts
		delete(f.answers, blocker.ID)
	}
	for _, a := range readAnswers(said) {
		f.answers[a.ID] = a
	}
	tree, err := f.workspace.Snapshot(ctx)
	if err != nil {
		return "", fmt.Errorf("read the implementer's edits: %w", err)
	}
	return tree, nil
}

func (f *fixer) brief(t task) prompt.Data {
	data := prompt.Data{
		Language:     prompt.LanguageName(f.Config.Language),
		Requirements: f.Request.Brief.Requirements,
		Policy:       f.gate.policy.Summary(),
		Notices:      f.gate.gaps(),
		Earlier:      t.blockers,
		OpenAdvice:   t.advice,
		Findings:     t.faults,
	}
	for _, file := range f.passed.report.Files {
		data.Files = append(data.Files, file.Path)
	}
	data.Rules = f.Request.RuleSections(data.Files)
	for _, c := range f.gate.checks {
		data.Checks = append(data.Checks, c.Line())
	}
	return data
}

// readAnswers returns what a reply says of each finding, with ids and outcomes in their usual form.
func readAnswers(said string) []answer {
	reply, _ := agent.Extract[adviceReply](said) // without an answer, the review still decides
	for i, a := range reply.Advice {
		digits := strings.TrimPrefix(strings.ToLower(strings.Trim(a.ID, "` ")), "f-")
		reply.Advice[i] = answer{ID: "F-" + digits, Outcome: strings.ToLower(strings.TrimSpace(a.Outcome)), Reason: text.Line(a.Reason, 500)}
	}
	return reply.Advice
}

// outcomes says what became of each finding. final holds the findings of the working tree's review,
// and applied says that the fix is in that tree. Only that review can show a finding to be mended.
func outcomes(given []finding.Finding, answers map[string]answer, final []finding.Finding, applied bool) []review.FixedFinding {
	all := []review.FixedFinding{}
	for _, f := range given {
		if slices.ContainsFunc(all, func(listed review.FixedFinding) bool { return listed.ID == f.ID }) {
			continue
		}
		entry := review.FixedFinding{ID: f.ID, Title: f.Title, Blocking: f.Blocking, Outcome: review.Open}
		said := answers[f.ID]
		stands := slices.ContainsFunc(final, func(now finding.Finding) bool { return now.ID == f.ID || finding.Same(f, now) })
		switch {
		case said.leaves():
			entry.Outcome = said.Outcome
			entry.Reason = cmp.Or(said.Reason, "the implementer gave no reason")
		case !applied:
			entry.Reason = "no fix of it is in the working tree"
		case stands:
			entry.Reason = "the last review still has it"
		default:
			entry.Outcome = review.Mended
		}
		all = append(all, entry)
	}
	return all
}
