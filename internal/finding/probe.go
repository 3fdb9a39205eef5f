package finding

import (
	"maps"
	"slices"
	"strings"
)

// Probe is a small test that an agent writes and aes runs, in a throw-away copy of a tree.
type Probe struct {
	// Files are laid over the tree, by path.
	Files map[string]string `json:"files,omitempty" jsonschema:"The whole text of each new file, by its path from the repository's root"`
	// Run is a shell command that exits with 0 when the code behaves rightly.
	Run string `json:"run,omitempty" jsonschema:"A shell command that exits with 0 only when the code behaves rightly"`
	// Shows is the text by which the fault is told from any other failure.
	Shows string `json:"shows,omitempty" jsonschema:"A few words that the command prints only when it meets the fault"`
}

// Reproduction is what came of trying to show a finding's fault by running code.
type Reproduction struct {
	// Reproduced is set when aes ran Probe, and the probe showed the fault.
	Reproduced bool `json:"reproduced"`
	// Probe is the evaluator's probe, if aes ran it.
	Probe *Probe `json:"probe,omitempty"`
	// ProbeOutput is what the probe printed, perhaps cut.
	ProbeOutput string `json:"probe_output,omitempty"`
	// NotReproduced says why a blocking finding was judged by reading alone.
	NotReproduced string `json:"not_reproduced,omitempty"`
}

// ProbeText returns all that a prompt shows of a reproduction, to measure its size.
func (r Reproduction) ProbeText() string {
	if !r.Reproduced || r.Probe == nil {
		return ""
	}
	parts := []string{r.Probe.Run, r.ProbeOutput}
	for _, name := range slices.Sorted(maps.Keys(r.Probe.Files)) {
		parts = append(parts, name, r.Probe.Files[name])
	}
	return strings.Join(parts, "\n")
}
