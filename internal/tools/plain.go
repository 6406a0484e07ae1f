package tools

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxPlainBytes bounds the parser's recursion.
const maxPlainBytes = 32 << 10

// plainCommands returns the words of each command in script, if the script does
// nothing but run them, and none could be Lemon itself. Otherwise it returns
// nil. Prefix grants trust the answer, so whatever is in doubt is not plain.
func plainCommands(script string) [][]string {
	// The parser and the shells disagree on carriage returns, and on a comment
	// that ends in a backslash.
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(script) > maxPlainBytes || strings.ContainsFunc(script, control) || strings.Contains(script, "\\\n") {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var commands [][]string
	if !appendPlain(&commands, file.Stmts...) {
		return nil
	}
	return commands
}

func appendPlain(commands *[][]string, statements ...*syntax.Stmt) bool {
	for _, s := range statements {
		if s.Negated || s.Background || s.Coprocess || slices.ContainsFunc(s.Redirs, leavesStreams) {
			return false
		}
		switch command := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			if command.Op == syntax.PipeAll || !appendPlain(commands, command.X, command.Y) {
				return false
			}
		case *syntax.CallExpr:
			words := plainWords(command)
			if words == nil {
				return false
			}
			*commands = append(*commands, words)
		default:
			return false
		}
	}
	return true
}

// leavesStreams is false only for 2>&1 and its mirror.
func leavesStreams(r *syntax.Redirect) bool {
	stream := func(fd string) bool { return fd == "1" || fd == "2" }
	return r.Op != syntax.DplOut || !stream(r.Word.Lit()) || r.N != nil && !stream(r.N.Value)
}

func plainWords(call *syntax.CallExpr) []string {
	if len(call.Assigns) > 0 {
		return nil
	}
	var words []string
	for _, arg := range call.Args {
		word, ok := literalWord(arg.Parts, false)
		if !ok || namesLemon(word) {
			return nil
		}
		// These take a variable's name, and bash runs commands in its subscript.
		if len(words) > 0 && (words[0] == "printf" || words[0] == "test") && strings.HasPrefix(word, "-v") {
			return nil
		}
		words = append(words, word)
	}
	return words
}

// literalWord returns the argument that a program receives for parts, if that
// depends on nothing but their text.
func literalWord(parts []syntax.WordPart, quoted bool) (string, bool) {
	var word strings.Builder
	for _, part := range parts {
		text, ok := "", false
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = unescapeLiteral(part.Value, quoted)
		case *syntax.SglQuoted:
			text, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, ok = literalWord(part.Parts, true)
			ok = ok && !part.Dollar
		}
		if !ok {
			return "", false
		}
		word.WriteString(text)
	}
	return word.String(), true
}

func unescapeLiteral(text string, quoted bool) (string, bool) {
	var out []byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 == len(text):
			return "", false
		case c == '\\' && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
		case quoted:
		case strings.IndexByte("*?[{$", c) >= 0:
			return "", false
		case c == '~' && (i == 0 || text[i-1] == '=' || text[i-1] == ':'):
			return "", false
		}
		out = append(out, text[i])
	}
	return string(out), true
}

// namesLemon also looks inside the word, which may be a script for another
// shell. It ignores case, as the file systems of macOS do.
func namesLemon(word string) bool {
	names := strings.FieldsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	})
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(path.Base(name), "lemon") })
}
