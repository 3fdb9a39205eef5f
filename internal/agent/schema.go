package agent

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFor returns the JSON Schema of the answers that [Extract] reads into T.
// A field is optional if it is omitempty or omitzero, and its jsonschema tag is
// its description. SchemaFor panics if T has no schema, as with a recursive type.
func SchemaFor[T any]() json.RawMessage {
	data, err := json.Marshal(schemaOf(reflect.TypeFor[T]()))
	if err != nil {
		panic(fmt.Sprintf("agent: encode a schema: %v", err))
	}
	return data
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	s, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(fmt.Sprintf("agent: %v", err))
	}
	alignWithExtract(s)
	return s
}

// alignWithExtract allows unknown keys, and stops offering null, which
// [Extract] takes for a missing value.
func alignWithExtract(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type = s.Types[1]
		s.Types = nil
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	alignWithExtract(s.AdditionalProperties)
	alignWithExtract(s.Items)
	for _, p := range s.Properties {
		alignWithExtract(p)
	}
}
