package copilot

import (
	"bytes"
	"testing"

	"aes/internal/agent/cli/launch"
)

func FuzzStream(f *testing.F) {
	f.Add([]byte(`{"type":"assistant.message","data":{"content":"a"}}
{"type":"session.error","data":{"message":"429"}}
{"type":"result","exitCode":1}`))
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
