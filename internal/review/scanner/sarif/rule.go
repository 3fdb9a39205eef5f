package sarif

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// rule returns the rule that ref names, which is empty if the log does not
// describe it, and the part of the tool that it belongs to.
func (r *run) rule(ref reference) (*component, *rule) {
	owner := &r.Tool.Driver
	if named := ref.ToolComponent; named != nil {
		i := slices.IndexFunc(r.Tool.Extensions, func(c component) bool {
			return named.GUID != "" && c.GUID == named.GUID || named.Name != "" && c.Name == named.Name
		})
		if extension := cmp.Or(at(r.Tool.Extensions, named.Index), at(r.Tool.Extensions, &i)); extension != nil {
			owner = extension
		}
	}
	// Some scanners write an index of 0 for every result, so the id counts for more.
	indexed := at(owner.Rules, ref.Index)
	if indexed != nil && (ref.ID == "" || ref.ID == indexed.ID) {
		return owner, indexed
	}
	for _, id := range []string{ref.ID, path.Dir(ref.ID)} {
		if found := owner.find(id); found != nil {
			return owner, found
		}
		for i := range r.Tool.Extensions {
			if found := r.Tool.Extensions[i].find(id); found != nil {
				return &r.Tool.Extensions[i], found
			}
		}
	}
	return owner, &rule{}
}

func (c *component) find(id string) *rule {
	if c.byID == nil {
		c.byID = map[string]int{}
		for i, described := range slices.Backward(c.Rules) {
			c.byID[described.ID] = i
		}
	}
	if i, ok := c.byID[id]; ok {
		return &c.Rules[i]
	}
	return nil
}

func at[T any](list []T, index *int) *T {
	if index == nil || *index < 0 || *index >= len(list) {
		return nil
	}
	return &list[*index]
}

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{|\}\}|\{\d+\}`) })
	// link matches a link to another location of the same result.
	link = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)\[((?:[^\[\]\\]|\\.)+)\]\(\d+\)`) })
)

// maxMessage is the length in bytes past which a message takes no more arguments.
const maxMessage = 16 << 10

// render returns a message as plain text. One that has only an id is looked up in tables.
func (m message) render(tables ...map[string]message) string {
	s := m.Text
	for _, table := range tables {
		s = cmp.Or(s, table[m.ID].Text)
	}
	s = cmp.Or(s, m.Markdown)
	// Without arguments, scanners quote code and leave its braces as they are.
	if size := len(s); len(m.Arguments) > 0 && size < maxMessage {
		s = placeholder().ReplaceAllStringFunc(s, func(mark string) string {
			if mark[0] == mark[1] {
				return mark[:1]
			}
			if n, err := strconv.Atoi(mark[1 : len(mark)-1]); err == nil && n < len(m.Arguments) && size < maxMessage {
				size += len(m.Arguments[n])
				return m.Arguments[n]
			}
			return mark
		})
	}
	if len(s) < maxMessage {
		s = link().ReplaceAllString(s, "$1$2")
	}
	return strings.TrimSpace(s)
}

// score reads 7.5 and "7.5" alike. Anything else is no score.
type score float64

func (s *score) UnmarshalJSON(data []byte) error {
	if value, err := strconv.ParseFloat(strings.Trim(string(data), `" `), 64); err == nil && value >= 0 && value <= 10 {
		*s = score(value)
	}
	return nil
}
