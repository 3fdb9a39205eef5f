package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/review/reviewers"
)

// maxListed is the most paths that one list in a prompt names.
const maxListed = 300

// seat is one reviewer's share of a review.
type seat struct {
	Outcome
	reviewer reviewers.Reviewer
	role     string
	dir      string
	brief    prompt.Data
	files    []string
	texts    []string
	answers  [][]answer // by part, then by pass
	// related, if set, finds the callers and tests of its files.
	related func() []prompt.Section

	mu   sync.Mutex // guards Outcome and keys
	keys []string   // of its stored answers
}

// seat gives each reviewer that has something to read its files, its workspace and its brief.
func (e *Engine) seat(ctx context.Context, req Request, readable []git.FileDiff, report *Report) ([]*seat, error) {
	if len(readable) == 0 && !req.Always || len(req.Panel) == 0 {
		return nil, nil
	}
	files, err := e.repo.Tree(req.Tree).Files()
	if err != nil {
		return nil, err
	}
	var visible []string
	for _, file := range files {
		if !e.hidden(file.Path) {
			visible = append(visible, file.Path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(report.Reasons)) {
		if report.Reasons[name] != hiddenReason && len(req.Brief.Unread) < maxListed {
			req.Brief.Unread = append(req.Brief.Unread, name)
		}
	}
	shared := sync.OnceValues(func() (string, error) { return e.reviewView(req, sharedView, files, e.hidden) })
	checks := sync.OnceValues(func() (string, error) { return req.Checks(ctx) })
	read := map[string]bool{}
	rendered := map[string][]string{}               // by files
	related := map[string]func() []prompt.Section{} // by workspace and files
	var seats []*seat
	for _, reviewer := range req.Panel {
		own := slices.DeleteFunc(slices.Clone(readable), func(f git.FileDiff) bool { return !reviewer.Covers(f.Path) || reviewer.Hides(f.Path) })
		if len(own) == 0 && len(readable) > 0 {
			continue
		}
		s := &seat{Outcome: Outcome{Name: reviewer.Name}, reviewer: reviewer, role: "reviewer", brief: req.Brief}
		s.brief.Concern, s.brief.Earlier, s.brief.ReadFirst = reviewer.Concern, req.Earlier.Findings, reviewer.ReadFirst(visible)
		s.files, s.brief.Files = pathsOf(own), pathsOf(own)
		for _, name := range s.brief.Files {
			read[name] = true
		}
		s.brief.FillRules(e.cfg.Context, slices.DeleteFunc(req.RuleSections(s.brief.Files), func(rule prompt.Section) bool { return reviewer.Hides(rule.Name) }))
		s.brief.Memory = s.brief.Fill(prompt.Memory, e.cfg.Context, req.lessons(s.files))
		if s.brief.Files = s.brief.Files[:min(len(own), maxListed)]; len(own) > maxListed {
			s.brief.Files = append(s.brief.Files, fmt.Sprintf("and %d more", len(own)-maxListed))
		}
		filesKey := project.Digest(s.files...)
		if rendered[filesKey] == nil {
			rendered[filesKey] = render(own)
		}
		if s.texts = rendered[filesKey]; len(own) == 0 {
			s.texts = []string{""}
		}
		hidden := func(name string) bool { return e.hidden(name) || reviewer.Hides(name) }
		if slices.ContainsFunc(visible, reviewer.Hides) {
			s.dir, err = e.reviewView(req, project.Digest(reviewer.Name), files, hidden)
		} else {
			s.dir, err = shared()
		}
		if err == nil && reviewer.Checks && req.Checks != nil {
			s.brief.CheckResults, err = checks()
		}
		if err != nil {
			return nil, err
		}
		share := project.Digest(s.dir, filesKey)
		if related[share] == nil {
			related[share] = sync.OnceValue(func() []prompt.Section {
				return e.related(ctx, req, own, hidden)
			})
		}
		s.related = related[share]
		seats = append(seats, s)
	}
	for _, file := range readable {
		if added, deleted := file.Lines(); read[file.Path] {
			report.Lines += added + deleted
		} else {
			report.Reasons[file.Path] = "no reviewer covers it"
		}
	}
	return seats, nil
}

func pathsOf(files []git.FileDiff) []string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Path
	}
	return names
}

// convene has every reviewer read every one of its parts, side by side. One
// reviewer's failure stops no other, since their answers are kept for next time.
func (e *Engine) convene(ctx context.Context, req Request, seats []*seat) error {
	var group errgroup.Group
	group.SetLimit(e.cfg.Review.Parallel)
	for _, s := range seats {
		req.concurrent = min(req.concurrent+len(s.texts), e.cfg.Review.Parallel)
	}
	for _, s := range seats {
		s.answers = make([][]answer, len(s.texts))
		for part := range s.texts {
			group.Go(func() error {
				err := e.read(ctx, req, s, part)
				if err != nil {
					s.mu.Lock()
					defer s.mu.Unlock()
					s.Error = cmp.Or(s.Error, err.Error())
					err = fmt.Errorf("reviewer %s: %w", s.Name, err)
				}
				return err
			})
		}
	}
	return group.Wait()
}

// read makes a reviewer's passes over one part, until one finds nothing new.
func (e *Engine) read(ctx context.Context, req Request, s *seat, part int) error {
	data := s.brief
	data.Diff, data.Part, data.Parts = s.texts[part], part+1, len(s.texts)
	for range max(s.reviewer.Passes, 1) {
		reply, err := ask(ctx, e, req, s, "review", data, func(a answer, said string) string { return a.unread(said, data.Unread) })
		if err != nil {
			return err
		}
		reply.Findings = slices.DeleteFunc(reply.Findings, func(c claim) bool {
			return slices.ContainsFunc(data.Reported, func(old finding.Finding) bool {
				return old.Title == c.Title && old.Path == c.Path && old.Quote == c.Quote
			})
		})
		if s.answers[part] = append(s.answers[part], reply); len(reply.Findings) == 0 {
			break
		}
		for _, claim := range reply.Findings {
			data.Reported = append(data.Reported, claim.finding(s.Name))
		}
	}
	return nil
}

// ask returns a seat's answer to a prompt: the stored one, if the tree, the prompt
// and the agent are the same, or else a new one. flaw, if set, may reject it.
func ask[T any](ctx context.Context, e *Engine, req Request, s *seat, template string, data prompt.Data, flaw func(T, string) string) (T, error) {
	var reply T
	text, err := req.Prompts.Render(ctx, template, data)
	if err != nil {
		return reply, err
	}
	call := agent.Request{
		Role: s.role, Phase: req.Phase, SpecDir: req.SpecDir, Tasks: req.Tasks, Reviewer: s.reviewer.Name,
		Provider: s.reviewer.Provider, Model: s.reviewer.Model, Dir: s.dir, Prompt: text, Permits: req.Permits,
		QueryScope: agent.QueryScope{Repo: e.repo.Dir, Tree: req.Tree}, Concurrent: req.concurrent,
	}
	who := e.cfg.AgentFor(call.Role, call.Phase, call.Reviewer).As(config.Agent{Provider: call.Provider, Model: call.Model})
	key := project.Digest(req.Tree, req.Phase, s.Name, text, fmt.Sprintf("%v %q %q", who, e.cfg.Review.Hide, s.reviewer.Hide))
	s.mu.Lock()
	s.keys = append(s.keys, key)
	s.mu.Unlock()
	if !req.Fresh && !req.Trial && e.store.load("answers", key, &reply) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Reused++
		return reply, nil
	}
	// The key leaves this layer out, since it depends on whether the index was ready.
	if s.related != nil && len(s.related()) > 0 {
		data.Code = data.Fill(prompt.Code, e.cfg.Context, s.related())
		if call.Prompt, err = req.Prompts.Render(ctx, template, data); err != nil {
			return reply, err
		}
	}
	call.Prompt = req.mask.Replace(call.Prompt)
	reply, err = agent.Ask[T](ctx, agent.Func(func(ctx context.Context, call agent.Request) (agent.Result, error) {
		began := time.Now()
		result, err := e.Agent.Run(ctx, call)
		if err == nil && !req.Trial {
			memory.Tally(e.project, call.Prompt, result.Text)
		}
		s.mu.Lock()
		s.Calls, s.Usage, s.Seconds = s.Calls+1, s.Add(result.Usage), s.Seconds+time.Since(began).Round(time.Millisecond).Seconds()
		s.mu.Unlock()
		if err == nil && flaw != nil {
			if reply, unusable := agent.Extract[T](result.Text); unusable == nil {
				if why := flaw(reply, result.Text); why != "" {
					err = &agent.Error{Kind: agent.Unusable, Message: why}
				}
			}
		}
		return result, err
	}), call)
	if err == nil && !req.Trial {
		_ = e.store.save("answers", key, reply) // losing it only costs a call
	}
	return reply, err
}
