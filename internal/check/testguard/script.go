package testguard

import (
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

func (f *file) readScript(ts tokens, scope string, outer []mark) {
	for i := 0; i < len(ts); i++ {
		word := ts.at(i)
		switch {
		case word == "{" && neverRuns(ts, i):
			i = ts.next(i) - 1
		case word == "function" && ts.isName(i+1):
			f.add(&unit{name: ts.at(i + 1), body: ts.inside(ts.seek(i, "{"))})
		case word == "const" && ts.isName(i+1) && ts.at(i+2) == "=" && text.OneOf(ts.at(i+3), "(", "async"):
			arrow := ts.seek(i+3, "=", ";", "const")
			if ts.at(arrow+1) == ">" {
				f.add(&unit{name: ts.at(i + 1), body: ts[arrow:statementEnd(ts, arrow)]})
			}
		case text.OneOf(word, "it", "test", "specify", "xit", "xtest", "fit", "describe", "suite", "context", "xdescribe", "fdescribe", "xcontext"):
			if ts.at(i-1) != "." || ts.at(i-2) == "Deno" {
				i = f.readCall(ts, i, scope, outer)
			}
		}
	}
}

// readCall reads a call such as it.skip.each(rows)("title", body) and returns its last index.
func (f *file) readCall(ts tokens, start int, scope string, outer []mark) int {
	word := ts.at(start)
	i := start + 1
	isGroup := text.HasAnySuffix(word, "describe", "suite", "context")
	var marks []mark
	switch word[0] {
	case 'x':
		marks = append(marks, newMark(skipped, ts[start:i], true))
	case 'f':
		marks = append(marks, newMark(focused, ts[start:i], true))
	}
	for ts.at(i) == "." || ts.at(i) == "[" {
		from := i
		member := strings.TrimPrefix(ts.at(i+1), `"`)
		i += 2
		if ts.at(from) == "[" {
			i = ts.next(from)
		}
		switch member {
		case "skip", "todo", "fixme", "failing", "fails":
			marks = append(marks, newMark(skipped, ts[from:i], true))
		case "only":
			marks = append(marks, newMark(focused, ts[from:i], true))
		case "skipIf", "runIf", "if":
			i = ts.next(i)
			marks = append(marks, newMark(skipped, ts[from:i], ts[from:i].has("true", "false") && i-from == 5))
		case "each", "for":
			i = ts.next(ts.seek(i-1, "(", ts.at(i)))
			if ts.at(i) != "(" {
				i = ts.next(ts.seek(i, "("))
			}
		case "describe":
			isGroup = true
		case "concurrent", "sequential", "serial", "parallel":
		default:
			return start
		}
	}
	args := ts.inside(i).split()
	if ts.at(i) != "(" || len(args) == 0 || len(args[0]) == 0 || len(args) == 1 && len(marks) == 0 {
		return start
	}
	title := strings.TrimPrefix(args[0].String(), `"`)
	for _, arg := range args[1:] {
		if arg.at(0) == "{" {
			marks = append(marks, optionMarks(arg.inside(0))...)
		}
	}
	body := callback(ts.inside(i)[len(args[0]):])
	if isGroup {
		f.readScript(body, scope+"\x00"+title, within(outer, title, marks))
	} else {
		f.add(&unit{
			computed: len(args[0]) != 1 || !strings.HasPrefix(args[0].String(), `"`) || strings.ContainsAny(title, "$%"),
			name:     title, scope: scope, line: int(ts[start].line), head: ts[start:i], body: body,
			test: paths.IsTest(f.path), marks: within(outer, "", marks),
		})
	}
	return ts.next(i) - 1
}

// callback returns the block of the function among a call's arguments, or else all of them.
func callback(args tokens) tokens {
	for i := 0; i < len(args); i = args.next(i) {
		if args.at(i) == "{" && text.OneOf(args.at(i-1), ">", ")") {
			return args.inside(i)
		}
	}
	return args
}

func optionMarks(options tokens) []mark {
	var marks []mark
	for _, option := range options.split() {
		key := option.at(0)
		value := option.at(2)
		switch {
		case value == "false":
		case key == "only":
			marks = append(marks, newMark(focused, option, true))
		case text.OneOf(key, "skip", "todo", "fails"):
			marks = append(marks, newMark(skipped, option, len(option) == 3 && option[2].kind == literal))
		}
	}
	return marks
}
