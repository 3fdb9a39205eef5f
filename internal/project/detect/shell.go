package detect

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"aes/internal/text"
)

// computed stands for a word whose value only the shell knows.
const computed = "$"

// command is one simple command of a script.
type command struct {
	dir    string
	args   []string
	source string // as written, without redirections
	fixed  bool   // it must pass, and means the same when taken out of its script
}

// parseShell returns the commands of a script that starts in dir.
func parseShell(script, dir string) []command {
	p := shellReader{script: script, dir: dir}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		// What it names may still be unsafe.
		for line := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("\n;&|()", r) }) {
			args := strings.Fields(line)
			if len(args) > 0 {
				p.commands = append(p.commands, command{dir: dir, args: args})
			}
		}
		return p.commands
	}
	for _, stmt := range file.Stmts {
		p.statement(stmt, true)
	}
	return p.commands
}

// link is one command of a chain.
type link struct {
	source string   // as written
	words  []string // as written, with any assignments
}

// parseChain returns the commands of a script, and reports whether they are joined only by && and share no state of the shell.
func parseChain(script string) ([]link, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 || containsAny(script, "$?", "$!", "$_", "<<", "\n") {
		return nil, false
	}
	source := func(n syntax.Node) string {
		end := min(int(n.End().Offset()), len(script))
		return script[min(int(n.Pos().Offset()), end):end]
	}
	var links []link
	var read func(stmt *syntax.Stmt) bool
	read = func(stmt *syntax.Stmt) bool {
		if stmt.Background || stmt.Negated {
			return false
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			return cmd.Op == syntax.AndStmt && read(cmd.X) && read(cmd.Y)
		case *syntax.CallExpr:
			l := link{source: strings.TrimRight(source(stmt), "; ")}
			for _, assignment := range cmd.Assigns {
				l.words = append(l.words, source(assignment))
			}
			for _, word := range cmd.Args {
				l.words = append(l.words, source(word))
			}
			links = append(links, l)
			return len(cmd.Args) > 0 && strings.TrimSpace(l.source) != "" && !text.OneOf(literal(cmd.Args[0]),
				"cd", "pushd", "popd", "export", "set", "unset", "source", ".", "eval", "exec", "exit", "trap", "umask", "ulimit", "alias", "shopt", "nvm")
		}
		return false
	}
	if !read(file.Stmts[0]) {
		return nil, false
	}
	return links, true
}

type shellReader struct {
	script   string
	dir      string
	previous string // where "cd -" leads
	lost     bool   // the folder was changed to a computed one
	commands []command
}

func (p *shellReader) statement(stmt *syntax.Stmt, required bool) {
	required = required && !stmt.Background && !stmt.Negated
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		p.nested(cmd)
		p.call(cmd, required)
	case *syntax.BinaryCmd:
		p.statement(cmd.X, required && cmd.Op == syntax.AndStmt)
		p.statement(cmd.Y, required && cmd.Op == syntax.AndStmt)
	case *syntax.Subshell:
		dir := p.dir
		for _, inner := range cmd.Stmts {
			p.statement(inner, required)
		}
		p.dir = dir
	default:
		p.nested(cmd)
	}
}

// nested reads the statements inside a loop, a condition, a function or a substitution.
func (p *shellReader) nested(outer syntax.Node) {
	dir := p.dir
	lost := p.lost
	syntax.Walk(outer, func(n syntax.Node) bool {
		stmt, isStatement := n.(*syntax.Stmt)
		if isStatement {
			p.statement(stmt, false)
		}
		return !isStatement
	})
	p.dir = dir
	p.lost = lost
}

func (p *shellReader) call(call *syntax.CallExpr, required bool) {
	if len(call.Args) == 0 {
		return
	}
	c := command{dir: p.dir}
	for _, word := range call.Args {
		c.args = append(c.args, literal(word))
	}
	from := int(call.Pos().Offset())
	to := int(call.End().Offset())
	if from < to && to <= len(p.script) {
		c.source = strings.ReplaceAll(p.script[from:to], "\\\n", " ")
	}
	c.fixed = required && !p.lost && c.source != "" && !strings.ContainsAny(c.source, "$`\n")
	switch {
	case c.args[0] == "popd", c.args[0] == "cd" && len(c.args) == 2 && c.args[1] == "-":
		if p.previous != "" {
			p.dir = p.previous
		}
	case !text.OneOf(c.args[0], "cd", "pushd"):
		p.commands = append(p.commands, c)
	case len(c.args) != 2 || strings.ContainsAny(c.source, "$`~") || path.IsAbs(c.args[1]):
		p.lost = true
	default:
		p.previous = p.dir
		p.dir = path.Join(p.dir, c.args[1])
	}
}

// literal returns the parts of a word that are written out, so that "${PREFIX}pytest" reads as pytest.
func literal(word *syntax.Word) string {
	var source strings.Builder
	expands := false
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			source.WriteString(n.Value)
		case *syntax.SglQuoted:
			source.WriteString(n.Value)
		case nil, *syntax.Word, *syntax.DblQuoted:
			return true
		default:
			expands = true
		}
		return false
	})
	if expands && source.Len() == 0 {
		return computed
	}
	return source.String()
}

// quote returns text as one word of a shell command.
func quote(source string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+="
	if source != "" && strings.Trim(source, plain) == "" {
		return source
	}
	return "'" + strings.ReplaceAll(source, "'", `'\''`) + "'"
}

// line returns the shell command with these words.
func line(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = quote(arg)
	}
	return strings.Join(quoted, " ")
}

// splitArgs separates operands from flags. The flags in valued take a value, in the next word or after "=".
func splitArgs(args []string, valued ...string) (operands []string, values map[string][]string) {
	values = map[string][]string{}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			operands = append(operands, args[i])
		case !joined && text.OneOf(flag, valued...) && i+1 < len(args):
			i++
			values[flag] = append(values[flag], args[i])
		default:
			values[flag] = append(values[flag], value)
		}
	}
	return operands, values
}

// afterFlags returns args from the first word that is no flag, flag's value or assignment.
func afterFlags(args []string, valued ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=") && !strings.Contains(args[0], " ")) {
		if text.OneOf(args[0], valued...) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
