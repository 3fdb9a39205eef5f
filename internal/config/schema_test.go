package config

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestPublishedSchemaIsCurrent(t *testing.T) {
	want, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../docs/config.schema.json"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("it is out of date (%v): go run ./cmd/aes schema > docs/config.schema.json", err)
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	data, err := Schema()
	var s jsonschema.Schema
	if err != nil || json.Unmarshal(data, &s) != nil {
		t.Fatalf("no schema: %v", err)
	}
	schema, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	for file, valid := range map[string]bool{
		`{"agents": {"default": {"provider": "codex", "fallback": [{"model": "m"}]}, "phases": {"reflect": {"model": "m"}}}}`: true,
		`{"checks": [{"run": "make", "timeout": "1h30m"}], "limits": {"cost_usd": 0.5}, "git": null}`:                         true,
		`{"agents": {"maker": {}}}`:                            false,
		`{"agents": {"reviewers": {"ux": {"provider": "x"}}}}`: false,
		`{"limits": {"attempts": 0}}`:                          false,
		`{"limits": {"wait": "5"}}`:                            false,
		`{"checks": [{"run": "make", "skip": true}]}`:          false,
	} {
		var value any
		if err := json.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		_, readErr := Parse("config.yaml", []byte(file))
		if err := schema.Validate(value); (err == nil) != valid || (readErr == nil) != valid {
			t.Errorf("%s: the schema says %v, and the reader %v", file, err, readErr)
		}
	}
}
