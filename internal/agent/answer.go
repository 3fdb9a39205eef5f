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
	if req.BudgetUSD, err = remaining(req.BudgetUSD, used); err != nil {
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
// UnmarshalJSON decides for itself what it accepts.
func Extract[T any](text string) (T, error) {
	var (
		fault   error
		longest int
	)
	for _, object := range slices.Backward(outermostObjects(text)) {
		answer, err := decode[T](object)
		if err == nil {
			return answer, nil
		}
		// The longest object is the likeliest attempt at an answer.
		if len(object) > longest {
			fault, longest = err, len(object)
		}
	}
	var zero T
	if fault == nil {
		return zero, &Error{Kind: Unusable, Message: "the reply holds no complete, valid JSON object"}
	}
	return zero, &Error{Kind: Unusable, Message: "the reply's JSON does not fit the schema: " + fault.Error()}
}

func decode[T any](object string) (answer T, err error) {
	var value any
	dec := json.NewDecoder(strings.NewReader(object))
	dec.UseNumber()
	if err := dec.Decode(&value); err != nil {
		return answer, err
	}
	dropNulls(value)
	if err := checkRequired(reflect.TypeFor[T](), value, ""); err != nil {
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

// checkRequired reports a required field of t that value lacks. Values of the
// wrong type are left for json.Unmarshal to report.
func checkRequired(t reflect.Type, value any, path string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		items, _ := value.([]any)
		for i, item := range items {
			if err := checkRequired(t.Elem(), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case reflect.Map:
		members, _ := value.(map[string]any)
		for key, member := range members {
			if err := checkRequired(t.Elem(), member, fmt.Sprintf("%s.%.40s", path, key)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		if members, ok := value.(map[string]any); ok || value == nil {
			return checkFields(t, members, path)
		}
	}
	return nil
}

func checkFields(t reflect.Type, members map[string]any, path string) error {
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("json")
		if field.Anonymous || !field.IsExported() || tag == "-" {
			continue
		}
		parts := strings.Split(tag, ",")
		name, options := parts[0], parts[1:]
		if name == "" {
			name = field.Name
		}
		at := strings.TrimPrefix(path+"."+name, ".")
		if member := lookUp(members, name); member != nil {
			if err := checkRequired(field.Type, member, at); err != nil {
				return err
			}
		} else if !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
			return fmt.Errorf("%q is missing", at)
		}
	}
	return nil
}

// lookUp finds a member as encoding/json does, in any letter case.
func lookUp(members map[string]any, name string) any {
	if member, ok := members[name]; ok {
		return member
	}
	for key, member := range members {
		if strings.EqualFold(key, name) {
			return member
		}
	}
	return nil
}
