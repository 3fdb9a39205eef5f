package gemini

import (
	"bytes"
	"testing"

	"aes/internal/agent/cli/launch"
)

func FuzzStream(f *testing.F) {
	f.Add([]byte(`{"type":"message","role":"assistant","content":"a"}
{"type":"result","status":"error","error":{"message":"429"}}`))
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
