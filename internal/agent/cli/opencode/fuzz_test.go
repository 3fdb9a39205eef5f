package opencode

import (
	"bytes"
	"testing"

	"aes/internal/agent/cli/launch"
)

func FuzzStream(f *testing.F) {
	f.Add([]byte(`{"type":"text","part":{"text":"a"}}
{"type":"step_finish","part":{"reason":"stop"}}
{"type":"error","error":{"name":"APIError"}}`))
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
