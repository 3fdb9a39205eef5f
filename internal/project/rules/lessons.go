package rules

import (
	"path"
	"slices"
	"strings"
)

// LessonDir holds the files that LessonFiles names.
const LessonDir = ".kiro/steering"

// MarkStart and MarkEnd enclose the comment that marks a section as a lesson.
const (
	MarkStart = "<!-- aes: "
	MarkEnd   = " -->"
)

// LessonFiles names the steering files to which aes adds what it learns.
func LessonFiles() []string {
	return []string{"coding_rules.md", "review_rules.md", "implementation_patterns.md", "debugging_patterns.md"}
}

// Section is a part of a Markdown file. A marked one is a heading, its mark and
// one paragraph, so that what a person writes below it stays the person's.
type Section struct {
	Title string
	Mark  string
	Body  string
	Start int // an offset in the file
	End   int
}

// Sections divides Markdown at its headings, leaving no byte out.
func Sections(content string) []Section {
	var all []Section
	var s Section
	at := 0
	body := 0
	fence := ""
	begun := false
	next := func(title string) {
		s.End = at
		s.Body = strings.TrimSpace(content[body:at])
		if at > s.Start {
			all = append(all, s)
		}
		s = Section{Title: title, Start: at}
		body = at
		begun = false
	}
	gap := false
	for line := range strings.Lines(content) {
		inner := strings.TrimSpace(line)
		title := strings.TrimLeft(inner, "#")
		switch {
		case fence != "":
			if closesFence(inner, fence) {
				fence = ""
			}
		case inner == "":
		case title != inner && title != strings.TrimSpace(title):
			next(strings.TrimSpace(title))
			body += len(line)
		case !begun && s.Title != "" && s.Mark == "" && strings.HasPrefix(inner, MarkStart) && strings.HasSuffix(inner[len(MarkStart):], MarkEnd):
			s.Mark = inner[len(MarkStart) : len(inner)-len(MarkEnd)]
			body = at + len(line)
		default:
			if s.Mark != "" && begun && gap {
				next("")
			}
			fence = openingFence(inner)
			begun = true
		}
		at += len(line)
		gap = inner == ""
	}
	next("")
	return all
}

// withoutLessons leaves a file's marked sections out. They reach an agent
// through memory, within its budget and below the rules that people wrote.
func withoutLessons(name, content string) string {
	if !holdsLessons(name) {
		return content
	}
	var out strings.Builder
	for _, s := range Sections(content) {
		if s.Mark == "" {
			out.WriteString(content[s.Start:s.End])
		}
	}
	return out.String()
}

func holdsLessons(name string) bool {
	return path.Dir(name) == LessonDir && slices.Contains(LessonFiles(), path.Base(name))
}
