package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// WorkingFiles lists the working tree by path, without what git ignores, and
// writes nothing. An entry has no ID if its file is untracked or differs from
// what is staged, in which case it may also be gone.
func (r *Repo) WorkingFiles(ctx context.Context) ([]Entry, error) {
	// Finding new files and looking at known ones take about as long, so both run at once.
	var (
		walk      sync.WaitGroup
		untracked []string
		walkErr   error
	)
	walk.Go(func() {
		args := []string{"ls-files", "-z", "--others", "--exclude-standard"}
		for pattern := range strings.FieldsSeq(cacheIgnores) {
			args = append(args, "--exclude="+pattern)
		}
		untracked, walkErr = r.git().list(ctx, args...)
	})
	lines, err := r.git().list(ctx, "ls-files", "-z", "-t", "--stage", "--modified")
	files := make([]Entry, len(lines))
	for i, line := range lines {
		tag, rest, _ := strings.Cut(line, " ")
		rest, files[i].Path, _ = strings.Cut(rest, "\t")
		files[i].Mode, rest, _ = strings.Cut(rest, " ")
		if tag == "H" { // as staged
			files[i].ID, _, _ = strings.Cut(rest, " ")
		}
	}
	walk.Wait()
	for _, name := range untracked {
		files = append(files, Entry{Path: name})
	}
	// An edited file is listed twice, and the entry with no ID sorts first.
	slices.SortFunc(files, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(files, func(a, b Entry) bool { return a.Path == b.Path }), cmp.Or(err, walkErr)
}
