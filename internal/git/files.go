package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// WorkingFiles lists the working tree by path, without what git ignores, and
// writes nothing. An entry has no ID if its file is untracked or differs from
// what is staged, in which case it may also be gone.
func (r *Repo) WorkingFiles(ctx context.Context) ([]Entry, error) {
	args := []string{"ls-files", "-z", "-t", "--stage", "--modified", "--others", "--exclude-standard"}
	for pattern := range strings.FieldsSeq(litter) {
		args = append(args, "--exclude="+pattern)
	}
	lines, err := r.git().list(ctx, args...)
	files := make([]Entry, 0, len(lines))
	for _, line := range lines {
		tag, rest, _ := strings.Cut(line, " ")
		entry := Entry{Path: rest}
		if tag != "?" {
			rest, entry.Path, _ = strings.Cut(rest, "\t")
			entry.Mode, rest, _ = strings.Cut(rest, " ")
			if tag == "H" { // as staged
				entry.ID, _, _ = strings.Cut(rest, " ")
			}
		}
		files = append(files, entry)
	}
	// An edited file is listed twice, and the entry with no ID sorts first.
	slices.SortFunc(files, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(files, func(a, b Entry) bool { return a.Path == b.Path }), err
}
