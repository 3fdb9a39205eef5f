package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/review"
	"aes/internal/review/scanner"
)

// Posted says where a review's undismissed findings went.
type Posted struct {
	URL string // of the summary comment
	// Inline counts the new inline comments, Repeated the findings that already
	// had one, and Outside those that are in the summary only.
	Inline, Repeated, Outside int
	// Resolved counts the earlier comments whose faults are gone.
	Resolved int
}

// Post publishes a review of pull: one summary comment, updated in place, and an
// inline comment for each proved finding within the diff that has none yet. It resolves its
// earlier comments whose faults are gone. After an error, posting again adds only what is missing.
func Post(ctx context.Context, f forge.Forge, pull forge.Change, r review.Report) (Posted, error) {
	// The summary goes first, because it holds the verdict and every finding.
	url, err := f.Summarize(ctx, pull.Number, Markdown(r))
	if err != nil {
		return Posted{}, err
	}
	posted := Posted{URL: url}
	earlier, err := postedThreads(ctx, f, pull.Number)
	if err != nil {
		return posted, err
	}
	earlier = slices.DeleteFunc(earlier, func(old postedThread) bool { return !old.Own })
	for _, old := range earlier {
		if old.Resolved || !old.isGone(r) {
			continue
		}
		if err := f.Resolve(ctx, pull.Number, old.ID, fmt.Sprintf("**Fixed**: a review of %.12s no longer finds this.", pull.HeadSHA)); err != nil {
			return posted, err
		}
		if !old.Fixed {
			posted.Resolved++
		}
	}
	var comments []forge.Inline
	for _, found := range r.Findings {
		path, inside := diffPath(r.Files, found)
		switch {
		case found.Dismissed != "":
		// A scanner's remark on the old code around a change is no news to its author.
		case !inside, found.Scanned() && !found.Reviewed() && found.Demoted == scanner.Untouched:
			posted.Outside++
		case slices.ContainsFunc(earlier, func(old postedThread) bool { return !old.Fixed && repeats(old.record.Finding, found, r.Files) }):
			posted.Repeated++
		default:
			hidden, err := json.Marshal(record{Finding: postRecord(found), Blob: fileOf(r.Files, found.Path).New.ID, Reviewer: firstReporter(found)})
			if err != nil {
				return posted, err
			}
			comments = append(comments, forge.Inline{Path: path, Line: found.Line, Old: found.Removed, Body: Comment(found), Record: hidden})
		}
	}
	posted.Inline, err = f.Annotate(ctx, pull, comments)
	posted.Outside += len(comments) - posted.Inline
	return posted, err
}

// diffPath reports whether f is proved and within a hunk, and returns the name
// under which a forge shows its file.
func diffPath(files []git.FileDiff, f finding.Finding) (string, bool) {
	for _, file := range files {
		if !f.Proved || file.Path != f.Path && (!f.Removed || file.Old.Path != f.Path) {
			continue
		}
		for _, hunk := range file.Hunks {
			first := hunk.NewPosition
			count := hunk.NewLines
			if f.Removed {
				first = hunk.OldPosition
				count = hunk.OldLines
			}
			line := int64(f.Line)
			if first <= line && line < first+count {
				return file.Path, true
			}
		}
	}
	return "", false
}

// repeats reports whether an earlier comment already says what f says.
func repeats(old, f finding.Finding, files []git.FileDiff) bool {
	// The file may have been renamed since.
	if slices.ContainsFunc(files, func(file git.FileDiff) bool { return file.Old.Path == old.Path && file.Path == f.Path }) {
		old.Path = f.Path
	}
	return old.ID != "" && old.ID == f.ID || finding.Same(old, postRecord(f))
}

// postRecord keeps what identifies f. Even with every character escaped, its
// JSON stays within [forge.MaxRecord] for any path that git can check out.
func postRecord(f finding.Finding) finding.Finding {
	head := func(s string, limit int) string {
		runes := []rune(s)
		return string(runes[:min(len(runes), limit)])
	}
	return finding.Finding{
		ID: f.ID, Path: f.Path, Title: head(f.Title, 400), Quote: head(f.Quote, 1500),
		Trigger: head(f.Trigger, 800), Consequence: head(f.Consequence, 800), Fix: head(f.Fix, 800),
	}
}
