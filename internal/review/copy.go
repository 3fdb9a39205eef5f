package review

import (
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/review/blind"
	"aes/internal/secret"
	"aes/internal/text"
)

// blindContents returns what the reviewers' copy holds: the tree, and the earlier versions of the files that
// they are shown. Secrets are taken out of those, of every changed file, and of the files that scanners name.
func (j *job) blindContents() blind.Contents {
	contents := blind.Contents{Tree: j.req.Tree, Hidden: j.hidden, Redacted: map[string]string{}}
	for _, file := range j.readable {
		// Under another path, a closed file would be open to an agent's tools.
		if file.Old.ID != "" && j.req.Permits.Name(file.Old.Path, false) == nil {
			contents.Before = append(contents.Before, file.Old)
		}
	}
	suspects := slices.Clone(contents.Before)
	for _, file := range j.report.Files {
		suspects = append(suspects, file.New)
	}
	for _, f := range j.scans.Findings {
		entry, _ := j.repo.Tree(j.req.Tree).Find(f.Path) // a scanner may name a file that is not there
		suspects = append(suspects, entry)
	}
	seen := map[string]bool{"": true}
	for _, entry := range suspects {
		if seen[entry.ID] || entry.Mode == git.ModeSubmodule {
			continue
		}
		seen[entry.ID] = true
		plain := plainText(j.repo, entry)
		clean := j.scans.Mask.Replace(secret.Redact(plain))
		if clean != plain {
			contents.Redacted[entry.ID] = clean
		}
	}
	return contents
}

// plainText returns a file's text, or "" if it is no text or too large to hold.
func plainText(repo *git.Repo, entry git.Entry) string {
	data, err := repo.Blob(entry)
	if err != nil {
		return ""
	}
	if !slices.Contains(data, 0) {
		return string(data)
	}
	decoded, err := text.Decode(data)
	if err != nil || strings.Contains(decoded, "\x00") {
		return ""
	}
	return decoded
}
