package acceptance

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review"
	"aes/internal/review/blind"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// maxScenarios is the most scenarios that are kept of one answer, since each runs again after every change.
const maxScenarios = 100

// answer is the tester's reply. Its summary is no evidence, and is not kept.
type answer struct {
	Scenarios []written `json:"scenarios"`
	Summary   string    `json:"summary,omitempty"`
}

// written is a scenario as the tester gives it.
type written struct {
	Criterion criterionID   `json:"criterion,omitempty" jsonschema:"The id of the acceptance criterion"`
	Title     string        `json:"title,omitempty" jsonschema:"What the user does, and should get"`
	Probe     finding.Probe `json:"probe,omitzero"`
}

// criterionID is a criterion's id, which a model may write as a number.
type criterionID string

// UnmarshalJSON accepts a string or a number.
func (id *criterionID) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) != nil {
		quoted = string(data)
	}
	*id = criterionID(quoted)
	return nil
}

// Test has a tester try the requirements on the branch. A tester's failure is noted in the event, and stops nothing.
func (r Runner) Test(ctx context.Context, tester agent.Agent, stage workflow.Stage, u *unit.Unit) (event.Tested, error) {
	tested := event.Tested{Phase: stage.Name, Unit: u.Key, Tree: u.Tree, Digest: r.testDigest(u.Spec), Failure: r.refusal()}
	if tested.Failure != "" {
		return tested, nil
	}
	var reply answer
	err := r.withProbes(ctx, u.Tree, func(probes review.Probes) error {
		workspace, err := r.workspace(ctx, probes, u)
		tested.Failure = workspace.Failure
		if err != nil || workspace.Failure != "" {
			return err
		}
		req, err := r.request(ctx, stage, u, workspace)
		if err != nil {
			return err
		}
		reply, err = agent.Ask[answer](ctx, askedOnceIfOffTopic(tester), req)
		if ctx.Err() == nil && (agent.AtFault(err) || agent.KindOf(err) == agent.Unavailable || agent.KindOf(err) == agent.Login) {
			tested.Failure = text.Line(err.Error(), 300)
			return nil
		}
		return err
	})
	tested.Scenarios = admit(reply.Scenarios, u.Spec.Criteria(), u.Spec.Path(u.Spec.AcceptanceDoc()), r.Repo.Tree(u.Tree))
	if len(tested.Scenarios) == 0 {
		tested.Failure = cmp.Or(tested.Failure, "the tester wrote no scenario")
	}
	return tested, err
}

// askedOnceIfOffTopic makes a failure of a reply that does not speak of scenarios at all.
// It comes from a program that does not know the role, and a second call would get the same.
func askedOnceIfOffTopic(tester agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		result, err := tester.Run(ctx, req)
		if err == nil && !strings.Contains(strings.ToLower(result.Text), "scenario") {
			err = &agent.Error{Kind: agent.Failed, Message: "the tester's reply holds no scenarios"}
		}
		return result, err
	})
}

// workspace returns the tester's throw-away copy. It lacks the history, what is hidden from
// reviewers, and all of the spec but the requirements, since the rest is its authors' account.
func (r Runner) workspace(ctx context.Context, probes review.Probes, u *unit.Unit) (probe.Workspace, error) {
	docs := u.Spec
	contents := blind.Contents{Tree: u.Tree, Hidden: func(name string) bool {
		return blind.Hidden(r.Config.Review.Hide, name) || isPlan(docs, name)
	}}
	tree, err := contents.WriteTree(ctx, r.Repo)
	if err != nil {
		return probe.Workspace{}, err
	}
	subject := cleancopy.Subject{Tree: tree, Branch: probes.Subject.Branch, Base: probes.Subject.Base, SetAside: probes.Subject.SetAside}
	var workspace probe.Workspace
	err = r.Verify.InCopy(ctx, u.Tree, func(clean *cleancopy.Copy, _ cleancopy.Subject) (err error) {
		workspace, err = probes.Runner.WorkspaceIn(ctx, clean, subject)
		return err
	})
	return workspace, err
}

// isPlan reports whether a file of the spec says how the product is built, and not what it must do.
func isPlan(docs *folder.Folder, name string) bool {
	return docs.IsSpecFile(name) && !docs.Owns(docs.AcceptanceDoc(), name)
}

func (r Runner) request(ctx context.Context, stage workflow.Stage, u *unit.Unit, workspace probe.Workspace) (agent.Request, error) {
	req := agent.Request{Role: stage.Role, Phase: stage.Name, SpecDir: r.Layout.Dir(), Dir: workspace.Dir, Env: workspace.Env, Write: true}
	shared, err := r.Brief.Shared(ctx, u)
	if err != nil {
		return req, err
	}
	data := prompt.Data{Spec: shared.Spec, Language: shared.Language, Requirements: shared.Requirements, Decisions: shared.Decisions}
	for _, criterion := range u.Spec.Criteria() {
		data.Criteria = append(data.Criteria, prompt.Criterion{Name: criterion.ID, Text: text.Line(criterion.Text, 60)})
	}
	req.Prompt, err = r.Prompts.Render(ctx, stage.Prompt, data)
	return req, err
}

// admit turns what a tester wrote for a tree into scenarios: without secrets or repeats, each with an
// id of its own, and marked if aes may not run it. file holds the criteria.
func admit(all []written, criteria []spec.Criterion, file string, tree git.Tree) []journal.Scenario {
	var scenarios []journal.Scenario
	seen := map[string]bool{}
	for _, w := range all {
		s := journal.Scenario{Criterion: knownID(string(w.Criterion), criteria), Probe: redacted(w.Probe)}
		key := fmt.Sprintf("%q %q", s.Criterion, s.Probe)
		if seen[key] || strings.TrimSpace(s.Probe.Run) == "" || len(scenarios) == maxScenarios {
			continue
		}
		seen[key] = true
		s.Title = text.Line(secret.Redact(cmp.Or(strings.TrimSpace(w.Title), s.Probe.Run)), 200)
		// The probe is part of the id, so that a dismissal covers this very scenario.
		identity := finding.Finding{Path: file, Quote: key}
		identity.Identify()
		s.ID = identity.ID
		if refusal := probe.Admit(s.Probe, tree); refusal != nil {
			s.Refused = refusal.Error()
			s.Probe = finding.Probe{Run: text.Line(s.Probe.Run, 200)}
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

// knownID returns the id of the criterion that a tester names, as in "1.2", "AC 1.2" or "1.2: When…", or else the name itself.
func knownID(name string, criteria []spec.Criterion) string {
	name = text.Line(name, 200)
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" :,()", c) })
	for _, candidate := range append([]string{name}, words...) {
		i := slices.IndexFunc(criteria, func(c spec.Criterion) bool { return strings.EqualFold(c.ID, strings.TrimSuffix(candidate, ".")) })
		if i >= 0 {
			return criteria[i].ID
		}
	}
	return name
}

// redacted returns a probe as it is stored and run, with any secret taken out.
func redacted(p finding.Probe) finding.Probe {
	clean := finding.Probe{Run: secret.Redact(p.Run), Shows: secret.Redact(p.Shows)}
	if len(p.Files) > 0 {
		clean.Files = map[string]string{}
	}
	for name, content := range p.Files {
		clean.Files[name] = secret.Redact(content)
	}
	return clean
}
