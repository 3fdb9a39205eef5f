package forge

import (
	"bytes"
	"testing"
)

func FuzzRemote(f *testing.F) {
	f.Add("git@example.invalid:owner/repo.git")
	f.Add("https://user:word@[::1]:3000/sub/group/repo/")
	f.Fuzz(func(t *testing.T, raw string) {
		if r, err := parseRemote(raw); err == nil && (r.site.User != nil || r.site.Host == "") {
			t.Fatalf("the site %q has a login or no host", r.site.String())
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add(recordLine([]byte("{}")) + "\r\nText")
	f.Fuzz(func(t *testing.T, body string) {
		record, ok := recordOf(body)
		if again, _ := recordOf(recordLine(record)); ok && !bytes.Equal(again, record) {
			t.Fatalf("%q became %q", record, again)
		}
	})
}
