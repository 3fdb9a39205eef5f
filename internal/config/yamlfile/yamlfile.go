// Package yamlfile reads YAML that someone else wrote. It repairs what editors
// and input methods do to a file, and applies limits that the YAML library lacks.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Error is a fault in a file. Line is 0 if the fault has no one place.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(t *token.Token, message string) *Error {
	if t == nil {
		return &Error{Message: message}
	}
	return &Error{Line: t.Position.Line, Message: message}
}

// ErrInvalid is the error of [Unmarshal] for a file that is within the limits,
// but is not YAML or does not fit the type.
var ErrInvalid = errors.New("invalid YAML")

// Unmarshal stores a file of settings in a value.
func Unmarshal(data []byte, into any) error {
	source, err := checked(data, 1)
	if err != nil {
		return err
	}
	return invalid(yaml.Unmarshal([]byte(source), into))
}

// UnmarshalLarge is [Unmarshal] for another tool's file, such as a CI pipeline.
// It may be far longer than settings are, and have comments in a legacy encoding.
func UnmarshalLarge(content string, into any) error {
	source, err := checked([]byte(strings.ToValidUTF8(content, "\ufffd")), 20)
	if err != nil {
		return err
	}
	return invalid(yaml.Unmarshal([]byte(source), into))
}

// ToJSON returns a file of settings as JSON.
func ToJSON(data []byte) ([]byte, error) {
	source, err := checked(data, 1)
	if err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON([]byte(source))
	return converted, invalid(err)
}

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, yaml.FormatError(err, false, false))
}

// Parse returns the syntax tree of a file's one document, or nil if it has none. Its error
// is an [*Error]. A caller that follows aliases must stop after [MaxValues] values.
func Parse(data []byte) (ast.Node, error) {
	if len(data) > MaxBytes {
		return nil, errorAt(nil, "the file is over the limit of 1 MB")
	}
	source, err := clean(data)
	if err != nil {
		return nil, errorAt(nil, err.Error())
	}
	tokens, err := tokenize(source, maxTokens)
	if err != nil {
		return nil, errorAt(nil, err.Error())
	}
	t := longKey(tokens)
	if t != nil {
		return nil, errorAt(t, fmt.Sprintf("unknown key %.60q", t.Value))
	}
	for _, t := range tokens {
		if t.Type == token.TagType && t.Value != "!!str" {
			return nil, errorAt(t, `put a value that starts with "!" in quotes`)
		}
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, errorAt(syntax.GetToken(), fmt.Sprintf(
			"invalid YAML (%.200q); check the indentation, and quote a value that holds a colon or starts with * or [", syntax.GetMessage()))
	} else if err != nil {
		return nil, errorAt(nil, fmt.Sprintf("invalid YAML (%.200q)", err))
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, errorAt(doc.Body.GetToken(), `a second YAML document starts here; remove the "---" before it`)
		}
		body = doc.Body
	}
	return body, nil
}
