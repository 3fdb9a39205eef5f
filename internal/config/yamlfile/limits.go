package yamlfile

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
	MaxBytes  = 1 << 20 // the size of a file
	MaxValues = 20_000  // values visited, with aliases expanded
	maxTokens = 10_000
	maxDepth  = 64
	maxKey    = 200
)

// TooManyValues returns the error for a file whose aliases expand past a limit.
func TooManyValues(limit int) error {
	return fmt.Errorf("aliases expand to over the limit of %d values", limit)
}

// checked returns a file's clean text if it is within the limits, of which those
// on length are multiplied by scale. Faults of syntax are left to the library.
func checked(data []byte, scale int) (string, error) {
	source, err := clean(data)
	if err != nil {
		return "", err
	}
	tokens, err := tokenize(source, scale*maxTokens)
	if err != nil {
		return "", err
	}
	t := longKey(tokens)
	if t != nil {
		return "", fmt.Errorf("the key %.60q is over the limit of %d bytes", t.Value, maxKey)
	}
	e := expansion{limit: scale * MaxValues, sizes: map[string]int{}}
	if file, err := parser.Parse(tokens, 0); err == nil {
		for _, doc := range file.Docs {
			ast.Walk(&e, doc)
		}
	}
	return source, e.err
}

func tokenize(source string, limit int) (token.Tokens, error) {
	tokens := slices.DeleteFunc(lexer.Tokenize(source), func(t *token.Token) bool { return t.Type == token.CommentType })
	if len(tokens) > limit {
		return nil, fmt.Errorf("the file is over the limit of %d YAML tokens", limit)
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
	limit  int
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
		name := n.Name.GetToken().Value
		before := e.values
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
		e.values += e.sizes[name]
		if e.sizes[name] == 0 {
			e.err = fmt.Errorf(`no anchor named %.60q ends before its alias: put a value that starts with "*" in quotes`, name)
		}
	default:
		e.values += 1 + len(n.GetToken().Value)>>10
	}
	if e.values > e.limit {
		e.err = TooManyValues(e.limit)
	}
	return e
}
