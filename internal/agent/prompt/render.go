package prompt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
	"time"

	"aes/internal/text"
)

// The limits of one rendering. They end a template that loops or includes itself.
const (
	maxPrompt = 32 << 20
	maxSteps  = 2_000_000
	maxTime   = 30 * time.Second
)

var (
	errTooLarge = fmt.Errorf("the prompt is over the limit of %d MB: look for a template that includes itself", maxPrompt>>20)
	errEndless  = errors.New("the template does not finish: look for a range over a large number, or a template that includes itself")
)

// Render fills in the named template. The result is valid UTF-8.
func (s *Set) Render(ctx context.Context, name string, data Data) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errEndless)
	defer cancel()
	out := limitedOutput{ctx: ctx}
	if err := s.root.ExecuteTemplate(&out, name, data); err != nil {
		return "", fmt.Errorf("%s/%s.md: %w", Dir, name, err)
	}
	return text.Valid(strings.TrimSpace(out.text.String())) + "\n", nil
}

// limitedOutput collects a prompt, and fails once a limit is reached or its context
// has ended. A failed write is the only way to stop text/template.
type limitedOutput struct {
	ctx   context.Context
	text  strings.Builder
	steps int
}

func (o *limitedOutput) Write(p []byte) (int, error) {
	o.steps++
	switch {
	case o.ctx.Err() != nil:
		return 0, context.Cause(o.ctx)
	case o.steps > maxSteps:
		return 0, errEndless
	case o.text.Len()+len(p) > maxPrompt:
		return 0, errTooLarge
	}
	return o.text.Write(p)
}

// add parses a template, and starts each of its lists with an empty text. Every
// turn of a loop then writes, even one that prints nothing, and so can be stopped.
func (s *Set) add(name, body string) error {
	if _, err := s.root.New(name).Parse(body); err != nil {
		return err
	}
	for _, t := range s.root.Templates() {
		if t.Tree == nil || s.limited[t.Tree] {
			continue
		}
		s.limited[t.Tree] = true
		eachList(t.Root, func(list *parse.ListNode) {
			list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
		})
	}
	return nil
}

// limitedFuncs replaces the built-in functions that can double a variable without writing it.
func limitedFuncs() template.FuncMap {
	limit := func(s string) (string, error) {
		if len(s) > maxPrompt {
			return "", errTooLarge
		}
		return s, nil
	}
	funcs := template.FuncMap{
		"printf": func(format string, args ...any) (string, error) { return limit(fmt.Sprintf(format, args...)) },
	}
	for name, format := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln, "html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		funcs[name] = func(args ...any) (string, error) { return limit(format(args...)) }
	}
	return funcs
}

// Source returns the text of the named templates and of all that they include.
func (s *Set) Source(names ...string) string {
	sources := map[string]string{}
	var read func(name string)
	read = func(name string) {
		t := s.root.Lookup(name)
		if t == nil || t.Tree == nil || sources[name] != "" {
			return
		}
		sources[name] = name + "\n" + t.Root.String()
		eachList(t.Root, func(list *parse.ListNode) {
			for _, node := range list.Nodes {
				if included, ok := node.(*parse.TemplateNode); ok {
					read(included.Name)
				}
			}
		})
	}
	for _, name := range names {
		read(name)
	}
	return strings.Join(slices.Sorted(maps.Values(sources)), "\n")
}

// eachList visits a list of a template's nodes, and every list nested in it.
func eachList(list *parse.ListNode, visit func(*parse.ListNode)) {
	if list == nil {
		return
	}
	visit(list)
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch n := node.(type) {
		case *parse.IfNode:
			branch = n.BranchNode
		case *parse.RangeNode:
			branch = n.BranchNode
		case *parse.WithNode:
			branch = n.BranchNode
		}
		eachList(branch.List, visit)
		eachList(branch.ElseList, visit)
	}
}
