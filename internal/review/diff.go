package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
)

// partSize is the most diff that one call reads. It leaves a model room to open
// the surrounding files.
const partSize = 120 << 10

// maxLine is where a very long line is folded, so that it can span parts.
const maxLine = 8 << 10

// render lays a change out for reading, with line numbers, in parts of about
// partSize. A file stays in one part if it fits in one.
func render(files []git.FileDiff) []string {
	var parts []string
	var part strings.Builder
	flush := func() {
		if part.Len() > 0 {
			parts = append(parts, part.String())
			part.Reset()
		}
	}
	for _, file := range files {
		title, lines, size := heading(file), numbered(file), 0
		for _, line := range lines {
			size += len(line)
		}
		if part.Len()+size > partSize {
			flush()
		}
		part.WriteString(title + "\n")
		for _, line := range lines {
			if part.Len()+len(line) > partSize+len(title)+1 {
				flush()
				part.WriteString(title + ", continued\n")
			}
			part.WriteString(line)
		}
	}
	flush()
	return parts
}

func heading(file git.FileDiff) string {
	status := "changed"
	switch {
	case file.Old.ID == "":
		status = "new"
	case file.New.ID == "":
		status = "deleted"
	case file.Old.Path != file.Path:
		status = "renamed from " + oneLine(file.Old.Path)
	}
	if file.New.ID != "" && file.Old.Mode != file.New.Mode && (file.Old.ID != "" || file.New.Mode != "100644") {
		status += ", mode " + file.New.Mode
	}
	return "=== " + oneLine(file.Path) + " (" + status + ")"
}

func oneLine(name string) string { return strings.ReplaceAll(readable(name), "\n", `\n`) }

func numbered(file git.FileDiff) []string {
	var lines []string
	for _, hunk := range file.Hunks {
		lines = append(lines, strings.TrimSpace("@@ "+readable(hunk.Comment))+"\n")
		eachLine(hunk, func(line gitdiff.Line, number int) {
			rest := readable(strings.TrimSuffix(line.Line, "\n"))
			for label := strconv.Itoa(number); ; label = "" {
				cut := min(len(rest), maxLine)
				for cut < len(rest) && !utf8.RuneStart(rest[cut]) {
					cut--
				}
				lines = append(lines, fmt.Sprintf("%s|%s%s\n", label, line.Op, rest[:cut]))
				if rest = rest[cut:]; rest == "" {
					break
				}
			}
		})
	}
	return lines
}

// eachLine visits a hunk's lines with their numbers: in the old file for a
// removed line, otherwise in the new one.
func eachLine(hunk *gitdiff.TextFragment, visit func(line gitdiff.Line, number int)) {
	before, after := int(hunk.OldPosition), int(hunk.NewPosition)
	for _, line := range hunk.Lines {
		if line.New() {
			visit(line, after)
			after++
		} else {
			visit(line, before)
		}
		if line.Old() {
			before++
		}
	}
}

// removes reports whether the change removes a line of the old file.
func removes(file git.FileDiff, oldLine int) bool {
	found := false
	for _, hunk := range file.Hunks {
		eachLine(hunk, func(line gitdiff.Line, number int) { found = found || !line.New() && number == oldLine })
	}
	return found
}

// adds reports whether the change writes any line of the new file from first to last.
func adds(file git.FileDiff, first, last int) bool {
	found := false
	for _, hunk := range file.Hunks {
		if int64(last) >= hunk.NewPosition && int64(first) < hunk.NewPosition+hunk.NewLines {
			eachLine(hunk, func(line gitdiff.Line, number int) { found = found || !line.Old() && first <= number && number <= last })
		}
	}
	return found
}

// covers reports whether a line of the new file lies in one of the change's hunks.
func covers(file git.FileDiff, line int) bool {
	for _, hunk := range file.Hunks {
		if n := int64(line); n >= hunk.NewPosition && n < hunk.NewPosition+hunk.NewLines {
			return true
		}
	}
	return false
}
