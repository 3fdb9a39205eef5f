package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type failurePatterns struct {
	unwritable *regexp.Regexp
	unreadable *regexp.Regexp
	path       *regexp.Regexp
	ownHome    *regexp.Regexp
	refused    *regexp.Regexp
}

var failures = sync.OnceValue(func() failurePatterns {
	const denied = `permission denied|operation not permitted|access ?denied|EACCES|EPERM`
	return failurePatterns{
		unwritable: regexp.MustCompile(`(?i)read-only file ?system|EROFS|` + denied),
		unreadable: regexp.MustCompile(`(?i)no such|not ?found|not exist|cannot (find|open|access)|can't open|could not (find|open|read)|ENOENT|` + denied),
		path:       regexp.MustCompile("['\"‘`](~?/[^'\"’`]+)['\"’`]|(?:^|[\\s=(\\[])(~?/[^\\s'\"’`:,;)\\]]+)"),
		ownHome:    regexp.MustCompile(`^.*/homes/[0-9a-f]+-\d+/`),
		refused: regexp.MustCompile(`(?i)\bE40[137]\b|ENEEDAUTH|FETCH_40[13]|40[137]\W+(unauthorized|forbidden|proxy auth)|` +
			`(status|code|error|got|http)\W+(code\W+)?40[137]\b|terminal prompts disabled|authentication (is )?required`),
	}
})

// Explain returns a sentence or two if a failed command's output shows that it
// lacked something that the sandbox withheld. They name the setting that grants it.
func (s *Sandbox) Explain(output string) string {
	const tail = 64 << 10
	output = output[max(0, len(output)-tail):]
	said := s.explainVariable(output)
	if said != "" {
		return said
	}
	if s.Confines() {
		for line := range strings.Lines(output) {
			said := s.explainPath(line)
			if said != "" {
				return said
			}
		}
	}
	return strings.TrimSpace(s.explainGitLogin(output) + " " + s.explainLogin(output))
}

func (s *Sandbox) explainVariable(output string) string {
	words := strings.FieldsFunc(output, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
	for _, v := range s.sensitiveEnv() {
		switch {
		case v.value == "" || s.passes(v, Access{}) || !slices.Contains(words, v.name):
		case slices.Contains(forgeTokens, v.name):
			return "aes keeps " + v.name + " from every agent and check. Give the command a token of its own, under another name in sandbox.env."
		default:
			return "aes withheld the variable " + v.name + ", which looks like a credential. To pass it on, name it in sandbox.env."
		}
	}
	return ""
}

func (s *Sandbox) explainPath(line string) string {
	re := failures()
	unreadable := re.unreadable.MatchString(line)
	unwritable := re.unwritable.MatchString(line)
	if !unreadable && !unwritable {
		return ""
	}
	for _, match := range re.path.FindAllStringSubmatch(line, -1) {
		named := filepath.Clean(expandHome(match[1] + strings.TrimRight(match[2], ".")))
		own := re.ownHome.FindString(named)
		if own != "" && within(named, s.store) {
			named = userPath(named[len(own):])
		}
		path := resolve(named)
		if withinAny(path, []string{s.state, "/dev", "/proc"}) || s.granted(path, s.cfg.Writable) {
			continue
		}
		if within(path, s.common) {
			if unwritable {
				return "Inside the sandbox git can only read the repository: aes stages and commits the work itself."
			}
			continue
		}
		shown := named
		names := homePaths(named)
		if len(names) > 0 && within(named, os.Getenv("HOME")) {
			shown = "~/" + names[0]
		}
		isHidden := s.basis().hides(path) && !s.granted(path, s.cfg.Readable)
		if unreadable && isHidden && exists(path) {
			return "The sandbox hides " + shown + ". To let commands read it, name it in sandbox.readable."
		}
		if unwritable && !withinAny(path, s.protected) && userCanWrite(path) {
			return "The sandbox does not let commands write " + shown + ". To allow that, name its folder in sandbox.writable."
		}
	}
	return ""
}

func (s *Sandbox) granted(path string, grants []string) bool {
	return slices.ContainsFunc(grants, func(grant string) bool { return within(path, s.expand(grant)) })
}

// explainLogin names the withheld logins to registries and proxies, if a server has refused the command.
func (s *Sandbox) explainLogin(output string) string {
	if !failures().refused.MatchString(output) {
		return ""
	}
	files := s.withheldFiles()
	var variables, remedies []string
	for _, v := range s.sensitiveEnv() {
		if forRegistry(v.name) && !s.passes(v, Access{}) {
			variables = append(variables, v.name)
		}
	}
	if len(files) > 0 {
		remedies = append(remedies, "the file in sandbox.readable")
	}
	if len(variables) > 0 {
		remedies = append(remedies, "the variable in sandbox.env")
	}
	if len(remedies) == 0 {
		return ""
	}
	return "Only `setup` on the base gets the logins in " + strings.Join(append(files, variables...), ", ") +
		". To give one to every command, name " + strings.Join(remedies, " or ") + "."
}
