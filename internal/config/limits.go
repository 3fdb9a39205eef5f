package config

import (
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a file. The parser's cost grows with the square of the nesting and
// with the length of keys, so those are bounded before it starts.
const (
	maxBytes  = 1 << 20
	maxTokens = 10_000
	maxDepth  = 64
	maxKey    = 200
	maxSteps  = 20_000 // values visited, with aliases expanded
)

var errExpansion = fmt.Errorf("aliases expand to over the limit of %d values", maxSteps)

// CheckYAML holds YAML that is not read by [Decode] to the same limits. Call it
// before the YAML library, which has none. Faults of syntax are left to that.
func CheckYAML(source string) error {
	tokens, err := tokenize(source)
	if err != nil {
		return err
	}
	if t := longKey(tokens); t != nil {
		return fmt.Errorf("the key %.60q is over the limit of %d bytes", t.Value, maxKey)
	}
	if file, err := parser.Parse(tokens, 0); err == nil {
		e := expansion{sizes: map[string]int{}}
		for _, doc := range file.Docs {
			ast.Walk(&e, doc)
		}
		return e.err
	}
	return nil
}

func tokenize(source string) (token.Tokens, error) {
	tokens := slices.DeleteFunc(lexer.Tokenize(source), func(t *token.Token) bool { return t.Type == token.CommentType })
	if len(tokens) > maxTokens {
		return nil, fmt.Errorf("the file is over the limit of %d YAML tokens", maxTokens)
	}
	var columns []int // of the keys and dashes that are open
	brackets := 0
	for i, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case t.Type == token.SequenceEntryType || brackets == 0 && isKey(tokens, i):
			outer, _ := slices.BinarySearch(columns, t.Position.Column)
			columns = append(columns[:outer], t.Position.Column)
		}
		if len(columns)+brackets > maxDepth {
			return nil, fmt.Errorf("line %d is nested over the limit of %d levels", t.Position.Line, maxDepth)
		}
	}
	return tokens, nil
}

func isKey(tokens token.Tokens, i int) bool {
	return i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType || tokens[i].PreviousType() == token.MappingKeyType
}

func longKey(tokens token.Tokens) *token.Token {
	for i, t := range tokens {
		if len(t.Value) > maxKey && isKey(tokens, i) {
			return t
		}
	}
	return nil
}

// expansion counts the values that a file stands for, without making them.
type expansion struct {
	values int
	sizes  map[string]int // by anchor; zero while its value is being counted
	err    error
}

func (e *expansion) Visit(n ast.Node) ast.Visitor {
	if n == nil || e.err != nil {
		return nil
	}
	switch n := n.(type) {
	case *ast.DocumentNode:
	case *ast.AnchorNode:
		name, before := n.Name.GetToken().Value, e.values
		// The library may take either value, so a second one could close a cycle.
		if _, twice := e.sizes[name]; twice {
			e.err = fmt.Errorf("two anchors are named %.60q: rename one", name)
			return nil
		}
		e.sizes[name] = 0
		ast.Walk(e, n.Value)
		e.sizes[name] = max(e.values-before, 1)
		return nil
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		if e.values += e.sizes[name]; e.sizes[name] == 0 {
			e.err = fmt.Errorf(`no anchor named %.60q ends before its alias: put a value that starts with "*" in quotes`, name)
		}
	default:
		e.values += 1 + len(n.GetToken().Value)>>10
	}
	if e.values > maxSteps {
		e.err = errExpansion
	}
	return e
}
