package check

import (
	"testing"

	"aes/internal/config"
)

func FuzzOutput(f *testing.F) {
	f.Add([]byte("\x1b[31m--- FAIL: TestA (0.1s)\r\nok  \ta\t0.1s\n=== 1 failed, 2 passed in 1s ===\nTests: 3 total\n"))
	f.Fuzz(func(t *testing.T, output []byte) {
		r := newOutputReader("/a", config.Check{KnownFailing: true})
		e := excerpt{each: r.read}
		_, _ = e.Write(output)
		if got := e.String(); len(got) > maxExcerpt {
			t.Fatalf("the excerpt has %d bytes", len(got))
		}
		if n, _ := r.tally.total(); n != nil && *n < 0 {
			t.Fatalf("%d tests were counted", *n)
		}
	})
}
