package config

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Providers lists the values of an agent's provider key.
func Providers() []string { return fields(reflect.ValueOf(Agent{}))[0].oneOf }

// Schema returns the JSON Schema of the config file, for editors. It holds the
// usual spelling of each value; the file's own reader is more forgiving.
func Schema() ([]byte, error) {
	s := object(reflect.ValueOf(*Default()))
	s.Schema = "http://json-schema.org/draft-07/schema#"
	s.Title = "aes configuration"
	s.Definitions = map[string]*jsonschema.Schema{"agent": object(reflect.ValueOf(Agent{}))}
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// object describes a section. Null is allowed, since a key with no value changes nothing.
func object(section reflect.Value) *jsonschema.Schema {
	s := closed()
	for _, f := range fields(section) {
		s.Properties[f.key] = f.schema()
	}
	return s
}

func closed() *jsonschema.Schema {
	return &jsonschema.Schema{
		Types: []string{"object", "null"}, Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
}

func agentRef() *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/definitions/agent"} }

func (f field) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{}
	value := f.value.Interface()
	switch v := value.(type) {
	case Agent:
		return agentRef()
	case map[string]Agent:
		s = closed()
		for _, role := range roles {
			s.Properties[role] = agentRef()
		}
		for _, section := range []string{byPhase, byReviewer} {
			s.Properties[section] = &jsonschema.Schema{Type: "object", AdditionalProperties: agentRef()}
		}
		return s
	case time.Duration:
		s.Type = "string"
		s.Pattern = `^([0-9.]+ *(ns|us|ms|s|m|h) *)+$`
		value = v.String()
	case bool:
		s.Type = "boolean"
	case int:
		s.Type = "integer"
		s.Minimum = new(1.0)
	case float64:
		s.Type = "number"
		s.ExclusiveMinimum = new(0.0)
	default:
		switch f.value.Kind() {
		case reflect.Struct:
			return object(f.value)
		case reflect.Slice:
			s.Type = "array"
			s.Items = field{value: reflect.Zero(f.value.Type().Elem()), oneOf: f.oneOf}.schema()
		default:
			s.Type = "string"
			for _, choice := range f.oneOf {
				s.Enum = append(s.Enum, choice)
			}
		}
	}
	if !f.value.IsZero() {
		s.Default, _ = json.Marshal(value) // a default is plain data
	}
	return s
}
