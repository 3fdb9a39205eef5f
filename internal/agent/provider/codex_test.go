//go:build real

package provider_test

import (
	"testing"

	"aes/internal/testkit/agentcli"
)

func TestConformanceCodex(t *testing.T) {
	conform(t, subject{CLI: agentcli.Codex(), schema: true, also: []testCase{
		badFlag, unknownModel, longLimit, limitNotice, noKey("SCRIPTED_API_KEY"),
		goTest, unconfined("runs go test", runsGoTest), inside("landlock", "answers to a schema", answersToSchema),
	}})
}
