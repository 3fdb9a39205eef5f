package event

import (
	"aes/internal/finding"
	"aes/internal/run/journal"
)

// Probed is the verdict on Tree of the probes that reproduced a unit's earlier findings.
type Probed struct {
	Phase    string
	Unit     string
	Tree     string
	Summary  string            `record:"Text"`
	Findings []finding.Finding // those whose probes still show the fault
}

// Tested holds the scenarios that a tester wrote on Tree, for the requirements that Digest identifies.
type Tested struct {
	Phase     string
	Unit      string
	Tree      string
	Digest    string
	Scenarios []journal.Scenario
	Failure   string `record:"Text"` // why there are none
}

// Replayed holds what came of the scenarios on Tree.
type Replayed struct {
	Phase    string
	Unit     string
	Tree     string
	Digest   string
	Runs     []journal.ScenarioRun
	Findings []finding.Finding // one for each scenario that shows a fault
}

// Ruled is the evaluator's ruling on the scenarios that fail on Tree.
type Ruled struct {
	Phase    string
	Unit     string
	Tree     string
	Findings []finding.Finding // a refuted one does not block
}

func (Probed) recordType() journal.Type   { return journal.Probed }
func (Tested) recordType() journal.Type   { return journal.Tested }
func (Replayed) recordType() journal.Type { return journal.Replayed }
func (Ruled) recordType() journal.Type    { return journal.Ruled }
