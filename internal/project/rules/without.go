package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// blockStart finds a heading's marks or a list item's marker.
var blockStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(#{1,6})|[-*+]|\d{1,9}[.)])[\s\p{Zs}]+|^・`)
})

// Without returns the set less the rule of that name: every section or list item
// that starts with the name, and every file that has it as its path or base name.
// It reports whether anything matched.
func (s Set) Without(name string) (Set, bool) {
	name = strings.TrimSpace(name)
	if name == "" {
		return s, false
	}
	less := Set{Rules: []Rule{}, Warnings: s.Warnings}
	var files []string // texts of removed files, which other rules may include
	for _, r := range s.Rules {
		if r.isFile(name) {
			files = append(files, r.Text)
		} else {
			less.Rules = append(less.Rules, r)
		}
	}
	found := len(files) > 0
	for i, r := range less.Rules {
		for _, file := range files {
			r.Text = strings.ReplaceAll("\n"+r.Text+"\n", "\n"+file+"\n", "\n")
		}
		rest, cut := cutBlocks(r.Text, name)
		less.Rules[i].Text = rest
		found = found || cut
	}
	return less, found
}

func (r Rule) isFile(name string) bool {
	base := path.Base(r.Source)
	return slices.ContainsFunc([]string{r.Source, base, strings.TrimSuffix(base, path.Ext(base))},
		func(own string) bool { return strings.EqualFold(own, path.Clean(name)) })
}

// cutBlocks removes the sections and list items that start with name.
func cutBlocks(body, name string) (rest string, found bool) {
	var out strings.Builder
	section := 0 // the level of the section being cut
	item := -1   // the indentation of the item being cut
	fence := ""
	gap := false
	for line := range strings.Lines(body) {
		inner := strings.TrimSpace(line)
		switch {
		case fence != "":
			if closesFence(inner, fence) {
				fence = ""
			}
		case inner != "":
			fence = openingFence(inner)
			indent := strings.Index(line, inner)
			start := ""
			level := 0
			m := blockStart().FindStringSubmatch(inner)
			if m != nil {
				start = m[0]
				level = len(m[1])
			}
			if level > 0 && level <= section {
				section = 0
			}
			if indent <= item && (gap || start != "" || fence != "") {
				item = -1
			}
			if start != "" && section == 0 && item < 0 && startsWithName(inner[len(start):], name) {
				section = level
				found = true
				if level == 0 {
					item = indent
				}
			}
		}
		gap = inner == ""
		if section == 0 && item < 0 {
			out.WriteString(line)
		}
	}
	return strings.TrimSpace(out.String()), found
}

// startsWithName tells API-1 from API-10 and API-1.2.
func startsWithName(title, name string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimLeft(title, "*_`[(【")), strings.ToLower(name))
	if len(rest) > 1 && strings.ContainsAny(rest[:1], ".-_") {
		rest = rest[1:]
	}
	return ok && (rest == "" || rest[0] > unicode.MaxASCII || !unicode.In(rune(rest[0]), unicode.Letter, unicode.Digit))
}
