package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"aes/internal/config/yamlfile"
	"aes/internal/text"
)

// apply lays the content of a file over c. It walks the syntax tree itself, so
// that every error has a line and a key that is not mentioned keeps its value.
func (c *Config) apply(name string, data []byte) error { return Decode(name, data, c) }

// Decode lays a YAML file over a struct with yaml tags, with the config's limits
// and errors. A list item with a method Validate() error is checked by it,
// and one with a method SetLine(int) is told its line.
func Decode[T any](name string, data []byte, into *T) error {
	body, err := yamlfile.Parse(data)
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok && fault.Line > 0 {
		return fmt.Errorf("%s:%d: %w", name, fault.Line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if body == nil {
		return nil
	}
	d := &decoder{file: name}
	d.config, _ = any(into).(*Config)
	for _, n := range ast.Filter(ast.AnchorType, body) {
		if anchor, ok := n.(*ast.AnchorNode); ok {
			d.anchors = append(d.anchors, anchor)
		}
	}
	return d.decode(body, "", field{value: reflect.ValueOf(into).Elem()})
}

type decoder struct {
	file    string
	config  *Config
	anchors []*ast.AnchorNode // in file order
	steps   int
}

func (d *decoder) fail(at *token.Token, key, message string) error {
	where := d.file
	if at != nil {
		where += ":" + strconv.Itoa(at.Position.Line)
	}
	if key != "" {
		where += ": " + key
	}
	return errors.New(where + ": " + message)
}

// resolve follows anchors, aliases and tags to the value itself.
func (d *decoder) resolve(n ast.Node, key string) (ast.Node, error) {
	for {
		d.steps++
		if d.steps > yamlfile.MaxValues {
			return nil, d.fail(nil, key, yamlfile.TooManyValues(yamlfile.MaxValues).Error())
		}
		switch wrapper := n.(type) {
		case *ast.AnchorNode:
			n = wrapper.Value
		case *ast.TagNode:
			n = wrapper.Value
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			n = nil
			for _, anchor := range d.anchors {
				if anchor.Start.Position.Offset < wrapper.Start.Position.Offset && anchor.Name.GetToken().Value == name {
					n = anchor.Value
				}
			}
			if n == nil {
				return nil, d.fail(wrapper.Start, key, fmt.Sprintf(`no anchor is named %.60q; put a value that starts with "*" in quotes`, name))
			}
		default:
			return n, nil
		}
	}
}

// decode stores n in f. A key with no value changes nothing.
func (d *decoder) decode(n ast.Node, key string, f field) error {
	n, err := d.resolve(n, key)
	if err != nil || n == nil || n.Type() == ast.NullType {
		return err
	}
	switch f.value.Kind() {
	case reflect.Struct:
		return d.section(n, key, fields(f.value))
	case reflect.Map:
		return d.agents(n, key)
	case reflect.Slice:
		return d.list(n, key, f.value)
	default:
		return d.scalar(n, key, f)
	}
}

func (d *decoder) scalar(n ast.Node, key string, f field) error {
	if _, ok := n.(ast.ScalarNode); !ok {
		return d.fail(n.GetToken(), key, "want a single value; put it in quotes if it starts with [ or {")
	}
	text := n.GetToken().Value // as written, so that `run: true` and `model: 4.10` stay text
	if block, ok := n.(*ast.LiteralNode); ok {
		text = block.Value.Value
	}
	d.steps += len(text) >> 10 // An alias to a long text is as costly as many short ones.
	err := checkItem(key, text)
	if err == nil {
		err = f.set(text)
	}
	if err != nil {
		return d.fail(n.GetToken(), key, err.Error())
	}
	return nil
}

func (d *decoder) section(n ast.Node, key string, known []field) error {
	keys := make([]string, len(known))
	for i, f := range known {
		keys[i] = f.key
	}
	mapping, ok := n.(*ast.MappingNode)
	if !ok {
		return d.fail(n.GetToken(), key, `want "key: value" pairs, with the keys `+strings.Join(keys, ", "))
	}
	// Merged keys come first, wherever they stand, so that the others override them.
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			if err := d.merge(pair.Value, key, known); err != nil {
				return err
			}
		}
	}
	seen := make([]bool, len(known))
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			continue
		}
		at := pair.Key.GetToken()
		i := slices.Index(keys, text.Fold(at.Value))
		if i < 0 {
			return d.fail(at, "", fmt.Sprintf("unknown key %.80q; the nearest is %q (valid here: %s)",
				join(key, at.Value), join(key, text.Nearest(text.Fold(at.Value), keys)), strings.Join(keys, ", ")))
		}
		if seen[i] {
			return d.fail(at, join(key, keys[i]), "is set twice; remove one")
		}
		seen[i] = true
		if err := d.decode(pair.Value, join(key, keys[i]), known[i]); err != nil {
			return err
		}
	}
	return nil
}

// merge applies the value of a "<<" key: a mapping, or a list in which the first wins.
func (d *decoder) merge(n ast.Node, key string, known []field) error {
	source, err := d.resolve(n, key)
	if err != nil {
		return err
	}
	list, ok := source.(*ast.SequenceNode)
	if !ok {
		return d.section(source, key, known)
	}
	for _, item := range slices.Backward(list.Values) {
		if err := d.merge(item, key, known); err != nil {
			return err
		}
	}
	return nil
}

// agents decodes the roles or, in a section below them, whatever names it has.
func (d *decoder) agents(n ast.Node, key string) error {
	section, nested := strings.CutPrefix(key, "agents.")
	names := roles
	known := []field{}
	if mapping, ok := n.(*ast.MappingNode); nested && ok {
		names = nil
		for _, pair := range mapping.Values {
			names = append(names, text.Fold(pair.Key.GetToken().Value))
		}
	} else if nested {
		return d.fail(n.GetToken(), key, `want "name: agent" pairs`)
	} else {
		section = ""
	}
	agents := make([]Agent, len(names))
	for i, name := range names {
		known = append(known, field{key: name, value: reflect.ValueOf(&agents[i]).Elem()})
	}
	if !nested {
		known = append(known, field{key: byPhase, value: reflect.ValueOf(d.config.Agents)}, field{key: byReviewer, value: reflect.ValueOf(d.config.Agents)})
	}
	if err := d.section(n, key, known); err != nil {
		return err
	}
	for i, name := range names {
		if !known[i].value.IsZero() {
			d.config.setAgent(join(section, name), agents[i])
		}
	}
	return nil
}

// list replaces the whole list: items of different sources are never mixed.
func (d *decoder) list(n ast.Node, key string, list reflect.Value) error {
	items, ok := n.(*ast.SequenceNode)
	if !ok {
		return d.fail(n.GetToken(), key, "want a list, such as [a, b]")
	}
	list.Set(reflect.MakeSlice(list.Type(), len(items.Values), len(items.Values)))
	for i, item := range items.Values {
		if item.Type() == ast.NullType {
			return d.fail(item.GetToken(), key, "an item is empty; remove it, or put it in quotes")
		}
		if err := d.decode(item, key, field{value: list.Index(i)}); err != nil {
			return err
		}
		if v, ok := reflect.TypeAssert[interface{ SetLine(line int) }](list.Index(i).Addr()); ok {
			v.SetLine(item.GetToken().Position.Line)
		}
		if v, ok := reflect.TypeAssert[interface{ Validate() error }](list.Index(i)); ok {
			if err := v.Validate(); err != nil {
				return d.fail(item.GetToken(), key, err.Error())
			}
		}
		if checks, ok := reflect.TypeAssert[[]Check](list); ok {
			if err := completeCheck(&checks[i], checks[:i]); err != nil {
				return d.fail(item.GetToken(), key, err.Error())
			}
		}
	}
	return nil
}

// completeCheck validates a check, and names it by its place if it has no name.
func completeCheck(c *Check, earlier []Check) error {
	c.Name = strings.TrimSpace(c.Name)
	if c.Name == "" {
		c.Name = "check-" + strconv.Itoa(len(earlier)+1)
	}
	if strings.TrimSpace(c.Run) == "" {
		return fmt.Errorf(`%.60q has no command; add "run: ..."`, c.Name)
	}
	if slices.ContainsFunc(earlier, func(e Check) bool { return strings.EqualFold(e.Name, c.Name) }) {
		return fmt.Errorf("two checks are named %.60q; rename one", c.Name)
	}
	return nil
}

func join(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}
