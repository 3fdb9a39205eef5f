package run

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"aes/internal/agent"
	"aes/internal/proc"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// start opens a session: it ends what a killed run left running, and records the idea.
func (r *Run) start(ctx context.Context) error {
	if last := r.past.Last.Type; last != "" && last != journal.Stop {
		proc.Sweep(r.dir)
	}
	notices, err := r.roster().Notices(ctx, "planner", "implementer", "reviewer", "evaluator")
	if err != nil {
		return err
	}
	r.resumed, r.unprobed, r.behind = r.past.Head != "", r.past.Head != "" && !r.opts.Follow, true
	if err := r.record(journal.Record{Type: journal.Start, Spec: &journal.Spec{
		Workflow: r.flowName, Follow: r.opts.Follow, Merge: r.opts.Merge,
		Name: r.name, Dir: r.specDir(), Framework: r.framework.Name, Package: r.framework.Package,
	}}); err != nil {
		return err
	}
	if branch := r.project.OtherBranch(); branch != "" {
		notices = append(notices, "another branch is checked out, so the settings and the spec are those of "+branch+": edit them there")
	} else if err := r.project.SaveEdits(ctx, r.editsFile(r.name)); err != nil {
		return err
	}
	for _, notice := range notices {
		if err := r.note("%s", notice); err != nil {
			return err
		}
	}
	if r.hasWorktree() {
		if err := r.resumeWorktree(ctx); err != nil {
			return err
		}
	}
	checkout, err := r.checkoutSpec()
	if err != nil {
		return err
	}
	idea := secret.Redact(strings.TrimSpace(r.opts.Description))
	if idea == "" || strings.Contains(r.past.Description, idea) {
		idea = r.past.Description
	}
	if written := scaffoldText(checkout); !strings.Contains(idea, written) {
		if r.opts.Description == "" {
			idea = ""
		}
		idea = strings.TrimSpace(idea + "\n\n" + written)
	}
	if idea == r.past.Description {
		return nil
	}
	if err := r.record(journal.Record{Type: journal.Description, Text: idea, Issue: r.opts.Issue}); err != nil {
		return err
	}
	docs := checkout
	if r.past.Head != "" {
		if docs, err = r.committedSpec(); err != nil {
			return err
		}
	}
	if docs.written(requirementsDoc) {
		return r.note("the spec already has its requirements, so the description changes nothing: edit %s instead", docs.path(requirementsDoc))
	}
	return nil
}

// scaffoldText returns what a person wrote into the scaffold, and the spec's brief.
func scaffoldText(checkout *documents) string {
	file := checkout.path(requirementsDoc)
	data, written := checkout.files[file], ""
	switch {
	case checkout.written(requirementsDoc) || spec.Blank(data):
	case !checkout.template(file, data):
		written, _ = spec.Description(data)
	case len(checkout.templates()) > 0:
		written = spec.ProseBeyondTemplates(data, checkout.templates())
	}
	if brief := checkout.layout.Brief; brief != "" && !checkout.written(requirementsDoc) {
		written += "\n\n" + spec.Brief([]byte(excerpt(checkout.files[path.Join(checkout.dir, brief)], maxRequirements)))
	}
	return secret.Redact(strings.TrimSpace(written))
}

// scaffold writes the one file that aes ever puts in the user's checkout.
func (r *Run) scaffold(stage workflow.Stage) error {
	root, err := os.OpenRoot(r.repo.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	name := filepath.FromSlash(r.checkout.path(requirementsDoc))
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(spec.Scaffold(r.name))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	r.checkout = nil
	return r.record(journal.Record{Type: journal.Scaffold, Phase: stage.Name, Paths: []string{filepath.ToSlash(name)}})
}

// questions is a reviewer's answer on whether an idea is enough to build from.
type questions struct {
	Findings []struct {
		Title    string `json:"title" jsonschema:"A question for the person, with its options"`
		Blocking bool   `json:"blocking,omitempty"`
	} `json:"findings"`
}

// question has the description judged, and waits for a person if it is too thin.
func (r *Run) question(ctx context.Context, stage workflow.Stage) error {
	req, err := r.readOnlyRequest(ctx, stage)
	if err != nil {
		return err
	}
	reply, err := agent.Ask[questions](ctx, r.agent(stage.Name), req)
	if err != nil {
		return err
	}
	rec := journal.Record{Type: journal.Reviewed, Phase: stage.Name, Unit: stage.Name, Digest: r.ideaDigest()}
	for _, f := range reply.Findings {
		if f.Blocking {
			rec.Type, rec.Text = journal.Question, "the description is too thin to build from"
			rec.Questions = append(rec.Questions, f.Title)
		}
	}
	return r.record(rec)
}

// maxStudy bounds the report that a study hands to the next phase, in bytes.
const maxStudy = 16 << 10

// study has the codebase compared with the requirements. It only informs the
// design, so an agent's failure here stops nothing.
func (r *Run) study(ctx context.Context, stage workflow.Stage) error {
	req, err := r.readOnlyRequest(ctx, stage)
	if err != nil {
		return err
	}
	result, err := r.agent(stage.Name).Run(ctx, req)
	if err != nil && !agentsFault(err) {
		return err
	}
	report := proc.NewClip(maxStudy/2, maxStudy/2)
	if err == nil {
		_, _ = report.Write([]byte(text.Valid(result.Text)))
	} else if err := r.note("going on without %s: %v", stage.Name, err); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Study, Phase: stage.Name, Unit: stage.Name, Text: strings.TrimSpace(report.String())})
}

// readOnlyRequest builds the call of a phase that looks at the branch and changes nothing.
func (r *Run) readOnlyRequest(ctx context.Context, stage workflow.Stage) (agent.Request, error) {
	req := agent.Request{Role: stage.Role, Phase: stage.Name, SpecDir: r.specDir()}
	data, err := r.makerBrief(ctx, &Unit{Maker: stage.Phase})
	if err != nil {
		return req, err
	}
	if req.Prompt, err = r.render(ctx, &Unit{Maker: stage.Phase}, data); err != nil {
		return req, err
	}
	req.Dir, err = r.blindCopy(r.committed.tree.ID)
	return req, err
}
