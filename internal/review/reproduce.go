package review

import (
	"context"
	"fmt"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/secret"
)

// probeOutputLines is how much of a probe's output a finding keeps.
const probeOutputLines = 40

// throwAwayCopy returns a blind copy, set up, in which the evaluator may run code.
// Where it may run none, the copy has no folder, and its Failure says why.
func (j *job) throwAwayCopy(ctx context.Context) (probe.Workspace, error) {
	probes := j.req.Probes
	switch {
	case j.req.Brief.Target != "": // a document cannot be run
		return probe.Workspace{}, nil
	case probes.Runner == nil || probes.Refusal != "":
		return probe.Workspace{Failure: probes.Refusal}, nil
	}
	tree, err := j.contents.WriteTree(ctx, j.repo)
	if err != nil {
		return probe.Workspace{}, err
	}
	subject := cleancopy.Subject{Tree: tree, Branch: probes.Subject.Branch, Base: probes.Subject.Base}
	if subject.Base == j.req.Tree { // no agent changed it, so its set-up may have the user's registry logins
		subject.Base = tree
	}
	return probes.Runner.Workspace(ctx, subject)
}

// reproduce runs the probes of the findings that still block, marks each such finding with
// what came of it, and returns how many were reproduced. notRun says why no probe may run.
func (j *job) reproduce(ctx context.Context, rulings map[string]ruling, notRun string) (int, error) {
	if notRun == "" && (j.req.Probes.Runner == nil || j.req.Brief.Target != "") {
		return 0, nil
	}
	count := 0
	tried := map[string]finding.Reproduction{} // by probe
	for i := range j.report.Findings {
		f := &j.report.Findings[i]
		r, ruled := rulings[f.ID]
		switch {
		case !ruled || !f.Blocking:
		case notRun != "":
			f.NotReproduced = "nothing was run: " + notRun
		case r.probe == nil:
			f.NotReproduced = "the evaluator gave no way to run it"
		default:
			key := fmt.Sprintf("%q", *r.probe)
			if _, done := tried[key]; !done {
				outcome, err := j.runProbe(ctx, *r.probe)
				if err != nil {
					return count, err
				}
				tried[key] = outcome
			}
			f.Reproduction = tried[key]
		}
		if f.Blocking && f.Reproduced {
			count++
		}
	}
	return count, nil
}

// runProbe runs a probe on the tree under review. It is run as it is stored, with any secret taken out.
func (j *job) runProbe(ctx context.Context, written probe.Probe) (finding.Reproduction, error) {
	clean := func(s string) string { return j.scans.Mask.Replace(secret.Redact(s)) }
	p := probe.Probe{Files: map[string]string{}, Run: clean(written.Run), Shows: clean(written.Shows)}
	for name, content := range written.Files {
		p.Files[name] = clean(content)
	}
	if refusal := probe.Admit(p, j.repo.Tree(j.req.Tree)); refusal != nil {
		return finding.Reproduction{NotReproduced: "its probe was refused: " + refusal.Error()}, nil //nolint:nilerr // the probe is at fault
	}
	subject := j.req.Probes.Subject
	subject.Tree = j.req.Tree
	result, err := j.req.Probes.Runner.Run(ctx, subject, p)
	if err != nil {
		return finding.Reproduction{}, err
	}
	outcome := finding.Reproduction{Probe: &p, ProbeOutput: clean(check.KeyLines(result.Output, probeOutputLines))}
	switch result.Outcome {
	case probe.ShowsFault:
		outcome.Reproduced = true
	case probe.Passes:
		outcome.NotReproduced = "its probe passed"
	default:
		outcome.NotReproduced = "its probe is broken: " + result.Why
	}
	return outcome, nil
}
