package forge

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"aes/internal/forge/adapter"
	"aes/internal/secret"
)

const (
	markerPrefix = "<!-- aes:"
	beginMarker  = markerPrefix + "begin -->"
	endMarker    = markerPrefix + "end -->"

	cutNotice = "\n*Part of this text is left out to fit the size limit; `aes log` has the whole run.*\n\n"

	reviewCutNotice = "\n*Part of this text is left out to fit the size limit; `aes review` prints all of it.*\n\n"
)

var errNoRoom = errors.New("the description is too long to take aes's text; shorten it and run again")

// withBlock returns description with text as aes's block. Everything outside
// the block is kept byte for byte; with no whole block, one is appended.
func withBlock(description, text string) (string, error) {
	before, after, found := cutBlock(description)
	if !found && description != "" {
		before += "\n\n"
	}
	before += beginMarker + "\n"
	after = "\n" + endMarker + after

	text = withoutMarkers(text)
	room := adapter.MaxBody - length(before) - length(after)
	if length(text) > room {
		if room < length(cutNotice) {
			return "", errNoRoom
		}
		text = shorten(text, cutNotice, room)
	}
	return before + text + after, nil
}

// quickAction matches a line that GitLab would run as a command, such as
// "/merge". It drops carriage returns before it looks.
var quickAction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\r*(/[\w\r]+(?:[^\S\n]|$))`) })

// withoutMarkers redacts secrets, and disarms aes's markers and GitLab's
// commands in text, part of which models write.
func withoutMarkers(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(secret.Redact(text), "\uFFFD"), markerPrefix, "&lt;"+markerPrefix[1:])
	// A space in front does no harm in a code block either, but a forge may trim it from the first line.
	text = quickAction().ReplaceAllString(text, " $1")
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	if strings.HasPrefix(rest, "/") {
		text = `\` + rest
	}
	return strings.TrimRight(text, "\r\n")
}

// templateText leaves at least half of a description to aes's block.
func templateText(template string) string {
	text := withoutMarkers(strings.TrimPrefix(template, "\ufeff"))
	if length(text) > adapter.MaxBody/2 {
		return shorten(text, "\n…\n", adapter.MaxBody/2)
	}
	return text
}

// fitted returns a comment's or an issue's body: head, then as much of text as fits.
func fitted(head, text string) string {
	text = withoutMarkers(text)
	room := adapter.MaxBody - length(head)
	if length(text) > room {
		text = shorten(text, reviewCutNotice, room)
	}
	return head + text
}

// cutBlock returns what surrounds the first whole block. A marker counts only
// alone on its line, and one that lost its partner is ordinary text.
func cutBlock(description string) (before, after string, found bool) {
	begin := -1
	offset := 0
	for line := range strings.Lines(description) {
		switch strings.TrimSpace(line) {
		case beginMarker:
			begin = offset
		case endMarker:
			if begin >= 0 {
				end := offset + strings.Index(line, endMarker) + len(endMarker)
				return description[:begin], description[end:], true
			}
		}
		offset += len(line)
	}
	return description, "", false
}

// shorten drops the middle of text, because the goal comes first and the
// remaining gaps come last.
func shorten(text, notice string, room int) string {
	parts := splitBlocks(text)
	room -= length(notice)
	tail := len(parts)
	used := 0
	for tail > 0 && used+length(parts[tail-1]) <= room/2 {
		tail--
		used += length(parts[tail])
	}
	head := 0
	for head < tail && used+length(parts[head]) <= room {
		used += length(parts[head])
		head++
	}
	return strings.Join(parts[:head], "") + notice + strings.Join(parts[tail:], "")
}

// splitBlocks splits Markdown into lines and whole fenced blocks. A cut inside
// a fence would turn quoted output into live Markdown.
func splitBlocks(text string) []string {
	var parts []string
	var fence string
	var start, offset int
	for line := range strings.Lines(text) {
		offset += len(line)
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence = strings.TrimSuffix(line, strings.TrimLeft(line, line[:1]))
		}
		if fence == "" || offset == len(text) {
			parts = append(parts, text[start:offset])
			start = offset
		}
	}
	return parts
}

func length(s string) int { return utf8.RuneCountInString(s) }
