package codex

import (
	"testing"

	"aes/internal/agent"
)

func TestStrictSchema(t *testing.T) {
	type answer struct {
		Items []struct {
			Note string `json:"note,omitempty" jsonschema:"why"`
		} `json:"items"`
		Scores map[string]uint8 `json:"scores,omitempty"`
	}
	schema, got, err := makeStrict(agent.SchemaFor[answer]())
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"object","properties":{"items":{"type":"array","items":{"type":"object","properties":` +
		`{"note":{"type":["string","null"],"description":"why"}},"required":["note"],"additionalProperties":false}},` +
		`"scores":{"type":["array","null"],"items":{"type":"object","properties":{"key":{"type":"string"},"value":{"type":"integer"}},` +
		`"required":["key","value"],"additionalProperties":false}}},"required":["items","scores"],"additionalProperties":false}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
	for reply, want := range map[string]string{
		`{"items":[{"note":null}],"scores":[{"key":"a","value":4}]}`: `{"items":[{}],"scores":{"a":4}}`,
		`{"items":[],"scores":{"a":4},"x":[1]}`:                      `{"items":[],"scores":{"a":4},"x":[1]}`,
		`{"items":[]} or rather {"items":[{}]}`:                      `{"items":[]} or rather {"items":[{}]}`,
	} {
		if got := schema.restoreText(reply); got != want {
			t.Errorf("%s: got %s", reply, got)
		}
	}
}
