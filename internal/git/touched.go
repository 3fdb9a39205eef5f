package git

import (
	"context"
	"strconv"
	"strings"
)

// CommitPaths is a commit's message, with the paths that it changed.
type CommitPaths struct {
	Message string
	Paths   []string
}

// LogPaths returns up to limit commits that a commit reaches, newest first, without merges. A partial clone fetches
// nothing for it.
func (h History) LogPaths(ctx context.Context, commit string, limit int) ([]CommitPaths, error) {
	git := h.repo.git()
	git.env = append(git.env, "GIT_NO_LAZY_FETCH=1")
	git.config = []string{"log.showRoot=true", "log.showSignature=false", "diff.relative=false"}
	out, err := git.bytes(ctx, "log", "-z", "--no-merges", "--no-renames", "--name-only", "--encoding=UTF-8",
		"--format=%x00%H%n%B", "--max-count="+strconv.Itoa(limit), commit, "--")
	if err != nil {
		return nil, err
	}
	// An empty field opens a commit, since no path is empty.
	var touches []CommitPaths
	opened := false
	for field := range strings.SplitSeq(string(out), "\x00") {
		switch {
		case field == "":
			opened = true
		case opened:
			_, message, _ := strings.Cut(field, "\n")
			touches = append(touches, CommitPaths{Message: message})
			opened = false
		case len(touches) > 0:
			last := &touches[len(touches)-1]
			if last.Paths == nil {
				field = strings.TrimPrefix(field, "\n")
			}
			last.Paths = append(last.Paths, strings.Clone(field))
		}
	}
	return touches, nil
}
