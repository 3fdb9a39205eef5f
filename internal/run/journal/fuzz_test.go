package journal

import (
	"bytes"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("{\"v\":1,\"type\":\"note\"}\n{\"v\":1,\"ty"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if records, err := Parse(data); err == nil && len(records) != bytes.Count(data, []byte("\n")) {
			t.Fatalf("%d records were read, which is not one for each whole line", len(records))
		}
	})
}
