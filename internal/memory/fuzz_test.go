package memory

import (
	"bytes"
	"testing"
)

func FuzzFile(f *testing.F) {
	f.Add([]byte("# Mine\r\n\r\n## A\r\n<!-- aes: {\"id\":\"L-00000a\",\"status\":\"advice\"} -->\r\n\r\nText.\r\n```\r\n## B\r\n```\r\n"))
	f.Add([]byte("\xff\xfe#\x00 \x00a\x00\n\x00b\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		old := loadFile(func(string) ([]byte, error) { return data, nil }, coding, coding, false)
		now, err := old.with(Lesson{ID: "L-000001", Title: "New", Text: "Text."})
		if err == nil && (!bytes.HasPrefix(now.bytes(), data) || len(now.items) <= len(old.items)) {
			t.Fatalf("adding a lesson changed what was there: %q", now.content)
		}
	})
}
