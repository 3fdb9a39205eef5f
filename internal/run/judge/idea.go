package judge

import (
	"context"
	"strings"

	"aes/internal/agent"
	"aes/internal/proc"
	"aes/internal/review"
	"aes/internal/run/event"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// maxStudy bounds the report that a study hands to the next phase, in bytes.
const maxStudy = 16 << 10

// ideaAnswer is a reviewer's answer on whether an idea is enough to build from.
type ideaAnswer struct {
	Findings []struct {
		Title    string `json:"title" jsonschema:"A question for the person, with its options"`
		Blocking bool   `json:"blocking,omitempty"`
	} `json:"findings"`
	Size    review.Size `json:"size,omitempty" jsonschema:"bug, small or feature"`
	Summary string      `json:"summary,omitempty" jsonschema:"Why it is that size, in one sentence"`
}

// workflowFor returns the workflow that fits an idea of some size, and tells the user why. It returns "" unless aes chooses the workflow.
func (j *Judge) workflowFor(answer ideaAnswer) string {
	if !j.Auto {
		return ""
	}
	bySize := map[review.Size][2]string{
		review.SizeBug:     {workflow.Bugfix, "the idea is a bug"},
		review.SizeSmall:   {workflow.Quick, "the idea is a small change"},
		review.SizeFeature: {workflow.Full, "the idea is a feature"},
		"":                 {workflow.Full, "the idea's size is not known"},
	}[answer.Size]
	chosen := j.LightestWorkflow(bySize[0])
	why := bySize[1]
	if chosen != bySize[0] {
		why += ", but the settings ask for phases that " + bySize[0] + " lacks"
	} else if answer.Summary != "" {
		why += ": " + text.Line(answer.Summary, 200)
	}
	j.Tell("following the workflow %s, since %s", chosen, why)
	return chosen
}

// Idea has the description judged. It returns a passed review, or the questions for a person if the description is too thin.
func (j *Judge) Idea(ctx context.Context, reviewer agent.Agent, stage workflow.Stage) (event.Event, error) {
	req, err := j.readOnlyRequest(ctx, stage)
	if err != nil {
		return nil, err
	}
	answer, err := agent.Ask[ideaAnswer](ctx, reviewer, req)
	if err != nil {
		return nil, err
	}
	var questions []string
	for _, f := range answer.Findings {
		if f.Blocking {
			questions = append(questions, f.Title)
		}
	}
	chosen := j.workflowFor(answer)
	if len(questions) > 0 {
		const reason = "the description is too thin to build from"
		return event.Asked{Phase: stage.Name, Unit: stage.Name, Digest: j.IdeaDigest(), Reason: reason, Questions: questions, Workflow: chosen}, nil
	}
	return event.Reviewed{Phase: stage.Name, Unit: stage.Name, Digest: j.IdeaDigest(), Workflow: chosen}, nil
}

// Study has the codebase compared with the requirements. It only informs the design, so an agent's failure here stops nothing.
func (j *Judge) Study(ctx context.Context, planner agent.Agent, stage workflow.Stage) (event.Studied, error) {
	done := event.Studied{Phase: stage.Name, Unit: stage.Name}
	req, err := j.readOnlyRequest(ctx, stage)
	if err != nil {
		return done, err
	}
	result, err := planner.Run(ctx, req)
	if agent.AtFault(err) {
		j.Tell("going on without %s: %v", stage.Name, err)
		return done, nil
	}
	report := proc.NewClip(maxStudy/2, maxStudy/2)
	_, _ = report.Write([]byte(text.Valid(result.Text)))
	done.Report = strings.TrimSpace(report.String())
	return done, err
}

// readOnlyRequest builds the call of a phase that looks at the branch and changes nothing.
func (j *Judge) readOnlyRequest(ctx context.Context, stage workflow.Stage) (agent.Request, error) {
	req := agent.Request{Role: stage.Role, Phase: stage.Name, SpecDir: j.Layout.Dir()}
	docs, err := j.Specs.Committed()
	if err != nil {
		return req, err
	}
	u := &unit.Unit{Author: stage.Phase, Spec: docs}
	data, err := j.Brief.ForAuthor(ctx, u)
	if err != nil {
		return req, err
	}
	data.AskSize = j.Auto
	req.Prompt, err = j.Framework.Render(ctx, u, data)
	if err != nil {
		return req, err
	}
	req.Dir, err = j.BlindCopy(ctx, docs.Tree.ID)
	return req, err
}

// BlindCopy returns a folder that holds a tree without what is hidden from reviewers.
func (j *Judge) BlindCopy(ctx context.Context, tree string) (string, error) {
	copies, err := j.blindCopies()
	if err != nil {
		return "", err
	}
	return copies.Tree(ctx, tree, j.Config.Review.Hide)
}
