package spec

import (
	"bytes"
	"fmt"
	"path"
	"strings"
)

// Limits on a spec's folder, all of which is held in memory.
const (
	maxFolderBytes = 64 << 20
	maxFolderLines = 200_000 // of Markdown
)

// Quota is how much of a spec's folder has been read.
type Quota struct {
	bytes int
	lines int
}

// Take counts a file, and fails if the folder is too large with it.
func (q *Quota) Take(name string, data []byte) error {
	q.bytes += len(data)
	if q.bytes > maxFolderBytes {
		return fmt.Errorf("%s takes the spec's folder over the limit of %d MB: move large files out of it", name, maxFolderBytes>>20)
	}
	if strings.EqualFold(path.Ext(name), ".md") {
		q.lines += bytes.Count(data, []byte("\n"))
	}
	if q.lines > maxFolderLines {
		return fmt.Errorf("%s takes the spec's documents over the limit of %d lines: shorten them, or split the spec", name, maxFolderLines)
	}
	return nil
}
