package git

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// modeFile is the mode of a plain file.
const modeFile = "100644"

// Overlay returns a tree with files laid over it. An entry with no ID deletes its path.
func (t Trees) Overlay(ctx context.Context, tree string, entries []Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	var deletions, additions strings.Builder
	for _, entry := range entries {
		if entry.ID == "" {
			fmt.Fprintf(&deletions, "0 %s\t%s\x00", strings.Repeat("0", len(tree)), entry.Path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", entry.Mode, entry.ID, entry.Path)
		}
	}
	return t.edit(ctx, tree, []byte(deletions.String()+additions.String()), "update-index", "--replace", "-z", "--index-info")
}

// OverlayFiles is Overlay for plain files, given by path.
func (t Trees) OverlayFiles(ctx context.Context, tree string, files map[string][]byte) (string, error) {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(files)) {
		git := t.repo.git()
		git.stdin = bytes.NewReader(files[name])
		id, err := git.text(ctx, "hash-object", "-w", "--stdin", "--path="+name)
		if err != nil {
			return "", err
		}
		entries = append(entries, Entry{Path: name, Mode: modeFile, ID: id})
	}
	return t.Overlay(ctx, tree, entries)
}

// PickChanges returns the tree from with those of its changes towards the tree to that match.
func (t Trees) PickChanges(ctx context.Context, from, to string, match func(Change) bool) (string, error) {
	changes, err := t.repo.Changes(from, to)
	if err != nil {
		return "", err
	}
	var entries []Entry
	for _, change := range changes {
		if match(change) {
			entries = append(entries, Entry{Path: change.Path, Mode: change.New.Mode, ID: change.New.ID})
		}
	}
	if len(entries) == len(changes) {
		return to, nil
	}
	return t.Overlay(ctx, from, entries)
}
