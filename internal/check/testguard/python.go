package testguard

import (
	"path"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

func (f *file) readPython(ts tokens, class string, outer []mark) {
	var own []mark
	for i := 0; i < len(ts); i = ts.next(i) {
		if text.OneOf(ts.at(i), "pytestmark", "__test__", "pytest", "raise") && text.OneOf(ts.at(i-1), "", ";", "}") {
			own = append(own, pythonMarks(ts[i:ts.seek(i, ";")])...)
		} else if ts.at(i) == "if" && ts.inside(ts.seek(i, "{")).has("allow_module_level") {
			own = append(own, newMark(skipped, ts[i:ts.seek(i, "{")], false))
		}
	}
	group := class
	if class == "" {
		group = path.Base(f.path)
	}
	outer = within(outer, group, own)
	defined := map[string]*unit{}
	start := 0 // of the decorators
	for i := 0; i < len(ts); i = ts.next(i) {
		word := ts.at(i)
		switch {
		case word == "@":
			i = ts.seek(i, ";")
		case text.OneOf(word, "def", "class") && ts.isName(i+1):
			title := ts.at(i + 1)
			decorators := ts[start:i]
			open := ts.seek(i, "{", ";")
			body := ts.inside(open)
			head := ts[start:open]
			colon := ts.seek(i, ":")
			if colon < open {
				body = ts[colon+1 : open]
				head = ts[start:colon]
			}
			if word == "class" {
				marks := append(pythonMarks(decorators), f.classMarks(ts[i+1:open], body)...)
				f.readPython(body, title, within(outer, title, marks))
			} else {
				u := &unit{name: title, scope: class, line: int(ts[i].line), head: head, body: body}
				u.test = strings.HasPrefix(title, "test") && !decorators.has("fixture") && (paths.IsTest(f.path) || text.HasAnyPrefix(stem(f.path), "test"))
				u.marks = within(outer, "", pythonMarks(decorators))
				shadowed := defined[title]
				if shadowed != nil {
					shadowed.test = false
				}
				defined[title] = u
				f.add(u)
			}
			i = open
			start = ts.next(open)
		case word == "{":
			if !neverRuns(ts, i) {
				f.readPython(ts.inside(i), class, outer)
			}
			start = ts.next(i)
		case word == ";":
			start = i + 1
		}
	}
}

// classMarks marks a class without a base, unless it is a mixin or plain pytest.
func (f *file) classMarks(head, body tokens) []mark {
	bases := head.inside(1).String()
	if bases != "" && bases != "object" {
		return nil
	}
	title := head.at(0)
	if strings.Contains(f.source, "("+title) || strings.Contains(f.source, ", "+title) {
		return nil
	}
	if strings.Contains(body.String(), "self . assert") || strings.Contains(f.source, "import unittest\n") {
		return []mark{newMark(baseless, head[:1], false)}
	}
	if !strings.HasPrefix(title, "Test") {
		return []mark{newMark(uncollected, head[:1], false)}
	}
	return nil
}

func pythonMarks(ts tokens) []mark {
	var marks []mark
	for i, t := range ts {
		end := i + 1
		args := tokens(nil)
		if ts.at(end) == "(" {
			args = ts.inside(end)
			end = ts.next(end)
		}
		switch {
		case text.OneOf(t.text, "skip", "SkipTest", "expectedFailure", "xfail", "nottest"):
			conditional := ts[max(0, i-6):i].has("marks") || t.text == "xfail" && args.isName(0) && args.at(1) != "="
			marks = append(marks, newMark(skipped, ts[i:end], !conditional))
		case text.OneOf(t.text, "skipif", "skipIf", "skipUnless", "importorskip"):
			marks = append(marks, newMark(skipped, ts[i:end], len(args) > 0 && args[0].kind == literal && args.at(0)[0] != '"'))
		case t.text == "__test__" && ts.at(i+2) == "False":
			marks = append(marks, newMark(uncollected, ts[i:], true))
		}
	}
	return marks
}
