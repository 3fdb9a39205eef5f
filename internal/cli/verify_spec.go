package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/acceptance"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/text"
)

// loadScenarios returns the scenarios of the spec that an argument names.
func loadScenarios(p *project.Project, arg string) (*acceptance.Stored, error) {
	name, err := store.In(p).Name(arg)
	if err != nil {
		return nil, err
	}
	stored, err := acceptance.Load(p, name)
	return &stored, err
}

// replayScenarios runs a spec's scenarios on a person's change, and adds what came of them to the verification.
func (v *verification) replayScenarios(ctx context.Context, stored *acceptance.Stored, cfg *config.Config, clean *ownCopy, subject cleancopy.Subject) error {
	refusal := probe.Refusal(cfg.Review.Probes, clean.Sandbox.Confines(), false)
	if refusal != "" {
		return fmt.Errorf("--spec: an agent wrote the scenarios, and they may not run: %s", refusal)
	}
	clean.where = " for a scenario"
	runner := probe.NewRunner(clean.Options)
	defer runner.Close()
	var err error
	v.Scenarios, err = stored.Replay(ctx, runner, subject)
	if err != nil {
		return err
	}
	v.outdatedScenarios = stored.Outdated(subject.Tree)
	if v.outdatedScenarios {
		v.Gaps = append(v.Gaps, "the requirements have changed since the scenarios were written")
	}
	for _, s := range v.Scenarios {
		switch {
		case s.Outcome == status.ScenarioFailed:
			v.Verdict = "failed"
		case s.Outcome != status.ScenarioPassed:
			v.Gaps = append(v.Gaps, fmt.Sprintf("the scenario %q proves nothing: %s", s.Title, s.Why))
		case v.Verdict == "nothing-ran":
			v.Verdict = "passed"
		}
	}
	return nil
}

func writeScenarios(w io.Writer, v verification) {
	if len(v.Scenarios) == 0 {
		return
	}
	fmt.Fprintln(w, "\nScenarios:")
	for _, s := range v.Scenarios {
		fmt.Fprintf(w, "  %-8s %s\n", s.Outcome, text.Line(s.Criterion+" "+s.Title, 0))
		details := append([]string{s.Why}, s.Screenshots...)
		if s.Outcome == status.ScenarioFailed || s.Outcome == status.ScenarioBroken {
			details = append(details, "$ "+s.Command, s.Output)
		}
		for line := range strings.Lines(text.Terminal(strings.Join(details, "\n"))) {
			if strings.TrimSpace(line) != "" {
				fmt.Fprintf(w, "           %s\n", strings.TrimRight(line, "\n"))
			}
		}
	}
	if v.outdatedScenarios {
		fmt.Fprintln(w, "The requirements have changed since these were written.")
	}
}
