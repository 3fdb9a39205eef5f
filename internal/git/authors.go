package git

import (
	"context"
	"strings"
)

// HasOthersCommits reports whether a revision range holds a commit, merges aside, whose author's address is not the user's.
func (h History) HasOthersCommits(ctx context.Context, revs string) (bool, error) {
	addresses, err := h.repo.git().text(ctx, "log", "--no-merges", "--no-show-signature", "--format=<%ae>", revs, "--")
	if err != nil || addresses == "" {
		return false, err
	}
	user := strings.ToLower(h.repo.User(ctx))
	for address := range strings.SplitSeq(strings.ToLower(addresses), "\n") {
		if !strings.HasSuffix(user, address) {
			return true, nil
		}
	}
	return false, nil
}
