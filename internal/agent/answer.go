package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Ask runs req with T's schema and returns the answer. An unusable answer is
// asked for once more, saying what was wrong; a second one is an [Unusable] error.
func Ask[T any](ctx context.Context, a Agent, req Request) (T, error) {
	req.Schema = SchemaFor[T]()
	answer, used, err := askOnce[T](ctx, a, req)
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.Kind != Unusable {
		return answer, err
	}
	req.BudgetUSD, err = remaining(req.BudgetUSD, used)
	if err != nil {
		return answer, err
	}
	req.Prompt += fmt.Sprintf("\n\nAn earlier reply to this request could not be used: %s.\n"+
		"Do the work, then end your reply with one complete JSON object that fits this JSON Schema:\n%s\n",
		fault.Message, req.Schema)
	answer, _, err = askOnce[T](ctx, a, req)
	return answer, err
}

func askOnce[T any](ctx context.Context, a Agent, req Request) (answer T, used Usage, err error) {
	res, err := a.Run(ctx, req)
	if err == nil {
		answer, err = Extract[T](res.Text)
	}
	return answer, res.Usage, err
}

// Extract returns the last whole, outermost JSON object in text that fits T,
// or an [Unusable] error. Prose and code fences around it are ignored.
//
// Fields that are neither omitempty nor omitzero are required, at any depth.
// Unknown keys are ignored, and null counts as absent. A type with its own
// UnmarshalJSON decides for itself which JSON types it accepts.
func Extract[T any](text string) (T, error) {
	var zero T
	required, err := onlyRequired(schemaOf(reflect.TypeFor[T]())).Resolve(nil)
	if err != nil {
		return zero, fmt.Errorf("resolve the answer's schema: %w", err)
	}
	var (
		fault   error
		longest int
	)
	for _, object := range slices.Backward(outermostObjects(text)) {
		answer, err := decode[T](required, object)
		if err == nil {
			return answer, nil
		}
		// The longest object is the likeliest attempt at an answer.
		if len(object) > longest {
			fault = err
			longest = len(object)
		}
	}
	if fault == nil {
		return zero, &Error{Kind: Unusable, Message: "the reply holds no complete, valid JSON object"}
	}
	return zero, &Error{Kind: Unusable, Message: "the reply's JSON does not fit the schema: " + fault.Error()}
}

func decode[T any](required *jsonschema.Resolved, object string) (answer T, err error) {
	var value any
	dec := json.NewDecoder(strings.NewReader(object))
	dec.UseNumber()
	if err := dec.Decode(&value); err != nil {
		return answer, err
	}
	dropNulls(value)
	if err := checkRequired(required, value); err != nil {
		return answer, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(data, &answer)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		err = fmt.Errorf("%q cannot be a JSON %.40s", mismatch.Field, mismatch.Value)
	}
	return answer, err
}

func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return member == nil })
		for _, member := range v {
			dropNulls(member)
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

// checkRequired reports a required field that value lacks. Values of the
// wrong type are left to json.Unmarshal, since a type's own UnmarshalJSON may accept them.
func checkRequired(required *jsonschema.Resolved, value any) error {
	err := required.Validate(foldKeys(value))
	if err == nil {
		return nil
	}
	// The library names every level on the way down, and the last names them all.
	levels := strings.Split(err.Error(), "validating ")
	return errors.New(strings.ReplaceAll(levels[len(levels)-1], "/properties/", "/"))
}

// onlyRequired returns a schema that requires the same fields as s, named in
// lower case, and has no other constraint.
func onlyRequired(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	reduced := &jsonschema.Schema{
		Items:                onlyRequired(s.Items),
		AdditionalProperties: onlyRequired(s.AdditionalProperties),
		Properties:           map[string]*jsonschema.Schema{},
	}
	for _, name := range s.Required {
		reduced.Required = append(reduced.Required, strings.ToLower(name))
	}
	for name, property := range s.Properties {
		reduced.Properties[strings.ToLower(name)] = onlyRequired(property)
	}
	return reduced
}

// foldKeys returns the objects and lists of value with their keys in lower case,
// since encoding/json matches keys in any case. Every other value becomes true.
func foldKeys(value any) any {
	switch v := value.(type) {
	case nil: // a null in a list would be decoded as an object with no fields
		return map[string]any{}
	case map[string]any:
		folded := map[string]any{}
		for key, member := range v {
			folded[strings.ToLower(key)] = foldKeys(member)
		}
		return folded
	case []any:
		folded := make([]any, len(v))
		for i, item := range v {
			folded[i] = foldKeys(item)
		}
		return folded
	}
	return true
}
