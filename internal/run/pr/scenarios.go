package pr

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/run/status"
	"aes/internal/text"
)

// How much of the scenarios' commands and output the pull request shows, in bytes.
const (
	maxTranscript  = 1000
	maxTranscripts = 16 << 10
)

// scenarioTable folds away each scenario with its result and what it printed. It is "" if there are none.
func (f Facts) scenarioTable() string {
	scenarios := f.History.ScenariosOn(f.Spec.Tree.ID)
	if len(scenarios) == 0 {
		return ""
	}
	var lines []string
	var transcripts strings.Builder
	passed := 0
	for _, s := range scenarios {
		lines = append(lines, tableRow(text.Markdown(s.Criterion), text.Markdown(s.Title), f.scenarioOutcome(s.Outcome)))
		if s.Outcome == status.ScenarioPassed {
			passed++
		}
		if s.Outcome != status.ScenarioNotRun && transcripts.Len() < maxTranscripts {
			fmt.Fprintf(&transcripts, "\n**%s**\n\n%s\n", scenarioName(s), text.Fence(transcript(s), "console"))
		}
	}
	summary := f.Say("A tester's scenarios, run by aes: %d of %d pass", passed, len(scenarios))
	table := f.Say("| Criterion | Scenario | Result |") + "\n| --- | --- | --- |\n" + rows(f.Book, lines)
	return "<details>\n<summary>" + summary + "</summary>\n\n" + table + transcripts.String() + "\n</details>\n"
}

// transcript returns a scenario's command and the end of its output.
func transcript(s status.Scenario) string {
	output := strings.TrimSpace(text.Terminal(s.Output))
	if len(output) > maxTranscript {
		output = "…" + strings.ToValidUTF8(output[len(output)-maxTranscript:], "")
	}
	return strings.TrimSpace("$ " + text.Line(s.Command, 300) + "\n" + output)
}

func scenarioName(s status.Scenario) string {
	return text.Markdown(strings.TrimSpace(s.Criterion + " " + s.Title))
}

func (f Facts) scenarioOutcome(outcome status.ScenarioOutcome) string {
	return map[status.ScenarioOutcome]string{
		status.ScenarioPassed:  f.Say("passed"),
		status.ScenarioFailed:  f.Say("failed"),
		status.ScenarioRefuted: f.Say("failed, and found wrong"),
		status.ScenarioBroken:  f.Say("broken"),
		status.ScenarioNotRun:  f.Say("not run"),
	}[outcome]
}

// scenarioGaps lists the scenarios that prove nothing, and the criteria that have none.
func (f Facts) scenarioGaps() []string {
	if f.History.Tested.Failure != "" {
		return []string{f.Say("The requirements were not tried: %s", text.Markdown(f.History.Tested.Failure))}
	}
	scenarios := f.History.ScenariosOn(f.Spec.Tree.ID)
	if len(scenarios) == 0 {
		return nil
	}
	var gaps []string
	for _, s := range scenarios {
		why := text.Markdown(text.Line(s.Why, 300))
		switch s.Outcome {
		case status.ScenarioBroken:
			gaps = append(gaps, f.Say("A broken scenario proves nothing: %s (%s)", scenarioName(s), why))
		case status.ScenarioRefuted:
			gaps = append(gaps, f.Say("A scenario fails, and does not block: %s (%s)", scenarioName(s), why))
		case status.ScenarioFailed: // nothing else lets a failure get this far
			gaps = append(gaps, f.Say("A scenario fails, and does not block: %s (%s)", scenarioName(s), f.Say("a person dismissed it")))
		case status.ScenarioNotRun:
			gaps = append(gaps, f.Say("The scenarios were not run on the final code."))
		case status.ScenarioPassed:
		}
	}
	var untried []string
	for _, criterion := range f.Spec.Criteria() {
		if !slices.ContainsFunc(scenarios, func(s status.Scenario) bool { return s.Criterion == criterion.ID }) {
			untried = append(untried, criterion.ID)
		}
	}
	if len(untried) > 0 {
		gaps = append(gaps, f.Say("No scenario tries these criteria: %s", text.Markdown(text.Line(strings.Join(untried, ", "), 2000))))
	}
	return gaps
}
