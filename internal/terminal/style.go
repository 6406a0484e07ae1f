package terminal

import "lemon/messages"

const (
	eraseRight = "\x1b[K"
	eraseBelow = "\x1b[J"
	reset      = "\x1b[0m"
)

// palette colours text if it is true. It keeps to the terminal's own colours,
// which suit its background.
type palette bool

func (p palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + reset
}

func (p palette) bold(text string) string   { return p.paint("1", text) }
func (p palette) dim(text string) string    { return p.paint("2", text) }
func (p palette) red(text string) string    { return p.paint("31", text) }
func (p palette) green(text string) string  { return p.paint("32", text) }
func (p palette) yellow(text string) string { return p.paint("33", text) }
func (p palette) cyan(text string) string   { return p.paint("36", text) }

func (p palette) status(run messages.Run) string {
	switch status := oneLine(string(run.Status)); {
	case run.WaitingFor != nil:
		return p.yellow("needs " + oneLine(run.WaitingFor.Kind))
	case run.Status == messages.Completed:
		return p.green(status)
	case run.Status == messages.Running:
		return p.cyan(status)
	case run.Status == messages.Failed, run.Status == messages.OutcomeUnknown:
		return p.red(status)
	default:
		return p.dim(status)
	}
}

// model labels a scripted model, so that nobody takes its answers for thought.
func (p palette) model(name string) string {
	if messages.IsScripted(name) {
		return oneLine(name) + " " + p.yellow("(scripted)")
	}
	return oneLine(name)
}
