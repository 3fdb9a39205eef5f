package index

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/git"
)

const (
	historyFile    = "history-1" // the number changes with the format, and with eachTerm
	historyCommits = 2000
	sweepingCommit = 40  // a commit of more files says nothing about any of them
	messageBytes   = 600 // of a message's body
	catchUpCommits = 32  // with more to add, one git log is quicker than reading objects
)

// history is the latest commits that Head reaches, newest first. It is not changed once made.
type history struct {
	Head    string
	Paths   []string
	Commits []pastCommit
}

// pastCommit holds hashes of a message's terms, so that no text of a message is stored or can be shown.
type pastCommit struct {
	Subject []uint32
	Body    []uint32
	Paths   []int32 // places in history.Paths
}

// historyCache keeps the history of a repository's HEAD in memory and in a folder.
type historyCache struct {
	mu   sync.Mutex
	last *history
}

func (c *historyCache) get(ctx context.Context, repo *git.Repo, dir string) (*history, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	head, err := repo.Resolve("HEAD")
	if err != nil || head == "" {
		return &history{}, err
	}
	file := filepath.Join(dir, historyFile)
	if c.last == nil {
		c.last = loadHistory(file)
	}
	if c.last.Head == head {
		return c.last, nil
	}
	base := c.last
	touches, ok := touchesSince(repo, base.Head, head)
	if !ok {
		base = &history{}
		if touches, err = repo.History().LogPaths(ctx, head, historyCommits); err != nil {
			return base, err
		}
	}
	c.last = base.extended(head, touches)
	_ = c.last.save(file) // where nothing can be written, each process reads the log
	return c.last, nil
}

// touchesSince reads the commits after known without starting a process, if they are few and in one line.
func touchesSince(repo *git.Repo, known, head string) (touches []git.CommitPaths, ok bool) {
	if known == "" {
		return nil, false
	}
	commit, err := repo.Commit(head)
	for err == nil && commit.ID != known {
		if len(commit.Parents) != 1 || len(touches) == catchUpCommits {
			return nil, false
		}
		parent, parentErr := repo.Commit(commit.Parents[0])
		changes, changesErr := repo.Changes(parent.Tree, commit.Tree)
		touch := git.CommitPaths{Message: commit.Message}
		for _, change := range changes {
			touch.Paths = append(touch.Paths, change.Path)
		}
		touches = append(touches, touch)
		commit = parent
		err = errors.Join(parentErr, changesErr)
	}
	return touches, err == nil
}

// extended returns the history with newer commits in front, and the oldest dropped.
func (h *history) extended(head string, touches []git.CommitPaths) *history {
	next := &history{Head: head}
	places := make(map[string]int32, len(h.Paths))
	place := func(path string) int32 {
		at, ok := places[path]
		if !ok {
			at = int32(len(next.Paths))
			places[path] = at
			next.Paths = append(next.Paths, path)
		}
		return at
	}
	for _, touch := range touches {
		var commit pastCommit
		if len(touch.Paths) <= sweepingCommit {
			subject, body, _ := strings.Cut(touch.Message, "\n")
			commit.Subject = termHashes(subject, nil)
			commit.Body = termHashes(body, commit.Subject)
			for _, path := range touch.Paths {
				commit.Paths = append(commit.Paths, place(path))
			}
		}
		next.Commits = append(next.Commits, commit)
	}
	for _, old := range h.Commits[:min(len(h.Commits), max(0, historyCommits-len(touches)))] {
		old.Paths = slices.Clone(old.Paths)
		for i, at := range old.Paths {
			old.Paths[i] = place(h.Paths[at])
		}
		next.Commits = append(next.Commits, old)
	}
	return next
}

func termHash(term []byte) uint32 { return crc32.ChecksumIEEE(term) }

// termHashes returns the distinct terms at the start of a text, but for those already had.
func termHashes(text string, had []uint32) (hashes []uint32) {
	eachTerm(text[:min(len(text), messageBytes)], func(term []byte) {
		hash := termHash(term)
		if !slices.Contains(had, hash) && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	})
	return hashes
}

// loadHistory returns an empty history if the file is missing or damaged.
func loadHistory(file string) *history {
	var h history
	if gob.NewDecoder(bytes.NewReader(readChecksummed(file))).Decode(&h) != nil {
		return &history{}
	}
	return &h
}

func (h *history) save(file string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(h); err != nil {
		return err
	}
	return writeChecksummed(file, data.Bytes())
}
