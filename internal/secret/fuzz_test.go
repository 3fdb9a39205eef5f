package secret

import (
	"strings"
	"testing"
)

func FuzzScan(f *testing.F) {
	f.Add("password = 'a'\nhttps://user:pass@host/\n-----BEGIN KEY-----\n")
	token := "ghp_" + "x7Kq2LmN9pRt4VwY6zAb1CdE3fGh5JkM8nPs"
	f.Fuzz(func(t *testing.T, before string) {
		Scan("a.txt", []byte(before))
		if got := Redact(before + "\n" + token + "\n"); strings.Contains(got, token) {
			t.Fatalf("the token is still in %q", got)
		}
	})
}
