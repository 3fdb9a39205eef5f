package permit

import (
	"slices"
	"strings"
)

// forbidden says why an agent must never run a command, if it must not.
func forbidden(name string, args []string) string {
	verbs := subcommands(args)
	publishes := false
	switch name {
	case "git":
		return forbiddenGit(args)
	case "sudo", "su", "doas", "pkexec", "runas", "shutdown", "reboot", "mkfs", "crontab":
		return "it acts on the machine, not on the workspace. Stop and report what you need"
	case "pkill", "killall":
		return "it would end processes that are not yours. Use kill with a process id"
	case "gh", "glab", "tea":
		return "only aes acts on the forge"
	case "aes":
		if hasAny(verbs, "run approve reject answer note stop clean serve") || hasAny(args, "--trust") || hasAny(verbs, "review") && hasAny(args, "resolve") {
			return "that is for a person to do. Stop and report"
		}
	case "rm":
		if slices.ContainsFunc(args, func(arg string) bool {
			return arg != "" && oneOf(strings.TrimRight(arg, "/*")+"/", "~/ ../") || arg == "/" || arg == "/*"
		}) {
			return "it would delete outside the workspace"
		}
	case "npm", "pnpm", "yarn", "bun", "cargo", "poetry", "uv", "hatch", "flit", "pdm", "lerna", "deno", "changeset":
		publishes = hasAny(verbs, "publish unpublish deprecate yank login adduser") && !hasAny(verbs[:1], "test t")
	case "twine", "gem", "nuget", "dotnet", "docker", "podman", "helm":
		publishes = hasAny(verbs, "upload push yank login") && !hasAny(verbs[:1], "test run exec") || hasAny(args, "--push")
	case "mvn", "mvnw", "gradle", "gradlew":
		publishes = hasAny(args, "deploy release:perform publish publishPlugins")
	case "goreleaser":
		publishes = hasAny(verbs, "release") && !hasAny(args, "--snapshot")
	}
	if publishes {
		return "publishing, and logging in to a registry, are for a person to do"
	}
	return ""
}

// subcommands returns the words that may say what a program is to do, without
// their own arguments, such as the name of a test.
func subcommands(args []string) (verbs []string) {
	const groups = "run npm nuget image manifest compose registry workspace workspaces foreach recursive lerna changeset"
	previous := ""
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			verbs = append(verbs, arg)
			mayBeValue := strings.HasPrefix(previous, "-") || previous == "workspace" || strings.HasPrefix(arg, "+")
			if !mayBeValue && !oneOf(arg, groups) {
				break
			}
		}
		previous = arg
	}
	return verbs
}

func forbiddenGit(args []string) string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option, _, joined := strings.Cut(args[0], "=")
		switch {
		case oneOf(option, "-c --config-env --exec-path"):
			if option != "-c" || len(args) < 2 || !strings.HasPrefix(args[1], "color.") && !strings.HasPrefix(strings.ToLower(args[1]), "core.quotepath=") {
				return "git's settings stay as they are"
			}
			args = args[1:]
		case oneOf(option, "-C --git-dir --work-tree --namespace") && !joined && len(args) > 1:
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	verb := args[0]
	args = args[1:]
	rest := operands(args)
	ok := oneOf(verb, `status diff log show blame grep shortlog describe version help add rm mv restore apply ls-files ls-tree
		cat-file rev-parse rev-list merge-base name-rev show-ref for-each-ref check-ignore check-attr diff-tree diff-index diff-files`)
	switch verb {
	case "checkout":
		ok = slices.Contains(args[:max(len(args)-1, 0)], "--") && !hasAny(args, "-b -B --orphan --detach")
	case "branch", "tag":
		ok = len(rest) == 0 && !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "-upstream") }) || hasAny(args, "--list -l --contains")
	case "config":
		ok = hasAny(args, "--get --get-all") || len(rest) > 0 && rest[0] == "get"
	case "stash", "worktree", "submodule":
		ok = len(rest) > 0 && oneOf(rest[0], "list show status")
	case "remote", "reflog":
		ok = len(rest) == 0
	}
	if !ok {
		return "only aes commits, pushes and changes branches or git's settings. Leave your work in the files; `git restore FILE` undoes an edit"
	}
	return ""
}

// wrappedCommands returns the commands and the shell scripts that a program is asked to run.
func wrappedCommands(name string, args []string) (commands [][]string, scripts []string) {
	valued := "" // the options that take a value
	skip := 0    // how many operands come before the command
	switch {
	case oneOf(name, shells):
		for i, arg := range args {
			if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") {
				rest := afterOptions(args[i:], "-o -O")
				if len(rest) > 0 {
					return nil, rest[:1]
				}
			}
		}
		return nil, nil
	case oneOf(name, "eval watch"):
		return nil, []string{strings.Join(afterOptions(args, "-n"), " ")}
	case name == "trap" && len(args) > 1:
		return nil, args[:1]
	case name == "alias":
		for _, arg := range args {
			_, script, _ := strings.Cut(arg, "=")
			scripts = append(scripts, script)
		}
		return nil, scripts
	case name == "find":
		for i, arg := range args {
			rest := args[i+1:]
			if oneOf(arg, "-exec -execdir -ok -okdir") {
				end := slices.IndexFunc(rest, func(arg string) bool { return oneOf(arg, "; +") })
				commands = append(commands, rest[:max(end, 0)])
			}
		}
		return commands, nil
	case name == "env":
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-S") || strings.HasPrefix(arg, "--split-string") })
		if i >= 0 && len(afterOptions(args[:i], "-u -C")) == 0 {
			return nil, []string{"env " + strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(strings.Join(args[i:], " "), "-S"), "--split-string"), "=")}
		}
		valued = "-u -C --unset --chdir"
	case name == "xargs":
		valued = "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
	case oneOf(name, "timeout flock taskset"):
		valued = "-s -k -w --signal --kill-after"
		skip = 1
	case name == "command" && len(args) > 0 && oneOf(args[0], "-v -V"):
		return nil, nil
	case oneOf(name, "command builtin exec nohup nice ionice time stdbuf setsid busybox npx bunx uvx corepack"):
		valued = "-a -n -c -o -e -i -f --adjustment --package"
	case oneOf(name, "uv poetry pipenv pdm bundle pnpm npm yarn") && len(args) > 1 && (args[0] == "exec" || args[0] == "run" && !oneOf(name, "pnpm npm yarn")),
		strings.HasPrefix(name, "python") && len(args) > 1 && args[0] == "-m":
		args = args[1:]
		valued = "--with --python --package --project --group --extra"
	default:
		return nil, nil
	}
	rest := afterOptions(args, valued)
	for name == "env" && len(rest) > 0 && strings.Contains(rest[0], "=") {
		rest = rest[1:]
	}
	if len(rest) <= skip {
		return nil, nil
	}
	rest = rest[skip:]
	if name == "flock" && rest[0] == "-c" {
		return nil, rest[1:]
	}
	return [][]string{rest}, nil
}

func afterOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if oneOf(args[0], valued) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// readsInput reports whether an interpreter with these arguments takes its program from its input.
func readsInput(args []string) bool {
	rest := afterOptions(args, "-o")
	return len(rest) == 0 || rest[0] == "/dev/stdin" || hasAny(args[:len(args)-len(rest)], "- -s")
}

// fileArguments returns the arguments that may name files that a program reads or writes.
func fileArguments(name string, args []string) (read, written []string) {
	if oneOf(name, "echo printf ls test [ stat basename dirname which") || name == "git" && hasAny(args, "check-ignore") {
		return nil, nil
	}
	const patterns = "-name -iname -path -ipath -wholename --exclude --exclude-dir --ignore --glob --regexp"
	search := oneOf(name, "grep egrep rg sed awk jq yq")
	pattern := search && !hasAny(args, "-e -f --regexp --file") // the first operand is no file
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		switch {
		case oneOf(option, patterns) || search && oneOf(option, "-e -g") || name == "tree" && option == "-I":
			if !joined {
				i++
			}
		case strings.HasPrefix(option, "-") && !joined:
		case pattern && !strings.HasPrefix(option, "-"):
			pattern = false
		case joined:
			read = append(read, strings.TrimPrefix(value, "@"))
		case name == "git" && strings.Contains(option, ":"):
			_, file, _ := strings.Cut(option, ":")
			if !strings.HasPrefix(file, "!") {
				read = append(read, "./"+file)
			}
		default:
			read = append(read, strings.TrimPrefix(option, "@"))
		}
	}
	switch {
	case oneOf(name, "rm mv tee touch truncate chmod unlink"), name == "sed" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-i") }):
		return nil, read
	case oneOf(name, "cp ln install") && len(read) > 0:
		return read[:len(read)-1], read[len(read)-1:]
	}
	return read, nil
}
