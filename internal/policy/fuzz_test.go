package policy

import (
	"slices"
	"strings"
	"testing"
)

func FuzzLoad(f *testing.F) {
	f.Add([]byte("approve:\n  - {name: schema, paths: [db/**], added: 'DROP\\s'}\n"))
	f.Add([]byte("proceed:\r\n  - name: Secrets\r\n    off: true\r\n"))
	f.Add([]byte("escalation: {format: '{change}'}\nstop: [{name: aes-files}]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Load(func(string) ([]byte, error) { return data, nil })
		if err != nil {
			if !strings.Contains(err.Error(), File) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		for _, name := range locked {
			if !slices.ContainsFunc(slices.Concat(p.Approve, p.Stop), func(e entry) bool { return e.Name == name && !e.Off }) {
				t.Fatalf("the file switched off %s", name)
			}
		}
	})
}
