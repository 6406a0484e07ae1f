package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lemon/messages"
)

// maxFindings bounds the problems, and the warnings, of one report.
const maxFindings = 100

// Warning is a setting that has no effect.
type Warning struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Refused marks a setting that a project's file is not trusted with.
	Refused bool `json:"refused"`
}

// String returns "file:line: message".
func (w Warning) String() string {
	switch {
	case w.File == "":
		return w.Message
	case w.Line == 0:
		return w.File + ": " + w.Message
	}
	return fmt.Sprintf("%s:%d: %s", w.File, w.Line, w.Message)
}

// report gathers what is wrong, so that one pass shows the user all of it.
type report struct {
	problems []Warning
	warnings []Warning
}

func (r *report) fail(file string, line int, format string, args ...any) {
	if !r.full() {
		r.problems = append(r.problems, Warning{File: file, Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *report) full() bool { return len(r.problems) == maxFindings }

// warn keeps a refusal even at the bound, because validation fails on those.
func (r *report) warn(w Warning) {
	if len(r.warnings) < maxFindings {
		r.warnings = append(r.warnings, w)
	} else if w.Refused {
		r.warnings[maxFindings-1] = w
	}
}

// result returns the warnings, or an error with one line for each problem.
func (r *report) result() ([]Warning, error) {
	if len(r.problems) == 0 {
		return inFileOrder(r.warnings), nil
	}
	var lines []string
	for _, problem := range inFileOrder(r.problems) {
		lines = append(lines, problem.String())
	}
	if r.full() {
		lines = append(lines, fmt.Sprintf("stopped after %d problems", maxFindings))
	}
	return nil, invalid("%s", strings.Join(lines, "\n"))
}

func inFileOrder(findings []Warning) []Warning {
	slices.SortStableFunc(findings, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return findings
}

func invalid(format string, args ...any) error {
	return messages.Errorf(messages.CodeInvalidConfig, format, args...)
}
