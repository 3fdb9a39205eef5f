package claude

import (
	"slices"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/agent/permit"
)

func TestBothShellsHaveTheSameRules(t *testing.T) {
	flags := Agent{}.flags(agent.Request{Write: true, Permits: permit.Rules{Deny: []string{"make deploy"}}})
	allowed := slices.Index(flags, "--allowedTools")
	for _, shell := range []string{"Bash", "PowerShell"} {
		if !slices.Contains(flags[allowed:], shell) || !slices.Contains(flags[:allowed], shell+"(make deploy *)") {
			t.Errorf("%s is not allowed with its denials: %q", shell, flags)
		}
		if readOnly := strings.Join(Agent{}.flags(agent.Request{}), " "); strings.Contains(readOnly, shell) {
			t.Errorf("a read-only call has %s: %s", shell, readOnly)
		}
	}
}
