package codex

import (
	"bytes"
	"testing"

	"aes/internal/agent/cli/launch"
)

func FuzzStream(f *testing.F) {
	f.Add([]byte(`{"type":"item.completed","item":{"type":"agent_message","text":"a"}}
{"type":"turn.failed","error":{"message":"429"}}`))
	f.Fuzz(func(t *testing.T, events []byte) {
		s, p := stream{}, launch.Progress{ReportToolCall: func(string, []byte) {}}
		for line := range bytes.Lines(events) {
			s.read(&p, line)
		}
		if p.Err != nil && p.Err.Error() == "" {
			t.Fatal("the call failed without a reason")
		}
	})
}
