package framework

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// Arguments, as Claude Code, Codex, Gemini CLI and Copilot spell them, and a skill's folder.
	commandVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$ARGUMENTS(?:\[\d\])?|\{\{args\}\}|\$[1-9](?:[.,]?\d+)?|\$\{input:[^}\n]*\}|\$\{CLAUDE_SKILL_DIR\}`)
	})
	commandShell   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)(^|\\s)!(?:`([^`\n]+)`|\\{(.+)\\})") })
	commandInclude = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`@\{([^}\s]+)\}`) })
	commandMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`([^`\\s]+\\.md)`") })
)

// Expand returns a command's text as its agent would, given the arguments. Shell
// commands that the agent would have run first are left for the reader to run,
// and included files become their paths.
func (i Installed) Expand(args []string) string {
	body := commandShell().ReplaceAllString(i.Text, "${1}(the output of `${2}${3}`, which has not been run)")
	body = commandInclude().ReplaceAllString(body, "`${1}`")
	nth := func(n int) string {
		if n < len(args) {
			return args[n]
		}
		return ""
	}
	inputs := map[string]int{} // Copilot's are named, and taken in order
	// One pass, so that nothing in an argument is read as a variable.
	return strings.TrimSpace(commandVariable().ReplaceAllStringFunc(body, func(variable string) string {
		switch {
		case variable == "$ARGUMENTS" || variable == "{{args}}":
			return strings.Join(args, " ")
		case variable == "${CLAUDE_SKILL_DIR}":
			return i.Skill()
		case strings.HasPrefix(variable, "$ARGUMENTS["):
			return nth(int(variable[len(variable)-2] - '0'))
		case strings.HasPrefix(variable, "${input:"):
			name, _, _ := strings.Cut(strings.TrimSuffix(variable[len("${input:"):], "}"), ":")
			if _, seen := inputs[name]; !seen {
				inputs[name] = len(inputs)
			}
			return nth(inputs[name])
		case len(variable) == len("$1"):
			return nth(int(variable[1] - '1'))
		}
		return variable // a price
	}))
}

// Mentions returns the Markdown files that the text names, as it names them.
func (i Installed) Mentions() []string {
	var names []string
	for _, match := range commandMention().FindAllStringSubmatch(i.Text, -1) {
		names = append(names, match[1])
	}
	return names
}
