package workflow

import (
	"io/fs"
	"strings"
	"testing"

	"aes/internal/agent/prompt"
)

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"full", "quick", "bugfix"} {
		data, _ := builtin.ReadFile(name + ".yaml")
		f.Add(data)
	}
	prompts, err := prompt.Load(func(string) ([]byte, error) { return nil, fs.ErrNotExist })
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		flow, _, err := Load("own", func(name string) ([]byte, error) {
			if strings.HasPrefix(name, Dir) {
				return data, nil
			}
			return nil, fs.ErrNotExist
		}, prompts)
		if err != nil {
			if !strings.Contains(err.Error(), "own.yaml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
		} else if _, ok := flow.Next(0, Review); !ok {
			t.Fatal("the branch is never checked")
		}
	})
}
