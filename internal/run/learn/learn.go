// Package learn turns what went wrong in a run into lessons: it has a stuck task healed, has
// finished work reflected on, and prepares the files of the project's memory. It records nothing.
package learn

import (
	"context"
	"errors"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/run/brief"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/settings"
	"aes/internal/run/specsync"
	"aes/internal/run/standards"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// maxLessons is how many lessons one answer may add.
const maxLessons = 3

// Learner learns from one run.
type Learner struct {
	*settings.Settings
	History   *history.History
	Standards *standards.Reader
	Brief     brief.Writer
	Verify    *verify.Runner
	Sync      *specsync.Syncer
	// BlindCopy returns a folder that holds a tree, for the learner to read.
	BlindCopy func(ctx context.Context, tree string) (string, error)
	Tell      status.Tell
}

// lessonsAnswer is a learner's reply.
type lessonsAnswer struct {
	Lessons []struct {
		File    string   `json:"file,omitempty"`
		Title   string   `json:"title,omitempty"`
		Text    string   `json:"text,omitempty"`
		Paths   []string `json:"paths,omitempty"`
		Finding string   `json:"finding,omitempty" jsonschema:"For a review rule, the id of the finding that it is about"`
	} `json:"lessons"`
	Cause     string   `json:"cause,omitempty"`
	Proposals []string `json:"proposals,omitempty"`
}

func (l Learner) ask(ctx context.Context, learner agent.Agent, phase workflow.Phase, tree string, data prompt.Data) (lessonsAnswer, error) {
	rendered, err := l.Prompts.Render(ctx, phase.Prompt, data)
	if err != nil {
		return lessonsAnswer{}, err
	}
	dir, err := l.BlindCopy(ctx, tree)
	if err != nil {
		return lessonsAnswer{}, err
	}
	return agent.Ask[lessonsAnswer](ctx, learner, agent.Request{Role: phase.Role, Phase: phase.Name, SpecDir: l.Layout.Dir(), Prompt: rendered, Dir: dir})
}

// newLessons returns the lessons of an answer that are allowed, and say something that neither the memory at head nor taught does.
func (l Learner) newLessons(head git.Tree, answer lessonsAnswer, origin string, taught []memory.Lesson) ([]memory.Lesson, error) {
	known, err := l.Standards.Memory(head)
	if err != nil {
		return nil, err
	}
	for _, lesson := range taught {
		_, _ = known.Add(lesson) // only so that a repeat of it is seen
	}
	var fresh []memory.Lesson
	for _, offered := range answer.Lessons[:min(len(answer.Lessons), maxLessons)] {
		lesson, err := known.Add(memory.Lesson{
			File:    offered.File,
			Title:   offered.Title,
			Text:    offered.Text,
			Paths:   offered.Paths,
			Finding: offered.Finding,
			Origin:  l.Name + ", " + origin,
		})
		if err == nil {
			fresh = append(fresh, lesson)
		} else if !errors.Is(err, memory.ErrKnown) {
			l.Tell("dropped the lesson %q: %v", text.Line(offered.Title, 80), err)
		}
	}
	return fresh, nil
}

// Heal looks for the root cause of a group's failures, and for a lesson that removes it.
func (l Learner) Heal(ctx context.Context, learner agent.Agent, u *unit.Unit) (event.Diagnosed, error) {
	phase := l.Workflow.TaskStep(workflow.Heal)
	past := l.History.Unit(u.Key)
	healed := event.Diagnosed{Phase: phase.Name, Unit: u.Key}
	data, err := l.Brief.ForAuthor(ctx, u)
	if err != nil {
		return healed, err
	}
	data.Facts = past.Tried()
	data.FillFindings(l.Config.Context, finding.WithoutRepeats(slices.Concat(u.Findings, slices.Concat(past.Failures...))))
	answer, err := l.ask(ctx, learner, phase, u.Tree, data)
	if agent.AtFault(err) {
		healed.Cause = "no analysis could be had: " + text.Line(err.Error(), 200)
		return healed, nil
	} else if err != nil {
		return healed, err
	}
	healed.Cause = text.Line(answer.Cause, 1000)
	healed.Lessons, err = l.newLessons(u.Spec.Tree, answer, "healing "+u.Key, past.Taught)
	return healed, err
}
