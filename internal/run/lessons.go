package run

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// maxLessons is how many lessons one answer may add.
const maxLessons = 3

// unsaved is what has been learned and is not on the branch yet.
type unsaved struct {
	Lessons   []memory.Lesson
	Failures  []memory.Failure
	Decisions []prompt.Decision
}

func (u unsaved) empty() bool { return len(u.Lessons)+len(u.Failures)+len(u.Decisions) == 0 }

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

func (r *Run) askLearner(ctx context.Context, phase workflow.Phase, unit, tree string, data prompt.Data) (answer lessonsAnswer, err error) {
	req := agent.Request{Role: phase.Role, Phase: phase.Name, SpecDir: r.specDir()}
	if req.Prompt, err = r.prompts.Render(ctx, phase.Prompt, data); err != nil {
		return answer, err
	}
	if req.Dir, err = r.blindCopy(tree); err != nil {
		return answer, err
	}
	return agent.Ask[lessonsAnswer](ctx, r.agent(unit), req)
}

// recalled returns the memory at the head of the branch, where an agent's edits
// of it arrive only with a person's approval. The caller may add to it.
func (r *Run) recalled() (*memory.Memory, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return nil, err
	}
	if at := r.memoryKey(docs); r.memory.Memory == nil || r.memory.at != at {
		loaded, err := memory.Load(docs.tree.Read)
		if err != nil {
			return nil, err
		}
		r.memory.at, r.memory.Memory = at, loaded
	}
	return r.memory.Clone(), nil
}

func (r *Run) memoryKey(docs *documents) string {
	var ids []string
	for _, name := range memory.Files() {
		entry, _ := docs.tree.Find(name) // most of them are missing at first
		ids = append(ids, entry.ID)
	}
	return digest(ids...)
}

// novel returns the lessons of an answer that are allowed and say something new.
func (r *Run) novel(answer lessonsAnswer, origin string, known []memory.Lesson) ([]memory.Lesson, error) {
	mem, err := r.recalled()
	if err != nil {
		return nil, err
	}
	for _, lesson := range known {
		_, _ = mem.Add(lesson) // only so that a repeat of it is seen
	}
	var fresh []memory.Lesson
	for _, offered := range answer.Lessons[:min(len(answer.Lessons), maxLessons)] {
		lesson, err := mem.Add(memory.Lesson{
			File: offered.File, Title: offered.Title, Text: offered.Text, Paths: offered.Paths, Finding: offered.Finding, Origin: r.name + ", " + origin,
		})
		if err == nil {
			fresh = append(fresh, lesson)
		} else if !errors.Is(err, memory.ErrKnown) {
			if err := r.note("dropped the lesson %q: %v", text.Line(offered.Title, 80), err); err != nil {
				return nil, err
			}
		}
	}
	return fresh, nil
}

// recall fills the memory layer for a moment. A unit's lessons from healing come first.
func (r *Run) recall(data *prompt.Data, u *Unit, paths []string) error {
	mem, err := r.recalled()
	if err != nil {
		return err
	}
	moment, query := memory.Implementing, u.Text
	if u.Kind == documentUnit {
		moment, query = memory.Designing, r.past.Description+"\n"+excerpt(r.committed.read(requirementsDoc), maxSample)
	} else if len(data.Findings) > 0 {
		moment = memory.Debugging
	}
	for _, f := range data.Findings {
		query += "\n" + f.Title + "\n" + f.Output
	}
	var sections []prompt.Section
	for _, lesson := range slices.Backward(r.past.unit(u.Key).Taught) {
		sections = append(sections, lesson.Section("it was learned from this task's failures"))
	}
	data.Memory = data.Fill(prompt.Memory, r.cfg.Context, append(sections, mem.Recall(moment, query, paths)...))
	return nil
}

// remember commits what has been learned. Nothing that goes wrong with it stops the run.
func (r *Run) remember(ctx context.Context) error {
	mem, err := r.recalled()
	if err != nil {
		return err
	}
	learned, files := r.past.Unsaved, map[string][]byte{}
	for _, lesson := range learned.Lessons {
		if _, err := mem.Add(lesson); err == nil {
			maps.Copy(files, r.cases(ctx, lesson))
		}
	}
	for _, failure := range learned.Failures {
		mem.AddFailure(failure)
	}
	for _, decision := range learned.Decisions {
		mem.AddDecision(r.name, decision.Question, decision.Answer)
	}
	maps.Copy(files, mem.Edits())
	ignored, err := r.ignoredFiles(ctx, slices.Collect(maps.Keys(files)))
	if err != nil {
		ignored = nil // git cannot tell for a path behind a link, which is not written either
	}
	if r.past.Approvals[privateKey(r.specDir())] != nil || r.past.Rejections[privateKey(r.specDir())] != nil {
		ignored = nil // the user has said what becomes of this run's ignored files
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if why := r.unwritable(name, ignored); why != "" {
			delete(files, name)
			if err := r.note("nothing was added to %s: %s", name, why); err != nil {
				return err
			}
		}
	}
	if err := r.tryLessons(ctx, files); err != nil {
		return err
	}
	if len(files) > 0 {
		start := journal.Record{Phase: r.past.Phase, Title: r.subject(ctx, "docs", r.wording(r.committed).say("Record what %s taught", r.name)), Judged: r.committed.tree.ID, Memory: true}
		if err := r.land(ctx, start, files); err != nil {
			return err
		}
		if r.past.Last.Type == journal.Refused {
			if err := r.note("a git hook did not let the lessons be committed; `aes log %s` has them", r.name); err != nil {
				return err
			}
		}
	}
	return r.record(journal.Record{Type: journal.Remembered})
}

// unwritable says why committing a file of memory would harm one of a person's, or returns "".
func (r *Run) unwritable(name string, ignored []string) string {
	for part := name; part != "."; part = path.Dir(part) {
		if entry, _ := r.committed.tree.Find(part); entry.Mode == git.ModeSymlink || entry.Mode == git.ModeSubmodule {
			return part + " is a link or a submodule"
		}
	}
	if _, err := r.committed.tree.Find(name); err != nil {
		if _, err := r.project.ReadFile(name); err == nil {
			return "your checkout has that file and the branch does not, so a merge could overwrite yours"
		}
		if slices.Contains(ignored, name) {
			return "git ignores it; `aes log " + r.name + "` has what was learned"
		}
	}
	return ""
}

// bookkeeping reports whether a file is the spec's or aes's memory, which work is judged by and is no part of.
func (r *Run) bookkeeping(name string) bool {
	return r.isSpecFile(name) || slices.Contains(memory.Files(), name)
}

// tryLessons empties files if the checks, which may lint Markdown too, fail with them.
func (r *Run) tryLessons(ctx context.Context, files map[string][]byte) error {
	if len(files) == 0 || !r.past.BaseSound || r.past.Pending != nil {
		return nil // the next run of the checks covers them
	}
	checks, err := r.checks(r.committed.tree.ID)
	if err != nil || len(checks) == 0 {
		return err
	}
	var outcome cleancopy.Outcome
	err = r.inCopy(ctx, r.committed.tree.ID, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		s.Files = files
		outcome, err = clean.Check(ctx, s, verify.ScopeTo(checks, slices.Collect(maps.Keys(files))), verify.From(r.past.HeadChecks))
		return err
	})
	if err != nil || outcome.Failure() == nil {
		return err
	}
	clear(files)
	return r.note("the check %q fails with the new lessons, so they are not committed; `aes log %s` has them", outcome.Failure().Name, r.name)
}
