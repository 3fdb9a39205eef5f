package check

import (
	"fmt"
	"strings"
)

// Describe words results for an agent. It leaves out times and the output of what
// passed, so that the same results give the same prompt.
func Describe(results []Result) string {
	if len(results) == 0 {
		return "The project has no checks."
	}
	var out strings.Builder
	for _, result := range results {
		switch {
		case result.Passed():
			fmt.Fprintf(&out, "$ %s\n%s\n", result.Command, result.Outcome())
		case result.Failures != nil:
			fmt.Fprintf(&out, "$ %s\nFAILED, and the project marks it as known to fail\n%s\n", result.Command, result.Output)
		default:
			fmt.Fprintf(&out, "$ %s\nFAILED\n%s\n", result.Command, result.Output)
		}
	}
	return out.String()
}
