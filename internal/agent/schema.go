package agent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

var schemas sync.Map // reflect.Type to json.RawMessage

// SchemaFor returns the JSON Schema of the answers that [Extract] reads into T.
// A field is optional if it is omitempty or omitzero, and its jsonschema tag is
// its description. SchemaFor panics if T has no schema, as with a recursive type.
func SchemaFor[T any]() json.RawMessage {
	t := reflect.TypeFor[T]()
	if cached, ok := schemas.Load(t); ok {
		return slices.Clone(cached.(json.RawMessage))
	}
	s, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(fmt.Sprintf("agent: %v", err))
	}
	alignWithExtract(s)
	data, err := json.Marshal(s)
	if err != nil {
		panic(fmt.Sprintf("agent: schema of %v: %v", t, err))
	}
	schemas.Store(t, json.RawMessage(data))
	return slices.Clone(data)
}

// alignWithExtract allows unknown keys, and stops offering null, which
// [Extract] takes for a missing value.
func alignWithExtract(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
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
