package report

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/review"
	"aes/internal/text"
)

// record is what an inline comment holds of its finding, hidden.
type record struct {
	finding.Finding
	// Blob is the version of the file that the finding was posted on.
	Blob     string `json:"blob,omitempty"`
	Reviewer string `json:"first_reviewer,omitempty"`
}

func firstReporter(f finding.Finding) string {
	if len(f.Reports) == 0 {
		return ""
	}
	return text.Line(f.Reports[0].Reviewer, 100)
}

// postedThread is a finding that has an inline comment.
type postedThread struct {
	forge.Thread
	record record
}

func postedThreads(ctx context.Context, f forge.Forge, number int) ([]postedThread, error) {
	threads, err := f.Threads(ctx, number)
	var posted []postedThread
	for _, thread := range threads {
		// A record that somebody damaged by editing the comment identifies nothing.
		var old record
		if json.Unmarshal(thread.Record, &old) == nil {
			posted = append(posted, postedThread{thread, old})
		}
	}
	return posted, err
}

// Dismissals returns the findings whose threads a maintainer has resolved or declined on a pull request.
func Dismissals(ctx context.Context, f forge.Forge, number int) ([]review.Resolution, error) {
	threads, err := postedThreads(ctx, f, number)
	var dismissals []review.Resolution
	for _, old := range threads {
		if old.Dismissal.By != "" {
			dismissals = append(dismissals, review.Resolution{Finding: old.record.Finding, As: review.WontFix, By: old.Dismissal.By})
		}
	}
	return dismissals, err
}

// isGone reports whether a review shows that a posted fault is fixed. A reviewer's silence
// alone does not, since a model may miss what it found before: the file must have changed too.
func (t postedThread) isGone(r review.Report) bool {
	old := t.record
	reported := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return repeats(old.Finding, f, r.Files) })
	file := fileOf(r.Files, old.Path)
	if r.Verdict == review.Incomplete || reported || t.Dismissal.By != "" || slices.Contains(r.NotReviewed, file.Path) {
		return false
	}
	if !showsQuote(file, old.Quote) {
		return old.Blob != file.New.ID || file.Path == ""
	}
	scanned := slices.ContainsFunc(r.Closed, func(f finding.Finding) bool { return f.ID == old.ID })
	return old.Blob != "" && old.Blob != file.New.ID && (scanned || slices.Contains(r.Readers(), old.Reviewer))
}

// fileOf returns the change of a file, by either of its names, or else the zero value.
func fileOf(files []git.FileDiff, path string) git.FileDiff {
	i := slices.IndexFunc(files, func(file git.FileDiff) bool { return file.Path == path || file.Old.Path == path })
	if i < 0 {
		return git.FileDiff{}
	}
	return files[i]
}

// showsQuote reports whether a file's hunks hold the first line of a quote.
func showsQuote(file git.FileDiff, quote string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(quote), "\n")
	return slices.ContainsFunc(file.Hunks, func(hunk *gitdiff.TextFragment) bool {
		return slices.ContainsFunc(hunk.Lines, func(line gitdiff.Line) bool { return strings.Contains(line.Line, strings.TrimSpace(first)) })
	})
}
