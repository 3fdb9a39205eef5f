package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// driversFromHere returns settings under which the user's filters start in r's own folder, and their merge
// drivers in an empty one, since some write there. Git starts them in the working tree that it works on, where `./clean.sh` or
// `python -m strip` would find what an agent wrote, and run it with nothing around it.
func driversFromHere(ctx context.Context, r *Repo) ([]string, error) {
	settings, err := configuration(ctx, r)
	if err != nil {
		return nil, err
	}
	here := "cd " + shellQuote(strings.ReplaceAll(filepath.ToSlash(r.Dir), "%", "%%")) + " && "
	var moved []string
	for _, s := range settings {
		section, _, _ := strings.Cut(s.key, ".")
		field := s.key[strings.LastIndexByte(s.key, '.')+1:]
		switch {
		case s.value == "" || strings.HasPrefix(s.value, "git-lfs ") || strings.Contains(s.value, "git-crypt"):
			// These read the working tree, and run nothing of it.
		case section == "filter" && slices.Contains([]string{"clean", "smudge"}, field):
			moved = append(moved, s.key+"="+here+s.value)
		case section == "filter" && field == "process": // it has no placeholders
			moved = append(moved, s.key+"="+strings.ReplaceAll(here, "%%", "%")+s.value)
		case section == "merge" && field == "driver":
			moved = append(moved, s.key+"="+inEmptyFolder(withOwnScripts(r, s.value)))
		}
	}
	return moved, nil
}

// inEmptyFolder makes a merge driver work in a temporary folder, on copies of git's three files.
// They keep their names, so the placeholders hold however the driver quotes them.
func inEmptyFolder(driver string) string {
	return `empty=$(mktemp -d) && trap 'rm -rf "$empty"' EXIT && cp %O %A %B "$empty" || exit 129; ` +
		`(cd "$empty" || exit 129; ` + driver + "\n" + `); status=$?; cp "$empty"/%A %A && exit $status`
}

// withOwnScripts returns a command with each word that names a file of r's own folder made a full path.
func withOwnScripts(r *Repo, command string) string {
	words := strings.Split(command, " ")
	for i, word := range words {
		file := filepath.Join(r.Dir, word)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && filepath.IsLocal(word) && (i > 0 || strings.Contains(word, "/")) {
			words[i] = shellQuote(strings.ReplaceAll(filepath.ToSlash(file), "%", "%%"))
		}
	}
	return strings.Join(words, " ")
}

// merger returns the git for a merge that is only tried, whose drivers must not write to the repository's folder either.
func (m Merges) merger(ctx context.Context) (git command, err error) {
	git = m.repo.git()
	if git.drivers == nil {
		git.drivers, err = driversFromHere(ctx, m.repo)
	}
	return git, err
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// absolutePath returns a PATH variable without relative folders, such as node_modules/.bin, or nothing if it has none.
var absolutePath = sync.OnceValue(func() []string {
	all := filepath.SplitList(os.Getenv("PATH"))
	kept := slices.DeleteFunc(slices.Clone(all), func(dir string) bool { return !filepath.IsAbs(dir) })
	if len(kept) == len(all) {
		return nil
	}
	return []string{"PATH=" + strings.Join(kept, string(os.PathListSeparator))}
})
