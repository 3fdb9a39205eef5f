package status

// ScenarioOutcome is what came of a scenario.
type ScenarioOutcome string

// The outcomes of a scenario. Only ScenarioPassed is evidence for its criterion.
const (
	ScenarioPassed  ScenarioOutcome = "passed"
	ScenarioFailed  ScenarioOutcome = "failed"  // it shows a fault
	ScenarioRefuted ScenarioOutcome = "refuted" // it fails, and the evaluator found it wrong
	ScenarioBroken  ScenarioOutcome = "broken"  // it failed in another way, and proves nothing
	ScenarioNotRun  ScenarioOutcome = "not-run" // aes has not run it on this code
)

// Scenario is a tester's trial of an acceptance criterion, with what aes saw when it ran it.
type Scenario struct {
	// ID is that of the finding which its failure gives.
	ID        string          `json:"id"`
	Criterion string          `json:"criterion"`
	Title     string          `json:"title"`
	Command   string          `json:"command"`
	Output    string          `json:"output"`
	Outcome   ScenarioOutcome `json:"outcome"`
	// Why says what is wrong with a broken or refuted scenario.
	Why string `json:"why"`
	// Screenshots are the pictures that it saved, as paths from the run's folder, with slashes.
	Screenshots []string `json:"screenshots"`
}
