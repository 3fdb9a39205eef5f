// Package symbol reads a source file: what it declares, uses and imports, and
// the pieces that it is best searched and quoted in.
package symbol

import (
	"bytes"
	"path"
	"strings"

	"aes/internal/text"
)

// File is what [Parse] found. Lines count from 1, and ranges include their end.
type File struct {
	Symbols []Symbol // in the order written, a container before its members
	Refs    []string // the distinct identifiers used, in order of first use
	// Imports are as written, with one entry for each item of a Python or Rust
	// list. Rust's "mod x;" is "self::x".
	Imports []string
	// Forwards are the names that the file offers without declaring them there,
	// such as "Client" or "* from ./client".
	Forwards []string
	Chunks   []Chunk
}

// Symbol is a declaration outside any function's body.
type Symbol struct {
	Name string
	// Kind is func, method, type, struct, interface, class, enum, trait, field,
	// variant, const, var, module or macro.
	Kind      string
	Parent    string // the type or module that it belongs to
	Signature string // on one line, without the body
	Line      int    // the first line, which may be that of the doc comment
	End       int
	Exported  bool // by its own declaration, whatever its parent is
	// Call is set for functions and methods, except in Go.
	Call *Call
	// Type is a field's type, a variant's payload or a function's result, in Rust and Java.
	Type string
}

// Call is how a function is called.
type Call struct{ Params []Param }

// Param is one parameter. Python's *args and **kwargs are named "*" and "**".
type Param struct {
	Name     string
	Type     string
	Optional bool
	ByName   bool // it cannot be given by position
}

// Chunk is a range of lines. A file's chunks cover it without overlap.
type Chunk struct {
	Line   int
	End    int
	Symbol string // "Name", "Parent.Name", a Markdown heading, or empty
}

// Parse reads a file. One in an unknown language, or too broken or large to
// parse, has only chunks. Outside Go, what stands around a syntax error is kept,
// since the error may only be syntax that is newer than the grammar. Parse is safe for concurrent use.
func Parse(path string, content []byte) File {
	if text.UTF16Order(content) != nil {
		if decoded, err := text.Decode(content); err == nil {
			content = []byte(decoded)
		}
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	var file File
	language := Language(path)
	switch language {
	case "":
	case "go":
		file = parseGo(content)
	default:
		file = parseTree(language, path, content)
	}
	file.Chunks = chunks(path, content, file.Symbols)
	return file
}

// Language names a file's language, whether or not this build [Lacks] it. It
// is empty if only plain text search applies.
func Language(file string) string {
	switch extension(file) {
	case ".go":
		return "go"
	case ".ts", ".tsx", ".mts", ".cts":
		return "typescript"
	case ".js", ".jsx", ".mjs", ".cjs":
		return "javascript"
	case ".py", ".pyi":
		return "python"
	case ".rs":
		return "rust"
	case ".java":
		return "java"
	}
	return ""
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// FullName returns "Parent.Name", or the name of a symbol with no parent.
func (s Symbol) FullName() string {
	if s.Parent == "" {
		return s.Name
	}
	return s.Parent + "." + s.Name
}

func oneLine(source []byte) string {
	return string(bytes.Join(bytes.Fields(source), []byte(" ")))
}

// distinct collects strings once each, in the order met.
type distinct struct {
	seen map[string]struct{}
	list []string
}

func (d *distinct) add(s string) {
	if _, ok := d.seen[s]; ok || s == "" {
		return
	}
	if d.seen == nil {
		d.seen = map[string]struct{}{}
	}
	d.seen[s] = struct{}{}
	d.list = append(d.list, s)
}
