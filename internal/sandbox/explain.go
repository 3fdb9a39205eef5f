package sandbox

import "strings"

// Explain returns a sentence or two if a failed command's output shows that it
// lacked something that the sandbox withheld. They name the setting that grants it.
func (s *Sandbox) Explain(output string) string {
	for _, name := range s.withheld(Needs{}) {
		if strings.Contains(output, name) {
			return "aes withheld " + name + " from the command. To pass it on, name it in sandbox.env."
		}
	}
	return ""
}
