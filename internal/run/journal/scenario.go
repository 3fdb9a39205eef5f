package journal

import (
	"aes/internal/check/probe"
	"aes/internal/finding"
)

// Scenario is a tester's trial of one acceptance criterion.
type Scenario struct {
	// ID is that of the finding which its failure gives.
	ID        string        `json:"id"`
	Criterion string        `json:"criterion"`
	Title     string        `json:"title"`
	Probe     finding.Probe `json:"probe,omitzero"`
	// Refused says why aes does not run it.
	Refused string `json:"refused,omitempty"`
}

// ScenarioRun is what came of one scenario on one tree.
type ScenarioRun struct {
	ID      string        `json:"id"`
	Outcome probe.Outcome `json:"outcome"`
	// Why says what is wrong with a broken scenario.
	Why    string `json:"why,omitempty"`
	Output string `json:"output,omitempty"`
	// Screenshots are paths from the run's folder, with slashes.
	Screenshots []string `json:"screenshots,omitempty"`
}
