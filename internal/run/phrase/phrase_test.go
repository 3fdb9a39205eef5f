package phrase

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTranslationsKeepTheirArguments(t *testing.T) {
	verb := regexp.MustCompile(`%[sd]`)
	for english, translated := range japanese() {
		var args []any
		for i, v := range verb.FindAllString(english, -1) {
			args = append(args, map[string]any{"%s": fmt.Sprint(700 + i), "%d": 700 + i}[v])
		}
		if args == nil && strings.Contains(translated, "%d") { // a counted noun
			args = []any{700}
		}
		got := fmt.Sprintf(translated, args...)
		if strings.Contains(got, "%") || strings.Count(got, "70") != len(args) {
			t.Errorf("%q gives %q", english, got)
		}
	}
}

func TestEveryPhraseIsTranslated(t *testing.T) {
	files, _ := filepath.Glob("../*.go")
	below, _ := filepath.Glob("../*/*.go")
	book := japanese()
	found := 0
	for _, name := range append(files, below...) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall || !takesPhrase(call) {
				continue
			}
			found++
			literal, isLiteral := call.Args[0].(*ast.BasicLit)
			if !isLiteral {
				t.Errorf("%s: a phrase is not a literal", name)
			} else if english, _ := strconv.Unquote(literal.Value); book[english] == "" {
				t.Errorf("%s: %q has no Japanese", name, english)
			}
		}
	}
	if found == 0 {
		t.Error("no phrase was found")
	}
}

// takesPhrase reports whether a call is of Book.Say or Book.Count, and not of another package's Count.
func takesPhrase(call *ast.CallExpr) bool {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	receiver, _ := method.X.(*ast.Ident)
	isPackage := receiver != nil && slices.Contains([]string{"text", "strings", "bytes"}, receiver.Name)
	return method.Sel.Name == "Say" || method.Sel.Name == "Count" && !isPackage
}
