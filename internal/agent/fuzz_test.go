package agent

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzExtract(f *testing.F) {
	f.Add("So {\"a\n```json\n{\"items\":[{\"name\":\"{}\"}],\"note\":null}\n```")
	f.Add(`{"items":[{"name":1}],} {"ITEMS":[]}`)
	type answer struct {
		Items []struct{ Name string } `json:"items"`
	}
	f.Fuzz(func(t *testing.T, reply string) {
		for _, object := range outermostObjects(reply) {
			if !json.Valid([]byte(object)) || !strings.HasPrefix(object, "{") {
				t.Fatalf("%q is not an object", object)
			}
		}
		if got, err := Extract[answer](reply); err == nil && got.Items == nil {
			t.Fatal("an answer without its required field was accepted")
		}
	})
}
