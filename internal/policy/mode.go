package policy

import (
	"slices"

	"lemon/internal/tools"
)

const (
	modeAsk   = "ask"
	modeWrite = "write"
	modeYolo  = "yolo"
)

// Modes lists the approval modes, strictest first.
func Modes() []string { return []string{modeAsk, modeWrite, modeYolo} }

// Stricter returns the stricter of two approval modes. The empty mode has no
// say. An unknown one beats the known, so that [New] gets to refuse it.
func Stricter(a, b string) string {
	if a == "" || b != "" && slices.Index(Modes(), b) < slices.Index(Modes(), a) {
		return b
	}
	return a
}

func asks(mode string, effect tools.Effect) bool {
	switch mode {
	case modeYolo:
		return false
	case modeWrite:
		return effect >= tools.Executes
	default:
		return effect >= tools.Edits
	}
}
