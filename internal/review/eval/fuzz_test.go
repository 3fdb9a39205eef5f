package eval

import "testing"

func FuzzCase(f *testing.F) {
	f.Add([]byte("kind: &k violation\nrule: TONE-1\npath: a/b.go\nnote: *k\n"))
	f.Add([]byte("\ufeffKind：bug\r\npath：\u3000a.go\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := parse(data); err == nil && c.Kind == "" {
			t.Fatal("a case without a kind was accepted")
		}
	})
}
