package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"aes/internal/git"
	"aes/internal/review/blind"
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
		title := heading(file)
		lines := numbered(file)
		size := 0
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

func oneLine(name string) string { return strings.ReplaceAll(blind.Readable(name), "\n", `\n`) }

// numbered returns a file's hunks as lines with their numbers. A very long line is folded.
func numbered(file git.FileDiff) []string {
	var lines []string
	for _, hunk := range file.Hunks {
		lines = append(lines, strings.TrimSpace("@@ "+blind.Readable(hunk.Comment))+"\n")
		for line := range git.HunkLines(hunk) {
			rest := blind.Readable(strings.TrimSuffix(line.Line.Line, "\n"))
			for label := strconv.Itoa(line.Number()); label != "" || rest != ""; label = "" {
				cut := min(len(rest), maxLine)
				for cut < len(rest) && !utf8.RuneStart(rest[cut]) {
					cut--
				}
				lines = append(lines, fmt.Sprintf("%s|%s%s\n", label, line.Op, rest[:cut]))
				rest = rest[cut:]
			}
		}
	}
	return lines
}

// changedLineCount counts the lines that some files gain and lose.
func changedLineCount(files ...git.FileDiff) int {
	count := 0
	for _, file := range files {
		added, deleted := file.Lines()
		count += added + deleted
	}
	return count
}
