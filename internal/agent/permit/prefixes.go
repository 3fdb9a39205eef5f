package permit

import (
	"slices"
	"strings"
)

// builtinPrefixes are those of the built-in denials that a command's first words decide.
const builtinPrefixes = `git commit,git push,git fetch,git pull,git reset,git clean,git rebase,git merge,git switch,gh,glab,tea,
	sudo,su,doas,pkexec,crontab,pkill,killall,npm publish,pnpm publish,yarn publish,cargo publish,uv publish,poetry publish,
	twine upload,gem push,docker push,mvn deploy`

// DeniedPrefixes returns the denied commands for a CLI that matches first words
// only, with or without the built-in ones. A denial to which Allow makes an
// exception is left out, since a CLI would refuse the exception too.
func (r Rules) DeniedPrefixes(builtin bool) []string {
	var prefixes []string
	for _, pattern := range r.Deny {
		denied := strings.Fields(pattern)
		excepted := slices.ContainsFunc(r.Allow, func(allowed string) bool {
			words := strings.Fields(allowed)
			return len(words) > len(denied) && (words[0] == denied[0] || strings.Contains(denied[0], "*"))
		})
		if !excepted {
			prefixes = append(prefixes, strings.TrimSuffix(strings.Join(denied, " "), " *"))
		}
	}
	if builtin {
		for prefix := range strings.SplitSeq(builtinPrefixes, ",") {
			prefixes = append(prefixes, strings.TrimSpace(prefix))
		}
	}
	return prefixes
}
