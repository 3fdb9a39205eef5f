package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
)

// minEncodedLines is how many lines of nothing but base64 count as a block of data.
const minEncodedLines = 20

var (
	// encodedRun matches a stretch of base64 or hex that no reader could judge, as in a data: URL.
	encodedRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{1000,}={0,2}`) })
	// encodedLine matches one line of wrapped base64, bare or in quotes.
	encodedLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*["']?[A-Za-z0-9+/]{60,}={0,2}(\\n)?["']?\s*[+\\]?\s*$`)
	})
	// omissionNote matches what stands for such data in a diff.
	omissionNote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+ \w+ of encoded data, not shown\]`) })
)

// withoutOmissions returns the longest part of a quote that has no note in place of data, and so is in the file.
func withoutOmissions(quote string) string {
	return slices.MaxFunc(omissionNote().Split(quote, -1), func(a, b string) int { return len(a) - len(b) })
}

// withoutEmbeddedData returns a file's change without a notebook's outputs, and with a short
// note in place of each stretch of encoded data. The lines that stay keep their numbers.
func withoutEmbeddedData(repo *git.Repo, file git.FileDiff) git.FileDiff {
	var oldOutput, newOutput map[int]bool
	if strings.EqualFold(path.Ext(file.Path), ".ipynb") {
		oldOutput = notebookOutputLines([]byte(plainText(repo, file.Old)))
		newOutput = notebookOutputLines([]byte(plainText(repo, file.New)))
	}
	return omitData(file, func(line git.DiffLine) bool {
		if line.New() {
			return newOutput[line.NewNumber]
		}
		return oldOutput[line.OldNumber]
	})
}

// omitData shortens the encoded data in a file's hunks, and drops the lines that are a program's output.
func omitData(file git.FileDiff, isOutput func(git.DiffLine) bool) git.FileDiff {
	var hunks []*gitdiff.TextFragment
	for _, hunk := range file.Hunks {
		lines := slices.Collect(git.HunkLines(hunk))
		omitted := shortenEncoded(lines)
		var piece *gitdiff.TextFragment
		for i, line := range lines {
			if omitted[i] || isOutput(line) {
				piece = nil
				continue
			}
			if piece == nil {
				piece = &gitdiff.TextFragment{Comment: hunk.Comment, OldPosition: int64(line.OldNumber), NewPosition: int64(line.NewNumber)}
				hunks = append(hunks, piece)
			}
			appendLine(piece, line.Line)
		}
	}
	file.Hunks = slices.DeleteFunc(hunks, func(h *gitdiff.TextFragment) bool { return h.LinesAdded+h.LinesDeleted == 0 })
	return file
}

// shortenEncoded rewrites the lines that hold encoded data. Of a block of such
// lines the first becomes a note, and the indices of the others are returned.
func shortenEncoded(lines []git.DiffLine) map[int]bool {
	omitted := map[int]bool{}
	for start := 0; start < len(lines); {
		end := start
		for end < len(lines) && lines[end].Op == lines[start].Op && len(lines[end].Line.Line) >= 60 && encodedLine().MatchString(lines[end].Line.Line) {
			end++
		}
		if end-start >= minEncodedLines {
			lines[start].Line.Line = fmt.Sprintf("%.32s[%d lines of encoded data, not shown]\n", strings.TrimSpace(lines[start].Line.Line), end-start)
			for i := start + 1; i < end; i++ {
				omitted[i] = true
			}
		}
		start = max(end, start+1)
	}
	for i, line := range lines {
		if !omitted[i] && len(line.Line.Line) >= 1000 {
			lines[i].Line.Line = encodedRun().ReplaceAllStringFunc(line.Line.Line, func(run string) string {
				return fmt.Sprintf("%.16s[%d characters of encoded data, not shown]", run, len(run))
			})
		}
	}
	return omitted
}

func appendLine(hunk *gitdiff.TextFragment, line gitdiff.Line) {
	hunk.Lines = append(hunk.Lines, line)
	if line.Old() {
		hunk.OldLines++
	} else {
		hunk.LinesAdded++
	}
	if line.New() {
		hunk.NewLines++
	} else {
		hunk.LinesDeleted++
	}
}

// notebookOutputLines returns the numbers of the lines of a Jupyter notebook that hold nothing but what
// running it left: outputs, attachments, counters and widgets' state. It returns none if the JSON is invalid.
func notebookOutputLines(data []byte) map[int]bool {
	if !json.Valid(data) {
		return nil
	}
	reader := notebookReader{Decoder: json.NewDecoder(bytes.NewReader(data))}
	reader.value("")
	lines := map[int]bool{}
	number := 0
	start := 0
	for line := range bytes.Lines(data) {
		number++
		first := start + len(line) - len(bytes.TrimLeft(line, " \t"))
		last := start + len(bytes.TrimRight(line, ", \t\r\n"))
		start += len(line)
		for len(reader.spans) > 0 && reader.spans[0].end <= first {
			reader.spans = reader.spans[1:]
		}
		if len(reader.spans) > 0 && reader.spans[0].start <= first && last <= reader.spans[0].end {
			lines[number] = true
		}
	}
	return lines
}

// notebookOutputs are the members of a notebook that running it writes.
var notebookOutputs = []string{"/cells/outputs", "/cells/attachments", "/cells/execution_count", "/cells/metadata/execution", "/metadata/widgets"}

// notebookReader finds where a valid notebook has those members.
type notebookReader struct {
	*json.Decoder
	spans []span
}

// span is the bytes of a member, from before its key to the end of its value.
type span struct {
	start int
	end   int
}

// value reads one JSON value, whose keys from the root are given.
func (r *notebookReader) value(keys string) {
	token, _ := r.Token() // the JSON is valid
	if token != json.Delim('{') && token != json.Delim('[') {
		return
	}
	for r.More() {
		if token == json.Delim('[') {
			r.value(keys)
			continue
		}
		start := r.InputOffset()
		key, _ := r.Token()
		member := fmt.Sprint(keys, "/", key)
		if !slices.Contains(notebookOutputs, member) {
			r.value(member)
			continue
		}
		var skipped json.RawMessage
		_ = r.Decode(&skipped)
		r.spans = append(r.spans, span{int(start), int(r.InputOffset())})
	}
	_, _ = r.Token()
}
