package review

import (
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/secret"
	"aes/internal/text"
)

// redactedPrefix starts the id of an entry whose content is not git's.
const redactedPrefix = "redacted:"

// redactions holds, by the id of a file that has a known secret, its text without that.
type redactions map[string]string

// findRedactions finds the secrets in the changed files and in those that scanners name.
func findRedactions(repo *git.Repo, req Request, changed []git.FileDiff, scanned []finding.Finding) redactions {
	var names []string
	for _, file := range changed {
		names = append(names, file.New.Path)
	}
	for _, f := range scanned {
		names = append(names, f.Path)
	}
	found := redactions{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		entry, err := repo.Tree(req.Tree).Find(name)
		if name == "" || err != nil || entry.Mode == git.ModeSubmodule {
			continue
		}
		data, err := repo.Blob(entry)
		if err != nil {
			continue // it is too large to hold
		}
		plain := string(data)
		if strings.Contains(plain, "\x00") {
			if plain, err = text.Decode(data); err != nil || strings.Contains(plain, "\x00") {
				continue // it is no text
			}
		}
		if clean := req.mask.Replace(secret.Redact(plain)); clean != plain {
			found[entry.ID] = clean
		}
	}
	return found
}

// apply gives the redacted files ids of their own, so that a workspace tells them
// from the originals, and returns their texts by those ids.
func (r redactions) apply(files []git.Entry) ([]git.Entry, map[string]string) {
	if len(r) == 0 {
		return files, nil
	}
	files = slices.Clone(files)
	texts := map[string]string{}
	for i, file := range files {
		if clean, found := r[file.ID]; found {
			files[i].ID = redactedPrefix + project.Digest(clean)
			texts[files[i].ID] = clean
		}
	}
	return files, texts
}
