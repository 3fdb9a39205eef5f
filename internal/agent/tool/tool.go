// Package tool is the registry of what the built-in agent can do. Every call is
// validated, permitted, timed, bounded, redacted and written to the audit log.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Tool is one thing that a model can ask for.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage

	timeout time.Duration // 0 if the tool keeps its own limit
	run     func(context.Context, json.RawMessage) (string, error)
}

// New returns a tool whose schema is derived from the struct In. A field is
// optional if it is omitempty or omitzero, and its jsonschema tag describes it.
// An error of run that is no [*Error] is a runtime error. New panics if In has no schema.
func New[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	schema := must(jsonschema.For[In](nil))
	removeNullTypes(schema)
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // some APIs refuse an object without them
	}
	resolved := must(schema.Resolve(nil))
	raw := must(json.Marshal(schema))
	return Tool{
		Name: name, Description: description, Schema: raw, timeout: time.Minute,
		run: func(ctx context.Context, input json.RawMessage) (string, error) {
			var in In
			if err := decode(input, resolved, &in); err != nil {
				return "", invalid("the input does not fit: %.500s. Call %s again with this schema: %s", err, name, raw)
			}
			return run(ctx, in)
		},
	}
}

// NoTimeout returns the tool without the usual time limit, for one that keeps its own.
func (t Tool) NoTimeout() Tool {
	t.timeout = 0
	return t
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("tool: %v", err))
	}
	return v
}

// removeNullTypes removes null from a schema's types, since not every model server reads a list of types.
func removeNullTypes(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type = s.Types[1]
		s.Types = nil
	}
	removeNullTypes(s.Items)
	for _, p := range s.Properties {
		removeNullTypes(p)
	}
}

// decode validates a tool's input and reads it into in. No input counts as an empty object, and null as a missing value.
func decode[In any](input []byte, schema *jsonschema.Resolved, in *In) error {
	fields := map[string]any{}
	if len(bytes.TrimSpace(input)) > 0 {
		if err := json.Unmarshal(input, &fields); err != nil {
			return fmt.Errorf("it is not one whole JSON object (%w)", err)
		}
	}
	for key, value := range fields {
		if value == nil {
			delete(fields, key)
		}
	}
	if err := schema.Validate(fields); err != nil {
		return err
	}
	return json.Unmarshal(must(json.Marshal(fields)), in)
}

// Kind says what a model can do about an error.
type Kind string

// The kinds of error.
const (
	Validation Kind = "validation" // correct the input
	Permission Kind = "permission" // do something else
	Runtime    Kind = "runtime"    // the tool ran and failed
)

// An Error is why a call failed.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return string(e.Kind) + " error: " + e.Message }

func invalid(format string, args ...any) error {
	return &Error{Validation, fmt.Sprintf(format, args...)}
}

func refused(err error) error { return &Error{Permission, err.Error()} }

func classify(err error) Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return *known
	}
	return Error{Runtime, err.Error()}
}

// A Result is the outcome of a call. Text is what the model is sent either way.
type Result struct {
	Text string
	Err  *Error
}
