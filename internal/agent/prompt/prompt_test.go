package prompt

import (
	"io/fs"
	"strings"
	"testing"

	"aes/internal/finding"
)

// The demo's prompts are golden files in cmd/aes/testdata/prompts. These are the ones that it does not reach.
func TestPromptsHoldWhatTheirJobNeeds(t *testing.T) {
	set, err := Load(func(string) ([]byte, error) { return nil, fs.ErrNotExist })
	if err != nil {
		t.Fatal(err)
	}
	fault := finding.Finding{Title: "<finding>"}
	data := Data{
		Spec: "s", Inputs: []string{"<spec>"}, Description: "<idea>", Task: "<task>", Checks: []string{"<check>"}, Policy: "<policy>",
		Requirements: []Section{{Text: "<requirement>"}}, Rules: []Section{{Text: "<rule>"}}, Decisions: []Decision{{Answer: "<decision>"}},
		Facts: []string{"<fact>"}, Findings: []finding.Finding{fault}, Cases: []Case{{Finding: fault, Code: "<code>", Refutation: "<refutation>"}},
	}
	// Each in order, from the most stable to the least.
	for name, needs := range map[string]string{
		"feedback": "policy check rule spec requirement decision task finding",
		"fix":      "policy check rule spec requirement decision task finding",
		"plan":     "rule idea decision spec finding",
		"heal":     "rule spec requirement decision task fact finding",
		"debate":   "rule idea spec requirement decision task finding code refutation",
	} {
		rest, err := set.Render(t.Context(), name, data)
		if err != nil {
			t.Fatal(err)
		}
		for need := range strings.FieldsSeq(needs) {
			var found bool
			if _, rest, found = strings.Cut(rest, "<"+need+">"); !found {
				t.Errorf("%s lacks the %s, or has it out of order", name, need)
				break
			}
		}
	}
}
