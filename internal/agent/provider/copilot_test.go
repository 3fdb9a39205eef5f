//go:build real

package provider_test

import (
	"testing"

	"aes/internal/testkit/agentcli"
)

func TestConformanceCopilot(t *testing.T) {
	conform(t, subject{CLI: agentcli.Copilot(), slow: true, also: []testCase{
		badFlag, unknownModel, longLimit, earlyEnd, parallel,
	}})
}
