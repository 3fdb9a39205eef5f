package markup

import (
	"path"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// maxColourTime bounds the work on one text. The lines that are left then stay plain.
const maxColourTime = time.Second

// Token is a piece of a line: its class of colour, which may be "", and its text.
type Token [2]string

// ColourFile splits a file into lines of tokens. It returns nil if the file's name tells no language.
func ColourFile(name, source string) [][]Token {
	return colour(lexers.Match(path.Base(name)), source)
}

func colour(lexer chroma.Lexer, source string) [][]Token {
	if lexer == nil {
		return nil
	}
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, source)
	if err != nil {
		return nil
	}
	deadline := time.Now().Add(maxColourTime)
	var lines [][]Token
	var line []Token
	for token := range tokens {
		if time.Now().After(deadline) {
			return lines
		}
		for part := range strings.Lines(token.Value) {
			line = appendToken(line, classOf(token.Type), strings.TrimRight(part, "\r\n"))
			if strings.HasSuffix(part, "\n") {
				lines = append(lines, line)
				line = nil
			}
		}
	}
	return append(lines, line)
}

// Line returns the tokens of a line, by its number from 1. Unless they spell
// exactly the text, it returns the text plain, so that colours never change what is read.
func Line(lines [][]Token, number int, text string) []Token {
	plain := []Token{{"", text}}
	if number < 1 || number > len(lines) {
		return plain
	}
	var spelled strings.Builder
	for _, token := range lines[number-1] {
		spelled.WriteString(token[1])
	}
	if text == "" || spelled.String() != text {
		return plain
	}
	return lines[number-1]
}

func appendToken(line []Token, class, text string) []Token {
	last := len(line) - 1
	switch {
	case text == "":
		return line
	case last >= 0 && line[last][0] == class:
		line[last][1] += text
		return line
	}
	return append(line, Token{class, text})
}

func classOf(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordType, t == chroma.KeywordConstant, t.InSubCategory(chroma.LiteralNumber), t.InSubCategory(chroma.NameBuiltin):
		return "constant"
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.CommentPreproc:
		return "keyword"
	case t.InCategory(chroma.Comment):
		return "comment"
	case t.InSubCategory(chroma.LiteralString):
		return "string"
	case t.InSubCategory(chroma.NameFunction), t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameDecorator, t == chroma.NameAttribute,
		t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "name"
	}
	return ""
}
