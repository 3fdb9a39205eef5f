package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"reflect"
	"strings"
	"time"

	"aes/internal/config"
)

// keyTable writes one row for each key, from its field's type, value and comment.
type keyTable struct {
	strings.Builder
	comments map[string]string // by Type.Field
	err      error
}

func keyReference(repo fs.FS) (string, error) {
	comments, err := fieldComments(repo)
	if err != nil {
		return "", err
	}
	t := keyTable{comments: comments}
	t.section("Settings", reflect.ValueOf(*config.Default()))
	t.section("An agent", reflect.ValueOf(config.Agent{}))
	t.section("A check", reflect.ValueOf(config.Check{}))
	return t.String(), t.err
}

func (t *keyTable) section(title string, defaults reflect.Value) {
	fmt.Fprintf(t, "\n### %s\n\n| Key | Takes | Default | Meaning |\n| --- | --- | --- | --- |\n", title)
	t.rows("", defaults)
}

func (t *keyTable) rows(prefix string, defaults reflect.Value) {
	for field, value := range defaults.Fields() {
		key := field.Tag.Get("yaml")
		if key == "" || key == "-" {
			continue
		}
		if value.Kind() == reflect.Struct {
			t.rows(prefix+key+".", value)
			continue
		}
		name := defaults.Type().Name() + "." + field.Name
		meaning := t.comments[name]
		if meaning == "" {
			t.err = errors.Join(t.err, fmt.Errorf("config.%s needs a comment on its line", name))
			continue
		}
		takes := kind(field.Type)
		words := field.Tag.Get("oneof")
		if words != "" {
			takes = "`" + strings.ReplaceAll(words, " ", "`, `") + "`"
		}
		fmt.Fprintf(t, "| `%s` | %s | %s | %s. |\n", prefix+key, takes, literal(value), cell(strings.ToUpper(meaning[:1])+meaning[1:]))
	}
}

func kind(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return "time"
	case reflect.TypeFor[config.Agent]():
		return "[agents](#an-agent)"
	case reflect.TypeFor[config.Check]():
		return "[checks](#a-check)"
	}
	switch t.Kind() {
	case reflect.Slice:
		return "list of " + kind(t.Elem())
	case reflect.Map:
		return "named " + kind(t.Elem())
	case reflect.Bool:
		return "`true`, `false`"
	case reflect.Int:
		return "whole number"
	case reflect.Float64:
		return "number"
	}
	return "text"
}

// literal gives a default as it would be written in the file, or nothing if it is unset.
func literal(v reflect.Value) string {
	if v.Kind() == reflect.Map || v.IsZero() && v.Kind() != reflect.Bool {
		return ""
	}
	switch value := v.Interface().(type) {
	case []string:
		return "`[" + strings.Join(value, ", ") + "]`"
	case time.Duration:
		return "`" + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(value.String()) + "`"
	default:
		return fmt.Sprintf("`%v`", value)
	}
}

// fieldComments reads the comment on the line of each field in package config.
func fieldComments(repo fs.FS) (map[string]string, error) {
	names, err := fs.Glob(repo, "internal/config/*.go")
	if err != nil {
		return nil, err
	}
	comments := map[string]string{}
	for _, name := range names {
		source, err := fs.ReadFile(repo, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		owner := ""
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				owner = node.Name.Name
			case *ast.Field:
				if node.Tag != nil && len(node.Names) == 1 {
					comments[owner+"."+node.Names[0].Name] = strings.TrimSpace(node.Comment.Text())
				}
			}
		}
	}
	return comments, nil
}
