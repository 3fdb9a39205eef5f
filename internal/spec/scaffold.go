package spec

import (
	"slices"
	"strings"

	"aes/internal/text"
)

// Scaffold returns a requirements.md that asks a person to describe the spec.
// It has the headings of cc-sdd's own stub, so either tool can carry on from it.
func Scaffold(name string) []byte {
	return []byte(`# Requirements Document

## Project Description (Input)
<!-- aes: Describe what to build below: who needs it, what they can do afterwards, and what must not change. -->
<!-- aes: Then save this file and run: aes run ` + name + ` -->


## Requirements
<!-- Will be generated in the spec-requirements phase -->
`)
}

const descriptionWords = `project description|プロジェクト(?:の)?(?:説明|概要|記述)|项目描述|專案描述|프로젝트 설명|` +
	`\((?:input|入力|输入|輸入|입력|entrada|eingabe|entrée|ввод|invoer)\)`

var (
	descriptionHeading = text.LazyPattern(`(?i)` + descriptionWords)
	stockHeading       = text.LazyPattern(`(?i)^(?:(?:\pL+ ){0,2}` + requirementWord + `(?:\pL{0,9}| document| 문서)|introduction|はじめに)$`)
	// stubNote matches the comments that come with a stub. Translations keep the command's name.
	stubNote = text.LazyPattern(`<!--[^<>]*spec-requirements[^<>]*-->|aes: Describe what to build below:[^.]*\.|aes: Then save this file and run: aes run \S+`)
	// A person may write inside a comment, so only its delimiters go.
	stubSyntax = text.LazyPattern(`(?s)<!--(.*?)-->|\{\{PROJECT_DESCRIPTION\}\}`)
	extraGap   = text.LazyPattern(`\n\s*\n`)
)

// IsStub reports whether a requirements.md is a [Scaffold] or cc-sdd's stub, in any language, with no requirement so far.
func IsStub(data []byte) bool {
	doc := decodeLoosely(data)
	lines := scan(doc)
	if len(sections(lines, true)) > 0 || hasCriteria(lines) {
		return false
	}
	return stubNote().MatchString(doc) || slices.ContainsFunc(lines, func(l line) bool {
		return l.level > 0 && descriptionHeading().MatchString(toHalfWidth(l.body))
	})
}

// Description returns whatever a person wrote anywhere in a requirements.md that
// may not hold requirements yet. It is empty for a stub that is untouched.
func Description(data []byte) string {
	var kept []string
	for _, l := range scan(decodeLoosely(data)) {
		heading := ""
		if l.level > 0 {
			heading = toHalfWidth(l.body)
		}
		at := descriptionHeading().FindAllStringIndex(heading, -1)
		switch {
		case at != nil:
			// What follows the stock words on their line was typed there.
			stock := len([]rune(heading[:at[len(at)-1][1]]))
			kept = append(kept, strings.TrimLeft(string([]rune(l.body)[stock:]), " :："))
		case !stockHeading().MatchString(heading):
			kept = append(kept, l.raw)
		}
	}
	written := stubSyntax().ReplaceAllString(stubNote().ReplaceAllString(strings.Join(kept, "\n"), ""), "$1")
	return strings.TrimSpace(extraGap().ReplaceAllString(written, "\n\n"))
}

// hasCriteria tells requirements under merely numbered headings from a description that has such headings.
func hasCriteria(lines []line) bool {
	for _, l := range lines {
		if criteriaLabel().MatchString(l.body) {
			return len(readRequirements(lines)) > 0
		}
	}
	return false
}

// briefLabel matches the word that cc-sdd puts before a brief's title.
var briefLabel = text.LazyPattern(`(?i)\A\s*(#+ *)brief *[:：] *`)

// Brief returns the description in a brief that cc-sdd's discovery wrote.
func Brief(data []byte) string {
	if Blank(data) {
		return ""
	}
	return strings.TrimSpace(briefLabel().ReplaceAllString(decodeLoosely(data), "$1"))
}
