package players

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"lemon/messages"
)

const scriptPrefix = "script:"

// Spec says who plays a seat. At most one of Strategy, Model and Command is set,
// and none means the scenario's default strategy.
type Spec struct {
	Strategy string
	Model    string
	// Command is a shell command that starts an external program.
	Command string
	// Name is what to call that program. The default is the base name of the
	// program or of its script.
	Name string

	// Temperature and MaxTokens are a model's. Unset, they are the provider's.
	Temperature *float64
	MaxTokens   int
}

// Parse reads strategy:NAME, model:PROVIDER:MODEL or external:COMMAND. The first
// two may leave out their kind.
func Parse(text string) (Spec, error) {
	text = strings.TrimSpace(text)
	kind, rest, hasKind := strings.Cut(text, ":")
	switch rest = strings.TrimSpace(rest); {
	case kind == "" || hasKind && rest == "":
		return Spec{}, usagef("%.60q is not a player; write strategy:NAME, model:PROVIDER:MODEL or external:COMMAND", text)
	case !hasKind:
		return Spec{Strategy: text}, nil
	case kind == "strategy":
		return Spec{Strategy: rest}, nil
	case kind == "model":
		return Spec{Model: rest}, nil
	case kind == "external":
		return Spec{Command: rest}, nil
	}
	return Spec{Model: text}, nil
}

// Label returns what to call the player in public: it has no path, and none of a
// command's arguments. That of the zero Spec is "default".
func (s Spec) Label() string {
	if file, scripted := strings.CutPrefix(s.Model, scriptPrefix); scripted {
		return scriptPrefix + filepath.Base(file)
	}
	if s.Command != "" {
		return cmp.Or(s.Name, programName(s.Command))
	}
	return cmp.Or(s.Model, s.Strategy, "default")
}

func (s Spec) check() error {
	switch kinds := slices.DeleteFunc([]string{s.Strategy, s.Model, s.Command}, func(text string) bool { return text == "" }); {
	case len(kinds) > 1:
		return usagef("the player %s is more than one of a strategy, a model and a command; choose one", s.Label())
	case s.Temperature != nil && !(*s.Temperature >= 0 && *s.Temperature <= 2):
		return usagef("the temperature of %s is %g; it must be from 0 to 2", s.Label(), *s.Temperature)
	case s.MaxTokens < 0:
		return usagef("the max tokens of %s are %d; they must be 1 or more", s.Label(), s.MaxTokens)
	}
	return nil
}

// launcher matches the programs that only run another.
var launcher = regexp.MustCompile(`^(python[\d.]*|pypy3?|node|deno|bun|npx|tsx|ruby|perl|php|lua|julia|Rscript|elixir|java|go|uvx?|run|(ba|da|z)?sh|env|exec)$`)

// programName looks past a launcher, but only at what can be a script, since any
// other argument may be a secret.
func programName(command string) string {
	commands, _ := commandsIn(command) // one that does not parse has no name
	if len(commands) == 0 {
		return "program"
	}
	words := commands[len(commands)-1]
	name := filepath.Base(words[0])
	for i := 1; i < len(words) && launcher.MatchString(filepath.Base(words[i-1])); i++ {
		for i < len(words)-1 && (slices.Contains([]string{"-u", "-m", "-jar"}, words[i]) || strings.Contains(words[i], "=")) {
			i++
		}
		if base := filepath.Base(words[i]); !strings.ContainsAny(base, "= ") && !strings.HasPrefix(words[i], "-") && base != "." && base != "run" {
			name = base
		}
	}
	return name
}

// commandsIn returns the words of each command in a line of shell, but for those
// that follow a pipe. A word that only the shell can work out is "$".
func commandsIn(line string) (commands [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, err
	}
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		if pipe, is := node.(*syntax.BinaryCmd); is && pipe.Op == syntax.Pipe {
			syntax.Walk(pipe.X, visit)
			return false
		}
		call, isCall := node.(*syntax.CallExpr)
		if isCall && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = "$"
				if fields, err := shell.Fields(line[word.Pos().Offset():word.End().Offset()], func(string) string { return "$" }); err == nil && len(fields) == 1 {
					words[i] = fields[0]
				}
			}
			commands = append(commands, words)
		}
		return !isCall
	}
	syntax.Walk(file, visit)
	return commands, nil
}

func usagef(format string, args ...any) error {
	return messages.Errorf(messages.CodeUsage, format, args...)
}
