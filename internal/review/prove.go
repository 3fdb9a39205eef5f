package review

import (
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/blind"
	"aes/internal/secret"
)

// evidence is the repository before and after a change, in which quotes are looked up.
type evidence struct {
	before    git.Tree
	after     git.Tree
	files     []git.FileDiff
	workspace string
	mask      *strings.Replacer
}

// prove looks for a finding's quote, and corrects its path and line from the match.
func (e evidence) prove(f *finding.Finding) {
	name, line := splitPlace(f.Path)
	f.Path = e.resolve(name)
	f.Line = cmp.Or(f.Line, line)
	oldPath := f.Path
	var change git.FileDiff
	for _, file := range e.files {
		if file.Path == f.Path && file.Old.Path != "" {
			change = file
			oldPath = file.Old.Path
		}
	}
	after := blind.FileText(e.after, f.Path)
	before := blind.FileText(e.before, oldPath)
	// The reviewer saw the change without its secrets, and other files with theirs.
	redact := func(s string) string { return s }
	both := before + "\n" + after + "\n" + f.Path
	if secret.Redact(both) != both {
		redact = secret.Redactor(both)
	}
	for _, field := range []*string{&before, &after, &f.Quote, &f.Title, &f.Reports[0].Title, &f.Trigger, &f.Consequence, &f.Fix} {
		*field = e.mask.Replace(redact(*field))
	}
	now := finding.Locate(after, f.Quote, f.Line)
	then := finding.Locate(before, f.Quote, f.Line)
	// A removed line may have a twin that stays. The nearer one is meant.
	if then > 0 && (now == 0 || change.Removes(then) && f.Line > 0 && max(then-f.Line, f.Line-then) < max(now-f.Line, f.Line-now)) {
		f.Line = then
		f.Proved = true
		f.Removed = true
	} else if now > 0 {
		f.Ambiguous = now != f.Line && finding.Locate(after, f.Quote, 0) != finding.Locate(after, f.Quote, math.MaxInt)
		f.Line = now
		f.Proved = true
	}
}

// splitPlace reads "`src/a.go:14-16`" and "src/a.go#L14" as a path and a line.
func splitPlace(place string) (name string, line int) {
	name = strings.Trim(place, "` \t\n")
	for _, mark := range []string{"#L", ":"} {
		i := strings.LastIndex(name, mark)
		if i > 0 {
			first, _, _ := strings.Cut(name[i+len(mark):], "-")
			if n, err := strconv.Atoi(first); err == nil {
				return name[:i], n
			}
		}
	}
	return name, 0
}

// resolve returns the repository path that a reviewer means by name.
func (e evidence) resolve(name string) string {
	if name == "" {
		return ""
	}
	slashed := strings.ReplaceAll(name, `\`, "/")
	clean := path.Clean(strings.TrimPrefix(slashed, strings.ReplaceAll(e.workspace, `\`, "/")+"/"))
	clean = strings.TrimPrefix(clean, blind.BeforeDir)
	for _, candidate := range []string{name, clean, strings.TrimPrefix(clean, "b/"), strings.TrimPrefix(clean, "a/")} {
		for _, tree := range []git.Tree{e.after, e.before} {
			if _, err := tree.Find(candidate); err == nil {
				return candidate
			}
		}
	}
	return clean
}
