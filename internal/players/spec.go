package players

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"lemon/messages"
	"lemon/scenarios/sim"
)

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
	if provider, name, _ := strings.Cut(s.Model, ":"); name != "" && (provider == "script" || filepath.IsAbs(name)) {
		return provider + ":" + filepath.Base(name)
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

func (s Spec) sampling() sim.Args {
	sampling := sim.Args{}
	if s.Temperature != nil {
		sampling["temperature"] = *s.Temperature
	}
	if s.MaxTokens > 0 {
		sampling["max_tokens"] = s.MaxTokens
	}
	return sampling
}

func usagef(format string, args ...any) error {
	return messages.Errorf(messages.CodeUsage, format, args...)
}
