package permit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"aes/internal/text"
)

const (
	maxLine  = 64 << 10
	maxDepth = 16
	// computed stands in a word for what is known only once the shell runs.
	computed = "⟨…⟩"
	shells   = "sh bash zsh dash ksh ash fish"
)

// ErrSyntax is wrapped by the error for a command line that cannot be judged.
var ErrSyntax = errors.New("the command cannot be parsed")

// Command says why a shell command line may not run, if it may not.
func (r Rules) Command(line string) error { return r.CommandIn("", line) }

// CommandIn is [Rules.Command] for a line that starts in a workspace, where it
// also expands globs and follows symbolic links.
func (r Rules) CommandIn(workspace, line string) error {
	if len(line) > maxLine {
		return fmt.Errorf("%w: it is over %d KB; write long text to a file first", ErrSyntax, maxLine>>10)
	}
	c := checker{Rules: r, workspace: workspace, dir: workspace}
	return c.script(line, 0)
}

// A checker checks every command and file of one command line against the rules.
type checker struct {
	Rules
	workspace  string
	dir        string
	downloads  bool // the current statement downloads something
	interprets bool // the current statement runs its input as a program
}

func (c *checker) script(source string, depth int) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	for _, stmt := range file.Stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if err == nil {
				err = c.node(node, depth)
			}
			return err == nil
		})
		if err != nil {
			return err
		}
		if c.downloads && c.interprets {
			return errors.New("running a download as a program is not allowed. Use the project's package manager, or stop and report")
		}
		if depth == 0 {
			c.downloads = false
			c.interprets = false
		}
	}
	return nil
}

func (c *checker) node(node syntax.Node, depth int) error {
	switch node := node.(type) {
	case *syntax.Stmt:
		script := ""
		for _, r := range node.Redirs {
			var err error
			switch r.Op {
			case syntax.Hdoc, syntax.DashHdoc:
				if r.Hdoc != nil {
					script, _ = expand.Document(c.config(), r.Hdoc)
				}
			case syntax.WordHdoc:
				script = strings.Join(c.fields(r.Word), " ")
			default:
				err = c.files(c.fields(r.Word), r.Op != syntax.RdrIn && r.Op != syntax.DplIn)
			}
			if err != nil {
				return err
			}
		}
		if call, ok := node.Cmd.(*syntax.CallExpr); ok {
			return c.command(c.fields(call.Args...), script, depth)
		}
	case *syntax.Assign:
		if node.Value != nil {
			return c.files(c.fields(node.Value), false)
		}
	case *syntax.WordIter:
		return c.files(c.fields(node.Items...), false)
	}
	return nil
}

func (c *checker) config() *expand.Config {
	cfg := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			switch {
			case name == "IFS":
				return ""
			case name == "HOME":
				return "~"
			case name == "PWD" && c.dir != "":
				return c.dir
			}
			return computed
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, computed)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return computed, nil },
	}
	if c.dir != "" {
		cfg.ReadDir2 = os.ReadDir
	}
	return cfg
}

// fields expands words as the shell would, as far as that needs nothing to run.
func (c *checker) fields(words ...*syntax.Word) (all []string) {
	cfg := c.config()
	for _, word := range words {
		fields, err := expand.Fields(cfg, word)
		if err != nil {
			fields = []string{computed}
		}
		all = append(all, fields...)
	}
	return all
}

// command judges one simple command, and those that it would start. input is its here-document.
func (c *checker) command(argv []string, input string, depth int) error {
	if len(argv) == 0 {
		return nil
	}
	if depth > maxDepth {
		return fmt.Errorf("%w: it is nested too deeply", ErrSyntax)
	}
	name := program(argv[0])
	args := argv[1:]
	shown := text.Line(strings.Join(argv, " "), 200)
	if strings.Contains(name, computed) {
		return errors.New("a command whose name is computed is not allowed. Write the program's name out")
	}
	why := forbidden(name, args)
	if why != "" {
		return fmt.Errorf("`%s` is not allowed: %s", shown, why)
	}
	commands, scripts := wrappedCommands(name, args)
	if oneOf(name, shells) && len(scripts) == 0 && readsInput(args) {
		if input == "" && !hasAny(args, "--version --help") {
			return fmt.Errorf("`%s` is not allowed: it would run a download or other text that cannot be judged first. Give the commands directly", shown)
		}
		scripts = []string{input}
	}
	wraps := len(commands)+len(scripts) > 0 && name != "find"
	if err := c.checkPatterns(argv, shown, wraps); err != nil {
		return err
	}
	c.downloads = c.downloads || oneOf(name, "curl wget")
	if oneOf(strings.TrimRight(name, "0123456789."), shells+" source python node perl ruby php") || name == "." {
		readsNoProgram := len(args) > 0 && (oneOf(args[0], "--version -V --help --test") || args[0] == "-v" && oneOf(name, "node php"))
		c.interprets = c.interprets || !readsNoProgram && input == "" && len(scripts) == 0 && (readsInput(args) || args[0] == computed)
	}
	for _, script := range scripts {
		if err := c.script(script, depth+1); err != nil {
			return err
		}
	}
	for _, command := range commands {
		if err := c.command(command, input, depth+1); err != nil {
			return err
		}
	}
	if wraps {
		return nil
	}
	read, written := fileArguments(name, args)
	if err := errors.Join(c.files(read, false), c.files(written, true)); err != nil {
		return err
	}
	if name == "cd" && len(args) == 1 && c.dir != "" {
		c.dir, _ = followLinks(c.dir, args[0])
	}
	return nil
}

// checkPatterns applies the project's patterns. A wrapper need not be listed, since what it runs must be.
func (c *checker) checkPatterns(argv []string, shown string, wraps bool) error {
	allow := longestMatch(c.Allow, argv, false)
	deny := longestMatch(c.Deny, argv, true)
	switch {
	case deny != "" && len(strings.Fields(deny)) >= len(strings.Fields(allow)):
		return fmt.Errorf("`%s` is not allowed by the project's policy%s", shown, c.why(deny))
	case c.Only && allow == "" && (!wraps || strings.Contains(argv[0], "/")) && !oneOf(argv[0], "cd pwd echo printf true false : test [ exit set"):
		return fmt.Errorf("`%s` is not allowed: the project's policy allows only these commands: %s", shown, text.Line(strings.Join(c.Allow, ", "), 1000))
	}
	return nil
}

// longestMatch returns the matching pattern with the most words. To allow, they must
// begin the command. To deny, they need only come in order after the program.
func longestMatch(patterns, argv []string, deny bool) (best string) {
	for _, pattern := range patterns {
		words := strings.Fields(pattern)
		rest := argv
		if len(words) <= len(strings.Fields(best)) {
			continue
		}
		if deny && wildcard(program(words[0]), program(argv[0])) || !deny && wildcard(words[0], argv[0]) {
			words = words[1:]
			for rest = rest[1:]; len(words) > 0 && len(rest) > 0; rest = rest[1:] {
				if wildcard(words[0], rest[0]) {
					words = words[1:]
				} else if !deny {
					break
				}
			}
			if len(words) == 0 || slices.Equal(words, []string{"*"}) {
				best = pattern
			}
		}
	}
	return best
}

// wildcard matches a word against a pattern in which * is any text.
func wildcard(pattern, word string) bool {
	escape := strings.NewReplacer("/", "\x00", "[", `\[`, "?", `\?`, `\`, `\\`)
	ok, _ := path.Match(escape.Replace(pattern), strings.ReplaceAll(word, "/", "\x00"))
	return ok
}

func program(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
}

// files refuses closed files. Those outside the workspace are otherwise left to the sandbox.
func (c *checker) files(names []string, write bool) error {
	for _, name := range names {
		if c.dir == "" {
			if err := c.Name(path.Clean(name), write); err != nil {
				return err
			}
			continue
		}
		target, err := followLinks(c.dir, name)
		if err != nil {
			return err
		}
		info, err := os.Stat(target)
		if err != nil && !write && !strings.Contains(name, "/") {
			// The shell may be back at the top, as after (cd web && make).
			target, _ = followLinks(c.workspace, name)
			info, err = os.Stat(target)
			if err != nil {
				continue // a word such as process.env
			}
		}
		root, _ := followLinks(c.workspace, ".")
		rules := c.Rules
		rel, ok := within(root, target)
		if !ok {
			rules = Rules{}
			rel = filepath.ToSlash(target)
		}
		if err == nil && info.IsDir() && path.Base(rel) == ".env" {
			continue // a Python environment
		}
		if err := cmp.Or(rules.Name(rel, write), Rules{}.Name(path.Clean(name), write)); err != nil {
			return err
		}
	}
	return nil
}
