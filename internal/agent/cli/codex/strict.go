package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Codex sends a schema with strict:true. In that mode OpenAI wants every
// property to be required and every object to be closed. So an optional property
// becomes nullable, a map becomes a list of {key, value}, and the answer is
// turned back afterwards.

// A schemaNode is a schema as agent.SchemaFor writes it.
type schemaNode jsonschema.Schema

// makeStrict returns a schema and its strict form.
func makeStrict(schema json.RawMessage) (*schemaNode, []byte, error) {
	var original jsonschema.Schema
	if err := json.Unmarshal(schema, &original); err != nil {
		return nil, nil, err
	}
	strict, err := json.Marshal((*schemaNode)(&original).strict())
	return (*schemaNode)(&original), strict, err
}

// mapValue returns the schema of n's values if n is a map, and nil otherwise.
func (n *schemaNode) mapValue() *schemaNode {
	if len(n.Properties) > 0 || n.AdditionalProperties == nil || n.AdditionalProperties.Not != nil {
		return nil
	}
	return (*schemaNode)(n.AdditionalProperties)
}

func (n *schemaNode) strict() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: n.Type, Types: n.Types, Description: n.Description, Enum: n.Enum}
	switch {
	case n.mapValue() != nil:
		s.Type = "array"
		s.Types = nil
		s.Items = &jsonschema.Schema{Type: "object"}
		closeObject(s.Items, map[string]*jsonschema.Schema{"key": {Type: "string"}, "value": n.mapValue().strict()})
	case n.Type == "object" || len(n.Properties) > 0:
		properties := map[string]*jsonschema.Schema{}
		for name, property := range n.Properties {
			properties[name] = (*schemaNode)(property).strict()
			if !slices.Contains(n.Required, name) {
				allowNull(properties[name])
			}
		}
		closeObject(s, properties)
	case n.Items != nil:
		s.Items = (*schemaNode)(n.Items).strict()
	case n.Type == "" && n.Types == nil:
		s.Types = []string{"string", "number", "boolean"} // every value needs a type
	}
	return s
}

func closeObject(s *jsonschema.Schema, properties map[string]*jsonschema.Schema) {
	s.Properties = properties
	s.Required = slices.Sorted(maps.Keys(properties))
	s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // false
}

func allowNull(s *jsonschema.Schema) {
	if s.Type != "" {
		s.Types = []string{s.Type}
		s.Type = ""
	}
	if !slices.Contains(s.Types, "null") {
		s.Types = slices.Concat(s.Types, []string{"null"})
	}
	if s.Enum != nil && !slices.Contains(s.Enum, nil) {
		s.Enum = slices.Concat(s.Enum, []any{nil})
	}
}

// restoreText turns a strict answer back into one that fits n. Codex does not
// validate replies, so anything else is returned as it is.
func (n *schemaNode) restoreText(text string) string {
	var value any
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	if !json.Valid([]byte(text)) || dec.Decode(&value) != nil {
		return text
	}
	data, err := json.Marshal(n.restore(value))
	if err != nil {
		return text
	}
	return string(data)
}

func (n *schemaNode) restore(value any) any {
	if n == nil {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return member == nil })
		for name, member := range v {
			v[name] = (*schemaNode)(n.Properties[name]).restore(member)
		}
	case []any:
		if n.mapValue() != nil {
			return n.restoreMap(v)
		}
		for i, item := range v {
			v[i] = (*schemaNode)(n.Items).restore(item)
		}
	}
	return value
}

func (n *schemaNode) restoreMap(pairs []any) any {
	members := map[string]any{}
	for _, item := range pairs {
		pair, _ := item.(map[string]any)
		key, ok := pair["key"].(string)
		if !ok {
			return pairs
		}
		members[key] = n.mapValue().restore(pair["value"])
	}
	return members
}
