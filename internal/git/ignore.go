package git

import (
	"context"
	"strings"
)

// FilterIgnored returns those of the paths that an ignore rule matches, whether or not they exist or are tracked.
func (r *Repo) FilterIgnored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	git := r.porcelain() // check-ignore refuses literal pathspecs
	git.stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	ignored, err := git.list(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	return ignored, err
}
