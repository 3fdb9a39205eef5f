package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"aes/internal/agent"
	verify "aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// stopAnswer is how a maker asks for a person.
type stopAnswer struct {
	Stop struct {
		Reason    string   `json:"reason,omitempty"`
		Questions []string `json:"questions,omitempty"`
	} `json:"stop"`
}

// attempt has the maker write, build or fix a unit.
func (r *Run) attempt(ctx context.Context, u *Unit) error {
	req, err := r.makerRequest(ctx, u, r.work.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(r.work.Dir, req.SpecDir), 0o777); err != nil {
		return err
	}
	if err := r.record(r.attemptStart(u)); err != nil {
		return err
	}
	r.resumed = false
	result, err := r.agent(u.Key).Run(ctx, req)
	end, err := r.outcome(u.Key, result, err)
	// Even after an interrupt, so that the worktree is left in order.
	return errors.Join(err, r.closeAttempt(context.WithoutCancel(ctx), end, result.Text))
}

func (r *Run) makerRequest(ctx context.Context, u *Unit, dir string) (agent.Request, error) {
	req := agent.Request{Role: u.Maker.Role, Phase: u.Maker.Name, SpecDir: r.specDir(), Tasks: u.refs(), Dir: dir, Write: true}
	runner, err := r.makersRunner(dir, u.Tree)
	if err != nil {
		return req, err
	}
	if req.Checks, err = r.ownChecks(u, runner); err != nil {
		return req, err
	}
	data, err := r.makerBrief(ctx, u)
	if err == nil {
		req.Env, data.Notices = append(r.commandEnv(), runner.Env...), append(r.past.notices(), data.Notices...)
		req.Prompt, err = r.render(ctx, u, data)
	}
	return req, err
}

func (r *Run) attemptStart(u *Unit) journal.Record {
	return journal.Record{
		Type: journal.AttemptStart, Phase: u.Maker.Name, Unit: u.Key, Title: u.Title, Tasks: u.refs(), Tree: u.Tree, Attempt: u.Attempts + 1, Limit: u.Limit,
		Document: u.File, Digest: r.committed.demand(u),
	}
}

// outcome reads how a maker's call ended. The error is the call's, if that was not the agent's fault.
func (r *Run) outcome(unit string, result agent.Result, callErr error) (journal.Record, error) {
	if agentsFault(callErr) {
		failure := finding.Fault("aes", "the agent's call failed: "+text.Line(callErr.Error(), 300), "")
		return journal.Record{Outcome: journal.Failed, Findings: []finding.Finding{failure}}, nil
	} else if callErr != nil {
		return journal.Record{Outcome: journal.Interrupted}, callErr
	}
	if answer, err := agent.Extract[stopAnswer](result.Text); err == nil {
		questions := slices.DeleteFunc(answer.Stop.Questions, func(q string) bool { return strings.TrimSpace(q) == "" })
		if answer.Stop.Reason != "" || len(questions) > 0 {
			return journal.Record{Outcome: journal.Asked, Text: answer.Stop.Reason, Questions: questions}, nil
		}
	}
	if answer, err := agent.Extract[revisionAnswer](result.Text); err == nil && strings.TrimSpace(answer.Revise.Reason) != "" {
		return r.propose(unit, answer), nil
	}
	return journal.Record{Outcome: journal.Finished}, nil
}

// ownChecks lets an implementer try the checks. The results are no evidence, so they are not journalled.
func (r *Run) ownChecks(u *Unit, runner verify.Runner) (func(context.Context) (string, error), error) {
	if u.File != "" {
		return nil, nil
	}
	checks, err := r.checks(u.Tree)
	base := verify.From(r.past.HeadChecks)
	return func(ctx context.Context) (string, error) {
		results, err := runner.Suite(ctx, checks, base)
		if err != nil {
			return "", err
		}
		return verify.Describe(results), nil
	}, err
}

// agentsFault reports whether a call failed in a way that uses an attempt.
func agentsFault(err error) bool {
	return slices.Contains([]agent.Kind{agent.Timeout, agent.Overflow, agent.Unusable, agent.Failed}, agent.KindOf(err))
}

// closeAttempt takes back what the maker had no right to do, keeps the tree
// that it left, and records how the attempt ended.
func (r *Run) closeAttempt(ctx context.Context, end journal.Record, reply string) error {
	start := r.past.Open[journal.AttemptStart]
	guard := r.guardSettings(ctx)
	kept, err := r.reclaim(ctx)
	if err != nil {
		return err
	}
	if len(kept) > 0 && end.Outcome != journal.Interrupted {
		end = journal.Record{Outcome: journal.Failed, Findings: setAside(kept)}
	}
	left, err := r.snapshot(ctx)
	if err := errors.Join(err, guard()); err != nil {
		return err
	}
	undone, err := r.fence(ctx, start, len(kept) > 0)
	if err != nil {
		return err
	}
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	var keeping errgroup.Group
	keeping.Go(func() error { return r.repo.SetRefs(ctx, map[string]string{r.ref(left): left, r.ref(tree): tree}) })
	worked := tree != start.Tree
	if start.Document != "" {
		err = r.askMarkers(start.Unit, tree, &end)
	} else if worked, err = r.changesCode(start.Tree, tree); err == nil {
		end.Paths, err = r.leftOut(ctx)
	}
	if err := errors.Join(err, keeping.Wait()); err != nil {
		return err
	}
	if !worked {
		askInstead(&end, reply)
	}
	if end.Outcome == journal.Asked && end.Text == "" {
		end.Text = "the agent has a question"
	} else if end.Outcome != journal.Asked && len(undone) > 0 {
		end.Text = fmt.Sprintf("aes undid the edits to %s, which this call may not change; they are kept at %s", some(undone), r.ref(left))
	}
	end.Type, end.Phase, end.Unit, end.Document, end.Head, end.Tree = journal.Attempt, start.Phase, start.Unit, start.Document, r.past.Head, tree
	return r.record(end)
}

func setAside(refs []string) []finding.Finding {
	return []finding.Finding{finding.Fault("aes", "the agent reset or left the branch, so its work was set aside at "+strings.Join(refs, ", "), "")}
}

// leftOut returns the files that the maker left and no commit will hold,
// other than the set-up's.
func (r *Run) leftOut(ctx context.Context) ([]string, error) {
	const most = 20
	paths, err := r.work.LeftOut(ctx)
	paths = slices.DeleteFunc(paths, func(name string) bool {
		return slices.ContainsFunc(slices.Concat(r.past.Ignored, r.past.Installed), func(own string) bool { return strings.HasPrefix(name, own) || strings.HasPrefix(own, name) })
	})
	return paths[:min(len(paths), most)], err
}

// askInstead makes a question of an attempt that did no work and ended by asking.
func askInstead(end *journal.Record, reply string) {
	if questions := questionsIn(reply); end.Outcome == journal.Finished && len(questions) > 0 {
		end.Outcome, end.Questions = journal.Asked, questions
	}
}

// questionsIn returns the questions that a reply in plain prose ends with.
func questionsIn(reply string) []string {
	const closingLines = 12
	lines := strings.Split(strings.TrimSpace(reply), "\n")
	var questions []string
	for _, line := range lines[max(0, len(lines)-closingLines):] {
		if line = strings.Trim(line, " \t\r*_-"); strings.HasSuffix(line, "?") || strings.HasSuffix(line, "？") || strings.HasSuffix(line, "か。") {
			questions = append(questions, text.Line(line, 500))
		}
	}
	return questions
}
