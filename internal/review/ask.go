package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/project"
)

// runReviewers has every reviewer read every one of its parts, side by side. One
// reviewer's failure stops no other, since their answers are kept for next time.
func (j *job) runReviewers(ctx context.Context, assignments []*assignment) error {
	calls := 0
	for _, a := range assignments {
		calls += len(a.parts)
	}
	var group errgroup.Group
	group.SetLimit(j.cfg.Review.Parallel)
	for _, a := range assignments {
		a.concurrent = min(calls, j.cfg.Review.Parallel)
		a.answers = make([][]answer, len(a.parts))
		for part := range a.parts {
			group.Go(func() error {
				err := j.read(ctx, a, part)
				if err == nil {
					return nil
				}
				a.locked(func() { a.Error = cmp.Or(a.Error, err.Error()) })
				return fmt.Errorf("reviewer %s: %w", a.Name, err)
			})
		}
	}
	return group.Wait()
}

// read makes a reviewer's passes over one part, until one finds nothing new.
func (j *job) read(ctx context.Context, a *assignment, part int) error {
	data := a.brief
	data.Diff = a.parts[part]
	data.Part = part + 1
	data.Parts = len(a.parts)
	if part > 0 {
		data.PullRequest = nil
	}
	for range max(a.reviewer.Passes, 1) {
		reply, err := ask(ctx, j, a, "review", data, func(reply answer, said string) string { return reply.unread(said, data.Unread) })
		if err != nil {
			return err
		}
		reply.Findings = slices.DeleteFunc(reply.Findings, func(c claim) bool {
			return slices.ContainsFunc(data.Reported, func(old finding.Finding) bool {
				return old.Title == c.Title && old.Path == c.Path && old.Quote == c.Quote
			})
		})
		a.answers[part] = append(a.answers[part], reply)
		if len(reply.Findings) == 0 {
			break
		}
		for _, claim := range reply.Findings {
			data.Reported = append(data.Reported, claim.finding(a.Name))
		}
	}
	return nil
}

// ask returns the answer to a prompt: the stored one, if the tree, the prompt and the agent
// are the same, or else a new one. reject, if set, may say why an answer is unusable.
func ask[T any](ctx context.Context, j *job, a *assignment, template string, data prompt.Data, reject func(T, string) string) (T, error) {
	var reply T
	text, err := j.req.Prompts.Render(ctx, template, data)
	if err != nil {
		return reply, err
	}
	call := j.callFor(a)
	who := j.cfg.AgentFor(call.Role, call.Phase, call.Reviewer).As(config.Agent{Provider: call.Provider, Model: call.Model})
	key := project.Digest(j.req.Tree, j.req.Phase, a.Name, text, fmt.Sprintf("%v %q %q", who, j.cfg.Review.Hide, a.reviewer.Hide))
	a.locked(func() { a.keys = append(a.keys, key) })
	if !j.req.Fresh && !j.req.Trial && j.store.load("answers", key, &reply) {
		a.locked(func() { a.Reused++ })
		return reply, nil
	}
	// The key leaves the related code out, since that depends on whether the index was ready.
	if a.related != nil && len(a.related()) > 0 {
		data.Code = data.Fill(prompt.Code, j.cfg.Context, a.related())
		text, err = j.req.Prompts.Render(ctx, template, data)
		if err != nil {
			return reply, err
		}
	}
	call.Prompt = j.scans.Mask.Replace(text)
	reply, err = agent.Ask[T](ctx, agent.Func(func(ctx context.Context, call agent.Request) (agent.Result, error) {
		result, err := j.call(ctx, a, call)
		if err == nil && reject != nil {
			err = rejection(result.Text, reject)
		}
		return result, err
	}), call)
	if err == nil && !j.req.Trial {
		_ = j.store.save("answers", key, reply) // losing it only costs a call
	}
	return reply, err
}

// rejection returns the error for a reply whose answer fits the schema, and is rejected all the same.
func rejection[T any](said string, reject func(T, string) string) error {
	reply, unusable := agent.Extract[T](said)
	if unusable == nil && reject(reply, said) != "" {
		return &agent.Error{Kind: agent.Unusable, Message: reject(reply, said)}
	}
	return nil
}

// callFor returns an assignment's call, without its prompt.
func (j *job) callFor(a *assignment) agent.Request {
	call := agent.Request{
		Role: a.role, Phase: j.req.Phase, SpecDir: j.req.SpecDir, Tasks: j.req.Tasks, Reviewer: a.reviewer.Name,
		Provider: a.reviewer.Provider, Model: a.reviewer.Model, Dir: a.dir, Write: a.writes, Env: a.env,
		Permits: j.req.Permits, Concurrent: a.concurrent,
	}
	// The query tools need the repository, whose history an agent that runs commands could then read.
	if !a.writes {
		call.QueryScope = agent.QueryScope{Repo: j.repo.Dir, Tree: j.req.Tree}
	}
	return call
}

// call makes one call, and books it to an assignment.
func (j *job) call(ctx context.Context, a *assignment, call agent.Request) (agent.Result, error) {
	began := time.Now()
	result, err := j.req.Agent.Run(ctx, call)
	if err == nil && !j.req.Trial {
		memory.Tally(j.project, call.Prompt, result.Text)
	}
	a.locked(func() {
		a.Calls++
		a.Usage = a.Add(result.Usage)
		a.Seconds += time.Since(began).Round(time.Millisecond).Seconds()
	})
	return result, err
}

func (a *assignment) locked(update func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	update()
}
